/* SPDX-License-Identifier: GPL-2.0 */
/* The functions that rebalance a tree, with each store checked for the current principal. */
#ifndef _KISOLATE_CAPS_RBTREE_H
#define _KISOLATE_CAPS_RBTREE_H

#include <linux/rbtree_types.h>

void kisolate_rb_insert_color(struct rb_node *node, struct rb_root *root);
void kisolate_rb_erase(struct rb_node *node, struct rb_root *root);

#endif /* _KISOLATE_CAPS_RBTREE_H */
