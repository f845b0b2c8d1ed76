// SPDX-License-Identifier: GPL-2.0
/* Load the BPF programs of perf wait that the run needs and the kernel can take, and read them. */
#include "util/wait/task-bpf.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/time64.h>
#include <string.h>
#include <unistd.h>

#include "intlist.h"
#include "time-utils.h"
#include "util/output/messages.h"
#include "util/wait/bpf-kernel.h"
#include "util/wait/cgroups.h"
#include "util/wait/task-names.h"
#include "util/bpf_skel/lib/slots.h"
#include "bpf_skel/task_wait.skel.h"

/* Rows that have only a cgroup and a reason, for when the others run out. */
#define SPARE_ROWS	8192
#define MAX_STACKS	8192
#define MAX_COMMS	32768
/* Only the table's buckets are allocated beforehand. */
#define MAX_HISTORIES	131072
/* At the end of an interval, a chain of locks is followed for so many links. */
#define MAX_LOCK_PASSES	16
/* Releases are traced for so long after the start, and after a task has spun for long. */
#define RELEASES_NS	(10ULL * NSEC_PER_SEC)

static void unwatch(struct task_bpf *bpf, enum task_wait_reason reason, const char *why,
		    struct messages *msgs)
{
	if (!(bpf->config.reasons & 1U << reason))
		return;

	bpf->unwatched |= 1U << reason;
	messages__warn(msgs, "The reason %s is not watched%s", task_wait_reason__name(reason), why);
}

/* Find what the kernel cannot give, and what else the reasons and the keys need. */
static int configure(struct task_bpf *bpf, const struct btf *btf, struct messages *msgs)
{
	struct task_wait_config *config = &bpf->config;
	bool has_locks = kernel_btf__has_tracepoint(btf, "contention_begin");

	if (!btf)
		return messages__error(msgs, -ENOTSUP, "perf wait needs a kernel with CONFIG_DEBUG_INFO_BTF=y");
	if (!kernel_btf__has_field(btf, "sched_info", "run_delay"))
		return messages__error(msgs, -ENOTSUP, "perf wait needs a kernel with CONFIG_SCHED_INFO, which CONFIG_SCHEDSTATS=y turns on");
	if (!kernel_btf__has_field(btf, "sched_entity", "cfs_rq"))
		return messages__error(msgs, -ENOTSUP, "perf wait needs a kernel with CONFIG_FAIR_GROUP_SCHED=y");

	if (!kernel_btf__has_field(btf, "cfs_rq", "throttle_count"))
		unwatch(bpf, TASK_WAIT_QUOTA,
			": without CONFIG_CFS_BANDWIDTH=y the kernel has no CPU limits", msgs);
	if (!has_locks)
		unwatch(bpf, TASK_WAIT_LOCK, " apart from blocked: it needs Linux 5.19", msgs);
	if (!kernel_btf__has_tracepoint(btf, "block_rq_complete")) {
		unwatch(bpf, TASK_WAIT_IO, " on disks: it needs CONFIG_BLOCK=y", msgs);
		unwatch(bpf, TASK_WAIT_IO_LIMIT, " on disks: it needs CONFIG_BLOCK=y", msgs);
	}
	if (!kernel_btf__has_field(btf, "pt_regs", "orig_ax") &&
	    !kernel_btf__has_field(btf, "pt_regs", "syscallno")) {
		unwatch(bpf, TASK_WAIT_FILELOCK, ": it needs x86-64 or arm64", msgs);
		unwatch(bpf, TASK_WAIT_FUTEX, ": it needs x86-64 or arm64", msgs);
	}
	if (config->keys & TASK_SYMBOL_KEYS && kernel_btf__guesses_stacks(btf))
		messages__warn(msgs, KERNEL_GUESSES_STACKS);

	config->perf_pid = getpid();
	config->has_pids = !!bpf->pids;
	config->watches_sleeps = !!(config->reasons & TASK_CHAIN_REASONS);
	config->watches_locks = config->watches_sleeps && has_locks;
	config->chains = config->watches_sleeps && config->keys & TASK_BLAME_KEYS;
	return 0;
}

