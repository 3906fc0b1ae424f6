#include "client/io/json_print.h"

#include "client/base/text.h"
#include "client/io/output.h"

/* How many levels of a value are spread over lines on a terminal. */
#define SPREAD_LEVELS 2

static void print_string(const char *text)
{
	const char *plain = text;

	output_raw("\"");
	for (const char *at = text; *at;) {
		const char *start = at;
		uint32_t character = text_next(&at);
		bool quoted = character == '"' || character == '\\';

		if (!quoted && character != NOT_UTF8 && !text_is_control(character))
			continue;
		output_bytes(plain, (size_t)(start - plain));
		plain = at;
		if (quoted || character == '\n')
			output_bytes((char[]){'\\', (char)(quoted ? *start : 'n')}, 2);
		else
			output_raw(text_format("\\u%04x", LESSER(character, 0xfffd)));
	}
	output_raw(plain);
	output_raw("\"");
}

static void print_scalar(const cJSON *value)
{
	if (cJSON_IsString(value))
		print_string(value->valuestring);
	else if (cJSON_IsNumber(value))
		output_raw(json_digits(value));
	else if (cJSON_IsBool(value))
		output_raw(cJSON_IsTrue(value) ? "true" : "false");
	else
		output_raw("null");
}

static void break_line(size_t level)
{
	output_raw("\n");
	output_spaces(2 * level);
}

static void print_value(const cJSON *value, size_t level)
{
	bool object = cJSON_IsObject(value);
	bool spread = level < SPREAD_LEVELS && (object || cJSON_IsObject(value->child));

	if (!object && !cJSON_IsArray(value)) {
		print_scalar(value);
		return;
	}
	output_raw(object ? "{" : "[");
	for (const cJSON *child = value->child; child; child = child->next) {
		if (spread)
			break_line(level + 1);
		if (object) {
			print_string(child->string);
			output_raw(spread ? ": " : ":");
		}
		print_value(child, level + 1);
		if (child->next)
			output_raw(",");
		else if (spread)
			break_line(level);
	}
	output_raw(object ? "}" : "]");
}

void json_print(const cJSON *value)
{
	print_value(value, output_is_terminal() ? 0 : SPREAD_LEVELS);
	output_raw("\n");
}

const char *json_one_line(const cJSON *value)
{
	struct output_buffer line = {0};

	output_redirect(&line);
	print_value(value, SPREAD_LEVELS);
	output_redirect(NULL);
	return builder_text(&line.text);
}
