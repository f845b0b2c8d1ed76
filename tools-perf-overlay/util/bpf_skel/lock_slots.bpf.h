/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/*
 * Find a slot in an array by a tag: a pid, or the address of a lock.
 *
 * The keyed collector runs inside the locks of the allocator and of BPF maps.
 * So a slot is claimed with one atomic operation; nothing is allocated and no
 * lock is taken.
 */
#ifndef UTIL_BPF_SKEL_LOCK_SLOTS_BPF_H
#define UTIL_BPF_SKEL_LOCK_SLOTS_BPF_H

#include "lock_keyed_data.h"

#define NO_SLOT			(-1U)

#define KEYED_ARRAY(name, size)				\
	struct {					\
		__uint(type, BPF_MAP_TYPE_ARRAY);	\
		__uint(key_size, sizeof(__u32));	\
		__uint(value_size, size);		\
		__uint(max_entries, 1);			\
	} name SEC(".maps")

struct pt_regs___x86 {
	unsigned long orig_ax;
} __attribute__((preserve_access_index));

/* A store-release of 0.  On x86 that is any store, and an atomic one costs much more. */
static __always_inline void release_word(__u64 *word)
{
	barrier();
	if (bpf_core_field_exists(struct pt_regs___x86, orig_ax))
		*(volatile __u64 *)word = 0;
	else
		__sync_lock_test_and_set(word, 0);
}

/* For when the first way of a set is taken: see find_slot(). */
__noinline __u32 claim_way(struct lock_tags *set, __u64 tag)
{
	for (__u32 i = 1; set && i < LOCK_NR_WAYS; i++) {
		__u64 old = set->tags[i] ?: __sync_val_compare_and_swap(&set->tags[i], 0, tag);

		if (!old || old == tag)
			return i;
	}
	return NO_SLOT;
}

/* The slot that has @tag.  With @claim, a free one is taken if there is none. */
static __always_inline __u32 find_slot(void *tags, __u32 nr_sets, __u64 tag, bool claim)
{
	__u32 idx = ((tag * GOLDEN_RATIO_64) >> 32) * nr_sets >> 32, way;
	struct lock_tags *set = bpf_map_lookup_elem(tags, &idx);
	__u64 old;

	if (!set)
		return NO_SLOT;

#pragma unroll
	for (way = 0; way < LOCK_NR_WAYS; way++) {
		if (set->tags[way] == tag)
			return idx * LOCK_NR_WAYS + way;
	}
	if (!claim)
		return NO_SLOT;

	old = __sync_val_compare_and_swap(&set->tags[0], 0, tag);
	way = !old || old == tag ? 0 : claim_way(set, tag);
	return way == NO_SLOT ? NO_SLOT : idx * LOCK_NR_WAYS + way;
}

static __always_inline __u64 *slot_tag(void *tags, __u32 slot)
{
	__u32 idx = slot / LOCK_NR_WAYS;
	struct lock_tags *set = bpf_map_lookup_elem(tags, &idx);

	return set ? &set->tags[slot % LOCK_NR_WAYS] : NULL;
}

static __always_inline void free_slot(void *tags, __u32 slot)
{
	__u64 *tag = slot_tag(tags, slot);

	if (tag)
		release_word(tag);
}

#endif /* UTIL_BPF_SKEL_LOCK_SLOTS_BPF_H */
