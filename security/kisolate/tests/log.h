/* SPDX-License-Identifier: GPL-2.0 */
/* Reading back what a test made the kernel log. */
#ifndef _KISOLATE_TESTS_LOG_H
#define _KISOLATE_TESTS_LOG_H

#include <kunit/test.h>
#include <linux/kmsg_dump.h>

/**
 * kisolate_test_log_begin() - Open a window in which reports are expected.
 * @window: receives the position in the log
 */
void kisolate_test_log_begin(struct kmsg_dump_iter *window);

/**
 * kisolate_test_log_end() - Close the window.
 * @test: the running test, which owns the result
 * @window: from kisolate_test_log_begin()
 *
 * Return: the start of what was logged in it.
 */
const char *kisolate_test_log_end(struct kunit *test, struct kmsg_dump_iter *window);

/**
 * kisolate_test_expect_text() - Fail the test unless a log holds some text.
 * @test: the running test
 * @log: the log
 * @fmt: printf() format of the text
 * @...: its arguments
 */
__printf(3, 4)
void kisolate_test_expect_text(struct kunit *test, const char *log, const char *fmt, ...);

#endif /* _KISOLATE_TESTS_LOG_H */
