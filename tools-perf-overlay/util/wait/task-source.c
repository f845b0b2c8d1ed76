// SPDX-License-Identifier: GPL-2.0
/* Hand the rows of perf wait's BPF programs to a run, and tell it what they lost. */
#include "util/wait/task-source.h"

#include <errno.h>
#include <linux/time64.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "intlist.h"
#include "time-utils.h"
#include "util/output/escape.h"
#include "util/output/messages.h"
#include "util/wait/task-keys.h"
#include "util/wait/task-names.h"
#include "util/wait/task-objects.h"
#include "util/wait/task-verdict.h"

#define DEFAULT_KEYS	"cgroup,reason,culprit,cause"
#define DEFAULT_REASONS	((TASK_REASON(NR_REASONS) - 1) & ~TASK_REASON(SLEEP))

/*
 * Read the rows at least so often, so that those of a long run do not fill BPF's table.
 * At first do so sooner, while a short command is there to give the names of its variables.
 */
#define FIRST_READ_NS	(NSEC_PER_SEC / 8)
#define READ_NS		NSEC_PER_SEC

/* Say once why holders of spinlocks are missing, if they are enough to show in a report. */
static void count_untraced(struct task_waits *waits, u64 ns)
{
	waits->untraced_ns += ns;
	if (waits->told_untraced ||
	    waits->untraced_ns < max_t(u64, waits->run.waits.total / 100, NSEC_PER_MSEC))
		return;

	waits->told_untraced = true;
	messages__warn(waits->run.msgs, "Holders of spinlocks may be [unknown], as they are traced only while a thread spins for 5%% of its CPU time: name lock in --reason to trace them throughout");
}

static int add_row(const void *key, int kind, struct row_value *value, void *arg)
{
	struct task_wait_row_key no_room = {
		.cgroup = BLAME_OTHER,
		.reason = UINT8_MAX,
		.part = kind ? TASK_ROW_SHARE : TASK_ROW_WHOLE,
		.other = true,
	};
	const struct task_wait_row_key *row = key ? key : &no_room;
	struct task_waits *waits = arg;
	struct wait_totals totals = { value->times, waits->bpf.buckets ? value->buckets : NULL };
	int err = 0;

	task_pace__count(&waits->pace, row, totals.times.total);
	if (key && !wait_cgroups__selected(waits->cgroups, row->cgroup))
		return 0;
	if (row->reason == TASK_WAIT_RAN)
		return wait_table__add(&waits->run.table, row, &totals, true);

	if (row->part & TASK_ROW_WHOLE)
		err = wait_run__add(&waits->run, row, &totals, false);
	if (err || !(row->part & TASK_ROW_SHARE))
		return err;

	if (row->blame.culprit == BLAME_UNKNOWN)
		waits->unknown_ns += totals.times.total;
	if (row->blame.culprit == BLAME_UNKNOWN && row->reason == TASK_WAIT_LOCK &&
	    waits->bpf.skipped_releases)
		count_untraced(waits, totals.times.total);
	return wait_run__add(&waits->run, row, &totals, true);
}

static int drop_row(const void *key __maybe_unused, int kind __maybe_unused,
		    struct row_value *value __maybe_unused, void *arg __maybe_unused)
{
	return 0;
}

static int read_rows(void *arg)
{
	struct task_waits *waits = arg;
	int err = task_bpf__read(&waits->bpf, add_row, waits, waits->lost);

	task_pace__adjust(&waits->pace, rdclock() - waits->read_ns, waits->run.msgs);
	task_bpf__sample(&waits->bpf, waits->pace.sample_ns);
	task_stacks__forget_processes(&waits->stacks);
	task_objects__forget(waits);
	waits->read_ns = rdclock();
	return err;
}

/* The programs are already running.  What they have seen so far is not a part of the run. */
static int start(struct wait_run *run)
{
	struct task_waits *waits = task_waits__of(run);
	u64 lost[TASK_NR_LOSSES] = {};
	int err = task_bpf__cut(&waits->bpf);

	if (!err)
		err = task_bpf__read(&waits->bpf, drop_row, NULL, lost);
	waits->lost[TASK_LOST_TASKS] = lost[TASK_LOST_TASKS];
	waits->lost[TASK_LOST_FUTEXES] = lost[TASK_LOST_FUTEXES];
	waits->read_gap_ns = FIRST_READ_NS;
	waits->read_ns = rdclock();
	return err;
}

static bool is_time_to_read(struct task_waits *waits)
{
	u64 unread_ns = rdclock() - waits->read_ns;

	if (task_pace__runs_out(&waits->pace, task_bpf__nr_rows(&waits->bpf), unread_ns))
		return true;
	return unread_ns >= waits->read_gap_ns && !task_pace__can_wait(&waits->pace, unread_ns) &&
	       !wait_cgroups__await_names(waits->cgroups, unread_ns - waits->read_gap_ns);
}

static int rest(struct wait_run *run, int timeout_ms)
{
	struct task_waits *waits = task_waits__of(run);
	int err = task_bpf__pace_releases(&waits->bpf);

	if (err)
		return err;
	if (!is_time_to_read(waits))
		return wait_cgroups__poll(waits->cgroups, timeout_ms);

	waits->read_gap_ns = min_t(u64, 2 * waits->read_gap_ns, READ_NS);
	return read_rows(waits);
}