/* A reason that is not reported may still be a link of a chain. */
static bool watches(const struct task_wait_config *config, u32 reasons)
{
	return config->reasons & reasons || config->chains;
}

static bool throttles_queues(const struct btf *btf)
{
	return kernel_btf__has_field(btf, "cfs_rq", "throttle_count") &&
	       !kernel_btf__has_field(btf, "task_struct", "throttled");
}

static void choose_programs(struct task_wait_bpf *skel, const struct task_wait_config *config,
			    const struct btf *btf)
{
	bool blames = config->keys & TASK_BLAME_KEYS;
	bool timers = config->watches_sleeps && blames;
	bool disks = watches(config, TASK_DISK_REASONS) &&
		     kernel_btf__has_tracepoint(btf, "block_rq_complete");
	bool limits = config->watches_sleeps &&
		      kernel_btf__has_tracepoint(btf, "mm_vmscan_memcg_reclaim_begin");

	/* sched_waking can do its work too, unless the kernel throttles whole queues. */
	bpf_program__set_autoload(skel->progs.sched_wakeup,
				  !config->watches_sleeps || throttles_queues(btf));
	bpf_program__set_autoload(skel->progs.sched_waking, config->watches_sleeps);
	bpf_program__set_autoload(skel->progs.hrtimer_entry, timers);
	bpf_program__set_autoload(skel->progs.hrtimer_exit, timers);
	bpf_program__set_autoload(skel->progs.timer_entry, timers);
	bpf_program__set_autoload(skel->progs.timer_exit, timers);
	bpf_program__set_autoload(skel->progs.contention_end, config->watches_locks);
	bpf_program__set_autoload(skel->progs.contention_begin, config->watches_locks);
	bpf_program__set_autoload(skel->progs.contended_release,
				  config->watches_locks && blames &&
				  kernel_btf__has_tracepoint(btf, "contended_release"));

	bpf_program__set_autoload(skel->progs.find_futex_waiters, config->watches_sleeps);
	bpf_program__set_autoload(skel->progs.find_lock_owners, config->chains);

	bpf_program__set_autoload(skel->progs.bio_queued, disks);
	bpf_program__set_autoload(skel->progs.request_made, disks);
	bpf_program__set_autoload(skel->progs.request_done, disks);
	bpf_program__set_autoload(skel->progs.dirty_pages_balanced, disks);
	bpf_program__set_autoload(skel->progs.folio_dirtied, disks && blames);

	bpf_program__set_autoload(skel->progs.folio_deleted, config->chains);
	bpf_program__set_autoload(skel->progs.kswapd_woken, config->watches_sleeps);
	bpf_program__set_autoload(skel->progs.machine_reclaim_begin, config->watches_sleeps);
	bpf_program__set_autoload(skel->progs.machine_reclaim_end, config->watches_sleeps);
	bpf_program__set_autoload(skel->progs.limit_reclaim_begin, limits);
	bpf_program__set_autoload(skel->progs.limit_reclaim_end, limits);
}

static int size_maps(struct task_bpf *bpf)
{
	const struct task_wait_config *config = &bpf->config;
	int depth = bpf->user_stacks ? 2 * TASK_STACK_FRAMES + 1 : TASK_STACK_FRAMES;
	struct task_wait_bpf *skel = bpf->skel;

	bpf_map__set_max_entries(skel->maps.cpu_states, libbpf_num_possible_cpus());
	if (config->chains)
		bpf_map__set_max_entries(skel->maps.histories, MAX_HISTORIES);
	if (watches(config, TASK_DISK_REASONS)) {
		bpf_map__set_max_entries(skel->maps.disk_sets, TASK_DISK_SETS);
		bpf_map__set_max_entries(skel->maps.disks, TASK_DISK_SETS * SLOTS_PER_SET);
	}
	if (config->watches_sleeps) {
		bpf_map__set_max_entries(skel->maps.lock_sets, TASK_LOCK_SETS);
		bpf_map__set_max_entries(skel->maps.locks, TASK_LOCK_SETS * SLOTS_PER_SET);
	}
	if (config->keys & (TASK_KEY(THREAD) | TASK_KEY(CULPRIT_THREAD)))
		bpf_map__set_max_entries(skel->maps.comms, MAX_COMMS);
	if (bpf->pids)
		bpf_map__set_max_entries(skel->maps.chosen_pids, intlist__nr_entries(bpf->pids));

	skel->rodata->stack_depth = depth;
	bpf_stacks__prepare(&bpf->stacks, skel->obj, &skel->bss->stack_store,
			    config->keys & TASK_SYMBOL_KEYS ? MAX_STACKS : 1, depth);

	/* BPF fills the rows of one epoch while perf empties those of the other. */
	skel->rodata->rows_have_buckets = bpf->buckets;
	return bpf_rows__prepare(&bpf->rows, skel->obj, config->max_rows * 3 / 2 + SPARE_ROWS,
				 bpf->buckets);
}

