// SPDX-License-Identifier: GPL-2.0
/* An access that a key has refused is a violation, unless one of a few things explains it. */

#include <linux/extable.h>
#include <linux/kdebug.h>
#include <linux/kprobes.h>
#include <linux/uaccess.h>

#include <asm/debugreg.h>
#include <asm/trap_pf.h>
#include <asm/trapnr.h>

#include "caps/frame.h"
#include "core/report.h"
#include "labels/object.h"
#include "pks.h"

atomic_long_t kisolate_key_steps;

static u32 both_bits(unsigned int key)
{
	return KISOLATE_NO_ACCESS(key) | KISOLATE_NO_WRITE(key);
}

static bool allows(u32 keys, unsigned int key, bool write)
{
	return !(keys & (write ? both_bits(key) : KISOLATE_NO_ACCESS(key)));
}

static struct kisolate_confinement *running(void)
{
	const struct kisolate_frame *frame = current->kisolate_frame;

	return frame && frame->principal ? kisolate_confinement_of(frame->principal) : NULL;
}

/* A key was handed out, or a child adopted, since the task last passed a gate. */
static bool catches_up(u32 *keys, unsigned int key, bool write)
{
	u32 fresh;

	if (!running())
		return false;

	fresh = READ_ONCE(running()->keys);
	if (allows(*keys, KISOLATE_KEY_CORE, true))
		fresh &= KISOLATE_KEYS_NO_ACCESS;
	*keys = (*keys & ~both_bits(key)) | (fresh & both_bits(key));
	return allows(*keys, key, write);
}

static struct kmem_cache *cache_at(const void *address)
{
	return virt_addr_valid(address) ? kisolate_cache_of_folio(virt_to_folio(address)) : NULL;
}

/* A contract has given it a part of another module's object, and a key is for a whole page. */
static bool borrows_page(struct pt_regs *regs, void *address)
{
	const struct kmem_cache *cache = cache_at(address);

	if (!running() || !cache || !cache->kisolate_owner[0] || cache->kisolate_pd ||
	    !kisolate_may_write(address, 1, (void *)regs->sp))
		return false;

	kisolate_unkey_page(address);
	atomic_long_inc(&running()->domain->keyring->lent_pages);
	return true;
}

/* Lets one instruction run with open keys. Steps nest only as deep as interrupts do. */
static bool step(struct pt_regs *regs, u32 *keys)
{
	const unsigned int depth = current->kisolate_nr_steps;

	if (depth == ARRAY_SIZE(current->kisolate_step_keys))
		return false;

	WRITE_ONCE(current->kisolate_nr_steps, depth + 1);
	barrier();
	current->kisolate_step_keys[depth] = *keys;
	*keys = KISOLATE_KEYS_OPEN;
	regs->flags |= X86_EFLAGS_TF;
	atomic_long_inc(&kisolate_key_steps);
	return true;
}

void kisolate_end_key_step(struct pt_regs *regs, unsigned long *dr6, u32 *keys)
{
	const unsigned int depth = current->kisolate_nr_steps;

	if (!depth || !(*dr6 & DR_STEP))
		return;

	*keys = current->kisolate_step_keys[depth - 1];
	barrier();
	WRITE_ONCE(current->kisolate_nr_steps, depth - 1);
	regs->flags &= ~X86_EFLAGS_TF;
	*dr6 &= ~DR_STEP;
}

NOKPROBE_SYMBOL(kisolate_end_key_step);

static const char *owner_at(const void *address)
{
	const struct kmem_cache *cache = cache_at(address);
	const struct kisolate_large *large;

	if (cache)
		return cache->kisolate_owner[0] ? cache->kisolate_owner : NULL;
	large = virt_addr_valid(address) ? kisolate_large_of_folio(virt_to_folio(address)) : NULL;
	return large ? large->owner->name : NULL;
}

static bool report(struct pt_regs *regs, void *address, unsigned int key, bool write)
{
	char rule[64];

	snprintf(rule, sizeof(rule), "protection key %u does not let this domain %s", key,
		 write ? "write" : "read");

	guard(preempt)();
	return kisolate_report(&(struct kisolate_violation){
		.kind = KISOLATE_KIND_LABEL,
		.ip = regs->ip,
		.attempted = write ? "write to" : "read from",
		.target = (unsigned long)address,
		.rule = rule,
		.principal = running() ? kisolate_domain_name(running()->domain) : NULL,
		.owner = owner_at(address),
		.culprit = running() ? running()->domain : NULL,
	});
}

/* A tracer's probe, or a word that is read across the end of a page, does without. */
static bool is_probe(unsigned long ip)
{
	const struct exception_table_entry *entry = search_exception_tables(ip);

	return entry && (pagefault_disabled() ||
			 (entry->data & EX_DATA_TYPE_MASK) != EX_TYPE_UACCESS);
}

static bool is_confined_code(unsigned long ip)
{
	const struct kisolate_domain *domain;

	guard(preempt)();
	domain = kisolate_domain_at(ip);
	return domain && domain->caps;
}

bool kisolate_handle_key_fault(struct pt_regs *regs, unsigned long error_code,
			       unsigned long fault_address, u32 *keys)
{
	const bool write = error_code & X86_PF_WRITE;
	void *address = (void *)fault_address;
	unsigned int key;

	if (!kisolate_has_keys() || user_mode(regs) || (long)fault_address >= 0)
		return false;

	/* The TLB may have had an old key. */
	key = kisolate_key_at(address);
	if (allows(*keys, key, write) || catches_up(keys, key, write))
		return true;

	/* The core is trusted where no gate led to it, but secrets stay closed even then. */
	if (allows(*keys, key, false) &&
	    (is_confined_code(regs->ip) ? borrows_page(regs, address) : step(regs, keys)))
		return true;

	if (!write && !is_confined_code(regs->ip) && is_probe(regs->ip) &&
	    fixup_exception(regs, X86_TRAP_PF, error_code, fault_address))
		return true;

	if (!report(regs, address, key, write) || !step(regs, keys))
		die("kisolate: protection key", regs, error_code);
	return true;
}

NOKPROBE_SYMBOL(kisolate_handle_key_fault);
