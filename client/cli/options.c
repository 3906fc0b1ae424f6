#include "client/cli/options.h"

#include "client/base/memory.h"
#include "client/cli/hints.h"
#include "client/cli/option_groups.h"
#include "client/io/output.h"

struct parser {
	struct invocation *invocation;
	const struct command *origin;
	char *const *next;
	bool skimming;
};

/* One way to write an option. */
struct spelling {
	const struct option_spec *option;
	const char *prefix;
	cJSON *target;
};

struct search {
	const char *name;
	struct spelling exact, abbreviated;
	struct builder candidates;
	size_t candidate_count;
};

static void consider(struct search *search, struct spelling spelling)
{
	const char *full = text_format("%s%s", spelling.prefix, spelling.option->name);

	if (search->exact.option || !starts_with(full, search->name))
		return;
	if (same_text(full, search->name)) {
		search->exact = spelling;
		return;
	}
	if (spelling.option->help &&
	    !strstr(builder_text(&search->candidates), text_format("'--%s'", full))) {
		search->abbreviated = spelling;
		search->candidate_count++;
		builder_join(&search->candidates, " or ", text_format("'--%s'", full));
	}
}

static void search_group(struct search *search, const struct invocation *invocation,
			 const struct option_group *group)
{
	for (const struct option_spec *option = group->options; option->name; option++) {
		cJSON *target = option->parameter ? invocation->params : invocation->settings;

		consider(search, (struct spelling){option, "", target});
		if (option->kind == OPTION_FLAG && starts_with(search->name, "no-"))
			consider(search, (struct spelling){option, "no-", target});
		if (group->per_side) {
			consider(search,
				 (struct spelling){option, "old-", invocation->side_params[0]});
			consider(search,
				 (struct spelling){option, "new-", invocation->side_params[1]});
		}
	}
}

static struct search search_command(const struct invocation *invocation,
				    const struct command *command, const char *name)
{
	struct search search = {.name = name};

	for (size_t i = 0; command->groups && command->groups[i]; i++)
		search_group(&search, invocation, command->groups[i]);
	search_group(&search, invocation, &general_options);
	return search;
}

static _Noreturn void refuse(const struct invocation *invocation, const char *word)
{
	const char *hint = hint_for(word);

	if (hint)
		fail_with((struct failure){
			"usage", .message = text_format("unknown option '%s': %s", word, hint)});
	usage_fail(invocation, "unknown option '%s'", word);
}

/* As in perf, the start of a name will do if it fits one option only. */
static struct spelling find_long(const struct parser *parser, const char *name)
{
	const struct invocation *invocation = parser->invocation;
	struct search search = search_command(invocation, invocation->command, name);

	if (search.exact.option)
		return search.exact;
	if (parser->origin) {
		struct spelling kept = search_command(invocation, parser->origin, name).exact;

		if (kept.option && !kept.option->parameter)
			return kept;
	}
	if (search.candidate_count == 1)
		return search.abbreviated;
	if (parser->skimming)
		return (struct spelling){0};
	if (search.candidate_count)
		usage_fail(invocation, "'--%s' could be %s", name,
			   builder_text(&search.candidates));
	refuse(invocation, text_format("--%s", name));
}

static const char *letter_name(const struct command *command, char letter)
{
	for (size_t i = 0; command && command->letters && command->letters[i].letter; i++)
		if (command->letters[i].letter == letter)
			return command->letters[i].name;
	return letter == 'h' ? "help" : NULL;
}

static struct spelling find_short(const struct parser *parser, char letter)
{
	const char *name = letter_name(parser->origin, letter);

	if (!name)
		name = letter_name(parser->invocation->command, letter);
	if (!name && !parser->skimming)
		refuse(parser->invocation, text_format("-%c", letter));
	return name ? find_long(parser, name) : (struct spelling){0};
}

static void apply(struct parser *parser, struct spelling spelling, const char *value)
{
	const struct option_spec *option = spelling.option;
	bool needs_value = option->argument && option->argument[0] != '[';

	if (value && !option->argument)
		usage_fail(parser->invocation, "--%s takes no value", option->name);
	if (!value && needs_value) {
		if (!*parser->next)
			usage_fail(parser->invocation, "--%s%s needs a value: %s", spelling.prefix,
				   option->name, option->argument);
		value = *parser->next++;
	}
	if (same_text(spelling.prefix, "no-"))
		json_remove(spelling.target, option_key(option));
	else if (!parser->skimming || option->kind == OPTION_FLAG || option->kind == OPTION_TEXT ||
		 (option->kind == OPTION_CUSTOM && !option->parameter))
		option_store(parser->invocation, option, value, spelling.target);
}

static void read_long(struct parser *parser, const char *word)
{
	size_t length = strcspn(word, "=");
	struct spelling spelling = find_long(parser, text_copy(word, length));

	if (spelling.option)
		apply(parser, spelling, word[length] ? word + length + 1 : NULL);
}

static void read_letters(struct parser *parser, const char *letters)
{
	for (; *letters; letters++) {
		struct spelling spelling = find_short(parser, *letters);

		if (!spelling.option)
			return;
		if (spelling.option->argument) {
			apply(parser, spelling, letters[1] ? letters + 1 : NULL);
			return;
		}
		apply(parser, spelling, NULL);
	}
}

static struct invocation *read_all(struct parser parser, const struct command *command)
{
	struct invocation *invocation = memory_get(sizeof(*invocation));

	*invocation = (struct invocation){
		.command = command,
		.origin = parser.origin,
		.params = cJSON_CreateObject(),
		.side_params = {cJSON_CreateObject(), cJSON_CreateObject()},
		.settings = cJSON_CreateObject(),
	};
	parser.invocation = invocation;
	if (command->rewrite)
		parser.next = command->rewrite(parser.next);
	while (*parser.next) {
		const char *word = *parser.next++;

		if (invocation->has_operand_mark || word[0] != '-' || !word[1])
			option_add_operand(invocation, NULL, word);
		else if (same_text(word, "--"))
			invocation->has_operand_mark = true;
		else if (word[1] == '-')
			read_long(&parser, word + 2);
		else
			read_letters(&parser, word + 1);
	}
	return invocation;
}

struct invocation *options_parse(const struct command *command, const struct command *origin,
				 char *const *arguments)
{
	return read_all((struct parser){.origin = origin, .next = arguments}, command);
}

struct invocation *options_skim(const struct command *command, char *const *arguments)
{
	return read_all((struct parser){.next = arguments, .skimming = true}, command);
}
