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

/* For so long after memory was last found short, that is why pages are missing. */
#define SHORTAGE_NS	(60 * 1000000000ULL)

/* The most votes by which a hog leads, and so the most that a new one has to make up. */
#define SHORTAGE_LEAD	8

/* Also a vote for the hog, as any task may be the last to find memory short. */
static __always_inline void shortage__allocated(struct shortage *shortage,
						const struct wait_blame *allocator, u64 now)
{
	u64 ns = wait_length(shortage->since, now);

	timeline__add(&shortage->allocated, allocator, shortage->since, now, ns);
	shortage->since = now;
	if (ns > SHORTAGE_NS)
		shortage->lead = 0;

	if (shortage->lead && allocator->holder != shortage->hog.holder) {
		shortage->lead--;
	} else {
		shortage->hog = *allocator;
		shortage->lead = wait_min(shortage->lead + 1, SHORTAGE_LEAD);
	}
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
	if (!shortage->hog.holder)
		return 0;

	/* What the hog has taken is still missing. */
	split__give(&w->split, &shortage->hog,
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
		evictor = find_shortage()->hog;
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
