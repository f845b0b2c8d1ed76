/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/*
 * Waits for memory.  Those at a limit are the fault of the cgroup that has it.  Those of
 * a machine that is short are split over a timeline of who allocated.
 *
 * To trace every allocation would cost too much.  But the ones that find memory short
 * start reclaim, and are a fair sample of all.  Each stands for the time since the last.
 */
#ifndef UTIL_BPF_SKEL_TASK_WAIT_MEMORY_H
#define UTIL_BPF_SKEL_TASK_WAIT_MEMORY_H

#include "count.h"

/* For so long around a refault, a task is taken to be fetching back what it had. */
#define REFAULT_NS	1000000000ULL

static __always_inline void shortage__allocated(struct shortage *shortage,
						const struct wait_blame *allocator, u64 now)
{
	timeline__add(&shortage->allocated, allocator, shortage->since, now,
		      wait_length(shortage->since, now));
	if (allocator->holder != shortage->last.holder) {
		shortage->before = shortage->last;
		shortage->replaced = now;
	}
	shortage->since = now;
	shortage->last = *allocator;
}

/* A task allocates a page before it is seen to refault on it, and so may seem to be a culprit. */
static __always_inline void shortage__refaulted(struct shortage *shortage, u64 cgroup, u64 now)
{
	if (shortage->last.holder == cgroup && shortage->before.holder &&
	    now < shortage->replaced + REFAULT_NS)
		shortage->last = shortage->before;
}

/* @limit is a cgroup, BLAME_MACHINE or BLAME_UNKNOWN. */
WAIT_INT split_memory_wait(struct waiter *w, u64 limit)
{
	struct shortage *shortage = find_shortage();
	struct wait_blame blame;

	if (!w)
		return 0;

	blame__set(&blame, limit, TASK_WAIT_MEMORY);
	if (limit != BLAME_MACHINE)
		return split__give(&w->split, &blame, w->split.left);
	if (!shortage->last.holder)
		return 0;

	/* What the last one has taken is still missing. */
	split__give(&w->split, &shortage->last,
		    wait_length(wait_max(shortage->since, w->split.from), w->split.to));
	return split__by_timeline(&w->split, &shortage->allocated, true);
}

/* The task has read a page again that @limit took.  So its own use of the disk is not its fault. */
WAIT_INT blame_evictor(struct waiter *w, u64 limit)
{
	struct wait_blame evictor;

	if (!w)
		return 0;

	blame__set(&evictor, limit, TASK_WAIT_MEMORY);
	if (limit == BLAME_MACHINE)
		evictor = find_shortage()->last;
	if (!evictor.culprit)
		return 0;

	evictor.holder = w->key.cgroup;
	for (u32 i = 0; i < SPLIT_SHARES && i < w->split.nr; i++) {
		if (w->split.shares[i].blame.holder == evictor.holder)
			w->split.shares[i].blame = evictor;
	}
	return 0;
}

#endif /* UTIL_BPF_SKEL_TASK_WAIT_MEMORY_H */
