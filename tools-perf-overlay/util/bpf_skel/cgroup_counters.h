/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/* Shared by cgroup_counters.bpf.c and perf. */
#ifndef __PERF_BPF_SKEL_CGROUP_COUNTERS_H
#define __PERF_BPF_SKEL_CGROUP_COUNTERS_H

/* One reading of each must fit a map value that BPF can allocate: 4 KB. */
#define CGROUP_COUNTERS_MAX_EVENTS	128

/* The layout of struct bpf_perf_event_value, and of a read() of a counter. */
struct cgroup_count {
	__u64 val;
	__u64 ena;
	__u64 run;
};

struct cgroup_counters_key {
	__u64 cgroup_id;
	__u64 cpu;
};

/**
 * cgroup_count__charge() - Add what a counter has counted since its last reading.
 * @sum: Who is charged.
 * @last: The last reading, which is brought up to date.
 * @now: The new reading.
 *
 * The times go with the value, so that @sum can be scaled by the share of its
 * own time in which a multiplexed counter was running.
 */
static inline void cgroup_count__charge(struct cgroup_count *sum, struct cgroup_count *last,
					const struct cgroup_count *now)
{
	sum->val += now->val - last->val;
	sum->ena += now->ena - last->ena;
	sum->run += now->run - last->run;
	*last = *now;
}

#endif /* __PERF_BPF_SKEL_CGROUP_COUNTERS_H */
