/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAIT_TASK_SOURCE_H
#define __PERF_WAIT_TASK_SOURCE_H

#include <linux/kernel.h>

#include "util/wait/cgroups.h"
#include "util/wait/run.h"
#include "util/wait/task-bpf.h"
#include "util/wait/task-pace.h"
#include "util/wait/task-stacks.h"

/* The source of perf wait: every wait of every task. */

/**
 * struct task_wait_opts - What to watch, and how to show it.
 * @view: The view.
 * @sort: The keys, or NULL for the default ones.
 * @reasons: A mask of TASK_REASON(), or 0 for the default ones.
 * @sleeps: Add TASK_WAIT_SLEEP to them.
 * @max_rows: How many different rows BPF can keep between two reads.
 * @pids: The processes whose waits count, as a list like "1,2"; or NULL for all.
 * @verdict: Print a verdict in place of the view.
 */
struct task_wait_opts {
	struct wait_view_opts	view;
	const char		*sort;
	unsigned int		reasons;
	bool			sleeps;
	unsigned int		max_rows;
	const char		*pids;
	bool			verdict;
};

/* It starts out zeroed.  All but @run is for the source and its keys. */
struct task_waits {
	struct wait_run			run;
	const struct task_wait_opts	*opts;
	struct wait_cgroups		*cgroups;
	struct task_bpf			bpf;
	struct task_pace		pace;
	struct task_stacks		stacks;
	struct intlist			*disks;
	u64				lost[TASK_NR_LOSSES];
	u64				unknown_ns;
	u64				untraced_ns;
	bool				told_untraced;
	u64				read_ns;
	u64				read_gap_ns;
	u64				printed_ns;
	const char			*unwatched[TASK_WAIT_NR_REASONS];
	char				text[512];
};

#define task_waits__of(r)	container_of((struct wait_run *)(r), struct task_waits, run)

/* Check the options.  They and @cgroups must outlive @waits.  Return: 0 or a negative errno. */
int task_waits__init(struct task_waits *waits, const struct task_wait_opts *opts,
		     struct wait_cgroups *cgroups, FILE *fp, struct messages *msgs);

/* Load BPF, and so get @waits->run ready for wait_run__live(). */
int task_waits__open(struct task_waits *waits);
void task_waits__exit(struct task_waits *waits);

/* For the keys: the name of a thread, which lasts until the next call. */
const char *task_waits__comm(struct task_waits *waits, u32 tid);

#endif /* __PERF_WAIT_TASK_SOURCE_H */
