/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/*
 * The life of one wait for a lock.  This is compiled both as BPF and into the
 * replay of recordings, so that the two count alike.
 *
 *   lock_wait__begin()	contention_begin: note the time, and join the lock's ledger
 *   lock_wait__flush()	an interval ends: count the time so far
 *   lock_wait__end()	contention_end: count the rest, and the wait itself
 *   lock_wait__drop()	the end was missed: count a loss
 *
 * Whenever time is counted, the ledger splits it over the holders too.
 *
 * In BPF a wait can end on one CPU while another flushes it.  Whoever moves
 * wait->counted, by an atomic operation, counts the time that it moved over.
 *
 * The file that includes this one says where rows and ledgers are kept, by
 * defining the lock_env__*() functions.
 */
#ifndef UTIL_BPF_SKEL_LOCK_WAIT_H
#define UTIL_BPF_SKEL_LOCK_WAIT_H

#include "lock_keyed_data.h"
#include "lock_data.h"

#ifdef __bpf__
#include "lib/guard.bpf.h"
#else
#define store_release(word, value)	(*(word) = (value))
#define load_ordered(word)		(*(word))
#endif

struct lock_env {
	/* When the latest flush began.  It leaves the waits that began later alone. */
	u64 flush_time;
	/* Room for one split, or NULL if holders are not wanted. */
	struct ledger_split *split;
	/* All traced releases are seen. */
	bool releases;
};

/* Add the wait to the ledger of its lock, and fill in its mark. */
static void lock_env__join(struct lock_env *env, struct lock_wait *wait);

static bool lock_env__has_ledger(const struct lock_wait *wait);

/* Get that ledger for changing it, or NULL.  Then either unhold it or leave it. */
static struct lock_ledger *lock_env__hold(struct lock_env *env, struct lock_wait *wait);
static void lock_env__unhold(struct lock_env *env);
static void lock_env__leave(struct lock_env *env, struct lock_wait *wait);

/* Add to the rows: a wait or a part of it, and the shares of env->split in @ns. */
static void lock_env__add(struct lock_env *env, const struct lock_row_key *key,
			  const struct wait_times *times);
static void lock_env__add_shares(struct lock_env *env, const struct lock_row_key *key, u64 ns);

static void lock_env__lose(struct lock_env *env, enum lock_loss kind);

/* For lock_env__add_shares(): call @add with each holder's row, and with [unknown] for the rest. */
static __always_inline void
lock_shares__for_each(const struct ledger_split *split, const struct lock_row_key *waiter, u64 ns,
		      void (*add)(const struct lock_row_key *key, u64 ns, void *arg), void *arg)
{
	struct lock_row_key key = *waiter;
	u64 left = ns;

	for (u32 i = 0; i < LEDGER_NR_ACCOUNTS && i < split->nr; i++) {
		ns = ledger_share__take(&split->shares[i], &left);
		if (!ns)
			continue;

		key.holder = split->shares[i].id;
		key.holder_stack = split->shares[i].detail;
		add(&key, ns, arg);
	}

	key.holder = LOCK_ID_UNKNOWN;
	key.holder_stack = 0;
	if (left)
		add(&key, left, arg);
}

/* The caller has filled in the key and the stack. */
static __always_inline void lock_wait__begin(struct lock_env *env, struct lock_wait *wait, u64 now,
					     u64 lock, u32 flags)
{
	wait->start = now;
	wait->lock = lock;
	wait->phase = flags;
	if (env->split)
		lock_env__join(env, wait);

	/* From here on it can be flushed. */
	store_release(&wait->counted, now);
}

/* Another contention_begin of the same wait: see lock_begin_continues(). */
static __always_inline void lock_wait__continue(struct lock_wait *wait, u32 flags)
{
	if (flags & LCB_F_MUTEX)
		wait->phase = flags;
}

/* Fill in env->split.  Without a @ledger, no holder is known. */
static __always_inline void lock_wait__split(struct lock_env *env, const struct lock_wait *wait,
					     const struct lock_ledger *ledger)
{
	if (!ledger) {
		env->split->nr = 0;
		return;
	}

	ledger__split(&ledger->books, &wait->mark, env->split);
	if (env->split->overflow)
		lock_env__lose(env, LOCK_LOST_HOLDERS);
}

