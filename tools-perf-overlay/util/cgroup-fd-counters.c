// SPDX-License-Identifier: GPL-2.0
#include "cgroup-fd-counters.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <linux/zalloc.h>
#include <perf/cpumap.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "evsel.h"
#include "perf-sys.h"
#include "rlimit.h"

struct counter {
	int			fd;
	/* The index of the model that leads its group; its own for a leader. */
	int			leader;
	bool			enabled;
	struct cgroup_count	last;
};

struct cgroup_fd_counters {
	struct evsel		**models;
	struct perf_cpu_map	*cpus;
	int			nr;
	/* Those of the first CPU, then those of the next. */
	struct counter		counters[];
};

static int open_event(struct perf_event_attr *attr, int cgroup_fd, int cpu, int group_fd)
{
	unsigned long flags = PERF_FLAG_FD_CLOEXEC | (cgroup_fd < 0 ? 0 : PERF_FLAG_PID_CGROUP);
	enum rlimit_action rlimit = NO_CHANGE;
	int fd;

	do {
		fd = sys_perf_event_open(attr, cgroup_fd, cpu, group_fd, flags);
	} while (fd < 0 && errno == EMFILE && rlimit == NO_CHANGE &&
		 rlimit__increase_nofile(&rlimit));

	return fd;
}

struct cgroup_fd_counters *cgroup_fd_counters__new(struct evsel **models, int nr,
						   struct perf_cpu_map *cpus)
{
	size_t total = nr * perf_cpu_map__nr(cpus);
	struct cgroup_fd_counters *fc = zalloc(sizeof(*fc) + total * sizeof(*fc->counters));

	if (!fc)
		return NULL;

	fc->models = models;
	fc->cpus = cpus;
	fc->nr = nr;
	for (size_t i = 0; i < total; i++)
		fc->counters[i].fd = -1;
	return fc;
}

void cgroup_fd_counters__delete(struct cgroup_fd_counters *fc)
{
	if (!fc)
		return;

	for (int i = fc->nr * perf_cpu_map__nr(fc->cpus) - 1; i >= 0; i--) {
		if (fc->counters[i].fd >= 0)
			close(fc->counters[i].fd);
	}
	free(fc);
}

static int find_leader(struct cgroup_fd_counters *fc, struct counter *counters, int member)
{
	for (int i = member - 1; i >= 0; i--) {
		if (fc->models[i] == evsel__leader(fc->models[member]) && counters[i].fd >= 0)
			return i;
	}
	return member;
}

int cgroup_fd_counters__open(struct cgroup_fd_counters *fc, int cgroup_fd, int cpu_idx)
{
	struct perf_cpu cpu = perf_cpu_map__cpu(fc->cpus, cpu_idx);
	struct counter *counters = &fc->counters[cpu_idx * fc->nr];

	for (int i = 0; i < fc->nr; i++) {
		struct counter *counter = &counters[i];
		struct evsel *model = fc->models[i];
		struct perf_event_attr attr;

		if (!model || !model->supported || !perf_cpu_map__has(model->core.cpus, cpu))
			continue;

		counter->leader = find_leader(fc, counters, i);
		attr = model->core.attr;
		attr.disabled = counter->leader == i;
		attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
				   PERF_FORMAT_GROUP;

		counter->fd = open_event(&attr, cgroup_fd, cpu.cpu, counters[counter->leader].fd);
		if (counter->fd < 0) {
			if (errno == EINVAL || errno == EOPNOTSUPP)
				model->supported = false;
			else if (errno != ENODEV) /* not a CPU that went offline */
				return -errno;
		} else if (model->filter &&
			   ioctl(counter->fd, PERF_EVENT_IOC_SET_FILTER, model->filter)) {
			return -errno;
		}
	}
	return 0;
}

