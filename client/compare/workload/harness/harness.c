#include "client/compare/workload/harness/harness.h"

const char *harness_names_pattern(const struct results *wanted)
{
	struct builder pattern = {0};

	for (size_t i = 0; i < wanted->count; i++)
		builder_join(&pattern, "|",
			     text_format("^%s$", pattern_quote(wanted->items[i].name)));
	return builder_text(&pattern);
}

void launch_add_options(struct launch *launch, const char *variable, const char *options)
{
	const char *own = environment_get(launch->environment, variable);

	launch->environment = environment_with(launch->environment, variable,
					       own ? text_format("%s %s", options, own) : options);
}

bool launch_replace_option(struct launch *launch, const char *name_pattern, const char *value)
{
	struct command_line line = {0};
	struct match match;
	bool has_option = false;

	for (const char *const *word = launch->words; *word; word++) {
		if (!pattern_match(name_pattern, *word, &match) ||
		    (*match.after[0] && *match.after[0] != '=')) {
			command_line_add(&line, *word);
			continue;
		}
		command_line_add(&line, text_format("%s=%s", match.groups[0], value));
		word += !*match.after[0] && word[1];
		has_option = true;
	}
	launch->words = line.words;
	return has_option;
}
