// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/perf_event.h>

#include "debug.h"
#include "hist.h"
#include "mem-info.h"
#include "sort.h"
#include "tests.h"

#define HIT		PERF_MEM_S(LVL, HIT)
#define LEVEL(x)	PERF_MEM_S(LVLNUM, x)
#define REMOTE		PERF_MEM_S(REMOTE, REMOTE)

static const struct {
	const char *key;
	u64 left, right;
	bool same_row;
} sources[] = {
	{ "mem", HIT | LEVEL(RAM), HIT | LEVEL(CXL), false },
	{ "mem", HIT | LEVEL(RAM), HIT | LEVEL(RAM) | REMOTE, false },
	{ "mem", HIT | LEVEL(RAM) | REMOTE | PERF_MEM_S(HOPS, 1),
		 HIT | LEVEL(RAM) | REMOTE | PERF_MEM_S(HOPS, 2), false },
	{ "mem", HIT | LEVEL(L1), PERF_MEM_S(LVL, MISS) | LEVEL(L1), false },
	{ "mem", HIT | PERF_MEM_S(LVL, L1), HIT | PERF_MEM_S(LVL, L2), false },
	{ "mem", HIT | LEVEL(L1), HIT | LEVEL(L1) | PERF_MEM_S(LVL, L1), true },
	{ "mem", HIT | LEVEL(L3), HIT | LEVEL(L3) | PERF_MEM_S(SNOOP, HITM), true },
	{ "snoop", PERF_MEM_S(SNOOPX, FWD), PERF_MEM_S(SNOOPX, PEER), false },
	{ "snoop", PERF_MEM_S(SNOOP, HIT), PERF_MEM_S(SNOOP, HIT) | LEVEL(L3), true },
};

static int test__hists_mem(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct hist_entry left = { .mem_info = mem_info__new() };
	struct hist_entry right = { .mem_info = mem_info__new() };
	enum sort_mode saved_mode = sort__mode;
	int ret = left.mem_info && right.mem_info ? TEST_OK : TEST_FAIL;

	sort__mode = SORT_MODE__MEMORY;

	for (size_t i = 0; i < ARRAY_SIZE(sources) && ret == TEST_OK; i++) {
		struct perf_hpp_fmt *fmt;

		mem_info__data_src(left.mem_info)->val = sources[i].left;
		mem_info__data_src(right.mem_info)->val = sources[i].right;

		reset_output_field();
		if (sort_dimension__add(&perf_hpp_list, sources[i].key, /*evlist=*/NULL,
					/*env=*/NULL, /*level=*/0)) {
			ret = TEST_FAIL;
			break;
		}

		fmt = list_first_entry(&perf_hpp_list.sorts, struct perf_hpp_fmt, sort_list);
		if (!fmt->cmp(fmt, &left, &right) != sources[i].same_row) {
			pr_debug("row %zu of the table should give %s\n", i,
				 sources[i].same_row ? "one row" : "two rows");
			ret = TEST_FAIL;
		}
	}

	reset_output_field();
	sort__mode = saved_mode;
	mem_info__put(left.mem_info);
	mem_info__put(right.mem_info);
	return ret;
}

DEFINE_SUITE("Compare hist entries by data source", hists_mem);
