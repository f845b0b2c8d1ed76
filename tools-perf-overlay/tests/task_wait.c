// SPDX-License-Identifier: GPL-2.0
/*
 * The state machine of perf wait and its chains, without a kernel.
 *
 * A toy scheduler runs random tasks in steps of time, and feeds its events to the code
 * that BPF runs.  In each step it also looks at every waiting task, and follows the
 * holders to the end of the chain by brute force.  The two must agree.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include "debug.h"
#include "tests.h"
#include "util/bpf_skel/task_wait/lock.h"
#include "util/bpf_skel/task_wait/task.h"

#define STEP_NS		50000
#define NR_STEPS	20000
#define TOY_CPUS		2
#define NR_LOCKS	4
#define NR_TASKS	8

/* A task's number is also its cgroup's id and its address.  0 is nobody. */
#define for_each_task(t)	for (int t = 1; t <= NR_TASKS; t++)

/* As culprits, all the ids that stand in for a cgroup share the last index. */
#define NOBODY		(NR_TASKS + 1)

enum toy_state { TOY_RUNNING, TOY_QUEUED, TOY_THROTTLED, TOY_RESTING, TOY_LOCKING };

struct toy_task {
	enum toy_state state;
	int cpu, wants;
	/* The step in which it is queued again. */
	int until;
	u64 queued_at, throttled;
	struct task_state bpf;
	struct task_history history;
};

struct toy_lock {
	/* A released lock is handed to a waiter, who needs a CPU before it has it. */
	int owner, heir;
	struct lock_state bpf;
};

/* Nanoseconds by waiter, reason, culprit and cause. */
typedef u64 blame_table[NR_TASKS + 1][TASK_WAIT_NR_REASONS][NOBODY + 1][TASK_WAIT_NR_REASONS];

static struct {
	u64 now;
	int step;
	unsigned short seed[3];
	struct toy_task tasks[NR_TASKS + 1];
	struct toy_lock locks[NR_LOCKS + 1];
	int running[TOY_CPUS];
	struct cpu_state cpus[TOY_CPUS];
	struct disk_state disk;
	struct shortage shortage;
	struct waiter waiter;
	blame_table truth, found;
	u64 whole, other, deadlocked;
	int longest_chain;
} toy;

struct task_wait_config task_wait_config = { .keys = ~0U, .reasons = ~0U, .chains = true };

struct task_history *find_history(u64 task, bool create __maybe_unused)
{
	return task ? &toy.tasks[task].history : NULL;
}

struct disk_state *find_disk(u32 number)
{
	return number ? &toy.disk : NULL;
}

struct shortage *find_shortage(void)
{
	return &toy.shortage;
}

void add_to_row(struct waiter *w, u64 ns)
{
	const struct task_wait_row_key *key = &w->key;
	u64 culprit = key->blame.culprit;

	if (key->part & TASK_ROW_WHOLE)
		toy.whole += ns;
	if (!(key->part & TASK_ROW_SHARE))
		return;

	toy.found[key->cgroup][key->reason][min_t(u64, culprit, NOBODY)][key->blame.cause] += ns;
	if (culprit == BLAME_OTHER)
		toy.other += ns;
	if (culprit == BLAME_DEADLOCK)
		toy.deadlocked += ns;
}

static int roll(int sides)
{
	return nrand48(toy.seed) % sides;
}

static struct waiter *waiter_of(int t)
{
	toy.waiter = (struct waiter){ .task = t, .selected = true, .key.cgroup = t };
	return &toy.waiter;
}

static struct wait_holder holder_of(int t, u32 cause)
{
	struct wait_holder holder = { .task = t };

	blame__set(&holder.blame, t ? (u64)t : BLAME_IDLE, cause);
	return holder;
}

/* What the kernel would say of a task that is off its CPU. */
static struct waiter *stay_of(int t)
{
	struct toy_task *task = &toy.tasks[t];
	struct waiter *w = waiter_of(t);

	w->stay.from = task->bpf.since;
	w->stay.to = toy.now;
	w->stay.running = holder_of(toy.running[task->cpu], TASK_WAIT_CPU).blame;
	if (task->state == TOY_QUEUED || task->state == TOY_THROTTLED) {
		w->stay.delay = toy.now - task->queued_at;
		w->stay.throttled = task->throttled;
	}
	return w;
}

