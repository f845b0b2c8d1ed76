// SPDX-License-Identifier: GPL-2.0
/* perf wait -i: show a log in any of the views of a live run. */
#include "util/wait/log/report.h"

#include <errno.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/output/file.h"
#include "util/wait/log/clock.h"
#include "util/wait/log/file.h"
#include "util/wait/log/reader.h"
#include "util/wait/task-command.h"
#include "util/wait/task-keys.h"
#include "util/wait/task-names.h"
#include "util/wait/task-verdict.h"

struct report {
	struct wait_run run;
	struct wait_command *cmd;
	struct wait_log *log;
	const struct wait_log_facts *facts;
	/* The length of the intervals that are not yet printed. */
	u64 length_ns;
	bool has_printed;
	const char *unwatched[TASK_WAIT_NR_REASONS];
	char time[LOG_TIME_SIZE], from[LOG_TIME_SIZE], to[LOG_TIME_SIZE];
};

static int summarize(struct wait_run *run)
{
	struct report *report = container_of(run, struct report, run);
	const struct wait_log_facts *facts = report->facts;
	int nr = task_wait_reasons__list(facts->unwatched, report->unwatched);

	wait_run__add_number(run, "unknown_ns", facts->unknown_ns);
	wait_run__add_list(run, "unwatched_reasons", report->unwatched, nr);
	if (facts->to_ns) {
		wait_run__add_text(run, "from", log_time__utc(report->from, facts->from_ns));
		wait_run__add_text(run, "to", log_time__utc(report->to, facts->to_ns));
	}

	for (int i = 0; i < nr; i++)
		messages__warn(run->msgs, "Warning: the log's kernel could not watch the reason %s.",
			       report->unwatched[i]);
	return 0;
}

static void print_footer(struct wait_run *run)
{
	const struct wait_log_facts *facts = container_of(run, struct report, run)->facts;

	if (run->view.out.format->for_people && facts->to_ns)
		fprintf(run->view.out.fp, "\n# From %s to %s%s%s%s%s\n", LOG_TIME(facts->from_ns),
			LOG_TIME(facts->to_ns), *facts->host ? " on " : "", facts->host,
			*facts->waiters ? ", made with" : "", facts->waiters);
}

static const struct wait_source source = {
	TASK_WAIT_SOURCE,
	.summarize	= summarize,
	.footer		= print_footer,
};

static int print_verdict(struct wait_run *run, u64 interval_ns)
{
	struct report *report = container_of(run, struct report, run);
	FILE *fp = run->view.out.fp;

	if (interval_ns && report->has_printed)
		fputc('\n', fp);
	if (interval_ns && run->view.out.time)
		fprintf(fp, "# %s\n", run->view.out.time);
	else if (interval_ns)
		fprintf(fp, "# %.3f s\n", (double)interval_ns / NSEC_PER_SEC);

	return task_verdict__print(fp, &run->table, /*cgroups=*/NULL, report->length_ns,
				   run->view.opts.max_rows);
}

static int choose_keys(struct report *report)
{
	struct task_wait_opts *opts = &report->cmd->opts;
	unsigned int has = wait_log__keys(report->log);
	char keys[256];
	int err;

	/* A verdict can do without objects and holders. */
	if (opts->verdict && (has & TASK_DEFAULT_KEYS) != TASK_DEFAULT_KEYS) {
		opts->verdict = false;
		messages__warn(&report->cmd->msgs, "Note: a verdict needs a log with the keys %s.",
			       wait_log__list_keys(TASK_DEFAULT_KEYS, keys, sizeof(keys)));
	}

	if (opts->verdict) {
		report->run.print = print_verdict;
		err = wait_run__add_keys(&report->run, TASK_VERDICT_KEYS);
	} else {
		wait_log__list_keys(has, keys, sizeof(keys));
		err = wait_run__add_keys(&report->run, opts->sort ? opts->sort : keys);
		has = ~0U;
	}
	if (err)
		return err;
	return wait_log__use_keys(report->log, wait_run__key_mask(&report->run) & has);
}

