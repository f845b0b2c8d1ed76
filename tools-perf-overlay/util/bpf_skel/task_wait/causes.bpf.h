/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/* Find what a sleep is for: a lock of user space, a disk, a journal, a limit, or memory. */
#ifndef UTIL_BPF_SKEL_TASK_WAIT_CAUSES_BPF_H
#define UTIL_BPF_SKEL_TASK_WAIT_CAUSES_BPF_H

#include "evictions.bpf.h"
#include "io_limit.bpf.h"
#include "memory.bpf.h"
#include "user_locks.bpf.h"

/* From include/uapi/linux/magic.h */
#define BTRFS_SUPER_MAGIC	0x9123683e
#define OVERLAYFS_SUPER_MAGIC	0x794c7630
#define BDEVFS_MAGIC		0x62646576

struct journal_s___wait {
	struct wait_queue_head___blocker j_wait_transaction_locked;
	struct wait_queue_head___blocker j_wait_done_commit;
	struct block_device___wait *j_fs_dev;
	void *j_task;
} __attribute__((preserve_access_index));

#define JOURNAL_OF(head, queue) \
	((void *)((head) - bpf_core_field_offset(struct journal_s___wait, queue)))

struct task_struct___stall {
	unsigned int in_iowait:1;
	unsigned int in_memstall:1;
} __attribute__((preserve_access_index));

/* The address of wake_page_function(), once it has been seen. */
u64 page_waker;

/* Return: The folio that the task waits for, if @node is in such a wait, or 0. */
WAIT_U64 awaited_folio(u64 node)
{
	struct wait_page_queue___wait *wait;
	char name[24] = {};
	u64 func;

	if (!node)
		return 0;

	wait = (void *)(node - bpf_core_field_offset(struct wait_page_queue___wait, wait.entry));
	func = PEEK_PTR(struct wait_page_queue___wait, wait, wait.func);
	if (!page_waker) {
		kernel_function_name(name, sizeof(name), func);
		if (NAME_STARTS(name, "wake_page_function"))
			page_waker = func;
	}
	if (!page_waker || func != page_waker)
		return 0;
	return PEEK_PTR(struct wait_page_queue___wait, wait, folio);
}

/* The kernel's own test for thrashing, which it skips without CONFIG_PSI.  Or it is swap. */
static __always_inline bool is_refault(u64 folio)
{
	if (!folio || FOLIO_IS(folio, uptodate))
		return false;
	return FOLIO_IS(folio, workingset) || !folio_inode(folio);
}

/* The disk that a task waits for.  @inode is that of its folio, or 0 if it waits for none. */
WAIT_INT find_awaited_disk(struct task_snapshot *s, const struct task_io *io, u64 inode)
{
	u64 magic;
	u32 disk;

	if (!s || !io)
		return 0;

	if (!inode && !io->directions && s->syscall >= 0)
		inode = file_host(task_file(s->task, s->args[0]));
	if (!inode)
		return io->disk;
	disk = inode_disk(inode);
	if (disk)
		return serving_disk(disk, io);

	/* These have disks, but do not say which.  The others without one are file servers. */
	magic = BPF_CORE_READ((struct inode___wait *)inode, i_sb, s_magic);
	if (magic == BTRFS_SUPER_MAGIC || magic == OVERLAYFS_SUPER_MAGIC || magic == BDEVFS_MAGIC)
		return io->disk;
	return 0;
}

static __always_inline void explain_dirty_pause(struct task_snapshot *s, struct task_state *state)
{
	struct bdi_writeback___wait *writeback = (void *)state->io.dirty_writeback;
	u64 blkcg = writeback ? writeback_blkcg((u64)writeback) : TASK_CSS(s->task, io);
	u32 device = BPF_CORE_READ(writeback, bdi, owner, devt);

	state->sleep.reason = TASK_WAIT_IO_LIMIT;
	if (device)
		state->sleep.object = serving_disk(device, &state->io);
	else
		state->sleep.object = find_awaited_disk(s, &state->io, 0);

	/* The pause ends by a timer, and not with a bio. */
	look_for_io_limit(s->task, &state->sleep, blkcg, IO_WRITES);
	state->sleep.blkcg = 0;
}

