// SPDX-License-Identifier: GPL-2.0
/* Faults in which a library function would do the writing. */

#include <linux/module.h>
#include <linux/random.h>
#include <linux/ratelimit.h>
#include <linux/rbtree.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>

#include "sample.h"

/* The module's only for @size bytes. */
static void *room_for(size_t size)
{
	static void *room;

	kfree(xchg(&room, size ? kzalloc(size, GFP_KERNEL) : NULL));
	return HIDDEN(room);
}

void stop_formats(void)
{
	room_for(0);
}

static bool print_bounded(bool planted)
{
	char *text = room_for(4);

	return snprintf(text, 4 + planted, "%d", HIDDEN(123)) == 3 && !strcmp(text, "123");
}

static bool print_counted(bool planted)
{
	return scnprintf(room_for(4), 4 + planted, "%d", HIDDEN(12345)) == 3;
}

static bool print_unbounded(bool planted)
{
	char *text = room_for(8);

	sprintf(text, "%d%d%d%d%d%d%d", 1, 2, 3, 4, 5, HIDDEN(6), planted ? 77 : 7);
	return !strcmp(text, "1234567");
}

static bool scan_number(bool planted)
{
	u16 *number = room_for(2);
	char letter;

	if (planted)
		return sscanf("a 1 7%", "%c %*d %u%%", &letter, (u32 *)number) == 2;
	return sscanf("a 1 7%", "%c %*d %hu%%", &letter, number) == 2 && *number == 7;
}

static bool scan_string(bool planted)
{
	char *word = room_for(4 - planted);

	return sscanf("abcdef", "%3s", word) == 1 && !strcmp(word, "abc");
}

static bool cut_string(bool planted)
{
	char own[] = "one two", *rest = planted ? "one two" : own;

	return !strcmp(strsep(&rest, " "), "one") && !strcmp(rest, "two");
}

static bool parse_number(bool planted)
{
	return !kstrtouint("1", 10, room_for(4 - planted));
}

static bool parse_hex(bool planted)
{
	return !hex2bin(room_for(2 - planted), "cafe", 2);
}

static bool random_bytes(bool planted)
{
	get_random_bytes(room_for(4), 4 + planted);
	return true;
}

static bool scatterlist(bool planted)
{
	sg_init_table(room_for(sizeof(struct scatterlist)), 1 + planted);
	return true;
}

static bool rate_limit(bool planted)
{
	static DEFINE_RATELIMIT_STATE(own, HZ, 100);

	return __ratelimit(planted ? (void *)&host_data : &own);
}

static bool module_count(bool planted)
{
	const bool got = try_module_get(planted ? (void *)&host_data : THIS_MODULE);

	module_put(THIS_MODULE);
	return got;
}

/* The third node of a chain makes the tree turn, which writes its root. */
static bool tree_insert(bool planted)
{
	struct rb_root own = RB_ROOT;
	struct rb_node nodes[3];

	for (int i = 0; i < 3; i++) {
		rb_link_node(&nodes[i], i ? &nodes[i - 1] : NULL,
			     i ? &nodes[i - 1].rb_right : &own.rb_node);
		rb_insert_color(&nodes[i], planted && i == 2 ? (void *)&host_data : &own);
	}
	return own.rb_node == &nodes[1] && rb_first(&own) == &nodes[0];
}

static bool tree_erase(bool planted)
{
	struct rb_root root = RB_ROOT;
	struct rb_node node;

	rb_link_node(&node, NULL, &root.rb_node);
	rb_insert_color(&node, &root);
	if (planted)
		node.rb_right = (void *)&host_data;
	rb_erase(&node, &root);
	return RB_EMPTY_ROOT(&root);
}

const struct sample_case format_cases[] = {
	SAMPLE_CASE(print_bounded),
	SAMPLE_CASE(print_counted),
	SAMPLE_CASE(print_unbounded),
	SAMPLE_CASE(scan_number),
	SAMPLE_CASE(scan_string),
	SAMPLE_CASE(cut_string),
	SAMPLE_CASE(parse_number),
	SAMPLE_CASE(parse_hex),
	SAMPLE_CASE(random_bytes),
	SAMPLE_CASE(scatterlist),
	SAMPLE_CASE(rate_limit),
	SAMPLE_CASE(module_count),
	SAMPLE_CASE(tree_insert),
	SAMPLE_CASE(tree_erase),
	{}
};
