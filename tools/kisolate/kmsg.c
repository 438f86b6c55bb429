// SPDX-License-Identifier: GPL-2.0
/* kisolate's messages in the kernel's log. They only explain, so the log may be unreadable. */

#include <fcntl.h>
#include <string.h>

#include "status.h"

/* Above this, a record's priority holds a facility, which the kernel's own never have. */
#define MAX_KERNEL_PRIORITY 7

void read_log(const struct status *status, struct boot *boot)
{
	uint64_t expected = 0;
	struct lines records;
	bool has_gap = false;

	read_lines(path_in(status, "/dev/kmsg"), O_NONBLOCK, &records);
	for (size_t i = 0; i < records.count; i++) {
		/* "priority,number,time,flags;text". Indented lines add fields to a record. */
		char *text = records.items[i], *head = strsep(&text, ";");
		uint64_t priority, number;
		const char *message;

		if (!text || !parse_count(strsep(&head, ","), &priority) || !head ||
		    !parse_count(strsep(&head, ","), &number))
			continue;
		has_gap |= number != expected;
		expected = number + 1;

		message = after(text, "kisolate: ");
		if (message && priority <= MAX_KERNEL_PRIORITY)
			*append(&boot->messages) = format("%s", message);
	}
	boot->log_is_whole = expected && !has_gap;
}

const char *last_message(const struct boot *boot, const char *prefix)
{
	for (size_t i = boot->messages.count; i--;) {
		const char *rest = after(boot->messages.items[i], prefix);

		if (rest)
			return rest;
	}
	return NULL;
}
