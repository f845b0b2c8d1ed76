// SPDX-License-Identifier: GPL-2.0
/* perf wait diff: what has changed from one log to another, as waits in a second of each. */
#include "util/wait/log/diff.h"

#include <errno.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <subcmd/pager.h>

#include "util/output/file.h"
#include "util/output/terminal.h"
#include "util/wait/log/clock.h"
#include "util/wait/log/diff-columns.h"
#include "util/wait/log/reader.h"
#include "util/wait/log/report.h"
#include "util/wait/task-command.h"
#include "util/wait/task-keys.h"
#include "util/wait/task-names.h"

static const char * const side_names[] = { "before", "after" };

struct side {
	struct wait_command cmd;
	struct wait_log *log;
	struct wait_table table;
	const struct wait_node **rows;
};

struct diff {
	/* It checks the options, and has the keys and the output.  It gets no waits. */
	struct wait_run run;
	struct wait_command *cmd;
	struct side sides[NR_SIDES];
	u64 lost[TASK_NR_LOSSES];
	struct diff_row *rows;
	size_t nr_rows;
};

static const struct wait_source source = {
	TASK_WAIT_SOURCE,
};

static const struct wait_log_facts *facts_of(const struct diff *diff, int side)
{
	return wait_log__facts(diff->sides[side].log);
}

/* One log can be both sides, at two times. */
static int open_side(struct diff *diff, int index)
{
	struct wait_command *cmd = diff->cmd, *own = &diff->sides[index].cmd;

	*own = *cmd;
	own->msgs = (struct messages){};
	own->inputs = &cmd->inputs[index == AFTER ? cmd->nr_inputs - 1 : 0];
	own->nr_inputs = 1;
	if (index == BEFORE && cmd->earlier_time)
		own->time = cmd->earlier_time;

	if (cmd->cgroups.selector) {
		own->cgroups.selector = cgroup_selector__dup(cmd->cgroups.selector);
		if (!own->cgroups.selector)
			return -ENOMEM;
	}

	diff->sides[index].log = wait_log__open(own, 0);
	return diff->sides[index].log ? 0 : -EIO;
}

static int choose_keys(struct diff *diff)
{
	unsigned int both = wait_log__keys(diff->sides[BEFORE].log) &
			    wait_log__keys(diff->sides[AFTER].log);
	char keys[256];

	if (diff->cmd->opts.sort)
		return wait_run__add_keys(&diff->run, diff->cmd->opts.sort);
	if (!both)
		return messages__error(&diff->cmd->msgs, -EINVAL, "The logs have no key in common");

	if (both & TASK_DEFAULT_KEYS)
		both &= TASK_DEFAULT_KEYS;
	return wait_run__add_keys(&diff->run, wait_log__list_keys(both, keys, sizeof(keys)));
}

/* Return: -ENOENT if all went well, but -G matched nothing. */
static int read_side(struct diff *diff, struct side *side)
{
	struct wait_interval interval;
	int ret;

	side->table = diff->run.table;
	ret = wait_log__use_keys(side->log, wait_run__key_mask(&diff->run));
	while (!ret && (ret = wait_log__next(side->log, &interval)) > 0)
		ret = wait_log__tidy(side->log, &side->table);
	if (!ret)
		ret = wait_log__take(side->log, &side->table);
	if (ret)
		return ret;

	side->rows = wait_table__sorted(&side->table, NULL, WAIT_FIELD_TOTAL);
	if (!side->rows)
		return -ENOMEM;

	for (int i = 0; i < TASK_NR_LOSSES; i++)
		diff->lost[i] += wait_log__facts(side->log)->lost[i];
	ret = wait_log__finish(side->log);
	if ((!ret || ret == -ENOENT) && !wait_log__facts(side->log)->duration_ns)
		return messages__error(&side->cmd.msgs, -ENODATA, "The log does not tell its length");
	return ret;
}

