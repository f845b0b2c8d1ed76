/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/*
 * Split each wait for a lock, by time, over those who held the lock during it.
 * This is compiled both as BPF and, for recordings, as a part of perf.
 *
 * While a lock has waiters it has a ledger.  Each release and each acquisition
 * ends a segment of time, which is added to the account of whoever held the
 * lock in it, or of LOCK_ID_WAKEUP from a release to the next acquisition.  A
 * waiter notes the balances when it arrives, and its shares are what they have
 * grown by when it leaves.  So a release costs the same however many wait.
 *
 * A waiter arrives in the middle of a segment, whose account is not known yet.
 * It notes how much of it had passed, and finds the account later in a short
 * history of segments.
 *
 * The caller serializes the calls for one ledger.
 */
#ifndef UTIL_BPF_SKEL_LOCK_LEDGER_H
#define UTIL_BPF_SKEL_LOCK_LEDGER_H

#include "lock_keys.h"

#ifdef __bpf__
/*
 * A global function is verified once, and by itself.  So it must check its
 * pointers, and the compiler must not rely on what it returns.
 */
#define LEDGER_INT	__noinline __weak int
#define LEDGER_U32	__noinline __weak u32
#else
#define LEDGER_INT	static inline int
#define LEDGER_U32	static inline u32
#endif

#define LOCK_NR_ACCOUNTS	32
#define LOCK_NO_ACCOUNT		LOCK_NR_ACCOUNTS
#define LOCK_NR_HISTORY		64

/* When accounts run out, the weight of an unused one halves in so many segments. */
#define LOCK_ACCOUNT_HALF_LIFE	256

/* A sleeping lock is free before its release is traced, for up to about this long. */
#define LOCK_LATE_RELEASE_NS	10000

struct lock_holder {
	u64 cgroup;
	u32 stack;
	/* Only for one that was seen to acquire or release the lock. */
	u32 pid;
};

struct lock_account {
	u64 cgroup;
	u64 total;
	u32 stack;
	u32 first_segment;
	u32 last_segment;
};

struct lock_ledger {
	/* When the open segment began, and who is believed to hold the lock. */
	u64 since;
	struct lock_holder holder;
	u32 segment;
	u32 nr_accounts;
	u32 evictions;
	u32 flags;
	u8 history[LOCK_NR_HISTORY];
	struct lock_account accounts[LOCK_NR_ACCOUNTS];
};

/* A waiter's note of a ledger. */
struct lock_mark {
	u64 passed;
	u32 segment;
	u32 evictions;
	u64 totals[LOCK_NR_ACCOUNTS];
};

struct lock_share {
	u64 cgroup;
	u64 ns;
	u32 stack;
};

/* Some shares may be zero.  What is left of the wait, nothing explains. */
struct lock_split {
	u32 nr;
	/* Some of that was known, but there were too many holders. */
	u32 overflow;
	struct lock_share shares[LOCK_NR_ACCOUNTS];
};

/* For the first waiter. */
static inline void lock_ledger__open(struct lock_ledger *l, u64 now, u32 flags)
{
	l->since = now;
	l->holder = (struct lock_holder){ .cgroup = LOCK_ID_UNKNOWN };
	l->nr_accounts = 0;
	l->flags = flags;
}

LEDGER_U32 lock_ledger__lightest(const struct lock_ledger *l)
{
	u64 least = ~0ULL;

	if (!l)
		return 0;

	for (u32 i = 0; i < LOCK_NR_ACCOUNTS; i++) {
		u64 age = (l->segment - l->accounts[i].last_segment) / LOCK_ACCOUNT_HALF_LIFE;
		u64 weight = age < 64 ? l->accounts[i].total >> age : 0;

		weight = weight * LOCK_NR_ACCOUNTS + i;
		least = weight < least ? weight : least;
	}
	return least % LOCK_NR_ACCOUNTS;
}

