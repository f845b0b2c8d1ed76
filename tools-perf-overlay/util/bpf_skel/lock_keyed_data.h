/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/* The maps of the keyed collector, as BPF and perf both see them. */
#ifndef UTIL_BPF_SKEL_LOCK_KEYED_DATA_H
#define UTIL_BPF_SKEL_LOCK_KEYED_DATA_H

#include "lock_ledger.h"

#ifdef __bpf__
#define GOLDEN_RATIO_64		0x61c8864680b583ebULL
#endif

enum lock_holder_method {
	LOCK_HOLDERS_NONE,
	LOCK_HOLDERS_RELEASE,	/* lock:contended_release, and owner fields */
	LOCK_HOLDERS_OWNER,	/* owner fields alone */
};

/* Rows are filled in one epoch while perf reads the other. */
#define LOCK_ROW_EPOCH		(1U << 15)

struct lock_row {
	struct lock_times times;
	/* The map's values end here unless the buckets are needed. */
	u64 buckets[LOCK_NR_BUCKETS];
};

/* Who has the slots of one set in an array: a pid, or the address of a lock. */
#define LOCK_NR_WAYS		8

struct lock_tags {
	u64 tags[LOCK_NR_WAYS];
};

#define LOCK_NO_LEDGER		(-1U)

struct lock_wait {
	struct lock_row_key key;
	u64 start;
	/* Zero if the slot has no wait. */
	u64 lock;
	/* From the latest contention_begin; a mutex has several. */
	u32 phase;
	u32 stack;
	/* The map's values end here unless holders are needed. */
	u32 ledger;
	u64 run_delay;
	struct lock_mark mark;
};

struct lock_shared_ledger {
	u64 guard;
	u64 nr_waiters;
	struct lock_ledger ledger;
};

/* A task can spin, a softirq on top of it, and a hardirq on top of that. */
#define LOCK_NR_SPINS		3

#define LOCK_CACHE_BITS		6
#define LOCK_CACHE_ROWS		(1 << LOCK_CACHE_BITS)

struct lock_cached_row {
	struct lock_row_key key;
	struct lock_times times;
};

struct lock_cache {
	struct lock_cached_row rows[LOCK_CACHE_ROWS];
	/* What found no room: whole waits, and shares. */
	struct lock_times other[2];
};

struct lock_cpu {
	/* Set while the end of a wait is being counted. */
	u64 busy;
	u64 nr_spins;
	struct lock_wait spins[LOCK_NR_SPINS];
	struct lock_split split;
	struct lock_cache caches[2];
} __attribute__((__aligned__(64)));

#endif /* UTIL_BPF_SKEL_LOCK_KEYED_DATA_H */
