/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/* The programs on the tracepoints of locks, and the table of the locks that have waiters. */
#ifndef UTIL_BPF_SKEL_TASK_WAIT_LOCKS_BPF_H
#define UTIL_BPF_SKEL_TASK_WAIT_LOCKS_BPF_H

#include "../lib/context.bpf.h"
#include "../lib/lock_owner.bpf.h"
#include "../lib/slots.bpf.h"
#include "files.bpf.h"
#include "user_lock.h"

SLOT_ARRAY(locks, sizeof(struct lock_state));
SLOT_ARRAY(lock_sets, sizeof(struct slot_set));

/* Whether perf has contended_release attached, and whether a task has given it cause to. */
bool traces_releases;
bool wants_releases;

/* That cause is to spin for 5% of so much of its CPU time. */
#define SPIN_WINDOW_NS		200000000
#define MUCH_SPINNING_NS	(SPIN_WINDOW_NS / 20)

#define SLEEPER_BUCKETS		1021

/*
 * By a hash of the thread's id, how many threads may sleep for a lock that has a slot.  This
 * seldom changes, so a waker has it in its cache, unlike the state of the task that it wakes.
 */
u32 nr_lock_sleepers[SLEEPER_BUCKETS + 1];

static __always_inline u32 sleeper_bucket(u32 tid)
{
	return tid % SLEEPER_BUCKETS + 1;
}

static __always_inline u32 *lock_sleepers(u32 bucket)
{
	return &nr_lock_sleepers[wait_index(bucket, SLEEPER_BUCKETS + 1)];
}

/* Take the guard of the state of @addr, which was in @slot.  Return: NULL if that fails. */
static __always_inline struct lock_state *hold_lock(u32 slot, u64 addr)
{
	struct lock_state *lock = bpf_map_lookup_elem(&locks, &slot);
	u64 *tag = slot_tag(&lock_sets, slot);

	if (!lock || !tag || !guard_take(&lock->guard))
		return NULL;
	if (*(volatile u64 *)tag == addr)
		return lock;

	/* The last waiter has just left. */
	guard_drop(&lock->guard);
	return NULL;
}

/* Drop the guard.  The slot is freed by whoever has the guard when no waiter is left. */
static __always_inline void unhold_lock(struct lock_state *lock, u32 slot)
{
	if (!lock->nr_waiters)
		slot_free(&lock_sets, slot);
	guard_drop(&lock->guard);
}

/* Return: The state of the lock in which @attempt has been counted as a waiter, or NULL. */
static __always_inline struct lock_state *lock_of(const struct lock_attempt *attempt)
{
	return bpf_map_lookup_elem(&locks, &(u32){ attempt->slot });
}

/* The iterator may drop an attempt just as it ends.  Only one of them gets its slot. */
static __always_inline void leave_lock(struct lock_attempt *attempt)
{
	u32 slot = __sync_lock_test_and_set(&attempt->slot, NO_SLOT);
	struct lock_state *lock = bpf_map_lookup_elem(&locks, &slot);

	if (!lock)
		return;
	if (attempt->sleeper)
		__sync_fetch_and_add(lock_sleepers(attempt->sleeper), -1);
	if (__sync_fetch_and_add(&lock->nr_waiters, -1) != 1)
		return;

	lock = hold_lock(slot, attempt->lock);
	if (lock)
		unhold_lock(lock, slot);
}

/* The end of this wait was not seen. */
WAIT_INT drop_attempt(struct lock_attempt *attempt)
{
	if (!attempt)
		return 0;

	leave_lock(attempt);
	attempt->lock = 0;
	count_loss(TASK_LOST_LOCKS);
	return 0;
}

/* Tell @lock what its owner field says.  Return: The owner's address, or 0. */
WAIT_U64 read_owner(struct lock_state *lock, u64 addr, u32 flags, u64 now)
{
	struct wait_holder owner = {};
	enum lock_owner_kind kind = lock_read_owner(addr, flags, &owner.task);

	if (!lock || kind != LOCK_OWNER_TASK)
		return 0;

	if (!lock__is_held_by(lock, owner.task)) {
		blame_task_at(&owner.blame, owner.task, TASK_WAIT_LOCK);
		lock__owned(lock, &owner, now);
	}
	return owner.task;
}

/*
 * A waiter that was woken has got its CPU.  Another task may have taken the lock meanwhile,
 * which no event tells of.  The waiter then sleeps again, and the lock must not seem free.
 */
