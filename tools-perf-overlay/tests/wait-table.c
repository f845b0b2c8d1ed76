// SPDX-License-Identifier: GPL-2.0
/* The table of waits, and its views. */
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include "debug.h"
#include "util/wait/view.h"
#include "tests.h"

#define ODD_NAME	"/a,\"b\";\033"

struct entry {
	const char *cgroup, *holder;
};

static int fill_cgroup(void *ctx __maybe_unused, const void *entry, struct wait_cell *cell)
{
	cell->name = ((const struct entry *)entry)->cgroup;
	return 0;
}

static int fill_holder(void *ctx __maybe_unused, const void *entry, struct wait_cell *cell)
{
	cell->name = ((const struct entry *)entry)->holder;
	return 0;
}

static int fill_caller(void *ctx __maybe_unused, const void *entry __maybe_unused,
		       struct wait_cell *cell)
{
	cell->name = "inner";
	cell->detail = "inner\nouter";
	return 0;
}

static const struct wait_key cgroup_key = { .name = "cgroup", .fill = fill_cgroup };
static const struct wait_key holder_key = { .name = "holder", .fill = fill_holder, .blames = true };
static const struct wait_key caller_key = {
	.name = "caller", .fill = fill_caller, .kind = WAIT_KEY_CALLER,
	.detail_header = "stacktrace", .detail_member = "stack",
};

/* A whole wait, or with a holder a share of one. */
static int add(struct wait_table *table, const char *cgroup, const char *holder, u64 ns)
{
	struct entry entry = { cgroup, holder };
	u64 buckets[WAIT_NR_BUCKETS] = {};
	struct wait_totals totals = { .buckets = buckets };

	wait_times__add(&totals.times, ns);
	buckets[wait_bucket(ns)]++;
	return wait_table__add(table, &entry, &totals, holder);
}

static int test__buckets(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	for (unsigned int i = 1; i < WAIT_NR_BUCKETS; i++) {
		u64 start = wait_bucket_start(i), before = wait_bucket_start(i - 1);

		TEST_ASSERT_VAL("first of a bucket", wait_bucket(start) == i);
		TEST_ASSERT_VAL("last of a bucket", wait_bucket(start - 1) == i - 1);
		TEST_ASSERT_VAL("resolution", start - before <= max_t(u64, before / 4, 64));
	}
	TEST_ASSERT_VAL("longest", wait_bucket(~0ULL) == WAIT_NR_BUCKETS - 1);
	return TEST_OK;
}

static int test__fields(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const u64 expected[WAIT_NR_FIELDS] = {
		[WAIT_FIELD_COUNT] = 1000,	[WAIT_FIELD_TOTAL] = 500500000,
		[WAIT_FIELD_MAX] = 1000000,	[WAIT_FIELD_MIN] = 1000,
		[WAIT_FIELD_AVG] = 500500,	[WAIT_FIELD_P50] = 500000,
		[WAIT_FIELD_P90] = 900000,	[WAIT_FIELD_P99] = 990000,
	};
	struct wait_table table = {};
	int ret = TEST_OK;

	wait_table__add_key(&table, &cgroup_key);
	for (u64 us = 1; us <= 1000; us++)
		add(&table, us % 2 ? "/a" : "/b", NULL, us * 1000);

	for (int i = 0; i < WAIT_NR_FIELDS; i++) {
		s64 value = wait_node__field(&table.root, i);

		if (llabs(value - (s64)expected[i]) > (i < WAIT_FIELD_P50 ? 0 : 2000)) {
			pr_debug("field %d is %lld\n", i, (long long)value);
			ret = TEST_FAIL;
		}
	}
	wait_table__clear(&table);
	return ret;
}

