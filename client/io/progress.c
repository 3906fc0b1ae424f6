#include "client/io/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "client/base/json.h"
#include "client/base/text.h"
#include "client/io/output.h"

#define QUIET_SECONDS 0.4
#define BAR_WIDTH 20

/* The files of a diff load side by side, and share the bar. */
struct task {
	const char *stage, *path;
	double done, total;
};

static struct task *tasks;
static size_t task_count;
static double started;
static bool wanted, drawn;

double seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static bool can_draw(void)
{
	return isatty(STDERR_FILENO) && !same_text(getenv("TERM"), "dumb");
}

bool progress_begin(void)
{
	tasks = NULL;
	task_count = 0;
	started = seconds_now();
	wanted = can_draw();
	return wanted;
}

static struct task *find_task(const char *stage, const char *path)
{
	for (size_t i = 0; i < task_count; i++)
		if (same_text(tasks[i].stage, stage) && same_text(tasks[i].path, path))
			return &tasks[i];
	struct task *task = APPEND(tasks, task_count);

	*task = (struct task){.stage = stage, .path = path};
	return task;
}

void progress_show(double part, const char *label)
{
	char bar[BAR_WIDTH + 1] = {0};

	if (!can_draw())
		return;
	for (int i = 0; i < BAR_WIDTH; i++)
		bar[i] = i < (int)(part * BAR_WIDTH) ? '#' : '-';
	const char *line = text_format("[%s] %3.0f%% %s", bar, part * 100, label);

	fprintf(stderr, "\r%s\033[K",
		text_cut_end(text_safe(line), terminal_width(STDERR_FILENO) - 1));
	drawn = true;
}

static void draw(const char *stage)
{
	struct builder names = {0};
	double done = 0, total = 0;

	for (size_t i = 0; i < task_count; i++) {
		if (!same_text(tasks[i].stage, stage))
			continue;
		done += tasks[i].done;
		total += tasks[i].total;
		builder_join(&names, ", ", base_name(tasks[i].path));
	}
	progress_show(total > 0 ? LESSER(done / total, 1) : 0,
		      text_format("%s %s", stage, builder_text(&names)));
}

void progress_update(const cJSON *news)
{
	if (!wanted)
		return;
	struct task *task = find_task(json_text(news, "stage", ""), json_text(news, "path", ""));

	task->done = json_number(news, "done");
	task->total = json_number(news, "total");
	if (seconds_now() - started >= QUIET_SECONDS)
		draw(task->stage);
}

void progress_clear(void)
{
	if (drawn)
		fputs("\r\033[K", stderr);
	drawn = false;
}