static void enqueue(int t, enum toy_state state)
{
	toy.tasks[t].state = state;
	toy.tasks[t].queued_at = toy.now;
	toy.tasks[t].throttled = 0;
}

static void count_lock(int t)
{
	struct lock_attempt *attempt = &toy.tasks[t].bpf.attempt;

	split_lock_wait(waiter_of(t), attempt, &toy.locks[attempt->lock].bpf,
			claim_time(&attempt->since, toy.now), toy.now);
	count_lock_wait(&toy.waiter, attempt);
}

static void begin_locking(int t, int l)
{
	struct toy_lock *lock = &toy.locks[l];
	struct wait_holder owner = holder_of(lock->owner, TASK_WAIT_LOCK);

	toy.tasks[t].state = TOY_LOCKING;
	toy.tasks[t].wants = l;
	toy.tasks[t].bpf.attempt = (struct lock_attempt){
		.lock = l, .since = toy.now, .reason = TASK_WAIT_LOCK,
	};
	if (!lock->bpf.nr_waiters++)
		lock__open(&lock->bpf, TASK_WAIT_LOCK, toy.now);
	if (lock->owner)
		lock__owned(&lock->bpf, &owner, toy.now);
}

static void end_locking(int t)
{
	struct toy_lock *lock = &toy.locks[toy.tasks[t].wants];
	struct wait_holder acquirer = holder_of(t, TASK_WAIT_LOCK);

	lock__acquired(&lock->bpf, &acquirer, toy.now);
	count_lock(t);
	lock->bpf.nr_waiters--;
	lock->owner = t;
	lock->heir = 0;
	toy.tasks[t].wants = 0;
	toy.tasks[t].bpf.attempt.lock = 0;
}

static void release(int t, int l)
{
	struct wait_holder releaser = holder_of(t, TASK_WAIT_LOCK);
	struct toy_lock *lock = &toy.locks[l];

	lock->owner = 0;
	for_each_task(next) {
		if (toy.tasks[next].wants == l &&
		    (!lock->heir ||
		     toy.tasks[next].bpf.attempt.since < toy.tasks[lock->heir].bpf.attempt.since))
			lock->heir = next;
	}
	if (lock->heir) {
		lock__released(&lock->bpf, &releaser, toy.now);
		enqueue(lock->heir, TOY_QUEUED);
	}
}

static int highest_lock(int t)
{
	int l = NR_LOCKS;

	while (l && toy.locks[l].owner != t)
		l--;
	return l;
}

/* Locks are taken in rising order, so that they do not deadlock. */
static void act(int t)
{
	struct toy_task *task = &toy.tasks[t];
	int held = highest_lock(t), dice = roll(100);

	if (dice < 12 && held < NR_LOCKS) {
		int l = roll(2) ? held + 1 : held + 1 + roll(NR_LOCKS - held);

		if (toy.locks[l].owner || toy.locks[l].heir)
			begin_locking(t, l);
		else
			toy.locks[l].owner = t;
	} else if (dice < 22 && held) {
		release(t, held);
	} else if (dice >= 90) {
		enqueue(t, TOY_QUEUED);
	} else if (dice == 89) {
		enqueue(t, TOY_THROTTLED);
		task->bpf.limit = t;
		task->until = toy.step + 1 + roll(100);
	} else if (dice == 88) {
		task->state = TOY_RESTING;
		task->until = toy.step + 1 + roll(50);
	}
}

static void schedule(int cpu)
{
	int prev = toy.running[cpu], next = 0, nr_queued = 0;
	struct wait_holder ran = holder_of(prev, TASK_WAIT_CPU);

	if (prev && toy.tasks[prev].state == TOY_RUNNING)
		return;

	for_each_task(t) {
		if (toy.tasks[t].cpu == cpu && toy.tasks[t].state == TOY_QUEUED &&
		    !roll(++nr_queued))
			next = t;
	}

	if (prev) {
		task__leave_cpu(&toy.tasks[prev].bpf, toy.tasks[prev].state == TOY_LOCKING ?
				TASK_PHASE_BLOCKED : TASK_PHASE_RESTING, 0, toy.now);
	}
	if (next) {
		task__get_cpu(stay_of(next), &toy.tasks[next].bpf, &toy.cpus[cpu]);
		toy.tasks[next].state = TOY_RUNNING;
	}
	cpu__switch(&toy.cpus[cpu], &ran.blame, next, toy.now, nr_queued > 1);
	toy.running[cpu] = next;

	if (next && toy.tasks[next].wants)
		end_locking(next);
}