static const struct {
	struct wait_view_opts opts;
	u64 interval_ns;
	const char *text;
} views[] = {
	{ {}, 0,
	  " contended   total wait   cgroup        holder\n\n"
	  "         1      7.00 us   /a,\"b\";\\x1b   /hog\n"
	  "         1      6.00 us   /web          /hog\n"
	  "         1      2.00 us   /web          [wakeup]\n" },
	{ { .tree = true, .bare = true }, 0,
	  "         1      8.00 us   53.33%   /web\n"
	  "         1      6.00 us   75.00%       /hog\n"
	  "         1      2.00 us   25.00%       [wakeup]\n"
	  "         1      7.00 us   46.67%   /a,\"b\";\\x1b\n"
	  "         1      7.00 us  100.00%       /hog\n" },
	{ { .histogram = true, .bare = true, .max_rows = 1 }, 0,
	  "         1      7.00 us   /a,\"b\";\\x1b   /hog\n"
	  "                4.10 us -    8.19 us            1   |########################################\n\n"
	},
	{ { .sep = ",", .max_rows = 2 }, 1500000000,
	  "# output: interval, contended, total wait, cgroup, holder\n"
	  "1.500000, 1, 7000,\"/a,\"\"b\"\";\033\", /hog\n"
	  "1.500000, 1, 6000, /web, /hog\n" },
	{ { .format = "json", .max_rows = 1 }, 0,
	  "{\"cgroup\": \"/a,\\\"b\\\";\\u001b\", \"holder\": \"/hog\", \"contended\": 1, \"wait_total_ns\": 7000, \"wait_max_ns\": 7000, \"wait_min_ns\": 7000, \"avg_wait_ns\": 7000}\n"
	},
	{ { .format = "folded", .max_rows = 2 }, 0,
	  "/a,\"b\"\\x3b\\x1b;/hog 7000\n/web;/hog 6000\n" },
};

static bool prints(struct wait_view_opts opts, const struct wait_table *table, u64 interval_ns,
		   const char *expected)
{
	struct wait_view view;
	char *text = NULL;
	size_t size;
	FILE *fp = open_memstream(&text, &size);
	bool same;

	if (!fp)
		return false;

	opts.fields = "contended";
	opts.order = "wait_total";
	if (!wait_view__init(&view, &opts, "contended", fp, NULL))
		wait_view__print(&view, table, interval_ns);
	fclose(fp);

	same = !strcmp(text, expected);
	if (!same)
		pr_debug("Expected:\n%sGot:\n%s", expected, text);
	free(text);
	return same;
}

static int test__views(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct wait_table table = {}, stacks = {};
	bool ok = true;

	wait_table__add_key(&table, &cgroup_key);
	wait_table__add_key(&table, &holder_key);
	add(&table, "/web", NULL, 8000);
	add(&table, "/web", "/hog", 6000);
	add(&table, "/web", "[wakeup]", 2000);
	add(&table, ODD_NAME, NULL, 7000);
	add(&table, ODD_NAME, "/hog", 7000);

	for (size_t i = 0; i < ARRAY_SIZE(views); i++)
		ok &= prints(views[i].opts, &table, views[i].interval_ns, views[i].text);

	wait_table__add_key(&stacks, &cgroup_key);
	wait_table__add_key(&stacks, &caller_key);
	add(&stacks, "/web", NULL, 5);
	ok &= prints((struct wait_view_opts){ .format = "folded" }, &stacks, 0,
		     "/web;outer;inner 5\n");
	ok &= prints((struct wait_view_opts){ .sep = ",", .stacks = true, .bare = true }, &stacks,
		     0, "1, 5, /web, inner, inner: outer\n");
	ok &= prints((struct wait_view_opts){ .sep = "t", .stacks = true, .bare = true }, &stacks,
		     0, "1t 5t /webt innert\"inner: outer\"\n");

	wait_table__clear(&table);
	wait_table__clear(&stacks);
	return ok ? TEST_OK : TEST_FAIL;
}

/* A wait that is still going on gives an interval its time, and is counted when it ends. */
static int test__parts(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct wait_totals part = { .times = { .total = 4000, .max = 4000, .overhang = -4000 } };
	struct entry entry = { .cgroup = "/web" };
	struct wait_table table = {};
	bool ok;

	wait_table__add_key(&table, &cgroup_key);
	wait_table__add(&table, &entry, &part, /*share=*/false);
	ok = prints((struct wait_view_opts){ .sep = ",", .bare = true }, &table, 0,
		    "0, 4000, /web\n");

	add(&table, "/web", NULL, 300);
	wait_table__add(&table, &entry, &part, /*share=*/false);
	ok &= wait_node__field(&table.root, WAIT_FIELD_MIN) == 300;
	ok &= wait_node__field(&table.root, WAIT_FIELD_AVG) == 300;

	wait_table__clear(&table);
	return ok ? TEST_OK : TEST_FAIL;
}

static struct test_case tests__wait_table[] = {
	TEST_CASE("Buckets of wait times", buckets),
	TEST_CASE("Totals and percentiles", fields),
	TEST_CASE("Text, tree, CSV, JSON and folded views", views),
	TEST_CASE("Parts of a wait", parts),
	{ .name = NULL, }
};

struct test_suite suite__wait_table = {
	.desc = "Table of waits",
	.test_cases = tests__wait_table,
};
