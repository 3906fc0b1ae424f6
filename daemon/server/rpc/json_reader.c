#include "server/rpc/json_reader.h"

#include <ctype.h>
#include <stdlib.h>

#include "server/process/limits.h"

struct json_scan {
	const char *start, *at, *end;
	size_t depth, deepest, values;
	const char *malformed; /* the first thing that is not JSON, but that cJSON would take */
	bool has_nul;
};

static bool take_one_of(struct json_scan *scan, const char *choices)
{
	bool found = scan->at < scan->end && *scan->at && strchr(choices, *scan->at);

	scan->at += found;
	return found;
}

static size_t take_digits(struct json_scan *scan)
{
	const char *first = scan->at;

	while (scan->at < scan->end && isdigit((unsigned char)*scan->at))
		scan->at++;
	return (size_t)(scan->at - first);
}

static bool take_number(struct json_scan *scan)
{
	take_one_of(scan, "-");
	if (take_one_of(scan, "0") ? take_digits(scan) > 0 : take_digits(scan) == 0)
		return false;
	if (take_one_of(scan, ".") && !take_digits(scan))
		return false;
	if (!take_one_of(scan, "eE"))
		return true;
	take_one_of(scan, "+-");
	return take_digits(scan) > 0;
}

/* cJSON reads \u0000, and any \u without four hex digits, as the end of the string. */
static bool take_escape(struct json_scan *scan)
{
	if (!take_one_of(scan, "u"))
		return take_one_of(scan, "\"\\/bfnrt");
	for (int i = 0; i < 4; i++)
		if (!take_one_of(scan, "0123456789abcdefABCDEF"))
			return false;
	scan->has_nul |= memcmp(scan->at - 4, "0000", 4) == 0;
	return true;
}

static bool take_rest_of_string(struct json_scan *scan)
{
	while (scan->at < scan->end) {
		char byte = *scan->at++;

		if (byte == '"')
			return true;
		if (!byte || (byte == '\\' && !take_escape(scan)))
			return false;
	}
	return true;
}

static bool take_other(struct json_scan *scan)
{
	char byte = *scan->at++;

	if (byte == '"')
		return take_rest_of_string(scan);
	if (byte == '[' || byte == '{') {
		scan->depth++;
		scan->deepest = GREATER(scan->deepest, scan->depth);
	} else if ((byte == ']' || byte == '}') && scan->depth) {
		scan->depth--;
	}
	scan->values += byte == ',' || byte == '[' || byte == '{';
	return (unsigned char)byte >= ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

/* Moves past the next number, and returns its start. NULL at the end, or at a fault. */
static const char *next_number(struct json_scan *scan)
{
	while (scan->at < scan->end) {
		const char *token = scan->at;
		bool is_number = *token == '-' || isdigit((unsigned char)*token);

		if (!(is_number ? take_number(scan) : take_other(scan))) {
			scan->malformed = scan->at - 1;
			break;
		}
		if (is_number)
			return token;
	}
	return NULL;
}

/* A double cannot hold every id. The tree has its numbers in the order of the text. */
static void keep_id_texts(cJSON *value, struct json_scan *scan)
{
	const char *number = cJSON_IsNumber(value) ? next_number(scan) : NULL;

	if (number && same_text(value->string, "id"))
		value->valuestring = strndup(number, (size_t)(scan->at - number));
	for (cJSON *child = value->child; child; child = child->next)
		keep_id_texts(child, scan);
}

static int compare_keys(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static struct error *check_keys_differ(const cJSON *object)
{
	const char **keys = calloc((size_t)cJSON_GetArraySize(object), sizeof(*keys));
	struct error *error = NULL;
	size_t count = 0;

	if (!keys)
		return error_new(ERROR_MEMORY, "out of memory");
	for (const cJSON *member = object->child; member; member = member->next)
		keys[count++] = member->string;
	qsort(keys, count, sizeof(*keys), compare_keys);
	for (size_t i = 1; i < count && !error; i++)
		if (same_text(keys[i - 1], keys[i]))
			error = error_new(ERROR_INVALID_REQUEST,
					  "the member '%.100s' is given twice; give it once",
					  keys[i]);
	free(keys);
	return error;
}

static struct error *check_objects(const cJSON *value)
{
	if (cJSON_IsObject(value) && value->child)
		TRY(check_keys_differ(value));
	for (const cJSON *child = value->child; child; child = child->next)
		TRY(check_objects(child));
	return NULL;
}

static struct error *not_json(const struct json_scan *scan, const char *where)
{
	return error_new(ERROR_PARSE,
			 "the request is not valid JSON near byte %td; send one JSON object a line",
			 where - scan->start + 1);
}

static struct error *parse(const struct json_scan *scan, cJSON **out)
{
	struct json_scan rest = {scan->start, scan->start, .end = scan->end};

	*out = cJSON_ParseWithLengthOpts(scan->start, (size_t)(scan->end - scan->start), &rest.at,
					 false);
	while (*out && take_one_of(&rest, " \t\r\n"))
		continue;
	if (*out && rest.at == rest.end)
		return NULL;
	cJSON_Delete(TAKE(*out));
	return not_json(scan, rest.at);
}

struct error *json_read(const char *text, size_t size, struct json_document *out)
{
	const struct json_scan fresh = {text, text, .end = text + size};
	struct json_scan scan = fresh, again = fresh;

	*out = (struct json_document){0};
	while (scan.values <= MAX_JSON_VALUES && next_number(&scan))
		continue;
	if (scan.malformed)
		return not_json(&scan, scan.malformed);
	if (scan.values > MAX_JSON_VALUES)
		return error_new(ERROR_LIMIT,
				 "the request has more than the limit of %d JSON values",
				 MAX_JSON_VALUES);
	struct error *error = parse(&scan, &out->root);

	if (out->root)
		keep_id_texts(out->root, &again);
	out->bytes = size + scan.values * sizeof(cJSON);
	if (scan.deepest > MAX_NESTING) {
		error_free(error);
		return error_new(ERROR_LIMIT, "the request's nesting passes the limit of %d levels",
				 MAX_NESTING);
	}
	TRY(error);
	if (scan.has_nul)
		return error_new(ERROR_INVALID_REQUEST,
				 "a string of the request contains NUL (\\u0000); leave it out");
	return out->root ? check_objects(out->root) : NULL;
}
