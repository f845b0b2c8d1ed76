/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/* The programs that tell who ends a sleep: a task, a timer, or another interrupt. */
#ifndef UTIL_BPF_SKEL_TASK_WAIT_WAKERS_BPF_H
#define UTIL_BPF_SKEL_TASK_WAIT_WAKERS_BPF_H

#include "causes.bpf.h"

/* With PREEMPT_RT a thread runs the timers, and others can preempt it.  This is never 0. */
static __always_inline __u16 timer_mark(void)
{
	return bpf_get_current_task_btf()->pid | 0x8000;
}

static __always_inline int note_timer(u32 kind, bool runs)
{
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());

	if (cpu)
		cpu->in_timer[kind] = runs ? timer_mark() : 0;
	return 0;
}

SEC("?tp_btf/hrtimer_expire_entry")
int hrtimer_entry(u64 *ctx)
{
	return note_timer(0, true);
}

SEC("?tp_btf/hrtimer_expire_exit")
int hrtimer_exit(u64 *ctx)
{
	return note_timer(0, false);
}

SEC("?tp_btf/timer_expire_entry")
int timer_entry(u64 *ctx)
{
	return note_timer(1, true);
}

SEC("?tp_btf/timer_expire_exit")
int timer_exit(u64 *ctx)
{
	return note_timer(1, false);
}

/* Where releases are not traced, the task that wakes a waiter has released the lock. */
static __always_inline void note_waker(struct waiter *w, struct task_state *state,
				       const struct wait_holder *waker)
{
	struct lock_attempt *attempt = &state->attempt;

	if (attempt->reason == TASK_WAIT_LOCK && !traces_releases)
		note_release(attempt->slot, attempt->lock, waker);
	else if (is_user_lock(attempt->reason) && !is_woken_by_request(state))
		hand_on_user_lock(w, attempt, waker);
}

/* Most wakeups are those of idle threads, which this tells without their state. */
static __always_inline bool wakeup_matters(struct task_struct *task)
{
	if (!(sched_of(task)->__state & TASK_INTERRUPTIBLE))
		return true;
	return task_wait_config.reasons & TASK_REASON(SLEEP) ||
	       *lock_sleepers(sleeper_bucket(task->pid));
}

/* The work of sched_wakeup, where that is not loaded: see task_queued(). */
static __always_inline void mark_moved_sleeper(struct task_struct *task)
{
	struct cpu_state *cpu = cpu_state(task_rq(task)->cpu);
	struct task_state *state = state_of(task);

	if (cpu && state && task_sleeps(state))
		mark_queue(task, state, cpu_clock(cpu, task, bpf_ktime_get_ns()));
}

/* Unlike sched_wakeup, this fires in the waker's context. */
SEC("?tp_btf/sched_waking")
int sched_waking(u64 *ctx)
{
	struct task_struct *task = (void *)ctx[0];
	struct wait_holder waker;
	struct task_state *state;
	struct cpu_state *cpu;
	struct waiter *w;

	if (!THROTTLES_QUEUES && sched_of(task)->sched_info.last_queued)
		mark_moved_sleeper(task);
	if (!wakeup_matters(task))
		return 0;

	state = state_of(task);
	if (!state || (!phase_counts(state->phase) && !state->attempt.lock))
		return 0;

	cpu = enter_program();
	if (!cpu)
		return 0;

	current_holder(&waker, ctx, PROGRAM_WAKING);
	w = waiter_for(PROGRAM_WAKING, task, state);
	if (!w)
		return leave_program(cpu);

	if (state->attempt.lock && waker.task && !task_is_interrupted(task))
		note_waker(w, state, &waker);
	if (cpu->in_timer[0] == timer_mark() || cpu->in_timer[1] == timer_mark()) {
		waker.task = 0;
		waker.blame.holder = waker.blame.culprit = BLAME_TIMER;
		waker.blame.tid = 0;
	}
	if (phase_counts(state->phase))
		note_let_go(&state->sleep, true);
	task__woken(w, state, &waker, bpf_ktime_get_ns());
	return leave_program(cpu);
}

#endif /* UTIL_BPF_SKEL_TASK_WAIT_WAKERS_BPF_H */
