/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/*
 * The keyed collector: waits by any mix of keys, and split over their holders.
 * A part of lock_contention.bpf.c, whose filters it shares.
 *
 * These programs run inside the locks of the allocator and of BPF maps.  So the
 * state of waits and of locks is in arrays, whose slots are claimed with one
 * atomic operation; nothing is allocated and no lock is taken.  The usual path
 * makes few calls, which the mitigations for returns make dear.
 */
#ifndef UTIL_BPF_SKEL_LOCK_KEYED_BPF_H
#define UTIL_BPF_SKEL_LOCK_KEYED_BPF_H

#include "lock_keyed_data.h"
#include "lock_rows.bpf.h"

#define NO_SLOT			(-1U)
#define MAX_GUARD_SPINS		4096

/* From kernel/locking/mutex.h and rwsem.c */
#define MUTEX_FLAG_WAITERS	0x1
#define MUTEX_FLAG_PICKUP	0x4
#define RWSEM_READER_OWNED	0x1
#define OWNER_FLAGS		0x7

#define KEYED_ARRAY(name, size)				\
	struct {					\
		__uint(type, BPF_MAP_TYPE_ARRAY);	\
		__uint(key_size, sizeof(__u32));	\
		__uint(value_size, size);		\
		__uint(max_entries, 1);			\
	} name SEC(".maps")

/* The slots of sleeping tasks, then those of each CPU for spinning. */
KEYED_ARRAY(keyed_waits, __builtin_offsetof(struct lock_wait, ledger));
KEYED_ARRAY(wait_tags, sizeof(struct lock_tags));
KEYED_ARRAY(keyed_ledgers, sizeof(struct lock_shared_ledger));
KEYED_ARRAY(ledger_tags, sizeof(struct lock_tags));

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

const volatile __u32 keyed_keys;
const volatile __u32 holder_method;
const volatile __u32 nr_wait_sets;
const volatile __u32 nr_ledger_sets;

__u64 keyed_lost[LOCK_NR_LOSSES];

static __always_inline __u32 current_pid(void)
{
	return bpf_get_current_task_btf()->pid;
}

static __always_inline bool passes_filters(u64 *ctx)
{
	return !(has_cpu || has_task || has_type || has_addr || has_cgroup || has_slab) ||
	       can_record(ctx);
}

static __always_inline void count_loss(enum lock_loss kind)
{
	__sync_fetch_and_add(&keyed_lost[kind], 1);
}

/* For when the first way of a set is taken: see find_slot(). */
__noinline __u32 claim_way(struct lock_tags *set, __u64 tag)
{
	for (__u32 i = 1; set && i < LOCK_NR_WAYS; i++) {
		__u64 old = set->tags[i] ?: __sync_val_compare_and_swap(&set->tags[i], 0, tag);

		if (!old || old == tag)
			return i;
	}
	return NO_SLOT;
}

/* The slot that has @tag.  With @claim, a free one is taken if there is none. */
static __always_inline __u32 find_slot(void *tags, __u32 nr_sets, __u64 tag, bool claim)
{
	__u32 idx = ((tag * GOLDEN_RATIO_64) >> 32) * nr_sets >> 32, way;
	struct lock_tags *set = bpf_map_lookup_elem(tags, &idx);
	__u64 old;

	if (!set)
		return NO_SLOT;

#pragma unroll
	for (way = 0; way < LOCK_NR_WAYS; way++) {
		if (set->tags[way] == tag)
			return idx * LOCK_NR_WAYS + way;
	}
	if (!claim)
		return NO_SLOT;

	old = __sync_val_compare_and_swap(&set->tags[0], 0, tag);
	way = !old || old == tag ? 0 : claim_way(set, tag);
	return way == NO_SLOT ? NO_SLOT : idx * LOCK_NR_WAYS + way;
}

static __always_inline __u64 *slot_tag(void *tags, __u32 slot)
{
	__u32 idx = slot / LOCK_NR_WAYS;
	struct lock_tags *set = bpf_map_lookup_elem(tags, &idx);

	return set ? &set->tags[slot % LOCK_NR_WAYS] : NULL;
}

static __always_inline void free_slot(void *tags, __u32 slot)
{
	__u64 *tag = slot_tag(tags, slot);

	if (tag)
		__sync_lock_test_and_set(tag, 0);
}

static __always_inline __u32 spin_slot(__u32 level)
{
	return nr_wait_sets * LOCK_NR_WAYS + bpf_get_smp_processor_id() * LOCK_CPU_SLOTS + level;
}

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
	__sync_lock_test_and_set(&shared->guard, 0);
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

/* No release is traced for a mutex whose waiters only spin, or were preempted at it. */
static __always_inline bool releases_may_hide(__u32 flags)
{
	return holder_method == LOCK_HOLDERS_OWNER || flags & LCB_F_MUTEX;
}

