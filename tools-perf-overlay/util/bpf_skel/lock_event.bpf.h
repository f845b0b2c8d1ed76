/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/* What the programs of the keyed collector share: the keys, who is running, and losses. */
#ifndef UTIL_BPF_SKEL_LOCK_EVENT_BPF_H
#define UTIL_BPF_SKEL_LOCK_EVENT_BPF_H

#include "lock_keyed_data.h"

const volatile __u32 keyed_keys;
const volatile __u32 holder_method;

__u64 keyed_lost[LOCK_NR_LOSSES];

static __always_inline __u32 current_pid(void)
{
	return bpf_get_current_task_btf()->pid;
}

static __always_inline void count_loss(enum lock_loss kind)
{
	__sync_fetch_and_add(&keyed_lost[kind], 1);
}

static __always_inline __u64 get_context_cgroup(void *ctx)
{
	return lock_in_interrupt(ctx) ? LOCK_ID_IRQ : get_current_cgroup_id();
}

static __always_inline __u32 get_stack(void *ctx)
{
	long id = bpf_get_stackid(ctx, &stacks, stack_skip & BPF_F_SKIP_FIELD_MASK);

	if (id >= 0)
		return id + 1;
	count_loss(LOCK_LOST_STACKS);
	return 0;
}

#endif /* UTIL_BPF_SKEL_LOCK_EVENT_BPF_H */