static __always_inline u32 lock_ledger__account(struct lock_ledger *l, u64 cgroup, u32 stack)
{
	u32 i;

	if (cgroup == LOCK_ID_UNKNOWN)
		return LOCK_NO_ACCOUNT;

	for (i = 0; i < LOCK_NR_ACCOUNTS && i < l->nr_accounts; i++) {
		if (l->accounts[i].cgroup == cgroup && l->accounts[i].stack == stack)
			return i;
	}

	if (i < LOCK_NR_ACCOUNTS) {
		l->nr_accounts++;
	} else {
		i = lock_ledger__lightest(l) % LOCK_NR_ACCOUNTS;
		l->evictions++;
	}
	l->accounts[i] = (struct lock_account){
		.cgroup = cgroup,
		.stack = stack,
		.first_segment = l->segment,
	};
	return i;
}

/* End the open segment, and charge it to the holder. */
LEDGER_INT lock_ledger__close(struct lock_ledger *l, u64 now)
{
	u64 i;

	if (!l || now <= l->since)
		return 0;

	i = lock_ledger__account(l, l->holder.cgroup, l->holder.stack);
	if (i < LOCK_NR_ACCOUNTS) {
		l->accounts[i].total += now - l->since;
		l->accounts[i].last_segment = l->segment;
	}
	l->history[l->segment++ % LOCK_NR_HISTORY] = i;
	l->since = now;
	return 0;
}

/* The lock's owner field names a task of @cgroup. */
static __always_inline void lock_ledger__owned(struct lock_ledger *l, u64 now, u64 cgroup)
{
	if (l->holder.cgroup == cgroup)
		return;

	/* A mutex goes to another task without a trace only while no waiter runs. */
	if (l->flags & LCB_F_MUTEX && l->holder.cgroup != LOCK_ID_UNKNOWN)
		l->holder = (struct lock_holder){ .cgroup = LOCK_ID_WAKEUP };

	/* This settles a segment whose holder was in doubt. */
	if (l->holder.cgroup != LOCK_ID_UNKNOWN)
		lock_ledger__close(l, now);
	l->holder = (struct lock_holder){ .cgroup = cgroup };
}

/* A wait ends without the lock.  After a reader's release, others may still have it. */
static __always_inline void lock_ledger__gave_up(struct lock_ledger *l, u64 now)
{
	if (l->holder.cgroup == LOCK_ID_WAKEUP && l->flags & (LCB_F_READ | LCB_F_WRITE))
		l->holder.cgroup = LOCK_ID_UNKNOWN;
	lock_ledger__close(l, now);
}

static inline void lock_ledger__released(struct lock_ledger *l, u64 now,
					 const struct lock_holder *who)
{
	/* The next holder was faster than the tracepoint.  A spinlock traces first. */
	if (l->flags != LCB_F_SPIN && l->holder.pid && l->holder.pid != who->pid &&
	    now < l->since + LOCK_LATE_RELEASE_NS)
		return;

	l->holder = *who;
	lock_ledger__close(l, now);
	l->holder = (struct lock_holder){ .cgroup = LOCK_ID_WAKEUP };
}

/*
 * A waiter got the lock.  If no release was traced, as @releases says of all of
 * them, the time for which it was @runnable tells how long ago that was.
 */
static __always_inline void lock_ledger__acquired(struct lock_ledger *l, u64 now,
						  const struct lock_holder *who, bool releases,
						  u64 runnable)
{
	struct lock_holder before = l->holder;
	bool shared = l->flags & (LCB_F_READ | LCB_F_WRITE);

	/* With a sleeper queued, a release would have been traced: it came before. */
	if (releases && before.cgroup == LOCK_ID_UNKNOWN &&
	    !(l->flags & (LCB_F_SPIN | LCB_F_MUTEX)))
		l->holder.cgroup = LOCK_ID_WAKEUP;

	if (runnable) {
		lock_ledger__close(l, now - runnable);
		l->holder = (struct lock_holder){ .cgroup = LOCK_ID_WAKEUP };
	}
	lock_ledger__close(l, now);

	/*
	 * Others take a rwsem or a rwlock, or join its readers, without a trace.
	 * Unless a release will tell, the last holder may have it back at once.
	 */
	if (shared && (!releases || l->flags & LCB_F_SPIN) && before.cgroup != who->cgroup)
		l->holder = (struct lock_holder){ .cgroup = LOCK_ID_UNKNOWN };
	else
		l->holder = *who;
}

