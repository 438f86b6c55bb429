/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KISOLATE_TEST_KEEPER_H
#define KISOLATE_TEST_KEEPER_H

#include <linux/types.h>

/* What a held object is filled with, once its first contents are noted. */
#define HELD_BYTE 0xa7

int kisolate_keeper_adopt(void *object, size_t size);

#endif /* KISOLATE_TEST_KEEPER_H */
