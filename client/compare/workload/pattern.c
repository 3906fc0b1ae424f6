#include "client/compare/workload/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "client/base/memory.h"

struct compiled {
	const char *pattern;
	pcre2_code *code;
	pcre2_match_data *data;
	struct compiled *next;
};

static pcre2_code *compile(const char *pattern, int *error)
{
	size_t offset;

	return pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, 0, error, &offset, NULL);
}

const char *pattern_fault(const char *pattern)
{
	unsigned char message[256];
	int error;
	pcre2_code *code = compile(pattern, &error);
	bool is_valid = code != NULL;

	pcre2_code_free(code);
	if (is_valid)
		return NULL;
	pcre2_get_error_message(error, message, sizeof(message));
	return text_format("%s", message);
}

static const struct compiled *compiled_once(const char *pattern)
{
	static struct compiled *known;
	struct compiled *compiled = known;
	int error;

	while (compiled && compiled->pattern != pattern)
		compiled = compiled->next;
	if (compiled)
		return compiled;
	compiled = heap_resize(NULL, sizeof(*compiled));
	*compiled = (struct compiled){pattern, compile(pattern, &error),
				      pcre2_match_data_create(MOST_GROUPS, NULL), known};
	return known = compiled;
}

bool pattern_match(const char *pattern, const char *line, struct match *match)
{
	const struct compiled *compiled = compiled_once(pattern);
	int count = pcre2_match(compiled->code, (PCRE2_SPTR)line, PCRE2_ZERO_TERMINATED, 0, 0,
				compiled->data, NULL);

	if (count < 0)
		return false;
	const size_t *ends = pcre2_get_ovector_pointer(compiled->data);

	*match = (struct match){0};
	/* A count of 0 says that there are more groups than we have room for. */
	for (size_t i = 0; i < (count ? (size_t)count : MOST_GROUPS); i++) {
		if (ends[2 * i] == PCRE2_UNSET || ends[2 * i] > ends[2 * i + 1])
			continue;
		match->groups[i] = text_copy(line + ends[2 * i], ends[2 * i + 1] - ends[2 * i]);
		match->after[i] = line + ends[2 * i + 1];
	}
	return true;
}

size_t pattern_group_called(const char *pattern, const char *name)
{
	int number =
		pcre2_substring_number_from_name(compiled_once(pattern)->code, (PCRE2_SPTR)name);

	return number > 0 && number < MOST_GROUPS ? (size_t)number : 0;
}

const char *pattern_quote(const char *text)
{
	struct builder quoted = {0};

	for (; *text; text++) {
		if (strchr("\\.+*?()|[]{}^$", *text))
			builder_put(&quoted, "\\");
		builder_add(&quoted, text, 1);
	}
	return builder_text(&quoted);
}
