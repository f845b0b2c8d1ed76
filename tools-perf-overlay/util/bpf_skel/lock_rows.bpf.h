/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/*
 * Add up waits by key.  A part of lock_contention.bpf.c.
 *
 * The rows are in one hash map, whose size does not depend on the number of
 * CPUs.  Each CPU has a small cache in front of it, so that a wait mostly costs
 * neither a hash lookup nor an atomic operation.  Only one program writes to
 * the cache, and the kernel does not run it twice at once on a CPU.
 */
#ifndef UTIL_BPF_SKEL_LOCK_ROWS_BPF_H
#define UTIL_BPF_SKEL_LOCK_ROWS_BPF_H

#include "lock_keyed_data.h"

#define MAX_CAS_TRIES		8

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(key_size, sizeof(struct lock_row_key));
	__uint(value_size, sizeof(struct lock_times));
	__uint(max_entries, 1);
} keyed_rows SEC(".maps");

/* Indexed by CPU.  Not a per-CPU map, which perf could not map. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct lock_cpu));
	__uint(max_entries, 1);
} keyed_cpus SEC(".maps");

const volatile bool needs_buckets;
const volatile struct lock_row empty_row = { .times.min = ~0ULL };

/* Zero or LOCK_ROW_EPOCH. */
__u32 row_epoch;

/* Those of lock_cache.other, for each epoch. */
__u64 other_buckets[2][2][LOCK_NR_BUCKETS];

static __always_inline struct lock_cpu *get_lock_cpu(void)
{
	__u32 cpu = bpf_get_smp_processor_id();

	return bpf_map_lookup_elem(&keyed_cpus, &cpu);
}

static __always_inline struct lock_row *find_row(const struct lock_row_key *key, bool create)
{
	/* Linux 6.1 takes no argument of a global function for a key. */
	struct lock_row_key copy = *key;
	struct lock_row *row = bpf_map_lookup_elem(&keyed_rows, &copy);

	if (row || !create)
		return row;
	bpf_map_update_elem(&keyed_rows, &copy, (void *)&empty_row, BPF_NOEXIST);
	return bpf_map_lookup_elem(&keyed_rows, &copy);
}

__noinline int merge_times(struct lock_times *to, const struct lock_times *from)
{
	if (!to || !from)
		return 0;

	__sync_fetch_and_add(&to->count, from->count);
	__sync_fetch_and_add(&to->total, from->total);

	for (int i = 0; i < MAX_CAS_TRIES; i++) {
		__u64 min = to->min, max = to->max;

		if (from->min < min)
			__sync_val_compare_and_swap(&to->min, min, from->min);
		else if (from->max > max)
			__sync_val_compare_and_swap(&to->max, max, from->max);
		else
			break;
	}
	return 0;
}

#define KEY_WORDS	(sizeof(struct lock_row_key) / sizeof(__u64))

static __always_inline bool same_key(const struct lock_row_key *a, const struct lock_row_key *b)
{
	__u64 differs = 0;

#pragma unroll
	for (int i = 0; i < KEY_WORDS; i++) {
		differs |= ((const __u64 *)a)[i] ^ ((const __u64 *)b)[i];
		barrier_var(differs);	/* or clang makes a branch of each word */
	}
	return !differs;
}

static __always_inline struct lock_cached_row *cache_slot(struct lock_cache *cache,
							  const struct lock_row_key *key)
{
	__u64 hash = 0;

#pragma unroll
	for (int i = 0; i < KEY_WORDS; i++)
		hash += ((const __u64 *)key)[i] * (2 * i * i + 1);
	hash ^= hash >> 32;
	return &cache->rows[hash * GOLDEN_RATIO_64 >> (64 - LOCK_CACHE_BITS)];
}

/* What is cached has its row in the map, so that it cannot be lost when it is evicted. */
__noinline int add_to_map(struct lock_cache *cache, const struct lock_row_key *key, __u64 ns)
{
	struct lock_cached_row *cached;
	struct lock_row *row;

	if (!cache || !key)
		return 0;

	row = find_row(key, true);
	if (!row) {
		__u64 (*both)[LOCK_NR_BUCKETS] =
			key->flags & LOCK_ROW_EPOCH ? other_buckets[1] : other_buckets[0];
		__u64 *buckets = key->holder ? both[1] : both[0];

		lock_times__add(key->holder ? &cache->other[1] : &cache->other[0], ns);
		if (needs_buckets)
			__sync_fetch_and_add(&buckets[lock_bucket(ns)], 1);
		return 0;
	}
	if (needs_buckets)
		__sync_fetch_and_add(&row->buckets[lock_bucket(ns)], 1);

	cached = cache_slot(cache, key);
	if (!same_key(key, &cached->key)) {
		row = cached->times.count ? find_row(&cached->key, false) : NULL;
		if (row)
			merge_times(&row->times, &cached->times);
		cached->key = *key;
		cached->times = (struct lock_times){};
	}
	lock_times__add(&cached->times, ns);
	return 0;
}

static __always_inline int add_to_row(const struct lock_row_key *key, __u64 ns, void *cache)
{
	struct lock_cached_row *cached = cache_slot(cache, key);

	if (needs_buckets || !cached->times.count || !same_key(key, &cached->key))
		add_to_map(cache, key, ns);
	else
		lock_times__add(&cached->times, ns);
	return 0;
}

#endif /* UTIL_BPF_SKEL_LOCK_ROWS_BPF_H */
