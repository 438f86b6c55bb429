// SPDX-License-Identifier: GPL-2.0
/* Answers the unwinder, kprobes and the oops code about aliases and keys. */

#include <kisolate/rerand.h>
#include <linux/kprobes.h>
#include <linux/poison.h>

#include <asm/unwind.h>

#include "core/domain.h"
#include "movement.h"

/* "kisolate", as a register shows it. */
#define CENSORED 0x6b69736f6c617465UL

/* A dump must still show a poisoned pointer. */
static_assert((POISON_POINTER_DELTA >> KISOLATE_KEY_BITS & 0x7f) != KISOLATE_KEY_MARK);
static_assert(~POISON_POINTER_DELTA >> KISOLATE_KEY_BITS != KISOLATE_KEY_MARK);

bool kisolate_moves(unsigned long address)
{
	const struct kisolate_domain *domain;

	guard(preempt_notrace)();
	domain = kisolate_domain_at(address);
	return domain && domain->rerand &&
	       within_module_mem_type(address, domain->module, MOD_TEXT);
}

/* Init code runs at home, and that is where a parked task seems to be. */
static unsigned long key_at(unsigned long ip)
{
	const struct kisolate_mapping *mapping = kisolate_mapping_at(ip);
	const struct kisolate_domain *domain;

	if (mapping)
		return kisolate_key_of(mapping);

	domain = kisolate_domain_at(ip);
	return domain ? READ_ONCE(domain->home_key) : 0;
}

bool kisolate_is_encrypted(unsigned long word)
{
	return ~word >> KISOLATE_KEY_BITS == KISOLATE_KEY_MARK;
}

unsigned long kisolate_decrypted(const struct unwind_state *state, unsigned long word)
{
	return kisolate_is_encrypted(word) ? word ^ key_at(state->kisolate_ip) : word;
}

#ifdef CONFIG_KPROBES
static DEFINE_PER_CPU(long, probe_shifts[2]);

void kisolate_probe_steps(const struct pt_regs *regs, bool nested)
{
	this_cpu_write(probe_shifts[nested], kisolate_shift(regs->ip));
}

NOKPROBE_SYMBOL(kisolate_probe_steps);

unsigned long kisolate_probe_site(const void *address, bool nested)
{
	return (unsigned long)address - this_cpu_read(probe_shifts[nested]);
}

NOKPROBE_SYMBOL(kisolate_probe_site);
#endif

/* By its looks alone, or a user could have guesses checked. A return check sets bit 63. */
unsigned long kisolate_censor(unsigned long value)
{
	const bool is_keyed = (value >> KISOLATE_KEY_BITS & 0x7f) == KISOLATE_KEY_MARK ||
			      kisolate_is_encrypted(value);

	if (value - kisolate_areas.code_start < kisolate_areas.code_size ||
	    kisolate_is_pooled(value) || (is_keyed && kisolate_areas.code_size))
		return CENSORED;
	return value;
}

struct pt_regs *__kisolate_censor_regs(struct pt_regs *regs, struct pt_regs *copy)
{
	if (user_mode(regs))
		return regs;

	*copy = *regs;
	for (unsigned long *reg = (unsigned long *)copy; reg < &copy->orig_ax; reg++)
		*reg = kisolate_censor(*reg);
	return copy;
}
