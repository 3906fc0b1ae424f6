#include "client/compare/tree/tool_wrapper.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/io/output.h"
#include "client/record/process.h"

static bool matches(const char *word, const char *const *patterns)
{
	while (*patterns && fnmatch(*patterns, word, 0) != 0)
		patterns++;
	return *patterns != NULL;
}

static bool has_word(const char *const *words, const char *const *patterns)
{
	while (*words && !matches(*words, patterns))
		words++;
	return *words != NULL;
}

/* A list without the items that match. Empty items stay, since in PATH they mean something. */
static const char *list_without(const char *list, const char *separator,
				bool (*matches_item)(const char *item, const char *context),
				const char *context)
{
	struct builder kept = {0};
	char *rest = text_copy(list, strlen(list));
	bool is_first = true;

	for (const char *item; (item = strsep(&rest, separator));) {
		if (matches_item(item, context))
			continue;
		builder_put(&kept, is_first ? "" : separator);
		builder_put(&kept, item);
		is_first = false;
	}
	return builder_text(&kept);
}

static bool makes_linker_strip(const char *option, UNUSED const char *context)
{
	return matches(option, COMMAND_LINE("-[sS]", "--strip-all", "--strip-debug"));
}

/* NULL if nothing is left of it. */
static const char *without_stripping(const char *option)
{
	if (starts_with(option, "-Wl,"))
		option = list_without(option, ",", makes_linker_strip, NULL);
	return matches(option, COMMAND_LINE("-s", "-Wl", "-g0", "-ggdb0")) ? NULL : option;
}

/* `-g` comes first, so that a level of the build's own wins. */
static const char *const *for_c_compiler(const char *const *words)
{
	struct command_line line = {0};

	/* A build may read the text that these give, which `-g` would change. */
	if (has_word(words, COMMAND_LINE("-E", "-S", "-M", "-MM", "-cc1*")))
		return words;
	while (*words && **words != '-' && **words != '@')
		command_line_add(&line, *words++);
	command_line_add(&line, "-g");
	for (; *words; words++) {
		if (!starts_with(*words, "-X") || !words[1]) {
			command_line_add(&line, without_stripping(*words));
			continue;
		}
		/* The next word is an option of another tool. */
		if (!same_text(*words, "-Xlinker") || !makes_linker_strip(words[1], NULL))
			command_line_add(&line, words[0], words[1]);
		words++;
	}
	if (getenv(ALIGN_VARIABLE))
		command_line_add(&line, "-falign-functions=64");
	return line.words;
}

/*
 * cargo's own setting would give symbols other hashes, which reorders the code, and would have
 * build scripts compile C with frame pointers. Of two values for one option, rustc takes the last.
 */
static const char *const *for_rustc(const char *const *words)
{
	struct command_line line = {0};

	for (const char *const *word = words; *word; word++)
		if (matches(*word, COMMAND_LINE("link-arg=-s", "-Clink-arg=-s")))
			command_line_add(&line, **word == '-' ? "-Cstrip=none" : "strip=none");
		else
			command_line_add(&line, *word);
	if (!has_word(words, COMMAND_LINE("-g", "*debuginfo=[12]", "*debuginfo=full")))
		command_line_add(&line, "-Cdebuginfo=1");
	command_line_add(&line, "-Cstrip=none");
	if (getenv(ALIGN_VARIABLE))
		command_line_add(&line, "-Cllvm-args=-align-all-functions=6");
	return line.words;
}

/* The variable replaces the flags that `go env -w` has saved, so Go is asked for them. */
static void set_go_flags(const char *go, const char *folder)
{
	struct finished asked = process_run(COMMAND_LINE(go, "env", "GOFLAGS"), NULL, OUTPUT_KEEP);
	bool has_space = strpbrk(folder, " \t") != NULL;

	/* Go's flags have no way to write a quote within a path. */
	if (asked.status != 0 || strpbrk(folder, "'\"") || strstr(asked.output, "-toolexec"))
		return;
	setenv("GOFLAGS",
	       text_format(has_space ? "\"-toolexec='%s/" GO_TOOL_WRAPPER "'\" %.*s"
				     : "-toolexec=%s/" GO_TOOL_WRAPPER " %.*s",
			   folder, (int)strcspn(asked.output, "\n"), asked.output),
	       true);
}

/* `go run` and `go test` also pass these flags, unasked. */
static const char *const *for_go_tool(const char *const *words)
{
	struct command_line line = {0};

	if (!same_text(base_name(*words), "link"))
		return words;
	for (; *words; words++)
		if (!matches(*words, COMMAND_LINE("-[sw]", "-[sw]=true", "--[sw]")))
			command_line_add(&line, *words);
	return line.words;
}

/* With any other option, the build may depend on what strip does. */
static bool only_strips(const char *const *words)
{
	for (words++; *words; words++)
		if (**words == '-' &&
		    !matches(*words, COMMAND_LINE("-[sSgdxXp]", "--strip-all", "--strip-debug",
						  "--strip-unneeded", "--discard-*")))
			return false;
	return true;
}

void tool_wrapper_run(const char *const *words)
{
	if (!words[0] || !words[1] || !words[2])
		fail(TOOL_WRAPPER_OPTION " is for the builds of 'perfq compare'");
	const char *folder = words[0], *kind = words[1], *path = getenv("PATH");

	words += 2;
	/* ccache, in a compiler's place, looks for that compiler on PATH, and must not find us. */
	if (path && same_text(kind, "cc"))
		setenv("PATH", list_without(path, ":", same_text, folder), true);
	if (same_text(kind, "cc"))
		words = for_c_compiler(words);
	else if (same_text(kind, "rustc"))
		words = for_rustc(words);
	else if (same_text(kind, "go"))
		set_go_flags(*words, folder);
	else if (same_text(kind, "go-tool"))
		words = for_go_tool(words);
	else if (only_strips(words))
		exit(EXIT_SUCCESS);
	execvp(*words, (char *const *)words);
	fail("cannot run %s: %s", *words, strerror(errno));
}