static int load(struct task_bpf *bpf, const struct btf *btf, struct wait_cgroups *cgroups)
{
	struct task_wait_bpf *skel = task_wait_bpf__open();
	int err;

	if (!skel)
		return -errno;

	bpf->skel = skel;
	skel->rodata->task_wait_config = bpf->config;
	kernel_btf__find_preempt_count(btf, &skel->rodata->preempt_count_offset,
				       &skel->rodata->preempt_count_irq_mask);
	choose_programs(skel, &bpf->config, btf);
	skel->bss->traces_releases = bpf_program__autoload(skel->progs.contended_release);

	err = size_maps(bpf);
	if (err)
		return err;
	err = wait_cgroups__prepare_bpf(cgroups, skel->obj);
	if (err)
		return err;
	return bpf_programs__load(&bpf->programs, skel->obj);
}

static int choose_pids(struct task_bpf *bpf)
{
	struct int_node *node;
	u8 yes = 1;

	if (!bpf->pids)
		return 0;

	intlist__for_each_entry(node, bpf->pids) {
		u32 pid = node->i;

		if (bpf_map_update_elem(bpf_map__fd(bpf->skel->maps.chosen_pids), &pid, &yes, 0))
			return -errno;
	}
	return 0;
}

static int run_pass(struct task_bpf *bpf, enum task_wait_pass pass)
{
	bpf->skel->bss->pass = pass;
	bpf->skel->bss->nr_pending = 0;
	return bpf_programs__iterate(&bpf->programs, bpf->skel->progs.visit_task);
}

static int attach(struct task_bpf *bpf, struct wait_cgroups *cgroups)
{
	int err = bpf_rows__map(&bpf->rows);

	if (!err)
		err = wait_cgroups__attach_bpf(cgroups, bpf->skel->obj);
	if (!err)
		err = choose_pids(bpf);
	if (!err)
		err = bpf_programs__attach(&bpf->programs);
	if (err)
		return err;

	if (bpf->skel->bss->traces_releases && !bpf->keeps_releases)
		bpf->releases_until = rdclock() + RELEASES_NS;

	/* Tasks have states only from here on, so no program misses the end of a wait. */
	bpf->skel->bss->cut_time = rdclock();
	err = bpf_programs__iterate(&bpf->programs, bpf->skel->progs.start_tasks);
	if (err || !bpf->config.watches_sleeps)
		return err;
	return bpf_programs__iterate(&bpf->programs, bpf->skel->progs.find_futex_waiters);
}

int task_bpf__open(struct task_bpf *bpf, struct wait_cgroups *cgroups, struct messages *msgs)
{
	struct btf *btf;
	int err;

	/* The iterator would not get to the others. */
	if (kernel_pid_namespace())
		return messages__error(msgs, -ENOTSUP, "perf wait cannot see all tasks from a PID namespace: run it in the host's, as with --pid=host or hostPID");

	btf = btf__load_vmlinux_btf();
	err = configure(bpf, btf, msgs);
	if (!err)
		err = load(bpf, btf, cgroups);
	btf__free(btf);
	if (!err)
		err = attach(bpf, cgroups);
	if (err)
		return messages__error(msgs, err, "Cannot load the BPF programs of perf wait: %s.  -vv shows why",
				       strerror(-err));
	return 0;
}

