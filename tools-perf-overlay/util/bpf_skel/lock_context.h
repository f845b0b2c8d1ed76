/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
#ifndef UTIL_BPF_SKEL_LOCK_CONTEXT_H
#define UTIL_BPF_SKEL_LOCK_CONTEXT_H

struct task_struct___stack {
	void *stack;
} __attribute__((preserve_access_index));

/* How far it is from task->stack to the user's registers, at the top of it. */
volatile __u64 task_stack_size;

#define MAX_TASK_STACK_SIZE	(1 << 20)

/*
 * Whether a raw tracepoint fired in a hard or soft interrupt.  Its arguments
 * are on the kernel stack, and interrupts have a stack of their own.  Unlike
 * the preempt count, that can be seen on any kernel configuration.
 *
 * x86 stays on the task's stack for an interrupt of user mode, and so the
 * answer is no for those.  They cannot nest in another wait, though.
 */
static __always_inline bool lock_in_interrupt(void *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	void *stack = ((struct task_struct___stack *)task)->stack;

	/* The verifier takes no difference of pointers, but one of their copies. */
	if (!task_stack_size) {
		void *pointers[2] = { stack, (void *)bpf_task_pt_regs(task) };
		__u64 copies[2];

		bpf_probe_read_kernel(copies, sizeof(copies), pointers);
		task_stack_size = copies[1] - copies[0];
	}
	if (ctx < stack)
		return true;

	barrier_var(ctx);
	return ctx >= stack + task_stack_size % MAX_TASK_STACK_SIZE;
}

/* Whether @lock is the spinlock in which the waiters for a rwlock queue up. */
static __always_inline bool lock_is_queue_of(__u64 lock, __u64 outer, __u32 outer_flags)
{
	return outer_flags & (LCB_F_READ | LCB_F_WRITE) &&
	       lock == outer + QRWLOCK_WAIT_LOCK_OFFSET;
}

#endif /* UTIL_BPF_SKEL_LOCK_CONTEXT_H */
