/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAIT_TASK_BPF_H
#define __PERF_WAIT_TASK_BPF_H

#include "util/bpf_skel/task_wait/data.h"
#include "util/wait/bpf-programs.h"
#include "util/wait/bpf-rows.h"
#include "util/wait/bpf-stacks.h"

/* The life of bpf_skel/task_wait.bpf.c.  Functions return 0 or a negative errno. */

struct intlist;
struct messages;
struct task_wait_bpf;
struct wait_cgroups;

/**
 * struct task_bpf - The programs and their maps.  The caller zeroes it and sets the first group.
 * @config: Its keys, reasons, max_rows and verdict.
 * @pids: The processes whose waits count, or NULL for all.
 * @buckets: Keep the distribution of each row's waits.
 * @user_stacks: Stacks go on into user space.
 * @keeps_releases: Trace the releases of locks throughout, whatever that costs.
 * @unwatched: The TASK_REASON()s that were asked for, but that this kernel cannot give.
 * @skipped_releases: Releases have gone untraced for a while, to save their cost.
 * @stacks: For reading the stacks of the rows.
 * @releases_until: Private: when to stop tracing releases, or 0 if that never changes.
 * @rows: Private.
 * @programs: Private.
 * @skel: Private.
 */
struct task_bpf {
	struct task_wait_config	config;
	struct intlist		*pids;
	bool			buckets;
	bool			user_stacks;
	bool			keeps_releases;

	unsigned int		unwatched;
	bool			skipped_releases;
	struct bpf_stacks	stacks;
	u64			releases_until;
	struct bpf_rows		rows;
	struct bpf_programs	programs;
	struct task_wait_bpf	*skel;
};

/* Load and attach the programs, and find the waits that are under way. */
int task_bpf__open(struct task_bpf *bpf, struct wait_cgroups *cgroups, struct messages *msgs);
void task_bpf__close(struct task_bpf *bpf);

/* Trace the releases of locks only while that is worth its cost.  Call this often. */
int task_bpf__pace_releases(struct task_bpf *bpf);

/* Put the waits that go on into the rows, as far as they have come. */
int task_bpf__cut(struct task_bpf *bpf);

/* Pass the rows since the last call to @fn, and add the losses since then to @lost. */
int task_bpf__read(struct task_bpf *bpf, bpf_rows_fn fn, void *arg, u64 *lost);

/* For task-pace.h: how many rows there are to read, and how to sample culprits from now on. */
u64 task_bpf__nr_rows(const struct task_bpf *bpf);
void task_bpf__sample(struct task_bpf *bpf, u32 sample_ns);

/* Return: Whether @comm, of TASK_WAIT_COMM_LEN bytes, got the name of the thread. */
bool task_bpf__comm(const struct task_bpf *bpf, u32 tid, char *comm);

#endif /* __PERF_WAIT_TASK_BPF_H */