/* Print all that was read since the last time, which ends with @last. */
static int print(struct report *report, const struct wait_interval *last)
{
	struct wait_view *view = &report->run.view;
	int err = wait_log__take(report->log, &report->run.table);

	view->out.time = NULL;
	if (view->opts.interval_ms && last->time_ns && view->out.format->for_people)
		view->out.time = log_time__local(report->time, last->time_ns);
	else if (view->opts.interval_ms && last->time_ns)
		view->out.time = log_time__utc(report->time, last->time_ns);

	if (!err)
		err = wait_run__print(&report->run,
				      last->end_ns ? last->end_ns : report->facts->duration_ns);
	report->has_printed = true;
	report->length_ns = 0;
	return err;
}

/* Whether -I wants @next in a table of its own: for its length, or as there is a gap before it. */
static bool starts_table(const struct report *report, const struct wait_interval *last,
			 const struct wait_interval *next)
{
	u64 wanted = (u64)report->run.view.opts.interval_ms * NSEC_PER_MSEC;
	u64 start = next->end_ns - next->length_ns;

	if (!wanted || !report->length_ns)
		return false;
	if (next->end_ns && max(start, last->end_ns) - min(start, last->end_ns) > NSEC_PER_MSEC)
		return true;
	return report->length_ns + max(last->length_ns, next->length_ns) / 2 > wanted;
}

static int read_log(struct report *report)
{
	struct wait_interval last = {}, next;
	struct wait_log *log = report->log;
	int ret;

	while ((ret = wait_log__peek(log, &next)) > 0) {
		ret = starts_table(report, &last, &next) ? print(report, &last) : 0;
		if (!ret)
			ret = min(wait_log__next(log, &last), 0);
		if (!ret)
			ret = wait_log__tidy(log, &report->run.table);
		if (ret)
			return ret;
		report->length_ns += last.length_ns;
	}

	if (!ret)
		ret = wait_log__finish(log);
	if (!ret)
		ret = print(report, &last);
	if (ret)
		return ret;

	report->run.waits = report->facts->waits;
	report->run.duration_ns = report->facts->duration_ns;
	return wait_run__finish(&report->run);
}

static bool is_input(const struct wait_command *cmd, const char *path)
{
	struct stat out, in;

	if (!path || stat(path, &out) || !S_ISREG(out.st_mode))
		return false;

	for (int i = 0; i < cmd->nr_inputs; i++) {
		const char *input = cmd->inputs[i];
		int err = strcmp(input, "-") ? stat(input, &in) : fstat(STDIN_FILENO, &in);

		if (!err && in.st_dev == out.st_dev && in.st_ino == out.st_ino)
			return true;
	}
	return false;
}

FILE *wait_log__open_output(struct wait_command *cmd)
{
	if (is_input(cmd, cmd->output) || is_input(cmd, cmd->opts.view.page)) {
		messages__error(&cmd->msgs, -EINVAL, "The report would overwrite the log");
		return NULL;
	}
	return log_file__open_report(cmd->output ? cmd->output : "-", &cmd->msgs);
}

static int refuse_percentiles(const struct wait_view *view, struct messages *msgs)
{
	for (int i = 0; i < view->nr_fields; i++) {
		if (view->fields[i] >= WAIT_FIELD_P50)
			return messages__error(msgs, -EINVAL, "A log lacks percentiles, as those of its intervals cannot be added up: see --histogram");
	}
	return 0;
}

static int report_to(struct report *report, FILE *fp)
{
	struct wait_command *cmd = report->cmd;
	int err;

	err = wait_run__init(&report->run, &source, &cmd->opts.view, report->facts->lost, fp,
			     &cmd->msgs);
	if (!err)
		err = refuse_percentiles(&report->run.view, &cmd->msgs);
	if (!err)
		err = choose_keys(report);
	if (!err)
		err = read_log(report);
	wait_run__exit(&report->run);
	return err;
}

int wait_log__report(struct wait_command *cmd)
{
	struct report report = { .cmd = cmd, .log = wait_log__open(cmd, 0) };
	FILE *fp = report.log ? wait_log__open_output(cmd) : NULL;
	int err = -EIO, write_err = 0;

	if (fp) {
		report.facts = wait_log__facts(report.log);
		err = report_to(&report, fp);
		write_err = output_file__close(fp, &cmd->msgs);
	}
	wait_log__close(report.log);
	return err ? err : write_err;
}
