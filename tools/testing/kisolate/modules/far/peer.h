/* SPDX-License-Identifier: GPL-2.0 */
/* What kisolate_far_peer exports. */
#ifndef KISOLATE_TEST_FAR_PEER_H
#define KISOLATE_TEST_FAR_PEER_H

#include <linux/jump_label.h>
#include <linux/percpu.h>
#include <linux/static_call.h>

#define PEER_ANSWER	1
#define PEER_SECRET	2

extern int peer_variable;
DECLARE_PER_CPU(int, peer_counter);
DECLARE_STATIC_KEY_FALSE(peer_key);

int peer_double(int value);
DECLARE_STATIC_CALL(peer_call, peer_double);

bool peer_is_double(int (*function)(int value));

#endif /* KISOLATE_TEST_FAR_PEER_H */
