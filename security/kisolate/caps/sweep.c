// SPDX-License-Identifier: GPL-2.0
/* Gives back what capabilities leave behind, in the background. */

#include <linux/irq_work.h>
#include <linux/workqueue.h>

#include "principal.h"
#include "shadow.h"
#include "sweep.h"

static void sweep(struct work_struct *unused)
{
	kisolate_instances_collect();
	kisolate_shadow_trim();
}

static DECLARE_WORK(sweep_work, sweep);

static void queue_sweep(struct irq_work *unused)
{
	queue_work(system_unbound_wq, &sweep_work);
}

/* A grant may be made under any lock, the workqueue's among them. */
static DEFINE_IRQ_WORK(sweep_request, queue_sweep);

void kisolate_request_sweep(void)
{
	irq_work_queue(&sweep_request);
}

/* Apart from the sweep, which waits for grace periods. */
static void refill(struct work_struct *unused)
{
	kisolate_shadow_refill();
}

static DECLARE_WORK(refill_work, refill);

static void queue_refill(struct irq_work *unused)
{
	queue_work(system_highpri_wq, &refill_work);
}

static DEFINE_IRQ_WORK(refill_request, queue_refill);

void kisolate_request_refill(void)
{
	irq_work_queue(&refill_request);
}

void kisolate_sweep_now(void)
{
	queue_sweep(NULL);
	flush_work(&sweep_work);
}
