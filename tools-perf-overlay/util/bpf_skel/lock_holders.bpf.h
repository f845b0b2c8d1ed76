/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/*
 * Keep a ledger for each lock that has waiters, from its releases, from its owner
 * field and from who gets it.  See lock_ledger.h for what a ledger does.
 */
#ifndef UTIL_BPF_SKEL_LOCK_HOLDERS_BPF_H
#define UTIL_BPF_SKEL_LOCK_HOLDERS_BPF_H

#include "lock_event.bpf.h"
#include "lock_rows.bpf.h"
#include "lock_slots.bpf.h"

#define MAX_GUARD_SPINS		4096

/* From kernel/locking/mutex.h and rwsem.c */
#define MUTEX_FLAG_WAITERS	0x1
#define MUTEX_FLAG_PICKUP	0x4
#define RWSEM_READER_OWNED	0x1
#define OWNER_FLAGS		0x7

KEYED_ARRAY(keyed_ledgers, sizeof(struct lock_shared_ledger));
KEYED_ARRAY(ledger_tags, sizeof(struct lock_tags));

/* Without CONFIG_SCHED_INFO a task still has this, but it is empty. */
struct sched_info___delay {
	unsigned long long run_delay;
	unsigned long long last_arrival;
	unsigned long long last_queued;
} __attribute__((preserve_access_index));

struct task_struct___delay {
	struct sched_info___delay sched_info;
} __attribute__((preserve_access_index));

struct rwsem_waiter___task {
	struct task_struct___delay *task;
} __attribute__((preserve_access_index));

struct rw_semaphore___queue {
	struct rwsem_waiter___task *first_waiter;
} __attribute__((preserve_access_index));

const volatile __u32 nr_ledger_sets;

struct guard_spin {
	__u64 *guard;
	bool taken;
};

static long try_guard(__u64 idx, struct guard_spin *spin)
{
	spin->taken = !*(volatile __u64 *)spin->guard && !__sync_lock_test_and_set(spin->guard, 1);
	return spin->taken;
}

/* Tracing programs have no locks.  This gives up, for it may have interrupted the owner. */
static __always_inline bool guard_ledger(struct lock_shared_ledger *shared)
{
	struct guard_spin spin = { .guard = &shared->guard };

	if (!__sync_lock_test_and_set(&shared->guard, 1))
		return true;

	bpf_loop(MAX_GUARD_SPINS, try_guard, &spin, 0);
	return spin.taken;
}

static __always_inline void unguard_ledger(struct lock_shared_ledger *shared)
{
	release_word(&shared->guard);
}

/* The guarded ledger of a lock that has waiters. */
static __always_inline struct lock_shared_ledger *get_ledger(__u32 slot, __u64 lock)
{
	struct lock_shared_ledger *shared = bpf_map_lookup_elem(&keyed_ledgers, &slot);
	__u64 *tag = slot_tag(&ledger_tags, slot);

	if (!shared || !tag || !guard_ledger(shared))
		return NULL;
	if (*(volatile __u64 *)tag == lock)
		return shared;

	/* The last waiter has just left. */
	unguard_ledger(shared);
	return NULL;
}

/* No release is traced for a mutex whose waiters only spin, or were preempted at it. */
static __always_inline bool releases_may_hide(__u32 flags)
{
	return holder_method == LOCK_HOLDERS_OWNER || flags & LCB_F_MUTEX;
}

/* For how long the task has been runnable without running, where that is of use. */
static __always_inline __u64 get_run_delay(__u32 flags)
{
	struct task_struct___delay *task = (void *)bpf_get_current_task_btf();

	if (!releases_may_hide(flags) || !bpf_core_field_exists(task->sched_info.run_delay))
		return 0;
	return task->sched_info.run_delay;
}

/* Read from a kernel address: by a load where the kernel has that, else by a probe. */
#define PEEK(type, addr, field)						\
	(bpf_ksym_exists(bpf_rdonly_cast) ?				\
	 bpf_core_cast((void *)(addr), type)->field : BPF_CORE_READ((type *)(addr), field))

static __always_inline __u64 get_owner_cgroup(__u64 lock, __u32 flags)
{
	struct cgroup *cgrp;
	__u64 owner = 0;

	if (flags & LCB_F_MUTEX) {
		owner = PEEK(struct mutex, lock, owner.counter);
		if (owner & MUTEX_FLAG_PICKUP)
			return LOCK_ID_WAKEUP;
	} else if (flags == LCB_F_READ || flags == LCB_F_WRITE) {
		/* Of readers, it names one that may be long gone. */
		owner = PEEK(struct rw_semaphore, lock, owner.counter);
		if (owner & RWSEM_READER_OWNED)
			return LOCK_ID_UNKNOWN;
	}
	owner &= ~OWNER_FLAGS;
	if (!owner)
		return LOCK_ID_NONE;

	if (use_cgroup_v2 && bpf_ksym_exists(bpf_rdonly_cast))
		return bpf_core_cast((void *)owner, struct task_struct)->cgroups->dfl_cgrp->kn->id;

	cgrp = get_task_cgroup((struct task_struct *)owner);
	return BPF_CORE_READ(cgrp, kn, id);
}

