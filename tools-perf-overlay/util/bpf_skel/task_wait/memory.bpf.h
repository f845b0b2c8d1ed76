/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/*
 * The programs on the tracepoints of reclaim, and the search for the limit that was hit.
 *
 * Reclaim is an attempt, like a wait for a lock: the task runs and sleeps by turns.
 */
#ifndef UTIL_BPF_SKEL_TASK_WAIT_MEMORY_BPF_H
#define UTIL_BPF_SKEL_TASK_WAIT_MEMORY_BPF_H

#include "block.bpf.h"
#include "locks.bpf.h"

/* From include/uapi/linux/magic.h */
#define CGROUP_SUPER_MAGIC	0x27e0eb
#define CGROUP2_SUPER_MAGIC	0x63677270

/* A cgroup is at its limit with less room than a 32nd of it and so many pages. */
#define LIMIT_SLACK_PAGES	1024

/* For so long after a refault, a task is taken to be fetching back what it had. */
#define REFAULT_NS		1000000000ULL

#define HAS_MEMCG		bpf_core_field_exists(struct mem_cgroup___wait, memory)

struct page_counter___wait {
	atomic_long_t usage;
	unsigned long high;
	unsigned long max;
} __attribute__((preserve_access_index));

struct mem_cgroup___wait {
	struct page_counter___wait memory;
} __attribute__((preserve_access_index));

#define MEMCG_PAGES(memcg, field) \
	BPF_CORE_READ((struct mem_cgroup___wait *)(memcg), memory.field)

/* Return: How many more pages @memcg may have, or -1 if it is far from its limit. */
WAIT_U64 room_below_limit(u64 memcg)
{
	u64 limit, room;

	if (!HAS_MEMCG)
		return -1;

	limit = wait_min(MEMCG_PAGES(memcg, high), MEMCG_PAGES(memcg, max));
	room = wait_length(MEMCG_PAGES(memcg, usage.counter), limit);
	return room < limit / 32 + LIMIT_SLACK_PAGES ? room : -1;
}

/* Return: The id of the cgroup whose limit leaves the task at @task the least room, or 0. */
WAIT_U64 find_memory_limit(u64 task)
{
	u64 memcg = TASK_CSS(task, memory), tightest = 0, least = -1;

	for (int i = 0; i < MAX_LIMIT_LEVELS && memcg; i++) {
		u64 room = room_below_limit(memcg);

		if (room < least) {
			least = room;
			tightest = memcg;
		}
		memcg = css_parent(memcg);
	}
	return tightest ? limit_id(css_cgroup(tightest), task_cgroup_probe((void *)task)) : 0;
}

/* Whether the task at @task is in a cgroup that is above its memory.high. */
WAIT_INT is_over_high(u64 task)
{
	u64 memcg = TASK_CSS(task, memory);

	for (int i = 0; HAS_MEMCG && i < MAX_LIMIT_LEVELS && memcg; i++) {
		if (MEMCG_PAGES(memcg, usage.counter) > MEMCG_PAGES(memcg, high))
			return true;
		memcg = css_parent(memcg);
	}
	return false;
}

/* Why a task lacks pages that it had: a cgroup, BLAME_MACHINE or BLAME_UNKNOWN. */
static __always_inline u64 who_took_pages(u64 task, u64 now)
{
	u64 limit = find_memory_limit(task);

	if (limit)
		return limit;
	return shortage.seen && now < shortage.seen + SHORTAGE_NS ? BLAME_MACHINE : BLAME_UNKNOWN;
}

/* Whether the cgroup of the task at @task has over half of what all cgroups have. */
WAIT_INT has_most_memory(u64 task)
{
	u64 memcg = TASK_CSS(task, memory), root = memcg;

	if (!HAS_MEMCG || !is_below_root(memcg))
		return false;

	for (int i = 0; i < MAX_LIMIT_LEVELS && is_below_root(root); i++)
		root = css_parent(root);
	return 2 * MEMCG_PAGES(memcg, usage.counter) > MEMCG_PAGES(root, usage.counter);
}

