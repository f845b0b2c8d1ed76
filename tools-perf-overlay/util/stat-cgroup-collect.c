// SPDX-License-Identifier: GPL-2.0
#include "stat-cgroup-collect.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/kernel.h>
#include <linux/stringify.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include <perf/cpumap.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "affinity.h"
#include "bpf-caps.h"
#include "cgroup.h"
#include "cgroup-bpf-counters.h"
#include "cgroup-clock.h"
#include "cgroup-fd-counters.h"
#include "debug.h"
#include "escape.h"
#include "evlist.h"
#include "evsel.h"
#include "mutex.h"
#include "rlimit.h"
#include "stat.h"
#include "stat-cgroup-rows.h"
#include "strbuf.h"
#include "time-utils.h"

/* How long counts may stay in the BPF maps, which have room for so much churn only. */
#define DRAIN_MS	1000
/* Between results, look for removed cgroups once the tree has doubled, plus this. */
#define SWEEP_SLACK	1024
/* Descriptors for standard streams, pipes, and the like. */
#define SPARE_FDS	32
#define MAX_NAMES	3
/* The id of the root of a whole hierarchy. */
#define TOP_CGROUP_ID	1

/* Cgroups that something went wrong for, and the names of the first few. */
struct missed {
	size_t		nr;
	struct strbuf	names;
};

struct stat_collector {
	struct stat_rows		*rows;
	/* NULL for ordinary counters, which have a clock instead. */
	struct cgroup_bpf_counters	*bpf;
	struct cgroup_clock		*clock;
	/* Whether each of the counters is enabled. */
	bool				*enabled;
	/* A cgroup has been opened, which showed what its PMUs support. */
	bool				probed;
	bool				starved;
	rlim_t				max_fds;

	struct mutex			lock;
	pthread_t			thread;
	/* Tells the thread to end; negative if there is none. */
	int				stop_fd;
	int				thread_err;
	size_t				sweep_at;

	struct missed			late, gone, no_fds, failed;
	int				failed_err;
	/* A cgroup that nobody announced was charged, for more than a task's last moments. */
	bool				missed_unknown;
	bool				rescanned;
	u64				nr_lost;
};

static int nr_cpus(const struct stat_collector *sc)
{
	return perf_cpu_map__nr(sc->rows->cpus);
}

static void missed__add(struct missed *missed, const struct stat_row *row)
{
	if (missed->nr++ < MAX_NAMES)
		strbuf_addf(&missed->names, "%s%s", missed->nr > 1 ? ", " : "",
			    ESCAPED(row->cgrp->name));
}

static void missed__say(struct missed *missed, const char *what, const char *remedy)
{
	if (!missed->nr)
		return;

	pr_warning("Warning: missed %s: %s", what, missed->names.buf ?: "");
	if (missed->nr > MAX_NAMES)
		pr_warning(" and %zu more", missed->nr - MAX_NAMES);
	pr_warning(".  %s\n", remedy);

	strbuf_release(&missed->names);
	missed->nr = 0;
}

/* Ordinary counters */

static bool row__needs_fds(const struct stat_row *row)
{
	return row->node && row->node->alive && row->fds_id != row->node->id;
}

static int row__read_cpu(struct stat_row *row, int cpu_idx)
{
	struct cgroup_count *sums;

	if (!row->fds)
		return 0;

	sums = stat_row__sums(row, cpu_idx);
	if (!sums)
		return -ENOMEM;

	if (cgroup_fd_counters__read(row->fds, sums, cpu_idx))
		row->news = row->ran = true;
	return 0;
}

static void row__close(struct stat_row *row)
{
	cgroup_fd_counters__delete(row->fds);
	row->fds = NULL;
}

/* Close the counters of a cgroup that is gone, and keep their counts. */
static int row__retire(struct stat_collector *sc, struct stat_row *row)
{
	int err = 0;

	for (int idx = 0; !err && idx < nr_cpus(sc); idx++)
		err = row__read_cpu(row, idx);

	row__close(row);
	return err;
}

/* A cgroup that is being removed loses its controllers a moment before its directory. */
static bool is_going(struct stat_collector *sc, struct cgroup_node *node)
{
	for (int tries = 0; tries < 100; tries++) {
		int dir = cgroup_tree__open(sc->rows->tree, node);

		if (dir < 0)
			return true;
		close(dir);
		usleep(5 * USEC_PER_MSEC);
	}
	return false;
}