/* The brute force: who is at the end of the chain from task @t at this moment? */
static void observe(int t)
{
	static const int reasons[] = {
		[TOY_QUEUED] = TASK_WAIT_CPU,
		[TOY_THROTTLED] = TASK_WAIT_QUOTA,
		[TOY_LOCKING] = TASK_WAIT_LOCK,
	};
	int culprit = t, cause = TASK_WAIT_LOCK, links = 0;

	if (toy.tasks[t].state == TOY_RUNNING || toy.tasks[t].state == TOY_RESTING)
		return;

	for (; toy.tasks[culprit].state == TOY_LOCKING; links++) {
		struct toy_lock *lock = &toy.locks[toy.tasks[culprit].wants];

		culprit = lock->owner ? lock->owner : lock->heir;
	}
	if (toy.tasks[culprit].state == TOY_THROTTLED)
		cause = TASK_WAIT_QUOTA;
	if (toy.tasks[culprit].state == TOY_QUEUED) {
		culprit = toy.running[toy.tasks[culprit].cpu];
		cause = TASK_WAIT_CPU;
	}

	toy.truth[t][reasons[toy.tasks[t].state]][culprit][cause] += STEP_NS;
	toy.longest_chain = max(toy.longest_chain, links + (cause != TASK_WAIT_LOCK));
}

/* The end of an interval: the holders of a lock come before its waiters. */
static void cut(void)
{
	for_each_task(t) {
		struct toy_task *task = &toy.tasks[t];
		struct waiter *w = stay_of(t);

		if (task->state != TOY_RUNNING &&
		    claim_until_cut(&task->bpf.since, w->stay.from, toy.now))
			task__count(w, &task->bpf, &toy.cpus[task->cpu]);
	}

	for (int l = NR_LOCKS; l; l--) {
		struct toy_lock *lock = &toy.locks[l];

		if (!lock->bpf.nr_waiters)
			continue;
		if (lock->heir)
			lock->bpf.holder.task = lock->heir;
		lock__charge_holder(&lock->bpf, toy.now);
		for_each_task(t) {
			if (toy.tasks[t].wants == l)
				count_lock(t);
		}
	}
}

static void simulate(int seed, int steps_per_interval)
{
	memset(&toy, 0, sizeof(toy));
	toy.seed[1] = seed;
	toy.now = STEP_NS;
	for_each_task(t) {
		toy.tasks[t].cpu = t % TOY_CPUS;
		toy.tasks[t].state = TOY_RESTING;
		task__leave_cpu(&toy.tasks[t].bpf, TASK_PHASE_RESTING, 0, toy.now);
	}

	for (toy.step = 0; toy.step < NR_STEPS; toy.step++) {
		for_each_task(t) {
			struct toy_task *task = &toy.tasks[t];

			if (task->state == TOY_RUNNING)
				act(t);
			else if (task->state == TOY_RESTING && toy.step >= task->until)
				enqueue(t, TOY_QUEUED);
			else if (task->state == TOY_THROTTLED && toy.step >= task->until)
				task->state = TOY_QUEUED;
		}
		for (int cpu = 0; cpu < TOY_CPUS; cpu++)
			schedule(cpu);

		for_each_task(t) {
			observe(t);
			if (toy.tasks[t].state == TOY_THROTTLED)
				toy.tasks[t].throttled += STEP_NS;
		}
		toy.now += STEP_NS;
		if ((toy.step + 1) % steps_per_interval == 0)
			cut();
	}
}

static int check_schedule(int seed, int steps_per_interval)
{
	u64 total = 0, wrong = 0;

	simulate(seed, steps_per_interval);
	for_each_task(t) {
		for (int reason = 0; reason < TASK_WAIT_NR_REASONS; reason++) {
			u64 *truth = toy.truth[t][reason][0], *found = toy.found[t][reason][0];
			u64 sum_truth = 0, sum_found = 0;

			for (size_t i = 0; i < sizeof(toy.truth[t][reason]) / sizeof(u64); i++) {
				sum_truth += truth[i];
				sum_found += found[i];
				wrong += wait_length(found[i], truth[i]);
			}
			TEST_ASSERT_VAL("a waiter's time by reason", sum_found == sum_truth);
			total += sum_truth;
		}
	}

	pr_debug("seed %d, interval %d: %.2f%% not on its culprit, %.2f%% [other], %d links\n",
		 seed, steps_per_interval, 100.0 * wrong / total, 100.0 * toy.other / total,
		 toy.longest_chain);
	TEST_ASSERT_VAL("whole waits equal shares", toy.whole == total);
	TEST_ASSERT_VAL("95% is on its culprit", wrong < total / 20);
	return TEST_OK;
}

