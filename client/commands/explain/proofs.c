#include "client/commands/explain/proofs.h"

#include <unistd.h>

#include "client/base/text.h"
#include "client/io/files.h"
#include "client/io/output.h"
#include "client/record/process.h"
#include "client/render/figures.h"

/* A comment on a pull request holds 65,536 characters, and there can be several causes. */
#define LONGEST_PATCH_IN_MARKDOWN 16000

bool cause_is_proven(const cJSON *cause)
{
	return same_text(json_text(json_get(cause, "proof"), "status", ""), "proven");
}

static const char *patch_for_markdown(const cJSON *cause)
{
	const char *patch = json_text(json_get(cause, "proof"), "patch", NULL);

	return patch && strlen(patch) <= LONGEST_PATCH_IN_MARKDOWN ? patch : NULL;
}

const char *proof_text(const struct view *view, const cJSON *cause)
{
	const cJSON *proof = json_get(cause, "proof");
	const char *path = json_text(proof, "patch_file", NULL);

	if (!path || access(path, R_OK) != 0 ||
	    (view->format == FORMAT_MARKDOWN && patch_for_markdown(cause)))
		return json_text(proof, "reason", NULL);
	return text_format("To undo it: %s",
			   command_line_shown(COMMAND_LINE("git", "apply", path_shown(path))));
}

const char *proof_effort_text(const cJSON *result)
{
	bool is_proven = cause_is_proven(json_item(result, "causes", 0)) ||
			 cause_is_proven(json_item(json_get(result, "memory"), "causes", 0));

	return text_format("The experiments took %s and %.0f s%s.",
			   figure_plural(json_number(result, "builds"), "build"),
			   json_number(result, "experiment_seconds"),
			   is_proven ? "" : ", and proved no cause");
}

/* Tabs are part of the patch, and other controls are shown as escapes. */
static void print_patch_line(char *line)
{
	output_raw("   ");
	for (const char *part; (part = strsep(&line, "\t"));) {
		output_text(STYLE_PLAIN, part);
		output_raw(line ? "\t" : "\n");
	}
}

void proof_print_patch(const cJSON *cause)
{
	const char *patch = patch_for_markdown(cause);
	struct builder fence = {0};

	if (!patch)
		return;
	char *rest = text_format("%s", patch);

	for (builder_put(&fence, "```"); strstr(patch, builder_text(&fence));)
		builder_put(&fence, "`");
	output_raw("\n   <details><summary>The patch that undoes it</summary>\n\n");
	output_line(STYLE_PLAIN, "   %sdiff", builder_text(&fence));
	while (rest && *rest)
		print_patch_line(strsep(&rest, "\n"));
	output_line(STYLE_PLAIN, "   %s", builder_text(&fence));
	output_raw("\n   </details>\n");
}
