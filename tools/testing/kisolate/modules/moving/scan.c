// SPDX-License-Identifier: GPL-2.0
/*
 * Looks through all memory that is in use, but for stacks, for an address in an open
 * mapping. The moves must be paused. The runtime's own records hold only a mapping's start.
 */
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "moving.h"

static unsigned long *stack_pages;

static void mark_stack(const void *start, size_t size)
{
	for (size_t offset = 0; offset < size; offset += PAGE_SIZE)
		__set_bit(vmalloc_to_pfn(start + offset), stack_pages);
}

/* @entry is in a table of this @level, of which 1 is the lowest. */
static void mark_pages_below(unsigned long entry, int level)
{
	const unsigned long *table = __va(entry & PTE_PFN_MASK);

	if (!(entry & _PAGE_PRESENT))
		return;
	if (level == 1)
		__set_bit(PHYS_PFN(entry & PTE_PFN_MASK), stack_pages);
	for (int i = 0; level > 1 && i < PTRS_PER_PTE; i++)
		mark_pages_below(table[i], level - 1);
}

static void mark_stacks(void)
{
	struct task_struct *process, *task;
	int cpu;

	for (unsigned long offset = 0; offset < kisolate_areas.stacks_size;
	     offset += BIT(kisolate_areas.slot_bits)) {
		const unsigned long slot = kisolate_areas.stacks_start + offset;
		p4d_t *shared = p4d_offset(pgd_offset(current->active_mm, slot), slot);

		if (pgtable_l5_enabled())
			mark_pages_below(p4d_val(*shared), 4);
		else
			mark_pages_below(pud_val(*pud_offset(shared, slot)), 3);
	}

	for_each_online_cpu(cpu)
		mark_stack(per_cpu(pcpu_hot.hardirq_stack_ptr, cpu) + sizeof(long) - IRQ_STACK_SIZE,
			   IRQ_STACK_SIZE);

	guard(rcu)();
	for_each_process_thread(process, task) {
		if (READ_ONCE(task->stack))
			mark_stack(task_stack_page(task), THREAD_SIZE);
	}
}

static unsigned int scan_page(struct page *page)
{
	const unsigned long *words = page_address(page);
	unsigned int found = 0;

	if (!is_mapped((unsigned long)words))
		return 0;

	for (int i = 0; i < PAGE_SIZE / sizeof(long); i++) {
		const unsigned long word = READ_ONCE(words[i]);

		if (!kisolate_shift(word) || PAGE_ALIGNED(word) || !is_mapped(word))
			continue;
		pr_info(KBUILD_MODNAME ": %pS is in page %#lx, flags %pGp, at %#zx\n", (void *)word,
			page_to_pfn(page), &compound_head(page)->flags, i * sizeof(long));
		found++;
	}
	return found;
}

static int count_pointers(void)
{
	const unsigned long nr_pages = PHYS_PFN(__pa(high_memory - 1)) + 1;
	int found = 0;

	stack_pages = bitmap_zalloc(nr_pages, GFP_KERNEL);
	if (!stack_pages)
		return -ENOMEM;

	mark_stacks();
	for (unsigned long pfn = 0; pfn < nr_pages; pfn++) {
		if (pfn_valid(pfn) && !test_bit(pfn, stack_pages) && page_count(pfn_to_page(pfn)))
			found += scan_page(pfn_to_page(pfn));
	}
	bitmap_free(stack_pages);
	return found;
}

bool moving_scan(void)
{
	return holds(count_pointers() == 0);
}

bool moving_scan_finds_a_leak(void)
{
	unsigned long *leak = kmalloc(sizeof(*leak), GFP_KERNEL);
	bool found;

	if (!leak)
		return false;

	WRITE_ONCE(*leak, leak_code_address() | 1);
	found = holds(count_pointers() == 1);
	kfree_sensitive(leak);
	return found;
}
