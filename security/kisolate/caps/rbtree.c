// SPDX-License-Identifier: GPL-2.0
/*
 * No check beforehand can tell which nodes a rebalancing writes. So this is the kernel's
 * own code once more, which Makefile.confine compiles as it does a confined module's.
 */

#include <linux/export.h>
#include <linux/rbtree_augmented.h>

#include "rbtree.h"

EXPORT_SYMBOL(kisolate_rb_insert_color);
EXPORT_SYMBOL(kisolate_rb_erase);

#undef EXPORT_SYMBOL
#define EXPORT_SYMBOL(function)

#define rb_insert_color	kisolate_rb_insert_color
#define rb_erase	kisolate_rb_erase

/*
 * The other functions are compiled to nothing.
 *
 * checkpatch: ignore EXPORT_SYMBOL,MACRO_ARG_UNUSED (the definitions are included)
 */
static __maybe_unused typeof(__rb_erase_color) unused_rb_erase_color;
static __maybe_unused typeof(__rb_insert_augmented) unused_rb_insert_augmented;
static __maybe_unused typeof(rb_first) unused_rb_first;
static __maybe_unused typeof(rb_last) unused_rb_last;
static __maybe_unused typeof(rb_next) unused_rb_next;
static __maybe_unused typeof(rb_prev) unused_rb_prev;
static __maybe_unused typeof(rb_replace_node) unused_rb_replace_node;
static __maybe_unused typeof(rb_replace_node_rcu) unused_rb_replace_node_rcu;
static __maybe_unused typeof(rb_next_postorder) unused_rb_next_postorder;
static __maybe_unused typeof(rb_first_postorder) unused_rb_first_postorder;

#define __rb_erase_color	unused_rb_erase_color
#define __rb_insert_augmented	unused_rb_insert_augmented
#define rb_first		unused_rb_first
#define rb_last			unused_rb_last
#define rb_next			unused_rb_next
#define rb_prev			unused_rb_prev
#define rb_replace_node		unused_rb_replace_node
#define rb_replace_node_rcu	unused_rb_replace_node_rcu
#define rb_next_postorder	unused_rb_next_postorder
#define rb_first_postorder	unused_rb_first_postorder

/* Only one of those calls it, and sparse would object. */
#define __rb_change_child_rcu	__rb_change_child

#include "../../../lib/rbtree.c"
