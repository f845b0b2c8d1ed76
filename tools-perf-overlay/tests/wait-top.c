// SPDX-License-Identifier: GPL-2.0
/* perf wait top with no kernel and no terminal: its sums, its keys and its screens. */
#include <linux/kernel.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "debug.h"
#include "util/cgroup/tree.h"
#include "util/wait/table.h"
#include "util/wait/task-keys.h"
#include "util/wait/top/keys.h"
#include "util/wait/top/rollup.h"
#include "util/wait/top/screen.h"
#include "tests.h"

#define POD	"/kubepods/pod7c1e4b52-1111-2222-3333-444455556666"
#define MAX_ROWS	60
#define MAX_COLS	200

static const int keys[] = {
	TASK_KEY_CGROUP, TASK_KEY_REASON, TASK_KEY_CULPRIT, TASK_KEY_CAUSE, TASK_KEY_OBJECT,
};

struct fixture {
	struct top_view		view;
	struct top_rollups	rollups;
	struct wait_key		keys[ARRAY_SIZE(keys)];
	struct wait_table	table;
	struct top_canvas	canvas;
	/* A character that is not ASCII is kept as a '?' in each of its columns. */
	char			screen[MAX_ROWS][MAX_COLS + 1];
	bool			failed;
};

/* The entry is a cursor in an array of names, one for each key. */
static int fill(void *ctx __maybe_unused, const void *entry, struct wait_cell *cell)
{
	const char ***next = (void *)entry;

	cell->name = *(*next)++;
	return 0;
}

static int roll_up(struct top_names *names, struct top_name *cgroup)
{
	struct fixture *f = container_of(names, struct fixture, view.history.names);

	return top_rollups__fill(&f->rollups, names, cgroup);
}

/* As in most of Unicode, characters from U+3000 on are wide. */
static int byte_width(unsigned char c)
{
	if ((c & 0xc0) == 0x80)
		return 0;
	return c >= 0xe3 ? 2 : 1;
}

static void put(struct top_canvas *canvas, enum top_style style __maybe_unused, const char *text)
{
	struct fixture *f = container_of(canvas, struct fixture, canvas);
	int x = canvas->x;

	for (; *text; text++) {
		unsigned char c = *text;

		f->failed |= c < ' ' || c == 0x7f || (c > 0x7f && !canvas->utf8);
		for (int n = byte_width(c); n; n--, x++) {
			f->failed |= x < 0 || x >= canvas->cols || canvas->y >= canvas->rows;
			if (!f->failed)
				f->screen[canvas->y][x] = c > 0x7f ? '?' : c;
		}
	}
}

static struct fixture *fixture__new(void)
{
	struct fixture *f = zalloc(sizeof(*f));
	unsigned int mask = 0;

	if (!f)
		return NULL;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		f->keys[i] = task_wait_keys[keys[i]];
		f->keys[i].fill = fill;
		wait_table__add_key(&f->table, &f->keys[i]);
		mask |= 1U << keys[i];
	}
	f->rollups.tree = cgroup_tree__new();
	f->rollups.format = CGROUP_FORMAT_SHORT;
	f->view.history.names.roll_up = roll_up;
	f->canvas.cols = 79;
	f->canvas.rows = 24;
	f->canvas.put = put;
	top_view__init(&f->view, mask, (int []){ TASK_KEY_OBJECT }, 1);
	return f;
}

static int fixture__end(struct fixture *f)
{
	bool failed = f->failed;

	wait_table__clear(&f->table);
	top_view__exit(&f->view);
	top_rollups__exit(&f->rollups);
	cgroup_tree__delete(f->rollups.tree);
	free(f);
	return failed ? TEST_FAIL : TEST_OK;
}

static void add(struct fixture *f, const char *cgroup, const char *reason, const char *culprit,
		const char *object, u64 ms)
{
	const char **next = (const char *[]) { cgroup, reason, culprit, reason, object };
	struct wait_totals totals = {};

	wait_times__add(&totals.times, ms * NSEC_PER_MSEC);
	f->failed |= wait_table__add(&f->table, &next, &totals, /*share=*/true);
}

static void end_second(struct fixture *f)
{
	f->failed |= top_view__add(&f->view, &f->table, NSEC_PER_SEC, 0);
	wait_table__clear(&f->table);
}

/* '\n' is Enter, '\033' is Escape. */
static void press(struct fixture *f, const char *typed)
{
	for (; *typed; typed++) {
		int key = *typed == '\n' ? TOP_KEY_OPEN : *typed == '\033' ? TOP_KEY_BACK : *typed;

		f->failed |= top_view__press(&f->view, key);
	}
}