/*
 * Count the time between @from and @now, of a wait that began at @start.  The wait
 * itself counts once, with its whole length, when it @ends.
 */
static __always_inline void lock_wait__count(struct lock_env *env, const struct lock_row_key *key,
					     u64 start, u64 from, u64 now, bool ends)
{
	struct wait_times times = {
		.count = ends,
		.total = now > from ? now - from : 0,
		.min = ends ? now - start : 0,
		.max = now - start,
	};

	times.overhang = times.min - times.total;
	lock_env__add(env, key, &times);
	if (env->split)
		lock_env__add_shares(env, key, times.total);
}

/* Count an open wait up to @now.  If the run is over, it @ends there. */
static __always_inline void lock_wait__flush(struct lock_env *env, struct lock_wait *wait, u64 now,
					     bool ends)
{
	u64 from = load_ordered(&wait->counted), start;
	struct lock_ledger *ledger = NULL;
	struct lock_row_key key;
	bool ours;

	if (!from || from >= env->flush_time || from > now)
		return;

	/* The wait may end and give up its place.  These are its own if "counted" stays. */
	key = wait->key;
	start = wait->start;
	if (env->split) {
		ledger = lock_env__hold(env, wait);

		/* The mark moves with the time.  With a busy ledger, leave both for later. */
		if (!ledger && !ends && lock_env__has_ledger(wait))
			return;
	}

	ours = __sync_val_compare_and_swap(&wait->counted, from, ends ? 0 : now) == from;
	if (ours && env->split) {
		if (ledger)
			lock_ledger__settle(ledger, now);
		lock_wait__split(env, wait, ledger);
		if (ledger)
			ledger__mark(&ledger->books, now, &wait->mark);
	}
	if (ledger)
		lock_env__unhold(env);
	if (ours)
		lock_wait__count(env, &key, start, from, now, ends);
}

/* Keep flushes away from now on.  Return: up to when the wait was counted, or 0 if wholly. */
static __always_inline u64 lock_wait__claim(struct lock_env *env, struct lock_wait *wait)
{
	/* No flush touches most waits, and an atomic operation is dear. */
	if (wait->start >= env->flush_time) {
		wait->counted = 0;
		return wait->start;
	}
	return __sync_lock_test_and_set(&wait->counted, 0);
}

/*
 * The wait ends.  If the waiter has @acquired the lock, it is now the holder @who; for
 * @runnable_ns, see lock_ledger__acquired().  A waiter can also give up, on a signal.
 */
static __always_inline void lock_wait__end(struct lock_env *env, struct lock_wait *wait, u64 now,
					   bool acquired, const struct lock_holder *who,
					   u64 runnable_ns)
{
	u64 from = lock_wait__claim(env, wait);

	if (env->split) {
		struct lock_ledger *ledger = lock_env__hold(env, wait);

		if (ledger && acquired)
			lock_ledger__acquired(ledger, now, who, env->releases, runnable_ns);
		else if (ledger)
			lock_ledger__settle(ledger, now);
		lock_wait__split(env, wait, ledger);
		lock_env__leave(env, wait);
	}

	if (now < wait->start)
		lock_env__lose(env, LOCK_LOST_TIME);
	else if (from)
		lock_wait__count(env, &wait->key, wait->start, from, now, /*ends=*/true);
	wait->lock = 0;
}

/* Give up a wait whose end was not seen, if there is one. */
static __always_inline void lock_wait__drop(struct lock_env *env, struct lock_wait *wait)
{
	if (!wait->lock)
		return;

	if (__sync_lock_test_and_set(&wait->counted, 0))
		lock_env__lose(env, LOCK_LOST_WAITS);
	if (env->split) {
		lock_env__hold(env, wait);
		lock_env__leave(env, wait);
	}
	wait->lock = 0;
}

#endif /* UTIL_BPF_SKEL_LOCK_WAIT_H */
