#include "client/compare/experiment/history.h"

#include <ctype.h>

/* Each commit of a log begins with this byte, at the start of an entry or a line. */
#define COMMIT_MARK "\1"
#define LOG_FORMAT "--format=%x01%H %P%x02%s"
#define LOG(...)                                                                            \
	GIT("-c", "log.showSignature=false", "-c", "log.follow=false", "log", "--no-color", \
	    "--no-ext-diff", "--no-textconv", "--no-relative", LOG_FORMAT, __VA_ARGS__)
/* A line with fewer letters and digits, such as a brace, stands in too many places to be traced. */
#define FEWEST_LETTERS 2

static struct history_step read_commit(const char *text, bool is_undone)
{
	char *subject = text_copy(text + 1, strcspn(text + 1, "\n")), *ids = strsep(&subject, "\2");
	const char *commit = strsep(&ids, " "), *parent = strsep(&ids, " ");

	/* The first commit of a repository, or of a shallow clone, stands for its own parent. */
	parent = parent && *parent ? parent : commit;
	return (struct history_step){.from = is_undone ? commit : parent,
				     .to = is_undone ? parent : commit,
				     .commit = commit,
				     .subject = subject,
				     .is_undone = is_undone,
				     .merged = strsep(&ids, " ")};
}

/* The commits that only `old` has, the newest first; or those that only `new` has, the oldest. */
static struct finished log_of(const struct repository *repository, const char *old, const char *new,
			      bool is_undone, const char *const *options)
{
	struct command_line command = {0};

	command_line_extend(&command, LOG("--topo-order",
					  is_undone ? text_format("%s..%s", new, old)
						    : text_format("%s..%s", old, new),
					  is_undone ? NULL : "--reverse"));
	command_line_extend(&command, options);
	return git_run(repository_of_user(repository), command.words);
}

static void go_to(struct history *history, const char *start, const char *commit)
{
	const char *at = history->count ? history->steps[history->count - 1].to : start;

	if (!same_text(at, commit))
		*APPEND(history->steps, history->count) =
			(struct history_step){.from = at, .to = commit};
}

struct history history_between(const struct repository *repository, const char *old,
			       const char *new)
{
	const char *last = new ? new : repository_find_commit(repository, "--after", "HEAD");
	struct history history = {0};

	for (int is_undone = 1; is_undone >= 0; is_undone--) {
		struct finished log = log_of(
			repository, old, last, is_undone,
			COMMAND_LINE("-z", "-m", "--first-parent", "--name-only", "--no-renames"));

		EACH_ENTRY (entry, log) {
			const char *text = entry + (*entry == '\n');

			if (starts_with(text, COMMIT_MARK)) {
				struct history_step step = read_commit(text, is_undone);

				go_to(&history, old, step.from);
				*APPEND(history.steps, history.count) = step;
			} else if (*text && history.count) {
				command_line_add(&history.steps[history.count - 1].paths, text);
			}
		}
	}
	go_to(&history, old, last);
	go_to(&history, old, new);
	return history;
}

struct history_step history_step_of(const struct repository *repository, const char *commit,
				    bool is_undone)
{
	struct finished log = git_try(repository_of_user(repository), LOG("-1", commit, "--"));

	return log.status == 0 ? read_commit(log.output, is_undone) : (struct history_step){0};
}

struct history history_of_branch(const struct repository *repository,
				 const struct history_step *merge)
{
	struct finished fork = git_try(
		repository_of_user(repository),
		GIT("merge-base", merge->is_undone ? merge->to : merge->from, merge->merged));

	if (fork.status != 0)
		return (struct history){0};
	return merge->is_undone ? history_between(repository, merge->merged, git_line(fork))
				: history_between(repository, git_line(fork), merge->merged);
}

/* A hunk of some commit, as it leads from the old side towards the new one. */
struct traced_hunk {
	size_t step;
	struct command_line lines[2];
};

static void add_line(struct command_line *lines, const char *line)
{
	struct builder plain = {0};
	size_t letters = 0;

	for (; *line && *line != '\n'; line++) {
		letters += isalnum((unsigned char)*line) != 0;
		if (!isspace((unsigned char)*line))
			builder_add(&plain, line, 1);
	}
	if (letters >= FEWEST_LETTERS)
		command_line_add(lines, builder_text(&plain));
}