static int test__schedules(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	int longest_chain = 0;

	for (int seed = 1; seed <= 10; seed++) {
		if (check_schedule(seed, NR_STEPS) || check_schedule(seed, 100))
			return TEST_FAIL;
		longest_chain = max(longest_chain, toy.longest_chain);
	}
	TEST_ASSERT_VAL("the schedules have long chains", longest_chain >= 4);
	return TEST_OK;
}

/* One task has a third of a CPU, and a thousand share the rest. */
static int test__crowd(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct queue_stay stay = { .from = STEP_NS };
	struct wait_blame ran;

	memset(&toy, 0, sizeof(toy));
	toy.now = STEP_NS;
	toy.cpus[0].since = toy.now;
	for (int i = 0; i < 30000; i++) {
		blame__set(&ran, i % 3 ? 100 + i % 1000 : 2, TASK_WAIT_CPU);
		toy.now += STEP_NS;
		cpu__switch(&toy.cpus[0], &ran, 0, toy.now, true);
	}

	stay.to = toy.now;
	stay.delay = 9000ULL * STEP_NS;
	waiter_of(1)->stay = stay;
	count_queue_stay(&toy.waiter, &toy.tasks[1].bpf, &toy.cpus[0]);

	TEST_ASSERT_VAL("no time is lost", toy.whole == stay.delay);
	TEST_ASSERT_VAL("the hog has its third",
			toy.found[1][TASK_WAIT_CPU][2][TASK_WAIT_CPU] * 100 / stay.delay == 33);
	TEST_ASSERT_VAL("the crowd is [other]", toy.other > stay.delay * 65 / 100);
	return TEST_OK;
}

/* Task 1 is blocked for 10 steps until 2 wakes it, which was throttled for 6 of them. */
static int test__waker(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct queue_stay stay = { .to = 9 * STEP_NS, .delay = 8 * STEP_NS, .throttled = ~0ULL };
	struct wait_holder waker = holder_of(2, 0);
	u64 (*found)[TASK_WAIT_NR_REASONS] = toy.found[1][TASK_WAIT_BLOCKED];

	memset(&toy, 0, sizeof(toy));
	toy.tasks[2].bpf.limit = 3;
	task__leave_cpu(&toy.tasks[2].bpf, TASK_PHASE_PREEMPTED, 0, STEP_NS);
	toy.tasks[1].bpf.sleep.reason = TASK_WAIT_BLOCKED;
	task__leave_cpu(&toy.tasks[1].bpf, TASK_PHASE_BLOCKED, 0, 3 * STEP_NS);
	waiter_of(2)->stay = stay;
	task__get_cpu(&toy.waiter, &toy.tasks[2].bpf, &toy.cpus[0]);
	task__woken(waiter_of(1), &toy.tasks[1].bpf, &waker, 13 * STEP_NS);

	TEST_ASSERT_VAL("the limit's part", found[3][TASK_WAIT_QUOTA] == 6 * STEP_NS);
	TEST_ASSERT_VAL("the waker's part", found[2][TASK_WAIT_BLOCKED] == 4 * STEP_NS);
	return TEST_OK;
}

/* Tasks 1 and 2 wait for each other's locks, and 3 waits for 1. */
static int test__deadlock(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	memset(&toy, 0, sizeof(toy));
	for (int t = 1; t <= 3; t++) {
		int holder = t == 1 ? 2 : 1;

		toy.locks[t].owner = holder;
		toy.tasks[t].history.waits_for = holder;
		begin_locking(t, t);
	}
	TEST_ASSERT_VAL("the cycle", is_deadlocked(1) && is_deadlocked(2));
	TEST_ASSERT_VAL("behind the cycle", !is_deadlocked(3));

	toy.now = STEP_NS;
	for (int t = 1; t <= 3; t++) {
		if (is_deadlocked(t))
			lock__deadlocked(&toy.locks[t].bpf, toy.now);
		lock__charge_holder(&toy.locks[t].bpf, toy.now);
		count_lock(t);
	}
	TEST_ASSERT_VAL("all three are stuck for it", toy.deadlocked == 3 * STEP_NS);
	return TEST_OK;
}