WAIT_INT explain_iowait(struct task_snapshot *s, struct task_state *state, u64 now)
{
	u64 node, folio, inode, evictor, blkcg = 0;
	u32 directions;
	bool stalls;

	if (!s || !state)
		return 0;

	node = find_queue_node(s, WAIT_ENTRY_TASK_OFFSET);
	folio = awaited_folio(node);
	inode = folio ? folio_inode(folio) : 0;
	evictor = inode && !FOLIO_IS(folio, uptodate) ? who_evicted(folio) : 0;
	stalls = s->in_memstall || is_refault(folio);
	if (evictor || stalls)
		state->refaulted = now;

	if (stalls) {
		state->sleep.reason = TASK_WAIT_MEMORY;
		state->sleep.object = evictor ? evictor : who_took_pages(s->task, now);
		return 0;
	}

	/* Of a pause that began before perf did, no tracepoint has told. */
	if (!node && s->state & TASK_WAKEKILL &&
	    (state->io.dirty_writeback || s->program == PROGRAM_ITERATOR)) {
		explain_dirty_pause(s, state);
		return 0;
	}

	directions = state->io.directions ? state->io.directions : IO_READS | IO_WRITES;
	if (folio)
		directions = FOLIO_IS(folio, uptodate) ? IO_WRITES : IO_READS;
	if (inode && directions == IO_WRITES)
		blkcg = inode_blkcg(inode);
	if (!blkcg)
		blkcg = TASK_CSS(s->task, io);

	state->sleep.evicted_by = evictor;
	state->sleep.reason = TASK_WAIT_IO;
	state->sleep.object = find_awaited_disk(s, &state->io, inode);
	return look_for_io_limit(s->task, &state->sleep, blkcg, directions);
}

static __always_inline u64 journal_thread(struct journal_s___wait *journal)
{
	return PEEK_PTR(struct journal_s___wait, journal, j_task);
}

/* Return: The journal of ext4 for whose commit the task waits, or 0. */
WAIT_U64 awaited_journal(struct task_snapshot *s)
{
	struct journal_s___wait *journal;
	u64 node, head;

	if (!bpf_core_type_exists(struct journal_s___wait))
		return 0;

	node = find_queue_node(s, WAIT_ENTRY_TASK_OFFSET);
	if (!node)
		return 0;

	head = find_queue_head(node);
	journal = JOURNAL_OF(head, j_wait_done_commit);
	if (is_journal_thread(journal_thread(journal)))
		return (u64)journal;

	journal = JOURNAL_OF(head, j_wait_transaction_locked);
	return is_journal_thread(journal_thread(journal)) ? (u64)journal : 0;
}

/* For an uninterruptible sleep that the kernel does not count as one for I/O. */
WAIT_INT explain_blocked(struct task_snapshot *s, struct task_state *state, u64 now)
{
	struct journal_s___wait *journal;
	u32 disk;

	if (!s || !state)
		return 0;

	/* memory.high makes a task sleep just after it has tried to reclaim. */
	if (s->state & TASK_WAKEKILL &&
	    (s->in_memstall ||
	     ((state->has_reclaimed || s->program == PROGRAM_ITERATOR) && is_over_high(s->task)))) {
		state->sleep.reason = TASK_WAIT_MEMORY;
		state->sleep.object = who_took_pages(s->task, now);
		return 0;
	}

	journal = (void *)awaited_journal(s);
	if (journal && bpf_core_type_exists(struct journal_s___wait)) {
		disk = bdev_disk(PEEK_PTR(struct journal_s___wait, journal, j_fs_dev));
		state->sleep.reason = TASK_WAIT_IO;
		state->sleep.object = serving_disk(disk, &state->io);
		state->sleep.journal = journal_thread(journal);
	} else if (s->syscall == NR_FSYNC || s->syscall == NR_FDATASYNC) {
		/* Such as for the log of XFS. */
		state->sleep.reason = TASK_WAIT_IO;
		state->sleep.object = find_awaited_disk(s, &state->io,
							file_inode(task_file(s->task, s->args[0])));
	}
	return 0;
}

/*
 * @task, which is in no attempt, sleeps with @sleep_state.  Set state->sleep, or begin an
 * attempt.  @ctx is as for take_snapshot().
 */
static __always_inline void explain_sleep(enum wait_program program, struct task_struct *task,
					  struct task_state *state, u32 sleep_state, void *ctx,
					  u64 now)
{
	struct task_struct___stall *stall = (void *)task;
	u32 phase = phase_of(sleep_state);
	struct task_snapshot *s;

	if (phase == TASK_PHASE_SLEEPING)
		state->sleep = (struct sleep_cause){ .reason = TASK_WAIT_SLEEP };
	if (sleep_state & TASK_INTERRUPTIBLE)
		look_for_user_lock(program, task, state, ctx, now);
	if (phase != TASK_PHASE_BLOCKED)
		return;

	state->sleep = (struct sleep_cause){ .reason = TASK_WAIT_BLOCKED };
	s = take_snapshot(program, task, ctx);
	if (!s)
		return;

	s->state = sleep_state;
	s->in_memstall = bpf_core_field_exists(stall->in_memstall) &&
			 BPF_CORE_READ_BITFIELD(stall, in_memstall);
	if (BPF_CORE_READ_BITFIELD(stall, in_iowait))
		explain_iowait(s, state, now);
	else
		explain_blocked(s, state, now);
}

#endif /* UTIL_BPF_SKEL_TASK_WAIT_CAUSES_BPF_H */