static int collect(struct wait_run *run)
{
	struct task_waits *waits = task_waits__of(run);
	int err = task_bpf__cut(&waits->bpf);

	if (err)
		return err;
	return read_rows(waits);
}

static int summarize(struct wait_run *run)
{
	struct task_waits *waits = task_waits__of(run);
	int nr = task_wait_reasons__list(waits->bpf.unwatched, waits->unwatched);

	wait_run__add_number(run, "unknown_ns", waits->unknown_ns);
	wait_run__add_list(run, "unwatched_reasons", waits->unwatched, nr);

	task_stacks__finish(&waits->stacks, run->msgs);
	return wait_cgroups__finish(waits->cgroups, run->msgs);
}

static const struct wait_source source = {
	TASK_WAIT_SOURCE,
	.start		= start,
	.sleep		= rest,
	.collect	= collect,
	.summarize	= summarize,
};

static int print_verdict(struct wait_run *run, u64 interval_ns)
{
	struct task_waits *waits = task_waits__of(run);
	FILE *fp = run->view.out.fp;

	if (interval_ns)
		fprintf(fp, "%s# %.3f s\n", waits->printed_ns ? "\n" : "",
			(double)interval_ns / NSEC_PER_SEC);
	interval_ns = run->duration_ns - waits->printed_ns;
	waits->printed_ns = run->duration_ns;
	return task_verdict__print(fp, &run->table, waits->cgroups, interval_ns,
				   run->view.opts.max_rows);
}

static int parse_pids(struct task_waits *waits, const char *list, struct messages *msgs)
{
	struct int_node *node;

	waits->bpf.pids = intlist__new(list);
	if (!waits->bpf.pids || intlist__empty(waits->bpf.pids))
		return messages__error(msgs, -EINVAL, "-p takes process ids, not '%s'",
				       ESCAPED(list));

	intlist__for_each_entry(node, waits->bpf.pids) {
		pid_t pid = node->i;

		/* This fails for any thread but the first of a process. */
		if (pid <= 0 || (unsigned long)pid != node->i ||
		    (tgkill(pid, pid, 0) && errno == ESRCH))
			return messages__error(msgs, -ESRCH, "There is no process %ld", node->i);
	}
	return 0;
}

int task_waits__init(struct task_waits *waits, const struct task_wait_opts *opts,
		     struct wait_cgroups *cgroups, FILE *fp, struct messages *msgs)
{
	struct task_wait_config *config = &waits->bpf.config;
	const char *keys = opts->verdict ? TASK_VERDICT_KEYS : DEFAULT_KEYS;
	int err;

	waits->opts = opts;
	waits->cgroups = cgroups;
	err = wait_run__init(&waits->run, &source, &opts->view, waits->lost, fp, msgs);
	if (!err)
		err = wait_run__add_keys(&waits->run, opts->sort ? opts->sort : keys);
	if (!err && opts->pids)
		err = parse_pids(waits, opts->pids, msgs);
	if (err)
		return err;

	if (opts->verdict)
		waits->run.print = print_verdict;

	config->reasons = opts->reasons ? opts->reasons : DEFAULT_REASONS;
	if (opts->sleeps)
		config->reasons |= TASK_REASON(SLEEP);
	config->max_rows = opts->max_rows;
	config->verdict = opts->verdict;
	waits->bpf.keeps_releases = opts->reasons & TASK_REASON(LOCK);
	waits->bpf.buckets = wait_view__needs_buckets(&waits->run.view);

	waits->stacks.saved = &waits->bpf.stacks;
	if (!waits->run.view.out.format->has_columns)
		waits->stacks.style = CALLER_STACK_SYMBOLS;
	else if (opts->view.stacks)
		waits->stacks.style = CALLER_STACK_FULL;
	waits->bpf.user_stacks = opts->view.stacks;
	return 0;
}

static void *load_symbols(void *stacks)
{
	task_stacks__load(stacks);
	return NULL;
}

/*
 * Read the kernel's symbols while the verifier works.  Later they would hold up the
 * first rows, and a short command could be gone before its mutexes had names.
 */
static int open_bpf(struct task_waits *waits)
{
	bool loading = waits->bpf.config.keys & TASK_SYMBOL_KEYS;
	pthread_t loader;
	int err;

	if (loading)
		loading = !pthread_create(&loader, NULL, load_symbols, &waits->stacks);
	err = task_bpf__open(&waits->bpf, waits->cgroups, waits->run.msgs);
	if (loading)
		pthread_join(loader, NULL);
	return err;
}

int task_waits__open(struct task_waits *waits)
{
	int err;

	waits->bpf.config.keys = wait_run__key_mask(&waits->run);
	task_pace__init(&waits->pace, &waits->bpf.config, waits->opts->view.interval_ms);

	waits->cgroups->drain = read_rows;
	waits->cgroups->drain_arg = waits;
	err = wait_cgroups__open_live(waits->cgroups, waits->run.msgs);
	if (err)
		return err;
	return open_bpf(waits);
}

void task_waits__exit(struct task_waits *waits)
{
	task_bpf__close(&waits->bpf);
	intlist__delete(waits->bpf.pids);
	task_stacks__exit(&waits->stacks);
	wait_run__exit(&waits->run);
}

const char *task_waits__comm(struct task_waits *waits, u32 tid)
{
	if (!task_bpf__comm(&waits->bpf, tid, waits->text))
		return task_blame__name(BLAME_UNKNOWN);

	waits->text[TASK_WAIT_COMM_LEN - 1] = '\0';
	return waits->text;
}
