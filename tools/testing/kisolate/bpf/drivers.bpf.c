// SPDX-License-Identifier: GPL-2.0
/*
 * Follows real drivers, in task and interrupt context. e1000 and nvme are confined.
 *
 * checkpatch: ignore COMPLEX_MACRO,MULTISTATEMENT_MACRO_USE_DO_WHILE (it defines programs)
 * checkpatch: ignore MACRO_WITH_FLOW_CONTROL,MACRO_ARG_REUSE,MACRO_ARG_PRECEDENCE (likewise)
 */
#include "programs.h"

/* Some call of @function must return @result. Upper bits may be left over in the register. */
#define FOLLOW(function, type, result)			\
	int function##_results;				\
							\
	SEC("fexit/" #function)				\
	int function##_exit(void *context)		\
	{						\
		__u64 value = 0;			\
							\
		bpf_get_func_ret(context, &value);	\
		if ((type)value == result)		\
			count(function##_results);	\
		return 0;				\
	}						\
							\
	CHECK(function)					\
	{						\
		return function##_results > 0;		\
	}

#define NETDEV_TX_OK	0
#define IRQ_HANDLED	1
#define BLK_STS_OK	0

FOLLOW(e1000_xmit_frame, int, NETDEV_TX_OK)
FOLLOW(e1000_intr, int, IRQ_HANDLED)
FOLLOW(nvme_queue_rq, __u8, BLK_STS_OK)
FOLLOW(nvme_irq, int, IRQ_HANDLED)
FOLLOW(ext4_sync_file, int, 0)

int completions;

/* The confined nvme fires it. */
SEC("tp_btf/nvme_sq")
int note_completion(void *context)
{
	count(completions);
	return 0;
}

CHECK(tracepoint)
{
	return completions > 0;
}