/* The current task has found the machine short.  A victim that refaults does so too. */
static __always_inline void note_allocator(u64 *ctx, u64 now)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *state = state_of(task);
	struct wait_blame blame;

	shortage.seen = now;
	if (!state || in_interrupt(ctx) || is_kernel_thread(task))
		return;
	if (state->refaulted && now < state->refaulted + REFAULT_NS &&
	    !has_most_memory(address_of(task)))
		return;

	blame_task(&blame, task, TASK_WAIT_MEMORY, 0);
	if (guard_try(&shortage.guard)) {
		shortage__allocated(&shortage, &blame, now);
		guard_drop(&shortage.guard);
	}
}

static __always_inline int begin_reclaim(u64 *ctx, enum wait_program program, u64 limit, u64 now)
{
	struct task_state *state = state_of(bpf_get_current_task_btf());
	struct lock_attempt *attempt;
	struct cpu_state *cpu;

	if (!state)
		return 0;

	cpu = enter_program();
	attempt = &state->attempt;
	if (attempt->lock)
		drop_attempt(attempt);

	*attempt = (struct lock_attempt){
		.reason = TASK_WAIT_MEMORY,
		.object = limit,
		.since = now,
		.slot = NO_SLOT,
	};
	if (has_key(TASK_KEY(CALLER)))
		attempt->stack = save_stack(ctx, program);
	store_release(&attempt->lock, limit);
	return leave_program(cpu);
}

static __always_inline int end_reclaim(enum wait_program program)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *state = state_of(task);
	struct waiter *w;
	u64 from, now;

	if (!state || !state->attempt.lock || state->attempt.reason != TASK_WAIT_MEMORY)
		return 0;

	w = waiter_for(program, task, state);
	if (w) {
		now = bpf_ktime_get_ns();
		from = claim_time(&state->attempt.since, now);
		split_lock_wait(w, &state->attempt, NULL, from, now);
		count_lock_wait(w, &state->attempt);
	}
	state->attempt.lock = 0;
	state->has_reclaimed = true;
	return 0;
}

SEC("?tp_btf/mm_vmscan_wakeup_kswapd")
int kswapd_woken(u64 *ctx)
{
	note_allocator(ctx, bpf_ktime_get_ns());
	return 0;
}

SEC("?tp_btf/mm_vmscan_direct_reclaim_begin")
int machine_reclaim_begin(u64 *ctx)
{
	u64 now = bpf_ktime_get_ns();

	note_allocator(ctx, now);
	return begin_reclaim(ctx, PROGRAM_MACHINE_RECLAIM, BLAME_MACHINE, now);
}

SEC("?tp_btf/mm_vmscan_direct_reclaim_end")
int machine_reclaim_end(u64 *ctx)
{
	return end_reclaim(PROGRAM_MACHINE_RECLAIM);
}

/* Whether @task writes to a file such as memory.reclaim, and so has asked for the work. */
static __always_inline bool writes_to_cgroup(struct task_struct *task)
{
	struct file___wait *file;
	u64 regs = bpf_task_pt_regs(task), args[4] = {}, magic;

	if (syscall_number(regs) < 0)
		return false;

	read_syscall_args(regs, args);
	file = (void *)task_file(address_of(task), args[0]);
	magic = BPF_CORE_READ(file, f_inode, i_sb, s_magic);
	return magic == CGROUP_SUPER_MAGIC || magic == CGROUP2_SUPER_MAGIC;
}

SEC("?tp_btf/mm_vmscan_memcg_reclaim_begin")
int limit_reclaim_begin(u64 *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	u64 now = bpf_ktime_get_ns(), limit;

	if (is_kernel_thread(task) || writes_to_cgroup(task))
		return 0;

	limit = find_memory_limit(address_of(task));
	return begin_reclaim(ctx, PROGRAM_LIMIT_RECLAIM, limit ? limit : BLAME_UNKNOWN, now);
}

SEC("?tp_btf/mm_vmscan_memcg_reclaim_end")
int limit_reclaim_end(u64 *ctx)
{
	return end_reclaim(PROGRAM_LIMIT_RECLAIM);
}

#endif /* UTIL_BPF_SKEL_TASK_WAIT_MEMORY_BPF_H */
