/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAIT_TASK_KEYS_H
#define __PERF_WAIT_TASK_KEYS_H

#include "util/bpf_skel/task_wait/data.h"
#include "util/wait/key.h"
#include "util/wait/task-names.h"

/* Their entries are struct task_wait_row_key, and their run is in a struct task_waits. */
extern const struct wait_key task_wait_keys[TASK_NR_KEYS];

/* The members that are the same in each struct wait_source of tasks, live or from a log. */
#define TASK_WAIT_SOURCE			\
	.count_name	= "waits",		\
	.keys		= task_wait_keys,	\
	.nr_keys	= TASK_NR_KEYS,		\
	.losses		= task_wait_losses,	\
	.nr_losses	= TASK_NR_LOSSES

#endif /* __PERF_WAIT_TASK_KEYS_H */
