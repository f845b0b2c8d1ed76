/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/* The cgroups of tasks, and the filter on them.  A part of lock_contention.bpf.c. */
#ifndef UTIL_BPF_SKEL_LOCK_CGROUP_BPF_H
#define UTIL_BPF_SKEL_LOCK_CGROUP_BPF_H

#define MAX_CGROUP_LEVELS	4096

struct cgroup_subsys_state___parent {
	struct cgroup_subsys_state *parent;
} __attribute__((preserve_access_index));

/*
 * Ids grow.  Up to this one, perf has applied the selector and filled in
 * cgroup_filter.  A younger cgroup may match too, which perf learns a moment
 * after its birth: its waits are kept apart, for perf to take or leave.
 */
__u64 last_judged_cgroup;

/* The cgroup of any task, in the hierarchy that has the perf_event controller. */
static inline struct cgroup *get_task_cgroup(struct task_struct *task)
{
	int id;

	if (use_cgroup_v2)
		return BPF_CORE_READ(task, cgroups, dfl_cgrp);

	id = bpf_core_enum_value(enum cgroup_subsys_id, perf_event_cgrp_id);
	return BPF_CORE_READ(task, cgroups, subsys[id], cgroup);
}

static __always_inline __u64 get_current_cgroup_id(void)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct cgroup *cgrp;

	if (use_cgroup_v2)
		return task->cgroups->dfl_cgrp->kn->id;

	cgrp = get_task_cgroup(task);
	return BPF_CORE_READ(cgrp, kn, id);
}

struct ancestor_walk {
	struct cgroup *cgrp;
	int found;
};

static long visit_parent(__u64 idx, struct ancestor_walk *walk)
{
	/* A cgroup begins with its own css. */
	struct cgroup_subsys_state___parent *css = (void *)walk->cgrp;
	struct cgroup *parent = (void *)BPF_CORE_READ(css, parent);
	__u8 *scope;
	__u64 id;

	if (!parent)
		return 1;

	id = BPF_CORE_READ(parent, kn, id);
	scope = bpf_map_lookup_elem(&cgroup_filter, &id);
	walk->cgrp = parent;
	walk->found = scope && *scope == LOCK_CGROUP_SUBTREE;
	return walk->found;
}

/* The id to keep a wait apart by, or 0.  Ask before the filter, as perf may catch up. */
static __always_inline __u64 get_unjudged_cgroup(void)
{
	__u64 id = has_cgroup ? get_current_cgroup_id() : 0;

	return id > *(volatile __u64 *)&last_judged_cgroup ? id : 0;
}

static inline bool current_cgroup_may_match(void *ctx)
{
	__u64 id = get_current_cgroup_id();
	struct ancestor_walk walk = {};

	/* An interrupt does not work for the task that it happens to hit. */
	if (lock_in_interrupt(ctx))
		return false;
	if (get_unjudged_cgroup() || bpf_map_lookup_elem(&cgroup_filter, &id))
		return true;

	walk.cgrp = get_task_cgroup(bpf_get_current_task_btf());
	bpf_loop(MAX_CGROUP_LEVELS, visit_parent, &walk, 0);
	return walk.found;
}

#endif /* UTIL_BPF_SKEL_LOCK_CGROUP_BPF_H */