static void draw(struct fixture *f)
{
	for (int y = 0; y < MAX_ROWS; y++)
		sprintf(f->screen[y], "%*s", MAX_COLS, "");
	top_screen__draw(&f->view, &f->canvas);
}

/* Check the lines from @y on, which are given without their spaces at the end. */
static void expect(struct fixture *f, int y, const char *lines)
{
	draw(f);
	for (; *lines; y++) {
		int len = strcspn(lines, "\n");
		const char *rest = f->screen[y] + len;

		if (strncmp(f->screen[y], lines, len) || rest[strspn(rest, " ")]) {
			pr_debug("line %d is\n%.80s\nand not\n%.*s\n", y, f->screen[y], len, lines);
			f->failed = true;
		}
		lines += len + (lines[len] == '\n');
	}
}

static void add_incident(struct fixture *f)
{
	add(f, POD "/web", "cpu", "/batch", "", 500);
	add(f, POD "/web", "quota", POD, POD, 250);
	add(f, POD "/web", "filelock", "/logger", "/app.log", 250);
	add(f, POD "/web", "ran", "[other]", "", 40);
	add(f, POD "/proxy", "cpu", "/batch", "", 125);
	add(f, "/batch", "cpu", "/batch", "", 250);
	add(f, "/batch", "ran", "[other]", "", 900);
	add(f, "/logger", "ran", "[other]", "", 10);
	end_second(f);
}

static int test__drill_down(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct fixture *f = fixture__new();

	TEST_ASSERT_VAL("no memory", f);
	add_incident(f);
	expect(f, 1, " 3 cgroups waited 1.38 s in 1.00 s\n"
	       "   Waited     Ran Reasons          History    Cgroup\n"
	       ">  1.00 s 40.0 ms ccccccccqqqqffff          # pod:7c1e4b52/web\n"
	       "   250 ms  900 ms cccc                      # /batch\n"
	       "   125 ms       - cc                        - pod:7c1e4b52/proxy\n\n");
	expect(f, 18, "  50%  cpu       /batch ran instead");

	press(f, "\n");
	expect(f, 1, " pod:7c1e4b52/web: 1.00 s in 1.00 s\n"
	       "   Waited   Share Reasons          History    Culprit\n"
	       ">  500 ms     50% cccccccc                  # /batch\n"
	       "   250 ms     25% ffff                      # /logger\n"
	       "   250 ms     25% qqqq                      # pod:7c1e4b52\n\n");
	press(f, "j\n");
	expect(f, 3, ">  250 ms    100% ffffffffffffffff          # filelock: /app.log\n\n");

	press(f, "m");
	expect(f, 2, "        , /batch\n"
	       "        |    , /logger\n"
	       "        |    |    , pod:7c1e4b52\n"
	       " Self   |    |    |  Rest  Waiter\n"
	       ">      50%  25%  25%       pod:7c1e4b52/web\n"
	       "  25%                      /batch\n");

	/* The limit of its pod is now its own. */
	press(f, "rr");
	expect(f, 5, "> 25%  62%  25%       pod:7c1e4b52\n  25%                 /batch\n\n");

	press(f, "c");
	expect(f, 3, ">  875 ms     64% cccccccccccccc            # /batch");
	return fixture__end(f);
}

static int test__choices(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct fixture *f = fixture__new();

	TEST_ASSERT_VAL("no memory", f);
	add_incident(f);
	press(f, "/POD:\n");
	expect(f, 1, " 2 cgroups waited 1.12 s in 1.00 s");
	press(f, "\033\t\t");
	expect(f, 1, " 1 cgroup waited 250 ms in 1.00 s");
	press(f, "\033ss");
	expect(f, 3, ">  250 ms  900 ms cccc                      # /batch");

	/* The cursor follows /batch to the top, and web stays for a while. */
	press(f, "ssj");
	add(f, "/batch", "io", "/batch", "sda", 2000);
	end_second(f);
	expect(f, 3, ">  2.00 s       - iiiiiiiiiiiiiiii         .# /batch\n"
	       "        -       -                          #  pod:7c1e4b52/web");

	press(f, "w");
	expect(f, 1, " 3 cgroups waited 3.38 s in 2.00 s");
	press(f, "www<");
	expect(f, 1, " 3 cgroups waited 1.38 s in 1.00 s");
	press(f, "W");
	expect(f, 1, " 1 cgroup waited 2.00 s in 1.00 s");
	return fixture__end(f);
}

