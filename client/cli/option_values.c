/* Turns an option's text into JSON. */
#include <math.h>
#include <stdlib.h>

#include "client/base/memory.h"
#include "client/cli/options.h"
#include "client/io/files.h"

#define FILE_SCHEME "file://"

const char *option_key(const struct option_spec *option)
{
	return option->parameter ? option->parameter : option->name;
}

static _Noreturn void refuse(const struct invocation *invocation, const struct option_spec *option,
			     const char *wanted, const char *value)
{
	usage_fail(invocation, "--%s takes %s, not '%s'", option->name, wanted, value);
}

/* Where the bracket that opens before `at` closes; NULL if it never does, as in operator<. */
static const char *closing_bracket(const char *at)
{
	for (int depth = 1; *at; at++) {
		depth += (strchr("<([", *at) != NULL) - (strchr(">)]", *at) != NULL);
		if (!depth)
			return at;
	}
	return NULL;
}

const char **option_split(const char *value)
{
	const char **items = NULL;
	size_t count = 0;

	for (const char *at = value;; at++) {
		const char *end = *at && strchr("<([", *at) ? closing_bracket(at + 1) : NULL;

		if (end)
			at = end;
		if (*at && *at != ',')
			continue;
		value += strspn(value, " ");
		if (at > value)
			*APPEND(items, count) = text_copy(value, (size_t)(at - value));
		if (!*at)
			break;
		value = at + 1;
	}
	*APPEND(items, count) = NULL;
	return items;
}

static cJSON *integer_value(const struct invocation *invocation, const struct option_spec *option,
			    const char *value)
{
	bool is_count = option->kind == OPTION_COUNT;
	char *end;
	long long number = strtoll(value, &end, 10);

	if (end == value || *end || number < (is_count ? 0 : -1) ||
	    number > (is_count ? UINT32_MAX : INT32_MAX))
		refuse(invocation, option, is_count ? "a whole number from 0 to 4294967295" : "ids",
		       value);
	return cJSON_CreateNumber((double)number);
}

static cJSON *number_value(const struct invocation *invocation, const struct option_spec *option,
			   const char *value)
{
	char *end;
	double number = strtod(value, &end);

	if (end == value || (*end && !same_text(end, "%")) || !isfinite(number) || number < 0)
		refuse(invocation, option, "a number of 0 or more", value);
	return cJSON_CreateNumber(number);
}

static cJSON *choice_value(const struct invocation *invocation, const struct option_spec *option,
			   const char *value)
{
	if (strchr(value, '|') ||
	    !strstr(text_format("|%s|", option->argument), text_format("|%s|", value)))
		refuse(invocation, option, option->argument, value);
	return cJSON_CreateString(value);
}

static void append_item(const struct invocation *invocation, const struct option_spec *option,
			const char *item, cJSON *target)
{
	json_append(target, option_key(option),
		    option->kind == OPTION_INTEGERS ? integer_value(invocation, option, item)
						    : cJSON_CreateString(item));
}

static void append_items(const struct invocation *invocation, const struct option_spec *option,
			 const char *value, cJSON *target)
{
	for (const char **item = option_split(value); *item; item++) {
		if (!starts_with(*item, FILE_SCHEME)) {
			append_item(invocation, option, *item, target);
			continue;
		}
		char *rest = file_read_text(*item + strlen(FILE_SCHEME));

		for (const char *line; (line = strsep(&rest, "\r\n"));)
			if (*line)
				append_item(invocation, option, line, target);
	}
	/* An empty variable in a script must not silently lift the filter. */
	if (!json_has(target, option_key(option)))
		refuse(invocation, option, "a list of one or more", value);
}

void option_store(struct invocation *invocation, const struct option_spec *option,
		  const char *value, cJSON *target)
{
	const char *key = option_key(option);

	if (!value && option->kind != OPTION_CUSTOM) {
		json_set(target, key, cJSON_CreateTrue());
		return;
	}
	switch (option->kind) {
	case OPTION_FLAG:
	case OPTION_TEXT:
		json_set_text(target, key, value);
		break;
	case OPTION_CHOICE:
		json_set(target, key, choice_value(invocation, option, value));
		break;
	case OPTION_PATH:
		json_set_text(target, key, path_absolute(value));
		break;
	case OPTION_COUNT:
		json_set(target, key, integer_value(invocation, option, value));
		break;
	case OPTION_NUMBER:
		json_set(target, key, number_value(invocation, option, value));
		break;
	case OPTION_NAMES:
	case OPTION_INTEGERS:
		append_items(invocation, option, value, target);
		break;
	case OPTION_REPEATED:
		append_item(invocation, option, value, target);
		break;
	case OPTION_CUSTOM:
		option->parse(invocation, option, value);
		break;
	}
}