/* Return: -ENOENT if the cgroup is gone, -ENXIO if it has no perf_event controller. */
static int row__open_cpu(struct stat_collector *sc, struct stat_row *row, int cpu_idx)
{
	int dir, err;

	if (!row->fds)
		row->fds = cgroup_fd_counters__new(row->rule->models, row->rule->nr,
						   sc->rows->cpus);
	if (!row->fds)
		return -ENOMEM;

	dir = cgroup_tree__open(sc->rows->tree, row->node);
	if (dir < 0)
		return dir;

	/* That was the lowest free descriptor.  Leave some for walking the tree. */
	if ((rlim_t)dir + row->rule->nr + SPARE_FDS / 2 > sc->max_fds)
		err = -EMFILE;
	else
		err = cgroup_fd_counters__open(row->fds, dir, cpu_idx, !sc->probed);
	close(dir);

	if (err == -ENOENT && !is_going(sc, row->node))
		return -ENXIO;
	if (!err)
		cgroup_fd_counters__switch(row->fds, sc->enabled, cpu_idx);
	return err;
}

/* Going to a CPU once is cheaper than interrupting it for each counter. */
static int on_each_cpu(struct stat_collector *sc,
		       int (*fn)(struct stat_collector *sc, struct stat_row *row, int cpu_idx))
{
	struct affinity saved, *affinity = NULL;
	int err = 0;

	if (!evlist__no_affinity(sc->rows->counters) && !affinity__setup(&saved))
		affinity = &saved;

	for (int idx = 0; !err && idx < nr_cpus(sc); idx++) {
		struct stat_row *row;

		if (affinity)
			affinity__set(affinity, perf_cpu_map__cpu(sc->rows->cpus, idx).cpu);
		cgroup_clock__update(sc->clock, idx);

		stat_rows__for_each(sc->rows, row)
			err = err ?: fn(sc, row, idx);
	}

	affinity__cleanup(affinity);
	return err;
}

static int open_fn(struct stat_collector *sc, struct stat_row *row, int cpu_idx)
{
	int err = row__needs_fds(row) ? row__open_cpu(sc, row, cpu_idx) : 0;

	/* A cgroup that is gone has nothing to count. */
	if (err == -ENOENT)
		err = 0;

	if (row->node && cpu_idx == nr_cpus(sc) - 1) {
		row->fds_id = row->node->id;
		sc->probed = true;
	}
	row->blind = false;
	return err;
}

static int switch_fn(struct stat_collector *sc, struct stat_row *row, int cpu_idx)
{
	if (row->fds)
		cgroup_fd_counters__switch(row->fds, sc->enabled, cpu_idx);
	return 0;
}

static int read_fn(struct stat_collector *sc __maybe_unused, struct stat_row *row, int cpu_idx)
{
	return row__read_cpu(row, cpu_idx);
}

static int row__open_late(struct stat_collector *sc, struct stat_row *row)
{
	int err = row__retire(sc, row);

	if (!err && !row->node->alive)
		err = -ENOENT;
	for (int idx = 0; !err && idx < nr_cpus(sc); idx++)
		err = row__open_cpu(sc, row, idx);

	if (err)
		row__close(row);

	/* Descriptors come free as other cgroups go, so this one is tried again. */
	if (err == -EMFILE || err == -ENFILE)
		return 0;

	row->blind = err;
	row->fds_id = row->node->id;
	sc->probed |= !err;

	/* That holds for the whole machine; anything else must not cost the other rows. */
	if (err == -ENXIO)
		return err;

	if (err && err != -ENOENT) {
		sc->failed_err = -err;
		missed__add(&sc->failed, row);
	} else {
		missed__add(err ? &sc->gone : &sc->late, row);
	}
	return 0;
}

