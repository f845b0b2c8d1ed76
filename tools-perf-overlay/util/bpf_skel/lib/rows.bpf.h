/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/*
 * Add up waits by key.  util/wait/bpf-rows.c reads the sums.
 *
 * A key is any struct of ROW_KEY_WORDS words, without holes.  Define that before
 * including this file.
 *
 * The rows are in one hash map, whose size does not depend on the number of CPUs.
 * Each CPU has a small cache in front of it, so that a wait mostly costs neither a
 * hash lookup nor an atomic operation.  Only one program may use the cache; the
 * kernel does not run a program twice at once on a CPU.
 *
 * There are two sets of rows, called epochs, so that perf can empty one while BPF
 * fills the other.  To swap them, perf changes each CPU's epoch, and then waits
 * until that CPU is not between rows_enter() and rows_leave().
 */
#ifndef UTIL_BPF_SKEL_LIB_ROWS_BPF_H
#define UTIL_BPF_SKEL_LIB_ROWS_BPF_H

#include "guard.bpf.h"
#include "rows.h"

#ifndef ROW_KEY_WORDS
#define ROW_KEY_WORDS		7
#endif

#define MAX_CAS_TRIES		8

struct row_key {
	u64 words[ROW_KEY_WORDS];
};

struct row_map_key {
	u64 epoch;
	struct row_key key;
};

struct cached_row {
	struct wait_times times;
	struct row_key key;
};

struct row_cache {
	struct cached_row rows[ROW_CACHE_SIZE];
};

struct row_cpu {
	struct row_cpu_state state;
	struct row_cache caches[2];
} __attribute__((__aligned__(64)));

/* Where a program adds its waits: from rows_enter(). */
struct row_writer {
	struct row_cpu *cpu;
	struct row_cache *cache;
	u64 epoch;
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(key_size, sizeof(struct row_map_key));
	__uint(value_size, sizeof(struct wait_times));
	__uint(max_entries, 1);
} rows SEC(".maps");

/* Indexed by epoch * NR_ROW_KINDS + kind. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(struct row_value));
	__uint(max_entries, 2 * NR_ROW_KINDS);
} other_rows SEC(".maps");

/* Indexed by CPU.  Not a per-CPU map, which perf could not map. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(struct row_cpu));
	__uint(max_entries, 1);
} row_cpus SEC(".maps");

/* What perf gave bpf_rows__prepare(). */
const volatile bool rows_have_buckets;

static const struct row_value empty_row;

static __always_inline struct row_cpu *rows_of_cpu(u32 cpu)
{
	return bpf_map_lookup_elem(&row_cpus, &cpu);
}

/* Begin to add rows on @cpu, which is this one.  It is a full memory barrier. */
static __always_inline void rows_enter(struct row_writer *writer, struct row_cpu *cpu)
{
	__sync_lock_test_and_set(&cpu->state.busy, 1);
	writer->cpu = cpu;
	writer->epoch = *(volatile u64 *)&cpu->state.epoch;
	writer->cache = writer->epoch ? &cpu->caches[1] : &cpu->caches[0];
}

static __always_inline void rows_leave(struct row_writer *writer)
{
	store_release(&writer->cpu->state.busy, 0);
}

/* Not inlined, so that its callers have one copy of the key on their stack. */
static __noinline struct row_value *row_find(u64 epoch, const struct row_key *key, bool create)
{
	struct row_map_key map_key = { .epoch = epoch, .key = *key };
	struct row_value *row = bpf_map_lookup_elem(&rows, &map_key);

	if (row || !create)
		return row;
	bpf_map_update_elem(&rows, &map_key, &empty_row, BPF_NOEXIST);
	return bpf_map_lookup_elem(&rows, &map_key);
}

