/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/*
 * The keyed collector: waits by any mix of keys, and split over their holders.
 * A part of lock_contention.bpf.c, whose filters it shares.
 *
 * A wait for a spinning lock is kept with its CPU, and any other in a slot of
 * its task.  The usual path makes few calls, which the mitigations for returns
 * make dear, and writes to no memory that is near another CPU's.
 */
#ifndef UTIL_BPF_SKEL_LOCK_KEYED_BPF_H
#define UTIL_BPF_SKEL_LOCK_KEYED_BPF_H

#include "lock_holders.bpf.h"

KEYED_ARRAY(keyed_waits, __builtin_offsetof(struct lock_wait, ledger));
KEYED_ARRAY(wait_tags, sizeof(struct lock_tags));

const volatile __u32 nr_wait_sets;

static __always_inline bool passes_filters(u64 *ctx)
{
	return !(has_cpu || has_task || has_type || has_addr || has_cgroup || has_slab) ||
	       can_record(ctx);
}

/* The kernel skipped keyed_end() for this wait, as it was running on that CPU. */
static __always_inline void drop_wait(struct lock_wait *wait)
{
	if (!wait->lock)
		return;

	if (holder_method)
		abandon_ledger(wait->ledger, wait->lock);
	wait->lock = 0;
	count_loss(LOCK_LOST_WAITS);
}

/* Leave @nr of the spinning waits of this CPU, and drop the inner ones. */
__noinline int drop_spins(struct lock_cpu *cpu, __u64 nr)
{
	if (!cpu)
		return 0;

	for (__u64 i = 0; i < LOCK_NR_SPINS; i++) {
		if (i >= nr && i < cpu->nr_spins)
			drop_wait(&cpu->spins[i]);
	}
	cpu->nr_spins = nr;
	return 0;
}

static __always_inline struct lock_wait *get_spin(struct lock_cpu *cpu, __u64 level)
{
	barrier_var(level);	/* or clang checks one copy and indexes by another */
	return level < LOCK_NR_SPINS ? &cpu->spins[level] : NULL;
}

/* How deep the wait for @lock is nested on this CPU, or nr_spins if there is none. */
static __always_inline __u64 find_spin(const struct lock_cpu *cpu, __u64 lock)
{
	__u64 i;

	for (i = 0; i < LOCK_NR_SPINS && i < cpu->nr_spins; i++) {
		if (cpu->spins[i].lock == lock)
			break;
	}
	return i;
}

/* Where to keep a new wait for a spinning lock, or NULL if it is not to count. */
static __always_inline struct lock_wait *begin_spin(u64 *ctx, struct lock_cpu *cpu)
{
	__u64 lock = ctx[0], level = cpu->nr_spins;

	if (level) {
		struct lock_wait *outer = get_spin(cpu, level - 1);

		if (outer && lock_is_queue_of(lock, outer->lock, outer->phase))
			return NULL;
		level = lock_in_interrupt(ctx) ? find_spin(cpu, lock) : 0;
		drop_spins(cpu, level < LOCK_NR_SPINS ? level : --level);
	}
	if (!passes_filters(ctx))
		return NULL;

	cpu->nr_spins = level + 1;
	return get_spin(cpu, level);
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
static __always_inline struct lock_wait *begin_sleep(u64 *ctx, struct lock_cpu *cpu)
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
			return NULL;
		}
		drop_wait(wait);
		free_slot(&wait_tags, slot);
	}
	if (!passes_filters(ctx))
		return NULL;

	slot = find_slot(&wait_tags, nr_wait_sets, pid, true);
	if (slot == NO_SLOT && flags != LCB_F_MUTEX)
		count_loss(LOCK_LOST_TASKS);
	return bpf_map_lookup_elem(&keyed_waits, &slot);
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

static __always_inline void fill_key(u64 *ctx, struct lock_wait *wait, __u64 cgroup, bool irq)
{
	struct lock_row_key *key = &wait->key;
	__u64 lock = ctx[0];
	__u32 flags = ctx[1];

	*key = (struct lock_row_key){ .cgroup = cgroup };

	if (irq && keyed_keys & LOCK_KEY(CGROUP))
		key->cgroup = LOCK_ID_IRQ;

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
	/* First, so that its cache misses overlap with the rest: the clock waits for them all. */
	__u64 cgroup = keyed_keys & LOCK_KEY(CGROUP) ? get_current_cgroup_id() :
						       get_unjudged_cgroup();
	struct lock_cpu *cpu = get_lock_cpu();
	bool irq = lock_in_interrupt(ctx);
	struct lock_wait *wait = NULL;
	__u32 flags = ctx[1];

	if (!enabled || !cpu)
		return 0;

	if ((flags & (LCB_F_SPIN | LCB_F_MUTEX)) != LCB_F_SPIN)
		wait = begin_sleep(ctx, cpu);
	else if (!cpu->busy)	/* or its end will be skipped, and be counted as that */
		wait = begin_spin(ctx, cpu);
	if (!wait)
		return 0;

	wait->start = bpf_ktime_get_ns();
	wait->phase = flags;
	fill_key(ctx, wait, cgroup, irq);
	wait->lock = ctx[0];

	if (holder_method) {
		wait->run_delay = get_run_delay(flags);
		join_ledger(wait);
	}
	return 0;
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
	__u32 slot = NO_SLOT;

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
		wait = get_spin(cpu, level);
	} else {
		/* The idle task has no slot, and its pid would match a free one. */
		slot = find_slot(&wait_tags, nr_wait_sets, current_pid() ?: -1U, false);
		wait = bpf_map_lookup_elem(&keyed_waits, &slot);
	}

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
		note_other_acquire(ctx);
	}
out:
	release_word(&cpu->busy);
	return 0;
}

#endif /* UTIL_BPF_SKEL_LOCK_KEYED_BPF_H */