static int read_sides(struct diff *diff)
{
	int errs[NR_SIDES];

	for (int i = 0; i < NR_SIDES; i++) {
		errs[i] = read_side(diff, &diff->sides[i]);
		if (errs[i] && errs[i] != -ENOENT)
			return errs[i];
	}
	if (errs[BEFORE] && errs[AFTER])
		return errs[AFTER];

	/* A cgroup that only one side has is a change like any other. */
	for (int i = 0; i < NR_SIDES; i++) {
		struct messages *msgs = &diff->sides[i].cmd.msgs;

		if (errs[i]) {
			messages__warn(msgs, "Warning: no cgroup in the log matches -G.");
			zfree(&msgs->error);
		}
	}

	if (strcmp(facts_of(diff, BEFORE)->waiters, facts_of(diff, AFTER)->waiters))
		messages__warn(&diff->cmd->msgs, "Warning: the logs were made with different -G or -p.");
	if (facts_of(diff, BEFORE)->unwatched != facts_of(diff, AFTER)->unwatched)
		messages__warn(&diff->cmd->msgs, "Warning: one log's kernel could not watch all reasons of the other.");
	if (!diff->cmd->opts.reasons && facts_of(diff, BEFORE)->reasons &&
	    facts_of(diff, AFTER)->reasons &&
	    facts_of(diff, BEFORE)->reasons != facts_of(diff, AFTER)->reasons)
		return messages__error(&diff->cmd->msgs, -EINVAL,
				       "The logs have not watched the same reasons: choose some with --reason");
	return 0;
}

/* The name of a cgroup is no part of what it is. */
static int node_cmp(const struct wait_table *table, const struct wait_node *a,
		    const struct wait_node *b)
{
	int order = a->level ? node_cmp(table, a->parent, b->parent) : 0;

	if (!order && a->cell.id != b->cell.id)
		order = a->cell.id < b->cell.id ? -1 : 1;
	if (!order)
		order = strcmp(a->cell.name, b->cell.name);
	if (!order && table->keys[a->level]->kind == WAIT_KEY_CALLER)
		order = strcmp(a->cell.detail, b->cell.detail);
	return order;
}

static int by_keys(const void *a, const void *b, void *table)
{
	return node_cmp(table, ((const struct diff_row *)a)->node,
			((const struct diff_row *)b)->node);
}

static int by_change(const void *a, const void *b, void *table)
{
	double x = fabs(((const struct diff_row *)a)->rates[CHANGE]);
	double y = fabs(((const struct diff_row *)b)->rates[CHANGE]);

	if (x != y)
		return x > y ? -1 : 1;
	return by_keys(a, b, table);
}

static void set_rates(const struct diff *diff, struct diff_row *row)
{
	for (int i = 0; i < NR_SIDES; i++)
		row->rates[i] = (double)row->total_ns[i] / facts_of(diff, i)->duration_ns;
	row->rates[CHANGE] = row->rates[AFTER] - row->rates[BEFORE];
}

static int pair_rows(struct diff *diff)
{
	struct wait_table *table = &diff->run.table;
	struct diff_row *rows, *last = NULL;
	size_t nr = 0;

	for (int i = 0; i < NR_SIDES; i++) {
		for (const struct wait_node **node = diff->sides[i].rows; *node; node++)
			nr++;
	}
	rows = calloc(nr + 1, sizeof(*rows));
	if (!rows)
		return -ENOMEM;

	nr = 0;
	for (int i = 0; i < NR_SIDES; i++) {
		for (const struct wait_node **node = diff->sides[i].rows; *node; node++) {
			rows[nr].node = *node;
			rows[nr++].total_ns[i] = wait_node__field(*node, WAIT_FIELD_TOTAL);
		}
	}
	qsort_r(rows, nr, sizeof(*rows), by_keys, table);

	for (size_t i = 0; i < nr; i++) {
		if (last && !by_keys(last, &rows[i], table)) {
			last->total_ns[BEFORE] += rows[i].total_ns[BEFORE];
			last->total_ns[AFTER] += rows[i].total_ns[AFTER];
		} else {
			last = &rows[diff->nr_rows++];
			*last = rows[i];
		}
		set_rates(diff, last);
	}
	qsort_r(rows, diff->nr_rows, sizeof(*rows), by_change, table);
	diff->rows = rows;
	return 0;
}

static void print_footer(struct diff *diff, size_t nr_shown)
{
	FILE *fp = diff->run.view.out.fp;

	if (nr_shown < diff->nr_rows)
		fprintf(fp, "\n%zu more changed less: see -E\n", diff->nr_rows - nr_shown);
	fputc('\n', fp);

	for (int i = 0; i < NR_SIDES; i++) {
		const struct wait_log_facts *facts = facts_of(diff, i);

		fprintf(fp, "# %-6s %10.2f ms/s in %s", side_names[i],
			(double)facts->waits.total / facts->duration_ns * MSEC_PER_SEC,
			LOG_LENGTH(facts->duration_ns));
		if (facts->to_ns)
			fprintf(fp, " from %s", LOG_TIME(facts->from_ns));
		fputc('\n', fp);
	}
}