/* Task 1 waits for a disk from @from until now.  Return: Its percentage for @culprit. */
static u64 disk_share(u64 from, u64 culprit)
{
	struct task_state *task = &toy.tasks[1].bpf;

	memset(toy.found, 0, sizeof(toy.found));
	task->sleep = (struct sleep_cause){ .reason = TASK_WAIT_IO, .object = 1, .woken = true };
	count_sleep(waiter_of(1), task, NULL, from, toy.now);
	return toy.found[1][TASK_WAIT_IO][culprit][TASK_WAIT_IO] * 100 / (toy.now - from);
}

static void serve(u64 owner, u64 bytes, u64 start, int steps)
{
	struct wait_blame blame;

	blame__set(&blame, owner, TASK_WAIT_IO);
	toy.now += steps * STEP_NS;
	disk__served(&toy.disk, &blame, bytes, start, toy.now);
}

static int test__disk(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	u64 from;

	/* One request at a time, all of one size: 2 takes 6 steps of 10, and 3 takes 3. */
	memset(&toy, 0, sizeof(toy));
	for (int i = 0; i < 100; i++) {
		serve(2, 4096, 0, 6);
		serve(3, 4096, 0, 3);
		serve(1, 4096, 0, 1);
	}
	TEST_ASSERT_VAL("by time", disk_share(0, 2) == 60 && disk_share(0, 3) == 30);

	/* A volume serves a megabyte at once, and makes the next request wait for its budget. */
	from = toy.now;
	serve(2, 1 << 20, from, 1);
	serve(1, 4096, from, 99);
	TEST_ASSERT_VAL("the large request pays", disk_share(from, 2) >= 95);

	/* Something else holds a request back, while the disk is idle. */
	from = toy.now;
	toy.now += 100000ULL * STEP_NS;
	serve(1, 4096, toy.now, 1);
	TEST_ASSERT_VAL("idle time is nobody's", disk_share(from, NOBODY) >= 99);
	return TEST_OK;
}

/* Return: The hog, after @cgroup has found memory short so many @times. */
static u64 allocate(u64 cgroup, int times)
{
	struct wait_blame blame;

	blame__set(&blame, cgroup, TASK_WAIT_MEMORY);
	while (times--)
		shortage__allocated(&toy.shortage, &blame, toy.now += STEP_NS);
	return toy.shortage.hog.culprit;
}

static int test__shortage(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	memset(&toy, 0, sizeof(toy));
	TEST_ASSERT_VAL("a hog", allocate(1, 1000) == 1);
	TEST_ASSERT_VAL("the last is not the hog", allocate(2, 3) == 1);
	TEST_ASSERT_VAL("a new hog", allocate(3, 10) == 3);

	toy.now += 3600 * 1000000000ULL;
	TEST_ASSERT_VAL("another shortage", allocate(4, 1) == 4);
	return TEST_OK;
}

static int test__many_shares(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct waiter *w;
	struct wait_blame blame;
	u64 sum = 0;

	memset(&toy, 0, sizeof(toy));
	w = waiter_of(1);
	split__begin(&w->split, 0, 100 * STEP_NS);
	for (int i = 0; i < 100; i++) {
		blame__set(&blame, 100 + i, TASK_WAIT_IO);
		split__give(&w->split, &blame, STEP_NS);
	}
	for (u64 i = 0; i < w->split.nr; i++)
		sum += split__share(&w->split, i)->ns;
	TEST_ASSERT_VAL("no time is lost", sum == 100 * STEP_NS);
	return TEST_OK;
}

static struct test_case tests__task_wait[] = {
	TEST_CASE("Random schedules against brute force", schedules),
	TEST_CASE("A hog in a crowd", crowd),
	TEST_CASE("A waker that was throttled", waker),
	TEST_CASE("A deadlock", deadlock),
	TEST_CASE("The time of a disk", disk),
	TEST_CASE("A machine that is short of memory", shortage),
	TEST_CASE("More culprits than shares", many_shares),
	{ .name = NULL, }
};

struct test_suite suite__task_wait = {
	.desc = "Waits and their chains",
	.test_cases = tests__task_wait,
};