static int test__pause(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct fixture *f = fixture__new();

	TEST_ASSERT_VAL("no memory", f);
	add_incident(f);
	press(f, "p");
	for (int i = 0; i < 500; i++) {
		add(f, "/db", "io", "/batch", "sda", 100);
		end_second(f);
	}
	press(f, "\n\033");
	expect(f, 1, " 3 cgroups waited 1.38 s in 1.00 s");
	press(f, "p");
	expect(f, 1, " 1 cgroup waited 50.0 s in 500 s");
	press(f, "www");
	expect(f, 1, " 4 cgroups waited 51.4 s in 501 s");
	return fixture__end(f);
}

static int test__churn(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const char * const names[] = { "/a", "/b", "/c" };
	const int seconds = 2 * TOP_MAX_INTERVALS, jobs = 150, culprits = ARRAY_SIZE(names);
	struct fixture *f = fixture__new();
	const struct top_history *history;

	TEST_ASSERT_VAL("no memory", f);
	history = &f->view.history;

	for (int second = 0; second < seconds; second++) {
		char path[32];

		for (int i = 0; i < jobs * culprits; i++) {
			scnprintf(path, sizeof(path), "cgroup:%d", second * jobs + i / culprits);
			add(f, path, "cpu", names[i % culprits], "", 1);
		}
		add(f, "/db", "io", "/batch", "sda", 7);
		f->failed |= top_history__add(&f->view.history, &f->table, NSEC_PER_SEC, 0);
		wait_table__clear(&f->table);
	}

	/* The jobs have waited 108 s, of which there is room for only some. */
	press(f, "www");
	f->failed |= f->view.list.waited_ns != (u64)seconds * (jobs * culprits + 7) * NSEC_PER_MSEC;
	f->failed |= strcmp(f->view.list.entries[0]->name->cell.name, "[other]");
	f->failed |= f->view.list.entries[1]->waited_ns != (u64)seconds * 7 * NSEC_PER_MSEC;
	f->failed |= f->view.list.nr > TOP_MAX_CGROUPS + TOP_MAX_DETAILED_ROWS / culprits;

	/* What no row has any more is freed, but for the cgroup at the cursor. */
	top_history__rewind(&f->view.history, 0);
	top_sum__clear(&f->view.history.total, &f->view.history.names);
	f->failed |= top_names__nr(&history->names) != 1;
	return fixture__end(f);
}

/* Whatever is typed on whatever screen, put() must get only text, and only where it fits. */
static int test__random(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const char typed[] = "\n\n\n\033\033jjkmcsr\t/wp<>[]{}W!?x";
	static const char * const names[] = {
		"/a", "/a/\033[2J\r\n", "/%s%n", "/\xff\xc2\x9b", "[idle]", POD "/web", "",
		"/\u65e5\u672c\u8a9e\u65e5\u672c\u8a9e\u65e5\u672c\u8a9e\u65e5\u672c\u8a9e/\u202e x",
	};
	struct fixture *f = fixture__new();
	unsigned int seed = 17;

#define ANY(array)	array[rand_r(&seed) % ARRAY_SIZE(array)]
	TEST_ASSERT_VAL("no memory", f);
	for (int i = 0; i < 3000 && !f->failed; i++) {
		add(f, ANY(names), top_reason__name(rand_r(&seed) % TOP_NR_REASONS), ANY(names),
		    ANY(names), 1ULL << rand_r(&seed) % 30);
		if (i % 8 == 0)
			end_second(f);

		press(f, (char []){ ANY(typed), '\0' });
		f->canvas.cols = rand_r(&seed) % MAX_COLS;
		f->canvas.rows = rand_r(&seed) % MAX_ROWS;
		f->canvas.utf8 = rand_r(&seed) % 2;
		f->canvas.color = rand_r(&seed) % 2;
		draw(f);
	}
	return fixture__end(f);
}

static struct test_case tests__wait_top[] = {
	TEST_CASE("Drill-down, heat map and roll-up", drill_down),
	TEST_CASE("Filter, order, window and steps", choices),
	TEST_CASE("A pause loses no time", pause),
	TEST_CASE("Totals as cgroups come and go", churn),
	TEST_CASE("Random keys, sizes and names", random),
	{ .name = NULL, }
};

struct test_suite suite__wait_top = {
	.desc = "Screens of perf wait top",
	.test_cases = tests__wait_top,
};