/* Close the counters of cgroups that went, and open those of cgroups that came. */
static int update_fds(struct stat_collector *sc, bool sweeping)
{
	struct stat_row *row;
	int err = 0;

	if (sweeping)
		sc->starved = false;

	stat_rows__for_each(sc->rows, row) {
		if (!err && row->fds && !(row->node && row->node->alive))
			err = row__retire(sc, row);
	}

	stat_rows__for_each(sc->rows, row) {
		if (err || !row->node || row->fds_id == row->node->id)
			continue;

		/* Once descriptors have run out, wait for a sweep to free some. */
		if (!sc->starved || !row->node->alive)
			err = row__open_late(sc, row);
		if (!row__needs_fds(row))
			continue;

		if (!row->blind)
			missed__add(&sc->no_fds, row);
		sc->starved = row->blind = true;
	}
	return err;
}

static int start_fds(struct stat_collector *sc)
{
	enum rlimit_action to_hard_limit = NO_CHANGE;
	struct stat_rule *rule;
	int root, err;

	rlimit__increase_nofile(&to_hard_limit);
	sc->starved = false;

	root = cgroup_tree__open(sc->rows->tree, sc->rows->tree->root);
	if (root < 0)
		return root;

	sc->clock = cgroup_clock__new(root, sc->rows->cpus);
	err = sc->clock ? 0 : -errno;
	close(root);

	err = err ?: on_each_cpu(sc, open_fn);

	/* The models must not compete with their copies for the PMU. */
	list_for_each_entry(rule, &sc->rows->rules, list) {
		for (int i = rule->nr - 1; i >= 0; i--) {
			if (rule->models[i] && rule->models[i]->core.fd)
				perf_evsel__close_fd(&rule->models[i]->core);
		}
	}
	return err;
}

/* At most: some events may turn out to be unsupported. */
static size_t fds_needed(struct stat_collector *sc)
{
	size_t nr = SPARE_FDS + nr_cpus(sc) * (CGROUP_CLOCK_FDS + 1);
	struct evsel *counter;
	struct stat_row *row;

	evlist__for_each_entry(sc->rows->counters, counter)
		nr += evsel__nr_cpus(counter);

	stat_rows__for_each(sc->rows, row) {
		for (int i = 0; i < row->rule->nr; i++)
			nr += row->rule->models[i] ? evsel__nr_cpus(row->rule->models[i]) : 0;
	}
	return nr;
}

/* BPF counters */

static int charge(void *arg, u64 cgroup_id, int cpu, const struct cgroup_count *counts)
{
	struct stat_collector *sc = arg;
	struct cgroup_tree *tree = sc->rows->tree;
	struct cgroup_node *node = cgroup_tree__find_id(tree, cgroup_id);

	/* Where the mount shows only a part of the hierarchy, the rest is unknown for good. */
	if (!node && tree->root->id != TOP_CGROUP_ID && cgroup_tree__fd(tree) >= 0)
		return 0;

	if (!node && !sc->rescanned) {
		int err = cgroup_tree__rescan(tree);

		if (err)
			return err;
		sc->rescanned = true;
		node = cgroup_tree__find_id(tree, cgroup_id);
	}
	if (node)
		return stat_rows__charge(sc->rows, node, cpu, counts);

	for (int i = 0; i < evlist__nr_entries(sc->rows->counters); i++)
		sc->missed_unknown |= counts[i].ena > NSEC_PER_MSEC;
	return 0;
}

static int collect_bpf(struct stat_collector *sc)
{
	struct cgroup_tree *tree = sc->rows->tree;

	sc->rescanned = false;

	/* In this order, each cgroup that was charged has been heard of. */
	return cgroup_bpf_counters__settle(sc->bpf) ?: cgroup_tree__update(tree) ?:
	       cgroup_bpf_counters__drain(sc->bpf, charge, sc);
}

static void say_bpf_losses(struct stat_collector *sc)
{
	u64 nr_lost = cgroup_bpf_counters__lost(sc->bpf);

	if (nr_lost != sc->nr_lost)
		pr_warning("Warning: missed %" PRIu64 " time slices, for which the BPF maps had no room.  Counts are too low; a shorter -I empties the maps sooner.\n",
			   nr_lost - sc->nr_lost);

	if (sc->missed_unknown)
		pr_warning("Warning: missed cgroups that came and went unannounced.  The counts of their parents may be too low.\n");

	sc->nr_lost = nr_lost;
	sc->missed_unknown = false;
}