void cgroup_fd_counters__switch(struct cgroup_fd_counters *fc, const bool *enabled, int cpu_idx)
{
	for (int i = 0; i < fc->nr; i++) {
		struct counter *counter = &fc->counters[cpu_idx * fc->nr + i];

		if (counter->fd < 0 || counter->leader != i ||
		    counter->enabled == enabled[fc->models[i]->core.idx])
			continue;

		counter->enabled = !counter->enabled;
		ioctl(counter->fd,
		      counter->enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	}
}

bool cgroup_fd_counters__read(struct cgroup_fd_counters *fc, struct cgroup_count *sums,
			      int cpu_idx)
{
	struct counter *counters = &fc->counters[cpu_idx * fc->nr];
	bool ran = false;
	/* The kernel refuses a group whose reading would be larger. */
	struct {
		u64 nr, ena, run;
		u64 val[16384 / sizeof(u64)];
	} group;

	for (int leader = 0; leader < fc->nr; leader++) {
		/* A pinned group that lost the PMU reads as empty, and stays uncounted. */
		if (counters[leader].fd < 0 || counters[leader].leader != leader ||
		    read(counters[leader].fd, &group, sizeof(group)) <= 0)
			continue;

		ran |= group.ena != counters[leader].last.ena;

		for (int i = leader, n = 0; i < fc->nr && n < (int)group.nr; i++) {
			struct cgroup_count now = { group.val[n], group.ena, group.run };

			if (counters[i].fd < 0 || counters[i].leader != leader)
				continue;

			cgroup_count__charge(&sums[i], &counters[i].last, &now);
			n++;
		}
	}
	return ran;
}

/*
 * The kernel times a cgroup's counters by a clock that it starts at a switch to
 * that cgroup, on CPUs that have a cgroup counter enabled.  The first such counter
 * does not start the clock of the cgroup that is already running.  Until the CPU
 * next changes cgroup, reading or disabling a counter leaves that clock alone, so
 * a busy cgroup reads <not counted>.  And the first update adds all the time since
 * the clock was last used, or since boot, to counters that are enabled by then.
 *
 * So be the first with a dummy counter, the anchor, which takes that jump.  Enabling
 * any event updates the clock unconditionally: a second dummy serves for that.
 */
struct cgroup_clock {
	int nr_cpus;
	struct {
		int anchor;
		int winder;
	} fds[];
};

struct cgroup_clock *cgroup_clock__new(int root_fd, const struct perf_cpu_map *cpus)
{
	struct perf_event_attr attr = {
		.type	= PERF_TYPE_SOFTWARE,
		.config	= PERF_COUNT_SW_DUMMY,
		.size	= sizeof(attr),
	};
	struct cgroup_clock *clock;
	struct perf_cpu cpu;
	unsigned int idx;

	clock = zalloc(sizeof(*clock) + perf_cpu_map__nr(cpus) * sizeof(*clock->fds));
	if (!clock)
		return NULL;

	perf_cpu_map__for_each_cpu(cpu, idx, cpus) {
		clock->nr_cpus++;
		clock->fds[idx].anchor = open_event(&attr, root_fd, cpu.cpu, -1);
		clock->fds[idx].winder = open_event(&attr, -1, cpu.cpu, -1);
		if (clock->fds[idx].anchor < 0 || clock->fds[idx].winder < 0) {
			int err = errno;

			cgroup_clock__delete(clock);
			errno = err;
			return NULL;
		}
		cgroup_clock__update(clock, idx);
	}
	return clock;
}

void cgroup_clock__delete(struct cgroup_clock *clock)
{
	for (int i = 0; clock && i < clock->nr_cpus; i++) {
		if (clock->fds[i].anchor >= 0)
			close(clock->fds[i].anchor);
		if (clock->fds[i].winder >= 0)
			close(clock->fds[i].winder);
	}
	free(clock);
}

void cgroup_clock__update(struct cgroup_clock *clock, int cpu_idx)
{
	ioctl(clock->fds[cpu_idx].winder, PERF_EVENT_IOC_DISABLE, 0);
	ioctl(clock->fds[cpu_idx].winder, PERF_EVENT_IOC_ENABLE, 0);
}
