/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Interrupts. A handler runs as the principal that asked for it.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

static __always_inline void *irq_line(unsigned int irq)
{
	return kisolate_in_space(KISOLATE_SPACE_IRQS, (unsigned long)irq * KISOLATE_GRANULE);
}

static __always_inline void *irq_handler(unsigned int irq, void *cookie)
{
	return kisolate_in_space(KISOLATE_SPACE_IRQ_HANDLERS,
				 (unsigned long)cookie ^ (unsigned long)irq << 44);
}

HARMLESS(synchronize_irq);

/* The handler can run before this returns. */
IMPORT(request_threaded_irq,
       (unsigned int, irq, irq_handler_t, handler, irq_handler_t, thread, unsigned long, flags,
	const char *, name, void *, cookie),
       before(check_ref(irq, irq_line(irq)); check_call(handler); check_call(thread);
	      saved = has_ref(irq_handler, irq_handler(irq, cookie));
	      if (!give_ref(irq_handler, irq_handler(irq, cookie)))
		      answer(-ENOMEM))
       after(if (ret && !saved) drop_ref(irq_handler, irq_handler(irq, cookie))));

IMPORT(free_irq, (unsigned int, irq, void *, cookie),
       before(check_ref(irq_handler, irq_handler(irq, cookie)))
       after(drop_ref(irq_handler, irq_handler(irq, cookie))));

IMPORT(disable_hardirq, (unsigned int, irq), before(check_ref(irq, irq_line(irq))));
IMPORT(disable_irq, (unsigned int, irq), before(check_ref(irq, irq_line(irq))));
IMPORT(disable_irq_nosync, (unsigned int, irq), before(check_ref(irq, irq_line(irq))));
IMPORT(enable_irq, (unsigned int, irq), before(check_ref(irq, irq_line(irq))));

CALLBACK(irqaction, handler, (int, irq, void *, cookie),
	 principal(irq_handler, irq_handler(irq, cookie)));
