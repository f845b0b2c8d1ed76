/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/* What the collectors of lock waits, in BPF and from a file, add up, and by what. */
#ifndef UTIL_BPF_SKEL_LOCK_KEYS_H
#define UTIL_BPF_SKEL_LOCK_KEYS_H

enum lock_sort_key {
	LOCK_KEY_CGROUP,
	LOCK_KEY_HOLDER,
	LOCK_KEY_LOCK,
	LOCK_KEY_TYPE,
	LOCK_KEY_CALLER,
	LOCK_KEY_HOLDER_CALLER,
	LOCK_KEY_THREAD,
	LOCK_NR_KEYS,
};

#define LOCK_KEY(name)		(1U << LOCK_KEY_##name)
#define LOCK_HOLDER_KEYS	(LOCK_KEY(HOLDER) | LOCK_KEY(HOLDER_CALLER))

/* These stand in for the id of a cgroup. */
#define LOCK_ID_NONE		0ULL
#define LOCK_ID_UNKNOWN		(-1ULL)
#define LOCK_ID_WAKEUP		(-2ULL)
#define LOCK_ID_IRQ		(-3ULL)
#define LOCK_ID_OTHER		(-4ULL)

#define LOCK_PID_IRQ		(-1U)

/*
 * What was not asked for is zero.  A stack is its id plus one.  If holders are
 * asked for, a wait is counted twice: whole, without a holder, and in shares.
 */
struct lock_row_key {
	u64 cgroup;
	u64 holder;
	u64 lock;
	char comm[16];
	u32 pid;
	u32 flags;
	u32 stack;
	u32 holder_stack;
};

struct lock_times {
	u64 count;
	u64 total;
	u64 min;
	u64 max;
};

static inline void lock_times__add(struct lock_times *times, u64 ns)
{
	if (!times->count || ns < times->min)
		times->min = ns;
	if (ns > times->max)
		times->max = ns;
	times->total += ns;
	times->count++;
}

static inline void lock_times__merge(struct lock_times *to, const struct lock_times *from)
{
	if (!to->count || from->min < to->min)
		to->min = from->min;
	if (from->max > to->max)
		to->max = from->max;
	to->total += from->total;
	to->count += from->count;
}

/* Four buckets of 64 ns, then four to each power of two, up to nine minutes. */
#define LOCK_NR_BUCKETS		128

static inline u64 lock_bucket(u64 ns)
{
	u64 top = ns >> 6, shifts = 0;

	if (top >> 33)
		return LOCK_NR_BUCKETS - 1;

	/* Keep the three highest bits, without branches for the verifier to explore. */
	for (u64 step = 16; step; step /= 2) {
		u64 shift = (-(top >> (step + 2)) >> 63) * step;

		top >>= shift;
		shifts += shift;
	}
	return (4 * shifts + top) % LOCK_NR_BUCKETS;
}

/* The shortest wait that falls into a bucket. */
static inline u64 lock_bucket_start(unsigned int bucket)
{
	return bucket < 4 ? bucket * 64 : (4ULL + bucket % 4) << (bucket / 4 + 5);
}

#endif /* UTIL_BPF_SKEL_LOCK_KEYS_H */