WAIT_INT look_for_thief(struct waiter *w, struct lock_attempt *attempt, u64 now)
{
	struct lock_state *lock;

	if (!w || !attempt)
		return 0;

	lock = hold_lock(attempt->slot, attempt->lock);
	if (!lock)
		return 0;

	if (lock__holder_is(lock, BLAME_WAKEUP)) {
		lock->holder.task = w->task;
		read_owner(lock, attempt->lock, attempt->flags, now);
	}
	guard_drop(&lock->guard);
	return 0;
}

/* Count a waiter in @slot.  Return: Whether that slot is, and stays, the one of @addr. */
WAIT_INT join_lock(u32 slot, u64 addr, const struct lock_attempt *attempt, u64 now)
{
	struct lock_state *lock;
	u64 *tag;

	if (!attempt)
		return false;

	lock = hold_lock(slot, addr);
	if (lock) {
		if (!__sync_fetch_and_add(&lock->nr_waiters, 1))
			lock__open(lock, attempt->reason, now);
		read_owner(lock, addr, attempt->flags, now);
		guard_drop(&lock->guard);
		return true;
	}

	/* While a lock has other waiters, one more can do without the guard. */
	lock = bpf_map_lookup_elem(&locks, &slot);
	tag = slot_tag(&lock_sets, slot);
	if (!lock || !tag)
		return false;
	if (__sync_fetch_and_add(&lock->nr_waiters, 1) && load_ordered(tag) == addr)
		return true;

	__sync_fetch_and_add(&lock->nr_waiters, -1);
	return false;
}

static __always_inline u32 find_lock(u64 addr)
{
	u32 slot = slot_find(&lock_sets, TASK_LOCK_SETS, addr);

	return slot != NO_SLOT ? slot : slot_claim(&lock_sets, TASK_LOCK_SETS, addr);
}

/* Describe a wait of @task for the kernel lock at @addr. */
static __always_inline void prepare_attempt(enum wait_program program, struct task_struct *task,
					    struct lock_attempt *attempt, u64 addr, u32 flags)
{
	*attempt = (struct lock_attempt){
		.reason = TASK_WAIT_LOCK,
		.object = addr,
		.flags = flags,
		.detail = flags,
		.slot = NO_SLOT,
	};
	if (lock_only_spins(flags))
		return;

	attempt->sleeper = sleeper_bucket(task->pid);
	if (has_key(TASK_KEY(OBJECT)))
		name_locked_file(take_snapshot(program, task, NULL), attempt, addr);
}

/* Begin an attempt that has been described.  It is seen once its lock is set. */
static __always_inline void begin_attempt(struct lock_attempt *attempt, u64 addr, u64 now)
{
	/* The last waiter may free the slot just after it was found. */
#pragma unroll
	for (int i = 0; i < 2 && has_key(TASK_BLAME_KEYS); i++) {
		u32 slot = find_lock(addr);

		if (slot == NO_SLOT) {
			count_loss(TASK_LOST_HOLDERS);
			break;
		}
		if (join_lock(slot, addr, attempt, now)) {
			if (attempt->sleeper)
				__sync_fetch_and_add(lock_sleepers(attempt->sleeper), 1);
			attempt->slot = slot;
			break;
		}
	}

	attempt->since = now;
	attempt->runnable = 0;
	store_release(&attempt->lock, addr);
}

/* The current task, or the interrupt that has its CPU, as one that others waited for. */
static __always_inline void current_holder(struct wait_holder *holder, u64 *ctx, u32 program)
{
	struct task_struct *task = bpf_get_current_task_btf();
	u32 stack = 0;

	if (has_key(TASK_KEY(CULPRIT_CALLER)))
		stack = save_stack(ctx, program);

	if (in_interrupt(ctx)) {
		holder->task = 0;
		blame__set(&holder->blame, BLAME_IRQ, TASK_WAIT_LOCK);
		holder->blame.stack = stack;
	} else {
		holder->task = (u64)task;
		blame_task(&holder->blame, task, TASK_WAIT_LOCK, stack);
	}
}

WAIT_INT note_release(u32 slot, u64 addr, const struct wait_holder *releaser)
{
	struct lock_state *lock;

	if (!releaser)
		return 0;

	lock = hold_lock(slot, addr);
	if (lock) {
		lock__released(lock, releaser, bpf_ktime_get_ns());
		unhold_lock(lock, slot);
	}
	return 0;
}

