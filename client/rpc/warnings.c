#include "client/rpc/warnings.h"

#include "client/base/memory.h"
#include "client/base/names.h"
#include "client/io/spool.h"

/* Of a kind whose warnings each say something else, this many stand in its line. */
#define MOST_JOINED 3

static bool shows_all;

void warnings_show_all(void)
{
	shows_all = true;
}

/* Whether warnings of this code differ only in the file that they are about. */
static bool repeats_by_file(const cJSON *warning)
{
	static const char codes[] = " truncated damaged-records hardware-trace deep-forks "
				    "nothing-selected missing-source stale-source no-wait-stacks "
				    "untimed-samples no-cycles filtered-branches ";

	return json_has(warning, "share") ||
	       strstr(codes, text_format(" %s ", json_text(warning, "code", "")));
}

static const char *message_of(const cJSON *warning)
{
	const char *message = spool_reword(json_text(warning, "message", ""));

	return shows_all ? message : name_fold(message);
}

static bool is_of_kind(const cJSON *warning, const cJSON *first)
{
	return !json_flag(warning, "minor") &&
	       same_text(json_text(warning, "code", ""), json_text(first, "code", ""));
}

/* The gravest warning speaks for those that only repeat it. */
static const char *summary_of_kind(const cJSON *first)
{
	const cJSON *gravest = NULL;
	struct builder text = {0}, rest = {0};
	size_t count = 0, shown = 0;

	for (const cJSON *warning = first; warning; warning = warning->next) {
		if (!is_of_kind(warning, first))
			continue;
		count++;
		if (!repeats_by_file(warning) && shown < MOST_JOINED) {
			builder_join(&text, ". Also: ", message_of(warning));
			shown++;
		} else if (repeats_by_file(warning) &&
			   (!gravest ||
			    json_number(warning, "share") > json_number(gravest, "share"))) {
			gravest = warning;
		}
	}
	if (gravest) {
		builder_join(&text, ". Also: ", message_of(gravest));
		shown++;
	}
	if (count > shown)
		builder_put(&rest, text_format("%zu more with -v", count - shown));
	if (json_number(gravest, "code_share") > 0 &&
	    (count > 1 || !strchr(builder_text(&text), '%')))
		builder_join(&rest, "; ",
			     text_format("affects up to %.1f%% of a recording",
					 json_number(gravest, "code_share")));
	return text_format(rest.length ? "%s (%s)" : "%s%s", builder_text(&text),
			   builder_text(&rest));
}

cJSON *warnings_lines(const cJSON *result)
{
	const cJSON *warnings = json_get(result, "warnings"), *warning;
	cJSON *lines = cJSON_CreateArray(), *seen = cJSON_CreateObject();

	cJSON_ArrayForEach (warning, warnings) {
		const char *code = json_text(warning, "code", "");

		if (!shows_all && (json_flag(warning, "minor") || json_has(seen, code)))
			continue;
		json_set(seen, code, cJSON_CreateTrue());
		const char *text = shows_all ? message_of(warning) : summary_of_kind(warning);

		cJSON_AddItemToArray(lines, cJSON_CreateString(text_format("%s [%s]", text, code)));
	}
	return lines;
}
