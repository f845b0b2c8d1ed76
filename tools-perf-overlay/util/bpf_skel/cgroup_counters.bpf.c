// SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause)
/*
 * Share out one set of system-wide counters among cgroups.
 *
 * Each CPU has an owner: the cgroup of the task that it runs.  When the owner
 * changes, the old one is charged with what was counted since the last change.
 * Nothing here knows which cgroups perf wants, or who their parents are.  So a
 * new cgroup counts from its first instruction, and depth costs nothing.
 *
 * Charges go to one of two maps.  perf turns every CPU to the other one, and
 * empties the first at leisure.  A map thus holds only the cgroups that have
 * run lately, and only for the CPUs that they ran on.
 */
#include "vmlinux.h"
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>
#include <bpf/bpf_core_read.h>

#include "cgroup_counters.h"

struct cpu_state {
	/* 0 on a CPU that is not measured. */
	__u64 owner;
	__u32 side;
	/* Held by the programs that may be interrupted. */
	volatile __u32 busy;
	struct cgroup_count last[CGROUP_COUNTERS_MAX_EVENTS];
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct cpu_state);
} states SEC(".maps");

/* perf sets the sizes of the maps below.  The index is cpu * nr_events + event. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(int));
} events SEC(".maps");

struct charges {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(key_size, sizeof(struct cgroup_counters_key));
} charges0 SEC(".maps"), charges1 SEC(".maps");

const volatile __u32 nr_events = 1;
const volatile bool cgroup_v2;

/* Time slices for which there was no room in a map. */
__u64 nr_lost;

static struct cgroup_count zeros[CGROUP_COUNTERS_MAX_EVENTS];

static __always_inline __u64 cgroup_of(struct task_struct *task)
{
	int subsys;

	if (cgroup_v2)
		return task->cgroups->dfl_cgrp->kn->id;

#if __has_builtin(__builtin_preserve_enum_value)
	subsys = bpf_core_enum_value(enum cgroup_subsys_id, perf_event_cgrp_id);
#else
	subsys = perf_event_cgrp_id;
#endif
	return BPF_CORE_READ(task, cgroups, subsys[subsys], cgroup, kn, id);
}

static __always_inline struct cpu_state *cpu_state(void)
{
	__u32 zero = 0;

	return bpf_map_lookup_elem(&states, &zero);
}

static __always_inline struct cgroup_count *find_sums(void *map, struct cgroup_counters_key *key)
{
	struct cgroup_count *sums = bpf_map_lookup_elem(map, key);

	if (sums)
		return sums;

	bpf_map_update_elem(map, key, zeros, BPF_NOEXIST);
	return bpf_map_lookup_elem(map, key);
}

static void charge_owner(struct cpu_state *state)
{
	struct cgroup_counters_key key = {
		.cgroup_id = state->owner,
		.cpu = bpf_get_smp_processor_id(),
	};
	struct cgroup_count *sums, now;

	sums = state->side ? find_sums(&charges1, &key) : find_sums(&charges0, &key);
	if (!sums)
		__sync_fetch_and_add(&nr_lost, 1);

	for (__u32 i = 0; i < nr_events && i < CGROUP_COUNTERS_MAX_EVENTS; i++) {
		if (bpf_perf_event_read_value(&events, (__u32)(key.cpu * nr_events + i),
					      (void *)&now, sizeof(now)))
			continue;

		if (sums)
			cgroup_count__charge(&sums[i], &state->last[i], &now);
		else
			state->last[i] = now;
	}
}

static __always_inline int hand_over(struct task_struct *task)
{
	struct cpu_state *state = cpu_state();
	__u64 id = cgroup_of(task);

	if (!state || !state->owner || state->owner == id || state->busy)
		return 0;

	state->busy = 1;
	charge_owner(state);
	state->owner = id;
	state->busy = 0;
	return 0;
}

/*
 * Not the cgroup-switches event: it does not say who comes next, and its program
 * is skipped while a preempted task is in the middle of any BPF map operation.
 */
SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempt, struct task_struct *prev, struct task_struct *next)
{
	return hand_over(next);
}

/* A task can also change its cgroup as it runs, by moving itself... */
SEC("raw_tp/cgroup_attach_task")
int on_attach(void *ctx)
{
	return hand_over(bpf_get_current_task_btf());
}

/* ...or by being moved from another CPU, which the next tick notices. */
SEC("raw_tp/hrtimer_expire_entry")
int on_timer(void *ctx)
{
	return hand_over(bpf_get_current_task_btf());
}

/*
 * Run by perf on each CPU, to settle up and turn to the map @side.  With @restart
 * the counters are new ones, which start from zero.  Returns 1 for "try again".
 */
SEC("raw_tp")
int BPF_PROG(settle, __u64 side, __u64 restart)
{
	struct cpu_state *state = cpu_state();

	if (!state || state->busy)
		return 1;

	state->busy = 1;
	if (restart)
		bpf_probe_read_kernel(state->last, sizeof(state->last), zeros);
	else
		charge_owner(state);
	state->owner = cgroup_of(bpf_get_current_task_btf());
	state->side = side;
	state->busy = 0;
	return 0;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