SEC("?tp_btf/contended_release")
int contended_release(u64 *ctx)
{
	u64 addr = address_of((void *)ctx[0]);
	u32 slot = slot_find(&lock_sets, TASK_LOCK_SETS, addr);
	struct wait_holder releaser;
	struct cpu_state *cpu;

	if (slot == NO_SLOT)
		return 0;

	cpu = enter_program();
	current_holder(&releaser, ctx, PROGRAM_RELEASE);
	note_release(slot, addr, &releaser);
	return leave_program(cpu);
}

/* Whether a spinlock may be one of our maps', which only our programs and perf take. */
static __always_inline bool may_be_our_lock(struct task_struct *task)
{
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());

	return !cpu || cpu->nr_programs || task->tgid == task_wait_config.perf_pid;
}

SEC("?tp_btf/contention_begin")
int contention_begin(u64 *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct lock_attempt *attempt;
	struct task_state *state;
	u64 addr = ctx[0];
	u32 flags = ctx[1];

	/* An interrupt does not wait for the task that it happens to hit. */
	if (in_interrupt(ctx) || (lock_only_spins(flags) && may_be_our_lock(task)))
		return 0;

	state = state_of(task);
	if (!state)
		return 0;

	attempt = &state->attempt;
	if (attempt->lock) {
		/* Reclaim takes locks of any kind. */
		if (attempt->reason == TASK_WAIT_MEMORY && task_reclaims(task))
			return 0;
		/* A wait takes spinlocks on its way, and a mutex begins again when it sleeps. */
		if (lock_only_spins(flags) || (attempt->lock == addr && flags & LCB_F_MUTEX) ||
		    lock_begin_continues(attempt->lock, attempt->flags, addr, flags))
			return 0;
		drop_attempt(attempt);
	}

	/* The kernel does not run this program again for the locks of the maps that it changes. */
	prepare_attempt(PROGRAM_LOCK_BEGIN, task, attempt, addr,
			flags & LCB_F_MUTEX ? LCB_F_MUTEX : flags);
	if (has_key(TASK_KEY(CALLER) | TASK_KEY(CULPRIT_CALLER)))
		attempt->stack = save_stack(ctx, PROGRAM_LOCK_BEGIN);
	begin_attempt(attempt, addr, bpf_ktime_get_ns());
	return 0;
}

static __always_inline void note_spinning(struct task_struct *task, struct task_state *state,
					  u64 ns)
{
	u64 ran = sched_of(task)->se.sum_exec_runtime;

	if (ran > state->spun_mark + SPIN_WINDOW_NS) {
		state->spun_mark = ran;
		state->spun = 0;
	}

	state->spun += ns;
	if (state->spun > MUCH_SPINNING_NS) {
		state->spun = 0;
		wants_releases = true;
	}
}

static __always_inline void end_attempt(struct task_struct *task, struct task_state *state,
					bool acquired)
{
	struct waiter *w = waiter_for(PROGRAM_LOCK_END, task, state);
	struct lock_attempt *attempt = &state->attempt;
	struct wait_holder acquirer = { .task = (u64)task };
	struct lock_state *held;
	u64 now;

	if (!w)
		return;

	blame_task(&acquirer.blame, task, TASK_WAIT_LOCK, attempt->stack);
	held = hold_lock(attempt->slot, attempt->lock);
	now = bpf_ktime_get_ns();
	if (lock_only_spins(attempt->flags))
		note_spinning(task, state, wait_length(attempt->since, now));

	if (held && acquired)
		lock__acquired(held, &acquirer, now);
	else if (held)
		lock__charge_holder(held, now);

	/* Readers leave all at once.  One that does not get the guard reads what others wrote. */
	split_lock_wait(w, attempt, lock_of(attempt), claim_time(&attempt->since, now), now);
	if (held)
		guard_drop(&held->guard);

	leave_lock(attempt);
	count_lock_wait(w, attempt);
}

SEC("?tp_btf/contention_end")
int contention_end(u64 *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *state = state_of(task);

	if (!state || state->attempt.lock != ctx[0] || in_interrupt(ctx))
		return 0;

	/* The open attempt keeps contention_begin from seeing the locks of our maps. */
	end_attempt(task, state, !(int)ctx[1]);
	state->attempt.lock = 0;
	return 0;
}

#endif /* UTIL_BPF_SKEL_TASK_WAIT_LOCKS_BPF_H */