static const char *load_bpf(struct stat_collector *sc)
{
	struct stat_rows *rows = sc->rows;
	const char *why = NULL;

	if (evlist__nr_entries(rows->counters) > CGROUP_COUNTERS_MAX_EVENTS)
		return "there are more than " __stringify(CGROUP_COUNTERS_MAX_EVENTS) " events";

	sc->bpf = cgroup_bpf_counters__new(rows->counters, rows->tree->v2, rows->tree->nr_nodes,
					   &why);
	/* BPF cannot read an inherited event, and a CPU's has nobody to inherit it. */
	if (sc->bpf)
		rows->config->no_inherit = true;
	return why;
}

static int choose_method(struct stat_collector *sc, bool want_bpf)
{
	size_t needed = fds_needed(sc);
	struct rlimit limit;
	const char *why;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return -errno;

	sc->max_fds = limit.rlim_max;
	if (!want_bpf && needed <= sc->max_fds)
		return 0;

	if (want_bpf && bpf_caps__check("--bpf-counters"))
		return -EPERM;

	why = load_bpf(sc);
	if (why)
		pr_warning("Not using BPF counters, as %s: using ordinary ones.\n", why);
	else if (!want_bpf)
		pr_warning("Using BPF counters: ordinary ones need up to %zu file descriptors, and the limit is %llu.\n",
			   needed, (unsigned long long)limit.rlim_max);
	return 0;
}

/* Either */

/* Find the cgroups that were removed.  Their counts are in by the time they are freed. */
static int sweep(struct stat_collector *sc)
{
	struct cgroup_tree *tree = sc->rows->tree;
	int err = cgroup_tree__rescan(tree);

	if (!err && !sc->bpf)
		err = update_fds(sc, /*sweeping=*/true);
	if (!err)
		cgroup_tree__prune(tree);

	sc->sweep_at = 2 * tree->nr_nodes + SWEEP_SLACK;
	return err;
}

static int keep_up(struct stat_collector *sc, bool drain)
{
	int err = cgroup_tree__update(sc->rows->tree);
	bool crowded = sc->rows->tree->nr_nodes > sc->sweep_at || (drain && sc->starved);

	if (err)
		return err;

	if (!sc->bpf)
		err = update_fds(sc, /*sweeping=*/false);
	else if (drain || crowded)
		err = collect_bpf(sc);

	return err ?: crowded ? sweep(sc) : 0;
}

static void *follow_thread(void *arg)
{
	struct stat_collector *sc = arg;
	struct pollfd fds[] = {
		{ .fd = sc->stop_fd, .events = POLLIN },
		{ .fd = cgroup_tree__fd(sc->rows->tree), .events = POLLIN },
	};
	u64 drained = rdclock();
	int err = 0;

	while (!err) {
		bool drain;

		poll(fds, ARRAY_SIZE(fds), DRAIN_MS);
		if (fds[0].revents)
			break;

		drain = rdclock() - drained >= (u64)DRAIN_MS * NSEC_PER_MSEC;
		if (drain)
			drained = rdclock();

		mutex_lock(&sc->lock);
		err = sc->thread_err = keep_up(sc, drain);
		mutex_unlock(&sc->lock);
	}
	return NULL;
}

