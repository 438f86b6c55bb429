// SPDX-License-Identifier: GPL-2.0

#include <linux/printk.h>
#include <linux/sizes.h>

#include "log.h"

#define LOG_SIZE SZ_8K

void kisolate_test_log_begin(struct kmsg_dump_iter *window)
{
	pr_info("kisolate-test: expect-begin\n");
	kmsg_dump_rewind(window);
	window->cur_seq = window->next_seq;
}

const char *kisolate_test_log_end(struct kunit *test, struct kmsg_dump_iter *window)
{
	char *log = kunit_kzalloc(test, LOG_SIZE, GFP_KERNEL);
	size_t used = 0, length;

	pr_info("kisolate-test: expect-end\n");
	KUNIT_ASSERT_NOT_NULL(test, log);
	while (used < LOG_SIZE - 1 &&
	       kmsg_dump_get_line(window, false, log + used, LOG_SIZE - used, &length) && length)
		used += length;
	return log;
}

void kisolate_test_expect_text(struct kunit *test, const char *log, const char *fmt, ...)
{
	char text[160];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	KUNIT_EXPECT_NOT_NULL_MSG(test, strstr(log, text), "missing: %s", text);
}