void task_bpf__close(struct task_bpf *bpf)
{
	bpf_programs__exit(&bpf->programs);
	bpf_rows__exit(&bpf->rows);
	task_wait_bpf__destroy(bpf->skel);
}

/*
 * While its tracepoint is on, every unlock of a spinlock takes a detour, contended or not.
 * Only spinlocks need it: the releaser of a sleeping lock shows as it wakes a waiter.
 */
int task_bpf__pace_releases(struct task_bpf *bpf)
{
	struct task_wait_bpf__bss *bss = bpf->skel->bss;
	u64 now = rdclock();
	int err;

	if (!bpf->releases_until)
		return 0;

	if (__atomic_exchange_n(&bss->wants_releases, false, __ATOMIC_RELAXED))
		bpf->releases_until = now + RELEASES_NS;
	if (bss->traces_releases == (now < bpf->releases_until))
		return 0;

	bpf->skipped_releases = true;

	/* To note a release twice does no harm, so wakers count during the change. */
	bss->traces_releases = false;
	err = bpf_programs__toggle(&bpf->programs, bpf->skel->progs.contended_release);
	bss->traces_releases = !err && now < bpf->releases_until;
	return err;
}

static int find_lock_owners(struct task_bpf *bpf)
{
	int fd = bpf_map__fd(bpf->skel->maps.wanted_files);
	int err = bpf_programs__iterate(&bpf->programs, bpf->skel->progs.find_lock_owners);
	u64 file;

	while (!bpf_map_get_next_key(fd, NULL, &file) && !bpf_map_delete_elem(fd, &file))
		continue;
	bpf->skel->bss->nr_wanted_files = 0;

	/* Again, now that it is known whom those waiters wait for. */
	return err ? err : run_pass(bpf, TASK_PASS_CUT);
}

int task_bpf__cut(struct task_bpf *bpf)
{
	const u32 *nr_pending = &bpf->skel->bss->nr_pending;
	int err;

	bpf->skel->bss->cut_time = rdclock();
	bpf->skel->bss->nr_stateless = 0;
	err = run_pass(bpf, TASK_PASS_CUT);
	if (!err && bpf->skel->bss->nr_stateless)
		err = bpf_programs__iterate(&bpf->programs, bpf->skel->progs.start_tasks);
	if (!err && bpf->skel->bss->nr_wanted_files)
		err = find_lock_owners(bpf);
	if (!err && *nr_pending)
		err = run_pass(bpf, TASK_PASS_DEADLOCKS);

	for (int i = 1; !err && *nr_pending && i <= MAX_LOCK_PASSES; i++)
		err = run_pass(bpf, i < MAX_LOCK_PASSES ? TASK_PASS_LOCKS : TASK_PASS_LAST_LOCKS);
	return err;
}

int task_bpf__read(struct task_bpf *bpf, bpf_rows_fn fn, void *arg, u64 *lost)
{
	struct task_wait_bpf__bss *bss = bpf->skel->bss;
	bool crowded = bss->stack_store.nr_stacks > MAX_STACKS / 2;
	int err = crowded ? run_pass(bpf, TASK_PASS_KEEP_STACKS) : 0;

	if (err)
		return err;

	bss->nr_detailed_rows[!bpf->rows.epoch] = 0;
	bpf_rows__swap(&bpf->rows);
	err = bpf_rows__drain(&bpf->rows, fn, arg);

	if (crowded)
		bpf_stacks__sweep(&bpf->stacks);
	bpf_stacks__age(&bpf->stacks);

	for (int i = 0; i < TASK_NR_LOSSES; i++)
		lost[i] += __atomic_exchange_n(&bss->lost[i], 0, __ATOMIC_RELAXED);
	return err;
}

u64 task_bpf__nr_rows(const struct task_bpf *bpf)
{
	return bpf->skel->bss->nr_detailed_rows[bpf->rows.epoch];
}

void task_bpf__sample(struct task_bpf *bpf, u32 sample_ns)
{
	bpf->skel->bss->sample_ns = sample_ns;
}

bool task_bpf__comm(const struct task_bpf *bpf, u32 tid, char *comm)
{
	return !bpf_map_lookup_elem(bpf_map__fd(bpf->skel->maps.comms), &tid, comm);
}
