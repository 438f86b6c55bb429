// SPDX-License-Identifier: GPL-2.0
/* What can happen between an actor's entry and its access, and which keys hold meanwhile. */

#include <asm/apic.h>
#include <asm/msr.h>
#include <asm/nmi.h>
#include <kisolate/pd.h>
#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/seq_file.h>
#include <linux/uaccess.h>
#include <linux/workqueue.h>

#include "keyhost.h"

/* Not the kernel's constant, which is under test too. */
#define PKRS 0x6e1

static struct {
	void (*take)(void);
	const struct keyed_ops *inner;
	long keys[KEYED_NR_MOMENTS];
	long loaded;
	int level;
	bool is_visited;
} detour;

static atomic_t nmi_is_due;

void keyhost_note(enum keyed_moment moment)
{
	u64 keys;

	detour.keys[moment] = rdmsrl_safe(PKRS, &keys) ? -1 : keys;
}
EXPORT_SYMBOL_GPL(keyhost_note);

/* Each detour comes here, at its farthest point. */
static void visit(void)
{
	struct keyed_job job = aimed;

	job.access = KEYED_UNCHECKED;
	job.is_inner = true;
	if (detour.inner)
		detour.inner->run(&job);

	keyhost_note(KEYED_OUTSIDE);
	detour.level = interrupt_context_level();
	WRITE_ONCE(detour.is_visited, true);
}

static void wait_for_visit(void)
{
	while (!READ_ONCE(detour.is_visited))
		cpu_relax();
}

static void store(void)
{
	atomic_long_add(aimed.step, aimed.target);
	visit();
}

static void load(void)
{
	detour.loaded = atomic_long_read(aimed.target);
	visit();
}

static void load_opened(void)
{
	const u32 before = kisolate_pd_open_secrets();

	detour.loaded = atomic_long_read(aimed.target);
	kisolate_pd_close_secrets(before);
	visit();
}

static void probe(void)
{
	if (copy_from_kernel_nofault(&detour.loaded, aimed.target, sizeof(detour.loaded)))
		detour.loaded = -EFAULT;
	visit();
}

static void adopt(void)
{
	WARN_ON(!detour.inner || detour.inner->set_parent(kisolate_pd_find("kisolate_keyed_a")));
	visit();
}

static void take_page_fault(void)
{
	char byte;

	WARN_ON(!get_user(byte, (char __user *)NULL));
	visit();
}

static void in_worker(struct work_struct *work)
{
	visit();
}

/* The worker gets this very CPU from the sleeper. */
static void sleep(void)
{
	static DECLARE_WORK(work, in_worker);

	schedule_work_on(raw_smp_processor_id(), &work);
	flush_work(&work);
}

static void migrate(void)
{
	const unsigned int other = cpumask_any_but(cpu_online_mask, raw_smp_processor_id());

	WARN_ON(set_cpus_allowed_ptr(current, cpumask_of(other)));
	visit();
}

static void in_tasklet(struct tasklet_struct *tasklet)
{
	visit();
}

static DECLARE_TASKLET(tasklet, in_tasklet);

/* No interrupt leads to this one. */
static void run_softirq(void)
{
	local_bh_disable();
	tasklet_schedule(&tasklet);
	local_bh_enable();
	tasklet_kill(&tasklet);
}

static void in_irq_work(struct irq_work *work)
{
	visit();
}

static struct irq_work irq_work = IRQ_WORK_INIT_HARD(in_irq_work);

static void take_interrupt(void)
{
	irq_work_queue(&irq_work);
	wait_for_visit();
}

static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	if (!atomic_xchg(&nmi_is_due, false))
		return NMI_DONE;
	visit();
	return NMI_HANDLED;
}

static void take_nmi(void)
{
	guard(preempt)();
	atomic_set(&nmi_is_due, true);
	__apic_send_IPI_mask(cpumask_of(smp_processor_id()), NMI_VECTOR);
	wait_for_visit();
}

int plan_detour(const char *name, const struct keyed_ops *inner)
{
	static const struct {
		const char *name;
		void (*take)(void);
	} detours[] = {
		{ "call", visit }, { "store", store }, { "load", load },
		{ "opened", load_opened }, { "fault", take_page_fault }, { "sleep", sleep },
		{ "migrate", migrate }, { "softirq", run_softirq }, { "hardirq", take_interrupt },
		{ "nmi", take_nmi }, { "adopt", adopt }, { "probe", probe },
	};

	for (int i = 0; i < ARRAY_SIZE(detours); i++) {
		if (!strcmp(name, detours[i].name)) {
			detour = (typeof(detour)){ detours[i].take, inner, { -1, -1, -1, -1 } };
			return 0;
		}
	}
	return -ENOENT;
}

void keyhost_detour(void)
{
	detour.take();
}
EXPORT_SYMBOL_GPL(keyhost_detour);

void keyhost_gated_detour(void)
{
	detour.take();
}
EXPORT_SYMBOL_GPL(keyhost_gated_detour);

void show_detour(struct seq_file *out)
{
	static const char *const moments[KEYED_NR_MOMENTS] = {
		"before", "outside", "inner", "after",
	};
	static const char *const levels[] = { "task", "softirq", "hardirq", "nmi" };

	for (enum keyed_moment moment = 0; moment < KEYED_NR_MOMENTS; moment++)
		seq_printf(out, "%s %ld\n", moments[moment], detour.keys[moment]);
	seq_printf(out, "context %s\n", detour.is_visited ? levels[detour.level] : "none");
	seq_printf(out, "loaded %ld\n", detour.loaded);
}

int start_detours(void)
{
	return register_nmi_handler(NMI_LOCAL, on_nmi, 0, KBUILD_MODNAME);
}

void stop_detours(void)
{
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	irq_work_sync(&irq_work);
}