static int start_thread(struct stat_collector *sc)
{
	sigset_t all, old;
	int err;

	sc->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (sc->stop_fd < 0)
		return -errno;

	/* perf stat counts on signals to wake its main thread. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &old);
	err = pthread_create(&sc->thread, NULL, follow_thread, sc);
	pthread_sigmask(SIG_SETMASK, &old, NULL);

	if (err) {
		close(sc->stop_fd);
		sc->stop_fd = -1;
	}
	return -err;
}

static int say_error(int err)
{
	if (!err)
		return 0;

	if (err == -ENXIO) {
		pr_err("Error: the kernel has not given these cgroups the perf_event controller.\n"
		       "It does once any controller is enabled in the root's cgroup.subtree_control.\n");
		return err;
	}

	errno = -err;
	pr_err("Error: cannot count by cgroup: %m\n");
	if (err == -EMFILE)
		pr_err("Without BPF, each event takes a descriptor for each cgroup and CPU.  Raise 'ulimit -n', or ask for fewer.\n");
	return err;
}

struct stat_collector *stat_collector__new(struct stat_rows *rows, bool want_bpf)
{
	struct stat_collector *sc = zalloc(sizeof(*sc));

	if (!sc) {
		say_error(-ENOMEM);
		return NULL;
	}

	sc->rows = rows;
	sc->stop_fd = -1;
	sc->sweep_at = 2 * rows->tree->nr_nodes + SWEEP_SLACK;
	mutex_init(&sc->lock);

	sc->enabled = calloc(evlist__nr_entries(rows->counters) + 1, sizeof(*sc->enabled));
	if (sc->enabled ? choose_method(sc, want_bpf) : say_error(-ENOMEM)) {
		stat_collector__delete(sc);
		return NULL;
	}
	return sc;
}

void stat_collector__delete(struct stat_collector *sc)
{
	if (!sc)
		return;

	stat_collector__stop(sc);
	cgroup_bpf_counters__delete(sc->bpf);
	strbuf_release(&sc->late.names);
	strbuf_release(&sc->gone.names);
	strbuf_release(&sc->no_fds.names);
	strbuf_release(&sc->failed.names);
	mutex_destroy(&sc->lock);
	free(sc->enabled);
	free(sc);
}

int stat_collector__start(struct stat_collector *sc)
{
	struct evsel *counter;
	int err;

	evlist__for_each_entry(sc->rows->counters, counter) {
		counter->disabled = true;
		sc->enabled[counter->core.idx] = false;
	}

	err = cgroup_tree__update(sc->rows->tree);
	if (!err)
		err = sc->bpf ? cgroup_bpf_counters__start(sc->bpf) : start_fds(sc);

	return say_error(err ?: stat_rows__begin_run(sc->rows) ?: start_thread(sc));
}

static void switch_fds(struct stat_collector *sc, bool halt)
{
	struct evsel *counter;

	evlist__for_each_entry(sc->rows->counters, counter)
		sc->enabled[counter->core.idx] = !halt && !counter->disabled;

	on_each_cpu(sc, switch_fn);
}

void stat_collector__sync(struct stat_collector *sc)
{
	mutex_lock(&sc->lock);
	if (sc->clock)
		switch_fds(sc, /*halt=*/false);
	mutex_unlock(&sc->lock);
}

void stat_collector__halt(struct stat_collector *sc)
{
	mutex_lock(&sc->lock);
	/* BPF cannot read a pinned event once that is disabled. */
	if (sc->bpf)
		sc->thread_err = sc->thread_err ?: collect_bpf(sc);
	else
		switch_fds(sc, /*halt=*/true);
	mutex_unlock(&sc->lock);
}

int stat_collector__read(struct stat_collector *sc)
{
	static const char use_bpf[] = "--bpf-counters counts from the first instruction.";
	int err;

	mutex_lock(&sc->lock);
	err = sc->thread_err;
	if (!err)
		err = sc->bpf ? collect_bpf(sc) : on_each_cpu(sc, read_fn);
	/* With BPF, a death matters only to rows that can go. */
	if (!err && (!sc->bpf || sc->rows->transient || cgroup_tree__fd(sc->rows->tree) < 0))
		err = sweep(sc);
	err = err ?: stat_rows__show(sc->rows);

	if (sc->bpf)
		say_bpf_losses(sc);
	missed__say(&sc->late, "the start of cgroups that were made during the run", use_bpf);
	missed__say(&sc->gone, "cgroups that were removed before they could be opened", use_bpf);
	missed__say(&sc->failed, "new cgroups that could not be opened", strerror(sc->failed_err));
	missed__say(&sc->no_fds, "new cgroups for want of file descriptors",
		    "Raise 'ulimit -n', or use --bpf-counters.");
	mutex_unlock(&sc->lock);

	return say_error(err);
}

void stat_collector__stop(struct stat_collector *sc)
{
	struct stat_row *row;

	if (sc->stop_fd >= 0) {
		eventfd_write(sc->stop_fd, 1);
		pthread_join(sc->thread, NULL);
		close(sc->stop_fd);
		sc->stop_fd = -1;
	}

	if (sc->bpf)
		cgroup_bpf_counters__stop(sc->bpf);
	stat_rows__for_each(sc->rows, row) {
		row__close(row);
		row->fds_id = 0;
	}
	cgroup_clock__delete(sc->clock);
	sc->clock = NULL;
}
