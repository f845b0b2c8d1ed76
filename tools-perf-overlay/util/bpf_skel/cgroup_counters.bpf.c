// SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause)
/*
 * Share out one set of system-wide counters among cgroups.
 *
 * Each CPU has an owner: the cgroup of the task that it runs.  When the owner
 * changes, the old one is charged with what was counted since the last change.
 * Nothing here knows which cgroups perf wants, and perf adds up the ancestors.  So
 * a new cgroup counts from its first instruction, and depth costs nothing.
 *
 * Charges go to one of two maps.  perf turns every CPU to the other one, and
 * empties the first at leisure.  A map thus holds only the cgroups that have
 * run lately, and only for the CPUs that they ran on.
 */
#include "vmlinux.h"
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>
#include <bpf/bpf_core_read.h>
#include <asm-generic/errno-base.h>

#include "cgroup_counters.h"
#include "lib/cgroup.bpf.h"

struct sched_entity___counters {
	__u64 sum_exec_runtime;
	__u64 prev_sum_exec_runtime;
} __attribute__((preserve_access_index));

struct task_struct___counters {
	struct sched_entity___counters se;
} __attribute__((preserve_access_index));

struct cpu_state {
	/* 0 on a CPU that is not measured. */
	__u64 owner;
	/* The address of the task that was last seen to run here. */
	__u64 task;
	/* What last_move_ns was then. */
	__u64 seen_move_ns;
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

/* From perf: which events are enabled, and count context switches. */
bool counts_switches[CGROUP_COUNTERS_MAX_EVENTS];

/* For perf: which events gave an error. */
bool unreadable[CGROUP_COUNTERS_MAX_EVENTS];
/* Time slices for which there was no room in a map. */
__u64 nr_lost;
/* Switches to another cgroup that were noticed only afterwards. */
__u64 nr_unseen;

/* When any task was last moved to another cgroup. */
static __u64 last_move_ns;

static struct cgroup_count zeros[CGROUP_COUNTERS_MAX_EVENTS];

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

/*
 * Charge the owner with what was counted until @ago_ns before now.  @at_switch says
 * that its task is leaving the CPU.  Global, so that the verifier checks it once.
 */
__noinline int charge_owner(__u64 ago_ns, int at_switch)
{
	struct cgroup_counters_key key = { .cpu = bpf_get_smp_processor_id() };
	struct cpu_state *state = cpu_state();
	struct cgroup_count *sums, now;

	if (!state)
		return 0;

	key.cgroup_id = state->owner;
	sums = state->side ? find_sums(&charges1, &key) : find_sums(&charges0, &key);
	if (!sums)
		__sync_fetch_and_add(&nr_lost, 1);

	for (__u32 i = 0; i < nr_events && i < CGROUP_COUNTERS_MAX_EVENTS; i++) {
		long err = bpf_perf_event_read_value(&events, (__u32)(key.cpu * nr_events + i),
						     (void *)&now, sizeof(now));

		if (err) {
			/* These mean no counter on this CPU, and a pinned one that is off. */
			if (err != -ENOENT && err != -EBUSY)
				unreadable[i] = true;
			continue;
		}

		/* The switch is counted after the tracepoint, but is the leaving task's. */
		now.val += at_switch & counts_switches[i];
		if (ago_ns)
			cgroup_count__rewind(&now, &state->last[i], ago_ns);

		if (sums)
			cgroup_count__charge(&sums[i], &state->last[i], &now);
		else
			state->last[i] = now;
	}
	return 0;
}

/* How long a task has had its CPU, as of the scheduler's last update. */
static __always_inline __u64 time_on_cpu(struct task_struct *task)
{
	struct task_struct___counters *t = (void *)task;

	return t->se.sum_exec_runtime - t->se.prev_sum_exec_runtime;
}

/*
 * The running task turns out not to be in the owner.  Either it was moved as it ran,
 * or BPF was not shown the switch to it.  Return: How long ago that was.
 */
static __always_inline __u64 time_since_change(struct cpu_state *state, struct task_struct *task,
					       __u64 moved_ns)
{
	if (state->task != (__u64)task) {
		__sync_fetch_and_add(&nr_unseen, 1);
		return time_on_cpu(task);
	}

	/* If no move has ended since the last look, this one is still going on. */
	return moved_ns != state->seen_move_ns ? bpf_ktime_get_ns() - moved_ns : 0;
}

/* Make sure that the owner is the cgroup of @task, which has been running. */
static __always_inline void catch_up(struct cpu_state *state, struct task_struct *task,
				     bool at_switch)
{
	__u64 moved_ns = last_move_ns;

	if (state->owner != task_cgroup_peek(task)) {
		__u64 ago_ns = time_since_change(state, task, moved_ns);

		/* A switch in the middle of a move is the old cgroup's, as is all before it. */
		charge_owner(ago_ns, at_switch && !ago_ns);
		state->owner = task_cgroup_id(task);
	}
	state->task = (__u64)task;
	state->seen_move_ns = moved_ns;
}

/* Return: NULL if this CPU is not measured, or one of our programs was interrupted. */
static __always_inline struct cpu_state *claim_state(void)
{
	struct cpu_state *state = cpu_state();

	if (!state || !state->owner || state->busy)
		return NULL;

	state->busy = 1;
	return state;
}

/*
 * Not the cgroup-switches event: it does not say who comes next, and its program
 * is skipped while a preempted task is in the middle of any BPF map operation.
 */
SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempt, struct task_struct *prev, struct task_struct *next)
{
	struct cpu_state *state = claim_state();

	if (!state)
		return 0;

	catch_up(state, prev, /*at_switch=*/true);
	if (state->owner != task_cgroup_peek(next)) {
		charge_owner(/*ago_ns=*/0, /*at_switch=*/true);
		state->owner = task_cgroup_id(next);
	}
	state->task = (__u64)next;
	state->busy = 0;
	return 0;
}

/* A task that moves itself changes its CPU's owner at once. */
SEC("raw_tp/cgroup_attach_task")
int on_attach(void *ctx)
{
	struct cpu_state *state = claim_state();

	last_move_ns = bpf_ktime_get_ns();
	if (state) {
		catch_up(state, bpf_get_current_task_btf(), /*at_switch=*/false);
		state->busy = 0;
	}
	return 0;
}

/* A task that is moved from another CPU may run on for long, so look after each tick. */
SEC("raw_tp/hrtimer_expire_exit")
int on_timer(void *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct cpu_state *state = claim_state();

	if (!state)
		return 0;

	/* After an unseen switch, wait until the scheduler has noted some running time. */
	if (state->task == (__u64)task || time_on_cpu(task))
		catch_up(state, task, /*at_switch=*/false);
	state->busy = 0;
	return 0;
}

/*
 * perf runs this on a CPU, with an enum cgroup_counters_command.  From then on the
 * CPU charges to the map @side.  Return: 1 for "try again".
 */
SEC("raw_tp")
int BPF_PROG(on_command, __u64 command, __u64 side)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct cpu_state *state = cpu_state();

	if (!state || state->busy)
		return 1;

	state->busy = 1;
	if (command == CGROUP_COUNTERS_START) {
		bpf_probe_read_kernel(state->last, sizeof(state->last), zeros);
		state->owner = task_cgroup_id(task);
		state->task = (__u64)task;
		state->seen_move_ns = last_move_ns;
	} else if (state->owner) {
		catch_up(state, task, /*at_switch=*/false);
		charge_owner(/*ago_ns=*/0, /*at_switch=*/false);
	}

	if (command == CGROUP_COUNTERS_STOP)
		state->owner = 0;
	state->side = side;
	state->busy = 0;
	return 0;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
