/* Go's package `testing`, by the format that benchstat reads too. */
#include "client/base/folders.h"
#include "client/compare/workload/harness/harness.h"
#include "client/io/files.h"

static void read_output(const struct transcript *transcript, struct results *results)
{
	struct result result = {.kind = FIGURE_MEAN, .first = transcript->start};
	struct match match;

	for (const struct transcript_line *line = transcript->lines;
	     line < transcript->lines + transcript->count; line++) {
		if (pattern_match("^pkg: (\\S+)$", line->text, &match))
			result.scope = match.groups[1];
		/* What a benchmark prints itself comes between its name and its figures. */
		if (pattern_match("^(Benchmark\\S*) *\\t", line->text, &match))
			result.name = match.groups[1];
		if (!result.name ||
		    !pattern_match("(?:^|\\t) *(\\d+)\\t *([\\d.]+) ns/op", line->text, &match))
			continue;
		result.cost = printed_number(match.groups[2]);
		result.last = line->time;
		results_add(results, result, result.cost * printed_number(match.groups[1]));
		result.name = NULL;
		result.first = line->time;
	}
}

/*
 * `go test` links its program anew for each run, and deletes it afterwards. So it is told to run
 * the program through this script, which keeps one copy of each build.
 */
#define KEEPER_NAME "perfq-keep-go-test"
static const char keeper_script[] = "#!/bin/sh\n"
				    "set -e\n"
				    "kept=${0%/*}/$(cksum <\"$1\" | tr ' ' -)/${1##*/}\n"
				    "[ -e \"$kept\" ] || install -D \"$1\" \"$kept\"\n"
				    "shift\n"
				    "exec \"$kept\" \"$@\"\n";

/*
 * It also strips the program. GOFLAGS is split at spaces, so quotes part the linker's two flags,
 * and the script is found by PATH.
 */
static void prepare(struct launch *launch, const char *scratch)
{
	const char *folder = path_in(scratch, "go-tests"), *script = path_in(folder, KEEPER_NAME);
	const char *programs = environment_get(launch->environment, "PATH");

	if (!path_exists(script)) {
		folder_make(folder);
		file_replace(script, keeper_script, strlen(keeper_script));
		chmod(script, S_IRWXU);
	}
	/* The variable replaces the flags that `go env -w` has saved. */
	if (!environment_get(launch->environment, "GOFLAGS")) {
		struct launch ask = {COMMAND_LINE("go", "env", "GOFLAGS"),
				     .environment = launch->environment};
		const char *saved = process_launch(&ask, OUTPUT_KEEP).output;

		launch_add_options(launch, "GOFLAGS", text_copy(saved, strcspn(saved, "\n")));
	}
	launch_add_options(launch, "GOFLAGS",
			   "-exec=" KEEPER_NAME " -ldflags=all='-s=false''-w=false'");
	launch->environment = environment_with(
		launch->environment, "PATH",
		text_format("%s:%s", programs ? programs : "/bin:/usr/bin", folder));
}

/* Each level of a name is matched on its own. The last can end in the number of CPUs. */
static const char *name_pattern(const char *name)
{
	struct builder pattern = {0};
	struct match match;
	bool has_count = pattern_match("^(.*)(-\\d+)$", name, &match);
	char *rest = text_format("%s", has_count ? match.groups[1] : name);

	for (const char *level; (level = strsep(&rest, "/"));)
		builder_join(&pattern, "$/", text_format("^%s", pattern_quote(level)));
	return text_format("%s%s$", builder_text(&pattern),
			   has_count ? text_format("(%s)?", match.groups[2]) : "");
}

static void narrow(struct launch *launch, const struct results *wanted)
{
	struct builder pattern = {0};

	for (size_t i = 0; i < wanted->count; i++)
		builder_join(&pattern, "|", name_pattern(wanted->items[i].name));
	launch_replace_option(launch, "^--?(?:test\\.)?bench", builder_text(&pattern));
}

const struct harness go_testing = {read_output, prepare, narrow, "\\bgo test\\b"};