__noinline int join_ledger(struct lock_wait *wait)
{
	struct lock_shared_ledger *shared = NULL;
	__u64 owner = LOCK_ID_NONE;
	bool first;

	if (!wait)
		return 0;

	for (int i = 0; i < 2 && !shared; i++) {
		wait->ledger = find_slot(&ledger_tags, nr_ledger_sets, wait->lock, true);
		shared = get_ledger(wait->ledger, wait->lock);
	}
	if (!shared) {
		wait->ledger = LOCK_NO_LEDGER;
		return 0;
	}

	first = !__sync_fetch_and_add(&shared->nr_waiters, 1);
	if (first)
		lock_ledger__open(&shared->ledger, wait->start, wait->phase);

	if (first || releases_may_hide(wait->phase))
		owner = get_owner_cgroup(wait->lock, wait->phase);
	if (owner != LOCK_ID_NONE)
		lock_ledger__owned(&shared->ledger, wait->start, owner);

	lock_ledger__mark(&shared->ledger, wait->start, &wait->mark);
	unguard_ledger(shared);
	return 0;
}

/* Without the guard, the slot stays taken until the lock's next waiter leaves. */
static __always_inline void leave_ledger(__u32 slot, bool guarded)
{
	struct lock_shared_ledger *shared = bpf_map_lookup_elem(&keyed_ledgers, &slot);

	if (!shared)
		return;
	if (__sync_fetch_and_add(&shared->nr_waiters, -1) == 1 && guarded)
		free_slot(&ledger_tags, slot);
	if (guarded)
		unguard_ledger(shared);
}

__noinline int abandon_ledger(__u32 slot, __u64 lock)
{
	leave_ledger(slot, get_ledger(slot, lock));
	return 0;
}

static __always_inline void note_acquire(u64 *ctx, struct lock_shared_ledger *shared, __u64 now,
					 __u32 stack, __u64 runnable)
{
	struct lock_holder who = {
		.cgroup = get_context_cgroup(ctx),
		.stack = keyed_keys & LOCK_KEY(HOLDER_CALLER) ? stack : 0,
		.pid = current_pid(),
	};

	lock_ledger__acquired(&shared->ledger, now, &who, holder_method == LOCK_HOLDERS_RELEASE,
			      runnable);
}

/* Even a waiter that the filters left out is the next holder for the others. */
static __always_inline void note_other_acquire(u64 *ctx)
{
	__u64 lock = ctx[0];
	__u32 slot = find_slot(&ledger_tags, nr_ledger_sets, lock, false);
	struct lock_shared_ledger *shared = get_ledger(slot, lock);

	if (shared) {
		note_acquire(ctx, shared, bpf_ktime_get_ns(), 0, 0);
		unguard_ledger(shared);
	}
}

static __always_inline void split_wait(u64 *ctx, struct lock_wait *wait, __u64 now,
				       struct lock_split *split)
{
	struct lock_shared_ledger *shared = get_ledger(wait->ledger, wait->lock);

	if (shared) {
		if ((int)ctx[1])
			lock_ledger__gave_up(&shared->ledger, now);
		else
			note_acquire(ctx, shared, now, wait->stack,
				     get_run_delay(wait->phase) - wait->run_delay);
		lock_ledger__split(&shared->ledger, &wait->mark, split);
	} else {
		split->nr = 0;
		split->overflow = true;
	}
	leave_ledger(wait->ledger, shared);

	if (split->overflow)
		count_loss(LOCK_LOST_HOLDERS);
}

__noinline int add_shares(struct lock_cache *cache, const struct lock_row_key *key,
			  const struct lock_split *split, __u64 ns)
{
	if (!cache || !key || !split)
		return 0;
	return lock_split__for_each(split, key, ns, add_to_row, cache);
}

/*
 * A free rwsem can be taken without a trace, so nothing tells for how long its
 * releaser had it.  But if that task got its CPU only after the first waiter was
 * woken, and the waiter has still not run, then all were waiting for the wakeup.
 */
static __always_inline bool was_borrowed(const struct lock_ledger *ledger, __u64 lock)
{
	struct task_struct___delay *task = (void *)bpf_get_current_task_btf();
	struct rw_semaphore___queue *sem = (void *)lock;
	__u64 woken;

	if (ledger->holder.cgroup != LOCK_ID_WAKEUP ||
	    (ledger->flags != LCB_F_READ && ledger->flags != LCB_F_WRITE) ||
	    !bpf_core_field_exists(task->sched_info.last_queued) ||
	    !bpf_core_field_exists(sem->first_waiter))
		return false;

	woken = BPF_CORE_READ(sem, first_waiter, task, sched_info.last_queued);
	return woken && woken < task->sched_info.last_arrival;
}

SEC("?tp_btf/contended_release")
int keyed_release(u64 *ctx)
{
	struct lock_shared_ledger *shared;
	struct lock_holder who = {};
	__u64 lock = ctx[0], now;
	__u32 slot;

	slot = find_slot(&ledger_tags, nr_ledger_sets, lock, false);
	if (!enabled || slot == NO_SLOT)
		return 0;

	now = bpf_ktime_get_ns();
	who.cgroup = get_context_cgroup(ctx);
	who.pid = current_pid();
	if (keyed_keys & LOCK_KEY(HOLDER_CALLER))
		who.stack = get_stack(ctx);

	shared = get_ledger(slot, lock);
	if (shared) {
		if (!was_borrowed(&shared->ledger, lock))
			lock_ledger__released(&shared->ledger, now, &who);
		unguard_ledger(shared);
	} else if (find_slot(&ledger_tags, nr_ledger_sets, lock, false) != NO_SLOT) {
		count_loss(LOCK_LOST_HOLDERS);
	}
	return 0;
}

#endif /* UTIL_BPF_SKEL_LOCK_HOLDERS_BPF_H */