/* For how long the task has been runnable without running, where that is of use. */
static __always_inline __u64 get_run_delay(__u32 flags)
{
	struct task_struct___delay *task = (void *)bpf_get_current_task_btf();

	if (!releases_may_hide(flags) || !bpf_core_field_exists(task->sched_info))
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

/* The kernel skipped keyed_end() for this wait, as it was running on that CPU. */
__noinline int drop_wait(__u32 slot)
{
	struct lock_wait *wait = bpf_map_lookup_elem(&keyed_waits, &slot);

	if (!wait || !wait->lock)
		return 0;

	if (holder_method)
		leave_ledger(wait->ledger, get_ledger(wait->ledger, wait->lock));
	wait->lock = 0;
	count_loss(LOCK_LOST_WAITS);
	return 0;
}

/* Leave @nr of the spinning waits of this CPU, and drop the inner ones. */
__noinline int drop_spins(struct lock_cpu *cpu, __u64 nr)
{
	if (!cpu)
		return 0;

	for (__u64 i = 0; i < LOCK_NR_SPINS; i++) {
		if (i >= nr && i < cpu->nr_spins)
			drop_wait(spin_slot(i));
	}
	cpu->nr_spins = nr;
	return 0;
}

/* How deep the wait for @lock is nested on this CPU, or nr_spins if there is none. */
static __always_inline __u64 find_spin(const struct lock_cpu *cpu, __u64 lock)
{
	__u64 i;

	for (i = 0; i < LOCK_NR_SPINS && i < cpu->nr_spins; i++) {
		if (cpu->spins[i] == lock)
			break;
	}
	return i;
}

/* The slot for a new wait for a spinning lock, or NO_SLOT if it is not to count. */
static __always_inline __u32 begin_spin(u64 *ctx, struct lock_cpu *cpu)
{
	__u64 lock = ctx[0], level = 0;

	if (cpu->nr_spins) {
		__u32 slot = spin_slot(cpu->nr_spins - 1);
		struct lock_wait *outer = bpf_map_lookup_elem(&keyed_waits, &slot);

		if (outer && lock_is_queue_of(lock, outer->lock, outer->phase))
			return NO_SLOT;
		if (lock_in_interrupt(ctx))
			level = find_spin(cpu, lock);
		drop_spins(cpu, level < LOCK_NR_SPINS ? level : --level);
	}
	if (level >= LOCK_NR_SPINS || !passes_filters(ctx))
		return NO_SLOT;

	cpu->spins[level] = lock;
	cpu->nr_spins = level + 1;
	return spin_slot(level);
}

/* Whether a task that has an open wait is still in it. */
static __always_inline bool continues(const struct lock_wait *wait, __u64 lock, __u32 flags)
{
	/* With PREEMPT_RT, a reader or a writer goes on to wait for an rt-mutex. */
	if (flags == LCB_F_RT)
		return wait->phase & LCB_F_RT && wait->phase != LCB_F_RT;

	/* The waiter for a mutex spins and sleeps by turns, queued after the first. */
	if (lock != wait->lock || !(flags & LCB_F_MUTEX) || flags == wait->phase)
		return false;
	return !(flags & LCB_F_SPIN) ||
	       BPF_CORE_READ((struct mutex *)lock, owner.counter) & MUTEX_FLAG_WAITERS;
}

/* The same for a sleeping lock. */
static __always_inline __u32 begin_sleep(u64 *ctx, struct lock_cpu *cpu)
{
	__u32 pid = current_pid(), flags = ctx[1];
	__u32 slot = find_slot(&wait_tags, nr_wait_sets, pid, false);
	struct lock_wait *wait = bpf_map_lookup_elem(&keyed_waits, &slot);

	if (cpu->nr_spins)
		drop_spins(cpu, 0);

	if (wait) {
		if (continues(wait, ctx[0], flags)) {
			if (flags & LCB_F_MUTEX)
				wait->phase = flags;
			return NO_SLOT;
		}
		drop_wait(slot);
		free_slot(&wait_tags, slot);
	}
	if (!passes_filters(ctx))
		return NO_SLOT;

	slot = find_slot(&wait_tags, nr_wait_sets, pid, true);
	if (slot == NO_SLOT && flags != LCB_F_MUTEX)
		count_loss(LOCK_LOST_TASKS);
	return slot;
}

/* The bits that let perf name a lock that has no symbol. */
static __always_inline __u32 get_lock_class(__u64 lock, __u32 flags)
{
	struct slab_cache_data *data = NULL;

	if (bpf_get_kmem_cache) {
		struct kmem_cache *cache = bpf_get_kmem_cache(lock);

		data = bpf_map_lookup_elem(&slab_caches, &cache);
	}
	return check_lock_type(lock, flags) | (data ? data->id : 0);
}

static __always_inline void fill_key(u64 *ctx, struct lock_wait *wait, __u64 unjudged)
{
	struct lock_row_key *key = &wait->key;
	__u64 lock = ctx[0];
	__u32 flags = ctx[1];
	bool irq = lock_in_interrupt(ctx);

	*key = (struct lock_row_key){ .cgroup = unjudged };

	if (keyed_keys & LOCK_KEY(CGROUP))
		key->cgroup = irq ? LOCK_ID_IRQ : get_current_cgroup_id();

	if (keyed_keys & (LOCK_KEY(LOCK) | LOCK_KEY(TYPE)))
		key->flags = flags;
	if (keyed_keys & LOCK_KEY(LOCK)) {
		key->lock = lock;
		key->flags |= get_lock_class(lock, flags);
	}

	if (keyed_keys & LOCK_KEY(THREAD)) {
		key->pid = irq ? LOCK_PID_IRQ : current_pid();
		if (!irq)
			bpf_get_current_comm(key->comm, sizeof(key->comm));
	}

	/* It is the holder's stack too, if no release tells a better one. */
	wait->stack = needs_callstack ? get_stack(ctx) : 0;
	if (keyed_keys & LOCK_KEY(CALLER))
		key->stack = wait->stack;
}

SEC("?tp_btf/contention_begin")
int keyed_begin(u64 *ctx)
{
	struct lock_cpu *cpu = get_lock_cpu();
	__u64 unjudged = get_unjudged_cgroup();
	__u32 flags = ctx[1], slot;
	struct lock_wait *wait;

	if (!enabled || !cpu)
		return 0;

	if ((flags & (LCB_F_SPIN | LCB_F_MUTEX)) != LCB_F_SPIN)
		slot = begin_sleep(ctx, cpu);
	else if (!cpu->busy)
		slot = begin_spin(ctx, cpu);
	else	/* its end will be skipped, and be counted as that */
		return 0;

	wait = bpf_map_lookup_elem(&keyed_waits, &slot);
	if (!wait)
		return 0;

	wait->start = bpf_ktime_get_ns();
	wait->phase = flags;
	fill_key(ctx, wait, unjudged);
	wait->lock = ctx[0];

	if (holder_method) {
		wait->run_delay = get_run_delay(flags);
		join_ledger(wait);
	}
	return 0;
}

/* Even a waiter that the filters left out is the next holder for the others. */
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

static __always_inline void end_wait(u64 *ctx, struct lock_cpu *cpu, struct lock_wait *wait)
{
	__u64 now = bpf_ktime_get_ns(), ns = now - wait->start;
	__u32 epoch = *(volatile __u32 *)&row_epoch;
	struct lock_cache *cache = epoch ? &cpu->caches[1] : &cpu->caches[0];

	if (holder_method)
		split_wait(ctx, wait, now, &cpu->split);

	if ((__s64)ns < 0) {
		count_loss(LOCK_LOST_TIME);
	} else {
		wait->key.flags |= epoch;
		add_to_row(&wait->key, ns, cache);
		if (holder_method)
			add_shares(cache, &wait->key, &cpu->split, ns);
	}
	wait->lock = 0;
}

SEC("?tp_btf/contention_end")
int keyed_end(u64 *ctx)
{
	struct lock_cpu *cpu = get_lock_cpu();
	__u64 lock = ctx[0], level;
	struct lock_wait *wait;
	bool spin, ours;
	__u32 slot;

	if (!cpu)
		return 0;

	/* A full barrier.  perf changes row_epoch or enabled, then waits for !busy. */
	__sync_lock_test_and_set(&cpu->busy, 1);
	if (!*(volatile int *)&enabled)
		goto out;

	level = find_spin(cpu, lock);
	spin = level < cpu->nr_spins;
	if (spin) {
		if (level + 1 < cpu->nr_spins)
			drop_spins(cpu, level + 1);
		slot = spin_slot(level);
	} else {
		/* The idle task has no slot, and its pid would match a free one. */
		slot = find_slot(&wait_tags, nr_wait_sets, current_pid() ?: -1U, false);
	}

	wait = bpf_map_lookup_elem(&keyed_waits, &slot);
	ours = wait && wait->lock == lock;
	if (ours) {
		end_wait(ctx, cpu, wait);
		if (spin)
			cpu->nr_spins = level;
		else
			free_slot(&wait_tags, slot);
		if (lock_delay)
			check_lock_delay(lock);
	} else if (holder_method && !(int)ctx[1]) {
		struct lock_shared_ledger *shared;

		shared = get_ledger(find_slot(&ledger_tags, nr_ledger_sets, lock, false), lock);
		if (shared) {
			note_acquire(ctx, shared, bpf_ktime_get_ns(), 0, 0);
			unguard_ledger(shared);
		}
	}
out:
	__sync_lock_test_and_set(&cpu->busy, 0);
	return 0;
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
	    !bpf_core_field_exists(task->sched_info) || !bpf_core_field_exists(sem->first_waiter))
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

#endif /* UTIL_BPF_SKEL_LOCK_KEYED_BPF_H */
