/* SPDX-License-Identifier: GPL-2.0 */
/* Running code that an oops may kill. */
#ifndef _KISOLATE_TESTS_ATTEMPT_H
#define _KISOLATE_TESTS_ATTEMPT_H

#include <kunit/test.h>

#include "core/features.h"

/**
 * kisolate_test_require() - Skip a test unless a feature is on, with the oops policy.
 * @test: the running test
 * @feature: the feature
 */
void kisolate_test_require(struct kunit *test, enum kisolate_feature feature);

/**
 * kisolate_test_survives() - Call a function in a kernel thread of its own.
 * @test: the running test
 * @site: the function
 * @pointer: its argument
 *
 * Return: whether it returned.
 */
bool kisolate_test_survives(struct kunit *test, void (*site)(void *pointer), const void *pointer);

/**
 * kisolate_test_call_site() - Call a pointer, as a void function with no arguments.
 * @pointer: the pointer
 */
void kisolate_test_call_site(void *pointer);

/**
 * kisolate_test_return_site() - Return to an address.
 * @pointer: the address, or NULL for the right one
 */
void kisolate_test_return_site(void *pointer);

#endif /* _KISOLATE_TESTS_ATTEMPT_H */
