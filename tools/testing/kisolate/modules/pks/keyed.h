/* SPDX-License-Identifier: GPL-2.0 */
/* What passes between kisolate_keyhost and the confined modules that it drives, its actors. */
#ifndef KISOLATE_TEST_KEYED_H
#define KISOLATE_TEST_KEYED_H

#include <linux/atomic.h>
#include <linux/types.h>

/* What a scratch object starts with. */
#define KEYED_VALUE 1000

enum keyed_kind {
	KEYED_PD,
	KEYED_PAGES,
	KEYED_ATOMIC_PAGES,
	KEYED_LOW,
	KEYED_SECRET,
	KEYED_SHARED,
	KEYED_KMALLOC,
	KEYED_CACHE,
	/* From kmalloc(), with a principal of its own. */
	KEYED_INSTANCE,
	/* From kmalloc(), and not freed by its owner. */
	KEYED_LEFTOVER,
	KEYED_NR_KINDS
};

enum keyed_access {
	KEYED_NOTHING,
	KEYED_UNCHECKED,
	KEYED_CHECKED,
	/* A checked store, for which a contract has given WRITE. */
	KEYED_GRANTED,
	KEYED_LOAD,
	KEYED_MEMCPY,
	KEYED_KMEMDUP,
	KEYED_MEMCMP,
	KEYED_NR_ACCESSES
};

/* How an actor calls the host before its access. */
enum keyed_route { KEYED_NO_DETOUR, KEYED_UNGATED, KEYED_GATED, KEYED_NR_ROUTES };

enum keyed_moment { KEYED_BEFORE, KEYED_OUTSIDE, KEYED_INNER, KEYED_AFTER, KEYED_NR_MOMENTS };

struct keyed_job {
	enum keyed_access access;
	enum keyed_route route;
	bool is_inner;
	atomic_long_t *target;
	/* What a store adds. It is 0 unless the target is scratch memory. */
	long step;
};

struct keyed_ops {
	void *(*allocate)(enum keyed_kind kind);
	int (*set_parent)(int parent);
	/* Returns what it has read, if it has. */
	long (*run)(const struct keyed_job *job);
};

/* With NULL the actor leaves. */
void keyhost_register(const char *name, const struct keyed_ops *ops);

/* Records the CPU's PKRS. */
void keyhost_note(enum keyed_moment moment);

void keyhost_detour(void);
void keyhost_gated_detour(void);

/* Does nothing. Its contract gives WRITE, as a wrong one might. */
void keyhost_grant(atomic_long_t *target);

/* In the side file, where the compiler checks no store. */
void keyed_unchecked_add(atomic_long_t *target, long step);

#endif /* KISOLATE_TEST_KEYED_H */