LEDGER_INT lock_ledger__mark(const struct lock_ledger *l, u64 start, struct lock_mark *mark)
{
	if (!l || !mark)
		return 0;

	mark->passed = start > l->since ? start - l->since : 0;
	mark->segment = l->segment;
	mark->evictions = l->evictions;
	for (u32 i = 0; i < LOCK_NR_ACCOUNTS && i < l->nr_accounts; i++)
		mark->totals[i] = l->accounts[i].total;
	return 0;
}

/* What an account has gained since @mark. */
static __always_inline void lock_ledger__share(const struct lock_ledger *l,
					       const struct lock_mark *mark, u32 i,
					       struct lock_share *share)
{
	const struct lock_account *account = &l->accounts[i];

	share->cgroup = account->cgroup;
	share->stack = account->stack;
	share->ns = account->total;
	if (l->segment - account->first_segment > l->segment - mark->segment)
		share->ns -= mark->totals[i];
}

LEDGER_U32 lock_split__largest(const struct lock_split *split)
{
	u64 most = 0;

	if (!split)
		return 0;

	for (u32 i = 0; i < LOCK_NR_ACCOUNTS && i < split->nr; i++) {
		u64 ns = split->shares[i].ns * LOCK_NR_ACCOUNTS + i;

		most = ns > most ? ns : most;
	}
	return most % LOCK_NR_ACCOUNTS;
}

/* The shares in the segments that have ended since @mark. */
LEDGER_INT lock_ledger__split(const struct lock_ledger *l, const struct lock_mark *mark,
			      struct lock_split *split)
{
	u64 first;

	if (!l || !mark || !split)
		return 0;

	split->nr = l->segment == mark->segment ? 0 : l->nr_accounts;
	split->overflow = l->evictions != mark->evictions;
	for (u32 i = 0; i < LOCK_NR_ACCOUNTS && i < split->nr; i++)
		lock_ledger__share(l, mark, i, &split->shares[i]);

	/* If the history is gone: a first segment that matters made its share large. */
	if (l->segment - mark->segment <= LOCK_NR_HISTORY)
		first = l->history[mark->segment % LOCK_NR_HISTORY];
	else
		first = lock_split__largest(split);

	if (first < LOCK_NR_ACCOUNTS) {
		u64 *ns = &split->shares[first].ns;

		*ns -= mark->passed < *ns ? mark->passed : *ns;
	}
	return 0;
}

/*
 * Call @add for each share of a wait of @ns that has @waiter for its key, and for
 * what is left.  The clocks of CPUs differ a little, yet the sum is exactly @ns.
 */
static __always_inline int
lock_split__for_each(const struct lock_split *split, const struct lock_row_key *waiter, u64 ns,
		     int (*add)(const struct lock_row_key *key, u64 ns, void *arg), void *arg)
{
	struct lock_row_key key = *waiter;
	u64 left = ns;

	for (u32 i = 0; i < LOCK_NR_ACCOUNTS && i < split->nr; i++) {
		const struct lock_share *share = &split->shares[i];
		int err;

		ns = share->ns < left ? share->ns : left;
		if (!ns)
			continue;

		key.holder = share->cgroup;
		key.holder_stack = share->stack;
		err = add(&key, ns, arg);
		if (err)
			return err;
		left -= ns;
	}

	key.holder = LOCK_ID_UNKNOWN;
	key.holder_stack = 0;
	return left ? add(&key, left, arg) : 0;
}

#endif /* UTIL_BPF_SKEL_LOCK_LEDGER_H */