static int print(struct diff *diff)
{
	struct wait_run *run = &diff->run;
	struct output *out = &run->view.out;
	size_t nr = min_t(size_t, diff->nr_rows, run->view.opts.max_rows);

	log_diff__add_columns(run);
	if (out->failed)
		return -ENOMEM;

	if (out->format->for_people)
		out->screen_width = terminal__width(out->fp);
	setup_pager();
	for (size_t i = 0; i < nr; i++)
		output__measure(out, &diff->rows[i]);
	output__fit(out);

	if (!run->view.opts.bare)
		output__header(out);
	if (!run->view.opts.bare && out->format->for_people)
		fputc('\n', out->fp);
	for (size_t i = 0; i < nr; i++)
		output__row(out, &diff->rows[i]);
	if (!run->view.opts.bare && out->format->for_people)
		print_footer(diff, nr);

	wait_run__add_number(run, "before_duration_ns", facts_of(diff, BEFORE)->duration_ns);
	wait_run__add_number(run, "after_duration_ns", facts_of(diff, AFTER)->duration_ns);
	wait_run__add_number(run, "before_wait_total_ns", facts_of(diff, BEFORE)->waits.total);
	wait_run__add_number(run, "after_wait_total_ns", facts_of(diff, AFTER)->waits.total);
	return wait_run__tell(run, 0, diff->lost);
}

static void take_messages(struct diff *diff)
{
	for (int i = 0; i < NR_SIDES; i++) {
		struct messages *msgs = &diff->sides[i].cmd.msgs;

		for (int w = 0; w < msgs->nr_warnings; w++)
			messages__warn(&diff->cmd->msgs, "%s: %s", side_names[i],
				       msgs->warnings[w]);
		if (msgs->error)
			messages__error(&diff->cmd->msgs, 0, "%s: %s", side_names[i], msgs->error);
		messages__exit(msgs);
	}
}

static int compare(struct diff *diff, FILE *fp)
{
	struct wait_command *cmd = diff->cmd;
	int err = wait_run__init(&diff->run, &source, &cmd->opts.view, diff->lost, fp, &cmd->msgs);

	if (!err)
		err = choose_keys(diff);
	if (!err)
		err = read_sides(diff);
	if (!err)
		err = pair_rows(diff);
	take_messages(diff);
	if (!err)
		err = print(diff);

	output__clear_columns(&diff->run.view.out);
	wait_run__exit(&diff->run);
	return err;
}

static int check_options(struct wait_command *cmd)
{
	const struct wait_view_opts *view = &cmd->opts.view;

	if (cmd->nr_inputs != NR_SIDES && !(cmd->nr_inputs == 1 && cmd->earlier_time))
		return messages__error(&cmd->msgs, -EINVAL,
				       "diff takes two logs, or one log and --time twice");
	if (!strcmp(cmd->inputs[0], "-") && !strcmp(cmd->inputs[cmd->nr_inputs - 1], "-"))
		return messages__error(&cmd->msgs, -EINVAL, "Only one log can be standard input");
	if (view->tree || view->histogram || view->interval_ms || cmd->has_fields)
		return messages__error(&cmd->msgs, -EINVAL,
				       "diff cannot be used with -F, -H, -I, -k or --histogram");
	if (view->format && !output_format__find(view->format)->has_columns)
		return messages__error(&cmd->msgs, -EINVAL, "diff prints text, -j or -x");

	cmd->opts.verdict = false;
	return 0;
}

int wait_log__diff(struct wait_command *cmd)
{
	struct diff diff = { .cmd = cmd };
	int err = check_options(cmd), write_err = 0;
	FILE *fp = NULL;

	for (int i = 0; i < NR_SIDES && !err; i++)
		err = open_side(&diff, i);
	if (!err) {
		fp = wait_log__open_output(cmd);
		err = fp ? compare(&diff, fp) : -EIO;
	}
	if (fp)
		write_err = output_file__close(fp, &cmd->msgs);

	take_messages(&diff);
	for (struct side *side = diff.sides; side < diff.sides + NR_SIDES; side++) {
		free(side->rows);
		wait_table__clear(&side->table);
		wait_log__close(side->log);
		wait_cgroups__exit(&side->cmd.cgroups);
	}
	free(diff.rows);
	return err ? err : write_err;
}
