// SPDX-License-Identifier: GPL-2.0
/* perf top reads /proc with a thread for each CPU, and each soon comes upon a vDSO. */
#include <pthread.h>

#include "debug.h"
#include "dso.h"
#include "machine.h"
#include "tests.h"
#include "thread.h"
#include "util.h"
#include "vdso.h"

#define NR_FINDERS	4
#define NR_ROUNDS	100

struct finder {
	pthread_t id;
	struct machine *machine;
	struct thread *thread;
	struct dso *vdso;
};

static void *find_vdso(void *arg)
{
	struct finder *finder = arg;

	finder->vdso = machine__findnew_vdso(finder->machine, finder->thread);
	return NULL;
}

static bool all_find_the_same(struct machine *machine)
{
	struct thread *thread = machine__findnew_thread(machine, 1, 1);
	struct finder finders[NR_FINDERS];
	bool same = true;
	int nr;

	for (nr = 0; thread && nr < NR_FINDERS; nr++) {
		finders[nr] = (struct finder){ .machine = machine, .thread = thread };
		if (pthread_create(&finders[nr].id, NULL, find_vdso, &finders[nr]))
			break;
	}
	for (int i = 0; i < nr; i++) {
		pthread_join(finders[i].id, NULL);
		same &= finders[i].vdso && RC_CHK_EQUAL(finders[i].vdso, finders[0].vdso);
	}
	for (int i = 0; i < nr; i++)
		dso__put(finders[i].vdso);
	thread__put(thread);

	return same && nr == NR_FINDERS;
}

static int test__vdso_threads(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	bool ok = true;

	perf_set_multithreaded();
	for (int i = 0; ok && i < NR_ROUNDS; i++) {
		struct machines machines;

		TEST_ASSERT_VAL("no machines", !machines__init(&machines, /*session=*/NULL));
		ok = all_find_the_same(&machines.host);
		machines__exit(&machines);
	}
	perf_set_singlethreaded();

	TEST_ASSERT_VAL("the threads did not get one and the same vDSO", ok);
	return TEST_OK;
}

DEFINE_SUITE("Threads share the vDSO", vdso_threads);
