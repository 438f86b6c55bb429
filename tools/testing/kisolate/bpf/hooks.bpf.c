// SPDX-License-Identifier: GPL-2.0
/*
 * Programs that stand in for the kernel's own functions. The command must use the congestion
 * control "kisolate", send a frame to veth0, and be refused a directory with the mode 0123.
 */
#include <linux/errno.h>

#include "programs.h"

#define REFUSED_MODE 0123

/* libbpf finds the members by their names. */
struct tcp_congestion_ops {
	void (*init)(void *sk);
	__u32 (*ssthresh)(void *sk);
	void (*cong_avoid)(void *sk, __u32 ack, __u32 acked);
	__u32 (*undo_cwnd)(void *sk);
	char name[16];
};

int connections, acks, frames, refusals, tasks;

SEC("struct_ops/init")
void BPF_PROG(note_connection, void *sk)
{
	count(connections);
}

SEC("struct_ops/cong_avoid")
void BPF_PROG(note_ack, void *sk, __u32 ack, __u32 acked)
{
	count(acks);
}

SEC("struct_ops/ssthresh")
__u32 BPF_PROG(threshold, void *sk)
{
	return 10;
}

SEC("struct_ops/undo_cwnd")
__u32 BPF_PROG(window, void *sk)
{
	return 10;
}

SEC(".struct_ops")
struct tcp_congestion_ops congestion = {
	.init = (void *)note_connection,
	.ssthresh = (void *)threshold,
	.cong_avoid = (void *)note_ack,
	.undo_cwnd = (void *)window,
	.name = "kisolate",
};

CHECK(congestion_control)
{
	return connections && acks;
}

/* A module calls it, through the dispatcher. */
SEC("xdp")
int veth0(struct xdp_md *frame)
{
	count(frames);
	return XDP_DROP;
}

CHECK(express_data_path)
{
	return frames ? RIGHT : NOT_YET;
}

SEC("lsm/inode_mkdir")
int BPF_PROG(refuse_mode, void *parent, void *entry, unsigned short mode)
{
	if ((mode & 0777) != REFUSED_MODE)
		return 0;
	count(refusals);
	return -EPERM;
}

CHECK(security_hook)
{
	return refusals == 1;
}

SEC("iter/task")
int note_task(void *context)
{
	count(tasks);
	return 0;
}

CHECK(iterator)
{
	return tasks > 10;
}
