/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/* The number, the lengths and the distribution of some waits, for both BPF and perf. */
#ifndef UTIL_BPF_SKEL_LIB_TIMES_H
#define UTIL_BPF_SKEL_LIB_TIMES_H

#ifdef __bpf__
#include "vmlinux.h"
#else
#include <linux/types.h>
#endif

struct wait_times {
	u64 count;
	u64 total;
	u64 min;
	u64 max;
	/*
	 * An interval's total has parts of waits.  With this added, it has the whole
	 * lengths of those that it counts, and nothing of those that go on.
	 */
	s64 overhang;
};

static inline void wait_times__add(struct wait_times *times, u64 ns)
{
	if (!times->count || ns < times->min)
		times->min = ns;
	if (ns > times->max)
		times->max = ns;
	times->total += ns;
	times->count++;
}

static inline void wait_times__merge(struct wait_times *to, const struct wait_times *from)
{
	/* The part of a wait that has not ended has no count, and so no minimum. */
	if (from->count && (!to->count || from->min < to->min))
		to->min = from->min;
	if (from->max > to->max)
		to->max = from->max;
	to->total += from->total;
	to->count += from->count;
	to->overhang += from->overhang;
}

/* Four buckets of 64 ns, then four to each power of two, up to nine minutes. */
#define WAIT_NR_BUCKETS		128

static inline u64 wait_bucket(u64 ns)
{
	u64 top = ns >> 6, shifts = 0;

	if (top >> 33)
		return WAIT_NR_BUCKETS - 1;

	/* Keep the three highest bits, without branches for the verifier to explore. */
	for (u64 step = 16; step; step /= 2) {
		u64 shift = (-(top >> (step + 2)) >> 63) * step;

		top >>= shift;
		shifts += shift;
	}
	return (4 * shifts + top) % WAIT_NR_BUCKETS;
}

/* The shortest wait that falls into a bucket. */
static inline u64 wait_bucket_start(unsigned int bucket)
{
	return bucket < 4 ? bucket * 64 : (4ULL + bucket % 4) << (bucket / 4 + 5);
}

#endif /* UTIL_BPF_SKEL_LIB_TIMES_H */
