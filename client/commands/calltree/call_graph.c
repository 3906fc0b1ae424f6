#include "client/commands/calltree/call_graph.h"

#include <ctype.h>
#include <stdlib.h>

#include "client/cli/options.h"

#define WORDS                                                                                      \
	"graph, flat, fractal or folded; a threshold in percent, then a limit; caller or callee; " \
	"function, srcline or address; percent, period or count"

/* As in perf, a word stands for the first of these that starts with it. */
static bool take_word(struct invocation *invocation, const char *word)
{
	static const char *const words[][2] = {
		{"graph", "type"},   {"flat", "type"},	   {"fractal", "type"}, {"folded", "type"},
		{"caller", "order"}, {"callee", "order"},  {"function", "key"}, {"address", "key"},
		{"srcline", "key"},  {"percent", "value"}, {"period", "value"}, {"count", "value"},
	};

	for (size_t i = 0; i < COUNT_OF(words); i++) {
		if (!starts_with(words[i][0], word))
			continue;
		json_set_text(same_text(words[i][1], "value") ? invocation->settings
							      : invocation->params,
			      words[i][1], words[i][0]);
		return true;
	}
	return false;
}

static void take_number(struct invocation *invocation, const char *word, unsigned position)
{
	static const struct option_spec numbers[] = {
		{"call-graph's threshold", "threshold", OPTION_NUMBER, .argument = "PERCENT"},
		{"call-graph's limit", "print_limit", OPTION_COUNT, .argument = "N"},
	};

	if (position >= COUNT_OF(numbers))
		usage_fail(invocation,
			   "--call-graph takes a threshold and a limit, and '%s' is a third number",
			   word);
	option_store(invocation, &numbers[position], word, invocation->params);
}

void call_graph_parse(struct invocation *invocation, const struct option_spec *option,
		      const char *value)
{
	unsigned numbers = 0;

	for (const char **word = option_split(value); *word; word++) {
		if (isdigit((unsigned char)**word) || **word == '.' || **word == '-')
			take_number(invocation, *word, numbers++);
		else if (same_text(*word, "none"))
			usage_fail(invocation, "for costs with no call graph, use 'perfq report'");
		else if (same_text(*word, "branch"))
			usage_fail(invocation, "for branch history, use 'perfq streams'");
		else if (!take_word(invocation, *word))
			usage_fail(invocation, "unknown word '%s' in --%s (there are " WORDS ")",
				   *word, option->name);
	}
}