/* wait_times__merge() for a row that other CPUs add to as well. */
__noinline __weak int row_merge(struct wait_times *to, const struct wait_times *from)
{
	if (!to || !from)
		return 0;

	__sync_fetch_and_add(&to->count, from->count);
	__sync_fetch_and_add(&to->total, from->total);
	if (from->overhang)
		__sync_fetch_and_add(&to->overhang, from->overhang);

	for (int i = 0; i < MAX_CAS_TRIES; i++) {
		u64 min = to->min, max = to->max;

		/* Less one, so that 0 is larger than any. */
		if (from->min - 1 < min - 1)
			__sync_val_compare_and_swap(&to->min, min, from->min);
		else if (from->max > max)
			__sync_val_compare_and_swap(&to->max, max, from->max);
		else
			break;
	}
	return 0;
}

/* @row is NULL if there was no room. */
static __always_inline void row_add(struct row_value *row, u64 epoch,
				    const struct wait_times *times, u32 kind)
{
	u32 index = epoch * NR_ROW_KINDS + kind;

	if (!row)
		row = bpf_map_lookup_elem(&other_rows, &index);
	if (!row)
		return;

	row_merge(&row->times, times);
	if (rows_have_buckets)
		__sync_fetch_and_add(&row->buckets[wait_bucket(times->max)], times->count);
}

/*
 * Add one wait, or a part of one, without the cache.  If @times->count is 1, the wait
 * goes into the bucket of @times->max.  Any program may call this between rows_enter()
 * and rows_leave().  One that perf runs itself needs only its CPU's epoch.
 */
__noinline __weak int rows_add_times(u64 epoch, const struct row_key *key,
				     const struct wait_times *times, u32 kind)
{
	if (key && times)
		row_add(row_find(epoch, key, true), epoch, times, kind);
	return 0;
}

static __always_inline bool row_keys_equal(const struct row_key *a, const struct row_key *b)
{
	u64 differs = 0;

#pragma unroll
	for (int i = 0; i < ROW_KEY_WORDS; i++) {
		differs |= a->words[i] ^ b->words[i];
		barrier_var(differs);	/* or clang makes a branch of each word */
	}
	return !differs;
}

static __always_inline struct cached_row *row_cache_entry(struct row_cache *cache,
							  const struct row_key *key)
{
	u64 hash = 0;

#pragma unroll
	for (int i = 0; i < ROW_KEY_WORDS; i++)
		hash += key->words[i] * (2 * i * i + 1);
	hash ^= hash >> 32;
	return &cache->rows[hash * 0x61c8864680b583ebULL >> (64 - ROW_CACHE_BITS)];
}

/* A key gets its row in the map before it is cached, so that evicting it cannot fail. */
__noinline __weak int rows_add_slow(struct cached_row *cached, u64 epoch,
				    const struct row_key *key, u64 ns, u32 kind)
{
	struct row_value *row;

	if (!cached || !key)
		return 0;

	row = row_find(epoch, key, true);
	if (!row) {
		struct wait_times times = { .count = 1, .total = ns, .min = ns, .max = ns };

		row_add(NULL, epoch, &times, kind);
		return 0;
	}
	if (rows_have_buckets)
		__sync_fetch_and_add(&row->buckets[wait_bucket(ns)], 1);

	if (!row_keys_equal(key, &cached->key)) {
		row = cached->times.count ? row_find(epoch, &cached->key, false) : NULL;
		if (row)
			row_merge(&row->times, &cached->times);
		cached->key = *key;
		cached->times = (struct wait_times){};
	}
	wait_times__add(&cached->times, ns);
	return 0;
}

/* Add a wait of @ns, through the cache and with the epoch of a struct row_writer. */
static __always_inline void rows_add(struct row_cache *cache, u64 epoch, const void *key, u64 ns,
				     u32 kind)
{
	struct cached_row *cached = row_cache_entry(cache, key);

	if (rows_have_buckets || !cached->times.count || !row_keys_equal(key, &cached->key))
		rows_add_slow(cached, epoch, key, ns, kind);
	else
		wait_times__add(&cached->times, ns);
}

#endif /* UTIL_BPF_SKEL_LIB_ROWS_BPF_H */
