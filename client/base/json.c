#include "client/base/json.h"

#include "client/base/memory.h"

static void keep(UNUSED void *memory)
{
}

void json_init(void)
{
	cJSON_InitHooks(&(cJSON_Hooks){.malloc_fn = memory_get, .free_fn = keep});
}

/* The text is valid JSON, and has a number left. */
static char *next_digits(const char **text)
{
	const char *at = *text;

	for (; *at != '-' && (*at < '0' || *at > '9'); at++)
		if (*at == '"')
			for (at++; *at != '"'; at++)
				at += *at == '\\';
	size_t length = strspn(at, "+-.0123456789Ee");

	*text = at + length;
	return text_copy(at, length);
}

/* A tree has its numbers in the order of its text. cJSON bounds the depth. */
static void attach_digits(cJSON *value, const char **text)
{
	if (value->type == cJSON_Number)
		value->valuestring = next_digits(text);
	for (cJSON *child = value->child; child; child = child->next)
		attach_digits(child, text);
}

cJSON *json_parse(const char *text)
{
	cJSON *value = cJSON_ParseWithOpts(text, NULL, true);

	if (value)
		attach_digits(value, &text);
	return value;
}

cJSON *json_get(const cJSON *object, const char *name)
{
	/* As cJSON's own search, but this is most of the time that a long table takes to print. */
	for (cJSON *member = object ? object->child : NULL; member && member->string;
	     member = member->next)
		if (member->string[0] == name[0] && strcmp(member->string, name) == 0)
			return member;
	return NULL;
}

bool json_has(const cJSON *object, const char *name)
{
	const cJSON *value = json_get(object, name);

	return value && !cJSON_IsNull(value);
}

const char *json_text(const cJSON *object, const char *name, const char *otherwise)
{
	const char *text = cJSON_GetStringValue(json_get(object, name));

	return text ? text : otherwise;
}

double json_number(const cJSON *object, const char *name)
{
	const cJSON *value = json_get(object, name);

	return value && value->type & cJSON_Number ? value->valuedouble : 0;
}

bool json_flag(const cJSON *object, const char *name)
{
	return cJSON_IsTrue(json_get(object, name));
}

size_t json_count(const cJSON *object, const char *name)
{
	return (size_t)cJSON_GetArraySize(json_get(object, name));
}

cJSON *json_item(const cJSON *object, const char *name, size_t index)
{
	return cJSON_GetArrayItem(json_get(object, name), (int)index);
}

bool json_lists(const cJSON *object, const char *name, const char *text)
{
	const cJSON *list = json_get(object, name), *item;

	cJSON_ArrayForEach (item, list)
		if (same_text(cJSON_GetStringValue(item), text))
			return true;
	return false;
}

const char *json_join(const cJSON *object, const char *name)
{
	const cJSON *list = json_get(object, name), *item;
	struct builder joined = {0};

	cJSON_ArrayForEach (item, list)
		if (cJSON_IsString(item))
			builder_join(&joined, ", ", item->valuestring);
	return builder_text(&joined);
}

const char *json_digits(const cJSON *value)
{
	if (!cJSON_IsNumber(value))
		return "";
	return value->valuestring ? value->valuestring : cJSON_PrintUnformatted(value);
}

void json_remove(cJSON *object, const char *name)
{
	cJSON_DetachItemFromObjectCaseSensitive(object, name);
}

void json_set(cJSON *object, const char *name, cJSON *value)
{
	json_remove(object, name);
	cJSON_AddItemToObject(object, name, value);
}

void json_set_text(cJSON *object, const char *name, const char *text)
{
	json_set(object, name, cJSON_CreateString(text));
}

void json_set_number(cJSON *object, const char *name, double number)
{
	json_set(object, name, cJSON_CreateNumber(number));
}

void json_append(cJSON *object, const char *name, cJSON *value)
{
	cJSON *list = json_get(object, name);

	cJSON_AddItemToArray(list ? list : cJSON_AddArrayToObject(object, name), value);
}
