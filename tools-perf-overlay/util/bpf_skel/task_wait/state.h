/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/* What perf wait remembers of each task, CPU and disk, and each lock that has waiters. */
#ifndef UTIL_BPF_SKEL_TASK_WAIT_STATE_H
#define UTIL_BPF_SKEL_TASK_WAIT_STATE_H

#include "split.h"

enum task_phase {
	TASK_PHASE_UNSEEN,
	TASK_PHASE_RUNNING,
	/* Taken off its CPU while it could still run. */
	TASK_PHASE_PREEMPTED,
	/* In a sleep that does not count, or woken from any sleep. */
	TASK_PHASE_RESTING,
	/* In a sleep that counts: an uninterruptible one, or any other with --sleeps. */
	TASK_PHASE_BLOCKED,
	TASK_PHASE_SLEEPING,
};

/* A wait for a lock, or reclaim, in which a task may run, sleep and be runnable by turns. */
struct lock_attempt {
	/* Zero if there is none. */
	u64 lock;
	/* Its time before this has been counted. */
	u64 since;
	/* How much of its time since then was counted as a wait for a CPU. */
	u64 runnable;
	/* The LCB_F_* of a kernel lock. */
	u32 flags;
	u32 stack;
	u32 slot;
	/* As in the key of its row. */
	u32 detail;
	u64 object;
	u32 reason;
	/* The holder of a lock of user space has woken the task. */
	__u16 handed_on;
	/* Its index in nr_lock_sleepers[], or 0 for a wait that only spins. */
	__u16 sleeper;
};

/* What the sleep of a task in TASK_PHASE_BLOCKED or TASK_PHASE_SLEEPING is for. */
struct sleep_cause {
	u32 reason;
	/* A sleep for a disk or for memory has been ended, by the task @waker or an interrupt. */
	u32 woken;
	u64 waker;
	u64 object;
	/* For a read of a page that reclaim took: as for split_memory_wait(). */
	u64 evicted_by;
	/* The thread that commits the journal that it waits for. */
	u64 journal;
	/* The cgroup whose I/O limit holds back the bios of @blkcg, and when it let them go. */
	u64 limit;
	u64 blkcg;
	u64 let_go;
};

#define IO_READS	1
#define IO_WRITES	2

struct task_io {
	/* The disk of its last bio, and a stacked device that one is on its way through. */
	u32 disk;
	u32 stacked;
	/* Since it last slept: what that bio does, and where it has dirtied too many pages. */
	u32 directions;
	u64 dirty_writeback;
};

struct task_state {
	/* Its time off a CPU before this has been counted. */
	u64 since;
	u32 phase;
	/* Where it last left a CPU. */
	u32 stack;
	/* The kernel's counts of its time on a run queue, as far as they were counted. */
	u64 delay_mark;
	u64 throttle_mark;
	/* When it was preempted on its way to sleep, for which the kernel counts no delay. */
	u64 unclocked_since;
	/* The run queue that @throttle_mark is of, and the cgroup that throttled it. */
	u64 throttle_queue;
	u64 limit;
	/* Its CPU time as far as that was counted, and the cgroup that the rest is for. */
	u64 ran_mark;
	u64 cgroup;
	u64 comm_mark;
	/* -p has its process, or there is no -p. */
	u32 chosen;
	/* It has reclaimed since it last slept. */
	u32 has_reclaimed;
	struct task_io io;
	/* Up to its @lock, each switch needs all of the above.  Few need more. */
	struct lock_attempt attempt;
	struct sleep_cause sleep;
	/* When it last waited for a page that it had lost. */
	u64 refaulted;
	/* The struct file_lock of its last wait for one. */
	u64 file_request;
	/* For how long it has waited for spinlocks since its CPU time was @spun_mark. */
	u64 spun;
	u64 spun_mark;
};

#define UNKNOWN_OWNER	1

/* What others need to know of a task that they waited for. */
struct task_history {
	/* While waits are being cut: the owner of the lock that it waits for, or UNKNOWN_OWNER. */
	u64 waits_for;
	u64 deadlocked;
	struct wait_timeline waits;
};

#define CPU_THROTTLES	16

/* When the limit of a cgroup last throttled a CPU's queue. */
struct cpu_throttle {
	u64 limit;
	u64 since;
};

struct cpu_state {
	/* When the thread @tid got the CPU.  @ran ends there. */
	u64 since;
	u32 tid;
	/* While a callback of an hrtimer, or of an ordinary timer, runs: its timer_mark(). */
	__u16 in_timer[2];
	/* What to add to the scheduler's clock of this CPU to get ours. */
	u64 clock_offset;
	/* How many of our programs are running on this CPU. */
	u64 nr_programs;
	/* Until then tasks may be waiting on a throttled queue. */
	u64 throttled_until;
	struct wait_timeline ran;
	struct cpu_throttle throttles[CPU_THROTTLES];
} __attribute__((__aligned__(64)));

/* A task that has something that others wait for. */
struct wait_holder {
	/* Its address, or zero for an interrupt and the like. */
	u64 task;
	struct wait_blame blame;
};

struct lock_state {
	u64 guard;
	u64 nr_waiters;
	/* That of its waits, and so the cause if a holder is itself to blame. */
	u64 reason;
	/* The open file that has a file lock, if its process had to be looked for. */
	u64 owner_file;
	/* Who is believed to have held the lock since when.  @held ends there. */
	u64 since;
	struct wait_holder holder;
	struct wait_timeline held;
};

struct disk_state {
	u64 guard;
	/* When it last did a request, and how long the slower ones have taken of late. */
	u64 since;
	u64 pace;
	/* The owner of the last request, or of a much larger one just before it. */
	struct wait_blame large;
	u64 large_cost;
	/* Who has written the most since the last flush. */
	struct wait_blame writer;
	u64 writer_lead;
	struct wait_timeline served;
};

/* Who allocated while the machine was short of memory. */
struct shortage {
	u64 guard;
	/* When it was last found short, and when by a task that is to blame. */
	u64 seen;
	u64 since;
	/* Who has done so the most of late, and by how many times. */
	struct wait_blame hog;
	u64 lead;
	struct wait_timeline allocated;
};

/* A task's stay on a run queue. */
struct queue_stay {
	/* The part to count.  It ends with the stay, or with an interval. */
	u64 from;
	u64 to;
	/* The length of the whole stay up to @to, and how much of it was throttled. */
	u64 delay;
	u64 throttled;
	/* When the throttling began, or 0 if that was with the stay. */
	u64 throttled_since;
	u64 cpu;
	/* Who is on the CPU at @to. */
	struct wait_blame running;
};

/* The wait that is being counted, which is too large for the stack of a BPF program. */
struct waiter {
	u64 task;
	/* Whether the task's waits are reported.  Others matter only as links of chains. */
	u32 selected;
	u32 tid;
	/* Where the program runs, and whether it is the one that has the cache of rows. */
	u32 cpu;
	u32 has_cache;
	struct task_wait_row_key key;
	struct queue_stay stay;
	struct wait_split split;
	/* The key of the row that a share goes to. */
	struct task_wait_row_key row;
};

static __always_inline void blame__set(struct wait_blame *blame, u64 who, u32 cause)
{
	*blame = (struct wait_blame){ .holder = who, .culprit = who, .cause = cause };
}

#endif /* UTIL_BPF_SKEL_TASK_WAIT_STATE_H */
