// SPDX-License-Identifier: GPL-2.0
/* A ring of the last reports. They are kept as text, since modules go away. */

#include <linux/atomic.h>
#include <linux/seq_file.h>
#include <linux/string.h>

#include "report.h"

static struct slot {
	/* Of the report that it holds, from 1; 0 while it is being written. */
	unsigned long number;
	char line[KISOLATE_RECENT_LINE_SIZE];
} ring[KISOLATE_RECENT_LINES];

static atomic_long_t newest;

void kisolate_recent_add(const char *line)
{
	const unsigned long number = atomic_long_inc_return(&newest);
	struct slot *slot = &ring[number % KISOLATE_RECENT_LINES];

	WRITE_ONCE(slot->number, 0);
	/* A reader who sees new text also sees that the old number is gone. */
	smp_wmb();
	strscpy(slot->line, line);
	/* Pairs with the acquire in copy_line(). */
	smp_store_release(&slot->number, number);
}

static bool copy_line(unsigned long number, char *line)
{
	const struct slot *slot = &ring[number % KISOLATE_RECENT_LINES];

	/* Pairs with the release in kisolate_recent_add(). */
	if (smp_load_acquire(&slot->number) != number)
		return false;
	/* A torn copy is thrown away below. */
	data_race(strscpy(line, slot->line, KISOLATE_RECENT_LINE_SIZE));
	/* Pairs with the smp_wmb() in kisolate_recent_add(). */
	smp_rmb();
	return READ_ONCE(slot->number) == number;
}

int kisolate_recent_show(struct seq_file *seq, void *unused)
{
	const unsigned long last = atomic_long_read(&newest);
	unsigned long number = last - min_t(unsigned long, last, KISOLATE_RECENT_LINES);
	char line[KISOLATE_RECENT_LINE_SIZE];

	while (++number <= last) {
		if (copy_line(number, line))
			seq_printf(seq, "%s\n", line);
	}
	return 0;
}
