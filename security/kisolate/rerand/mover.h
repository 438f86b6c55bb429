/* SPDX-License-Identifier: GPL-2.0 */
/* The thread that makes the moves. */
#ifndef _KISOLATE_RERAND_MOVER_H
#define _KISOLATE_RERAND_MOVER_H

#include <linux/types.h>

struct kisolate_movement;
struct seq_file;

enum kisolate_request {
	/* A timer has expired. */
	KISOLATE_REQUEST_ROUND,
	/* The period, the list of modules or kisolate_activity has changed. */
	KISOLATE_REQUEST_PLAN,
	KISOLATE_REQUEST_STACKS,
};

/* mover.c */

bool kisolate_mover_start(void);

/* In any context. */
void kisolate_ask_mover(enum kisolate_request request);

/* period.c */

/* In milliseconds; 0 while the moves are paused. */
unsigned int kisolate_period(void);

/* round.c */

void kisolate_add_movement(struct kisolate_movement *movement);

/* Unmaps the module everywhere. @movement is freed once no task refers to it. */
void kisolate_remove_movement(struct kisolate_movement *movement);

bool kisolate_has_movements(void);

/**
 * kisolate_round() - Close what is no longer used, and move everything, with one shootdown.
 * @moves: false for the first half alone
 *
 * Return: whether a call is in an old mapping, and may be expected to end soon.
 */
bool kisolate_round(bool moves);

/* The file "mover". */
int kisolate_mover_show(struct seq_file *seq, void *unused);

#endif /* _KISOLATE_RERAND_MOVER_H */
