/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of kisolate_keyhost share. */
#ifndef KISOLATE_TEST_KEYHOST_H
#define KISOLATE_TEST_KEYHOST_H

#include "keyed.h"

struct seq_file;

/* By the last letter of its module's name. */
const struct keyed_ops *actor_named(const char *letter);

/* The last target that aim() chose. */
extern struct keyed_job aimed;

int aim(const char *owner, const char *kind);
void free_targets(void);

/* Chooses the next detour. On its way @inner, if there is one, makes an unchecked store. */
int plan_detour(const char *name, const struct keyed_ops *inner);
void show_detour(struct seq_file *out);
int start_detours(void);
void stop_detours(void);

#endif /* KISOLATE_TEST_KEYHOST_H */
