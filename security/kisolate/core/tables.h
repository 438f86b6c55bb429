/* SPDX-License-Identifier: GPL-2.0 */
/* Memory for the runtime's own records. With pks, the CPU keeps confined modules from it. */
#ifndef _KISOLATE_CORE_TABLES_H
#define _KISOLATE_CORE_TABLES_H

#include <linux/slab.h>

#define KISOLATE_MAX_TABLE_SIZE 512

#ifdef CONFIG_KISOLATE_PKS

/**
 * kisolate_alloc_table() - Allocate a zeroed record, which kfree() frees.
 * @size: at most KISOLATE_MAX_TABLE_SIZE
 * @flags: as for kmalloc()
 *
 * Return: the record, or NULL.
 */
void *kisolate_alloc_table(size_t size, gfp_t flags);

#else

#define kisolate_alloc_table(size, flags) kzalloc(size, flags)

#endif /* CONFIG_KISOLATE_PKS */

#endif /* _KISOLATE_CORE_TABLES_H */
