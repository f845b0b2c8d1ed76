/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/* What perf wait tells its BPF programs, and the rows that it gets back. */
#ifndef UTIL_BPF_SKEL_TASK_WAIT_DATA_H
#define UTIL_BPF_SKEL_TASK_WAIT_DATA_H

#include "../lib/times.h"

enum task_wait_reason {
	TASK_WAIT_CPU,
	TASK_WAIT_QUOTA,
	TASK_WAIT_LOCK,
	TASK_WAIT_FILELOCK,
	TASK_WAIT_FUTEX,
	TASK_WAIT_IO,
	TASK_WAIT_IO_LIMIT,
	TASK_WAIT_MEMORY,
	TASK_WAIT_BLOCKED,
	TASK_WAIT_SLEEP,
	TASK_WAIT_NR_REASONS,
	/* No wait, but the CPU time that a verdict compares the waits with. */
	TASK_WAIT_RAN = TASK_WAIT_NR_REASONS,
};

enum task_wait_key {
	TASK_KEY_CGROUP,
	TASK_KEY_THREAD,
	TASK_KEY_REASON,
	TASK_KEY_OBJECT,
	TASK_KEY_CALLER,
	TASK_KEY_HOLDER,
	TASK_KEY_CULPRIT,
	TASK_KEY_CULPRIT_THREAD,
	TASK_KEY_CULPRIT_CALLER,
	TASK_KEY_CAUSE,
	TASK_NR_KEYS,
};

enum task_wait_loss {
	TASK_LOST_TASKS,
	TASK_LOST_SWITCHES,
	TASK_LOST_LOCKS,
	TASK_LOST_HOLDERS,
	TASK_LOST_FUTEXES,
	TASK_LOST_DISKS,
	TASK_LOST_CHAINS,
	TASK_LOST_STACKS,
	TASK_LOST_DETAIL,
	TASK_NR_LOSSES,
};

#define TASK_REASON(name)	(1U << TASK_WAIT_##name)
#define TASK_KEY(name)		(1U << TASK_KEY_##name)

/* The waits of a task that cannot run.  Its holder can itself be waiting. */
#define TASK_CHAIN_REASONS	(TASK_REASON(NR_REASONS) - TASK_REASON(LOCK))
#define TASK_DISK_REASONS	(TASK_REASON(IO) | TASK_REASON(IO_LIMIT))
#define TASK_USER_LOCK_REASONS	(TASK_REASON(FILELOCK) | TASK_REASON(FUTEX))
#define TASK_CHAIN_KEYS		(TASK_KEY(CULPRIT) | TASK_KEY(CULPRIT_THREAD) | \
				 TASK_KEY(CULPRIT_CALLER) | TASK_KEY(CAUSE))
#define TASK_BLAME_KEYS		(TASK_KEY(HOLDER) | TASK_CHAIN_KEYS)
#define TASK_SYMBOL_KEYS	(TASK_KEY(OBJECT) | TASK_KEY(CALLER) | TASK_KEY(CULPRIT_CALLER))

/* These stand in for the id of a cgroup. */
#define BLAME_UNKNOWN		(-1ULL)
#define BLAME_OTHER		(-2ULL)
#define BLAME_WAKEUP		(-3ULL)
#define BLAME_IDLE		(-4ULL)
#define BLAME_IRQ		(-5ULL)
#define BLAME_TIMER		(-6ULL)
#define BLAME_DEADLOCK		(-7ULL)
#define BLAME_JOURNAL		(-8ULL)
#define BLAME_MACHINE		(-9ULL)

/* Whose fault some time is.  @tid and @stack are the culprit's, and 0 unless asked for. */
struct wait_blame {
	u64 holder;
	u64 culprit;
	union {
		struct {
			u32 stack;
			u32 tid:24;
			u32 cause:8;
		};
		u64 word;
	};
};

/*
 * A wait with several culprits is counted twice: whole, so that its number and its
 * length are known, and in shares.  A wait with one culprit is both at once.
 */
#define TASK_ROW_WHOLE		1
#define TASK_ROW_SHARE		2

#define TASK_LOCK_IN_FILE	(1U << 31)

/* What was not asked for is zero, but for the cgroup and the reason. */
struct task_wait_row_key {
	u64 cgroup;
	/* A CPU, a cgroup that has a limit, a disk's dev_t, a lock's address or a path's id. */
	u64 object;
	struct wait_blame blame;
	u32 tid;
	/* Also for the key object: it names a sleep, and a lock that has no symbol. */
	u32 stack;
	/* The LCB_F_* and TASK_LOCK_IN_FILE of a kernel lock, or the process of a futex. */
	u32 detail;
	u8 reason;
	u8 part;
	/* The table was full, so all but the cgroup and the reason is [other]. */
	__u16 other;
};

/* Whether it is a share of one cgroup in another's wait for a CPU or a disk. */
static inline int task_row__is_pair(const struct task_wait_row_key *row)
{
	if (!row->blame.culprit || (long long)row->blame.culprit < 0 ||
	    row->blame.culprit == row->cgroup)
		return 0;
	return row->blame.cause == TASK_WAIT_CPU || row->blame.cause == TASK_WAIT_IO;
}

struct task_wait_config {
	/* Masks of TASK_KEY() and TASK_REASON(). */
	u32 keys;
	u32 reasons;
	/* How many rows can have all their keys, until perf reads them. */
	u32 max_rows;
	u32 perf_pid;
	u8 has_pids;
	/* A verdict needs CPU times, and the function in which a task slept on a lock. */
	u8 verdict;
	/* These may be needed to tell the reasons apart, or for chains, even if not reported. */
	u8 watches_sleeps;
	u8 watches_locks;
	/* Pass the blame on from holders that are themselves waiting. */
	u8 chains;
};

#define TASK_WAIT_COMM_LEN	16
#define TASK_LOCK_SETS		256
#define TASK_DISK_SETS		128

/* A stack has the kernel's frames, and with -v then a process id and its frames. */
#define TASK_STACK_FRAMES	32
#define TASK_STACK_PID		TASK_STACK_FRAMES

/*
 * A path is kept as a stack.  It has its names, the last first, each with a NUL.  Then comes
 * a '/', and the name of the file system if its mount is not known.  A longer path is cut.
 */
#define TASK_PATH_SIZE		(TASK_STACK_FRAMES * 8)

/* What a pass of the task iterator does. */
enum task_wait_pass {
	TASK_PASS_CUT,
	TASK_PASS_DEADLOCKS,
	TASK_PASS_LOCKS,
	TASK_PASS_LAST_LOCKS,
	TASK_PASS_KEEP_STACKS,
};

#endif /* UTIL_BPF_SKEL_TASK_WAIT_DATA_H */
