/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KISOLATE_TEST_BYSTANDER_H
#define KISOLATE_TEST_BYSTANDER_H

#define BYSTANDER_SIZE 64

/* Without labels, there is no secret. */
extern void *bystander_object, *bystander_secret;

#endif /* KISOLATE_TEST_BYSTANDER_H */