struct trace {
	struct history history;
	struct traced_hunk *hunks;
	size_t count;
};

static void read_patches(struct trace *trace, struct finished log, bool is_undone)
{
	char *rest = text_format("%s", log.output);
	struct traced_hunk *hunk = NULL;

	for (const char *line; (line = strsep(&rest, "\n"));) {
		if (starts_with(line, COMMIT_MARK))
			*APPEND(trace->history.steps, trace->history.count) =
				read_commit(line, is_undone);
		if (starts_with(line, "@@ ") && trace->history.count) {
			hunk = APPEND(trace->hunks, trace->count);
			hunk->step = trace->history.count - 1;
		} else if (hunk && (*line == '-' || *line == '+')) {
			add_line(&hunk->lines[(*line == '+') != is_undone], line + 1);
		} else if (*line != '\\') {
			hunk = NULL;
		}
	}
}

static bool has_any_line(const struct command_line *lines, const struct command_line *sought)
{
	for (size_t i = 0; i < lines->count; i++)
		for (size_t j = 0; j < sought->count; j++)
			if (same_text(lines->words[i], sought->words[j]))
				return true;
	return false;
}

/*
 * Goes backwards from the slow text for SLOW, and forwards from the fast text for FAST. A hunk that
 * has a sought line on that side is related, and its other side is sought from then on.
 */
static void follow_lines(const struct trace *trace, struct command_line sought, size_t side,
			 bool *is_related)
{
	for (size_t i = 0; i < trace->count; i++) {
		const struct traced_hunk *hunk =
			&trace->hunks[side == SLOW ? trace->count - 1 - i : i];

		if (!has_any_line(&hunk->lines[side], &sought))
			continue;
		is_related[hunk->step] = true;
		if (hunk->lines[!side].count)
			command_line_extend(&sought, hunk->lines[!side].words);
	}
}

/* The uncommitted changes are one more commit. */
static void read_uncommitted(struct trace *trace, const struct edits *edits, const char *head)
{
	struct snapshot committed = snapshot_of_commit(edits->repository, head);
	struct finished patch = git_run(repository_for_reading(edits->repository),
					GIT("diff-tree", "-p", "-M", "-U0",
					    snapshot_tree(edits->repository, &committed),
					    snapshot_tree(edits->repository, edits->slow)));

	*APPEND(trace->history.steps, trace->history.count) = (struct history_step){.from = head};
	read_patches(trace, patch, false);
}

struct history history_of_edits(const struct repository *repository, const char *old,
				const char *new, const struct edits *edits, const bool *set)
{
	const char *last = new ? new : repository_find_commit(repository, "--after", "HEAD");
	struct command_line options = {0}, sought[2] = {0};
	struct trace trace = {0};
	struct history related = {0};

	command_line_add(&options, "--no-merges", "-p", "-M", "-U0", "--histogram",
			 "--inter-hunk-context=0", "--");
	for (size_t i = 0; i < edits->count; i++)
		for (size_t side = 0; set[i] && side < 2; side++) {
			command_line_add(&options,
					 edits->files[edits->list[i].file].sides[side].path);
			for (const char *line = edits->list[i].texts[side]; line;
			     line = strchr(line + (*line != 0), '\n'))
				add_line(&sought[side], line + (*line == '\n'));
		}
	for (int is_undone = 1; is_undone >= 0; is_undone--)
		read_patches(&trace, log_of(repository, old, last, is_undone, options.words),
			     is_undone);
	size_t committed = trace.history.count;

	if (!new)
		read_uncommitted(&trace, edits, last);
	bool *is_related = memory_get(trace.history.count + 1);
	bool has_lines = sought[FAST].count || sought[SLOW].count;

	for (size_t side = 0; side < 2; side++)
		follow_lines(&trace, sought[side], side, is_related);
	for (size_t i = 0; i < trace.history.count; i++)
		if (is_related[i] || (!has_lines && (i < committed || !related.count)))
			*APPEND(related.steps, related.count) = trace.history.steps[i];
	return related;
}
