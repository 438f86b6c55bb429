/* SPDX-License-Identifier: GPL-2.0 */
/* What stores.c and its recorder share. The comments are offsets. */
#ifndef STORES_H
#define STORES_H

struct triple {
	long words[3];
};

struct arena {
	unsigned char byte;		/* 0 */
	unsigned short half;		/* 2 */
	unsigned int word;		/* 4 */
	unsigned long quad;		/* 8 */
	unsigned long pair[2];		/* 16 */
	struct triple triple;		/* 32 */
	unsigned int low : 12;		/* 56 */
	unsigned int middle : 8;
	unsigned int high : 12;
	unsigned long bitmap[8];	/* 64 */
	char text[128];			/* 128 */
	long (*hook)(long number);	/* 256 */
};

extern struct arena arena;
extern const struct arena model;

struct triple make_triple(void);
long make_quad(void);
/* Addresses near @variable are printed as "local+N". */
void watch(void *variable);

#endif /* STORES_H */
