#include "server/rpc/schema.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "server/rpc/params.h"

/* A value, and the way to it from the parameters. */
struct schema_value {
	const cJSON *value;
	const struct schema_value *parent;
	size_t index; /* in an array */
	const char **unknown;
};

struct phrase {
	char text[512];
};

static struct error *check(const cJSON *schema, const struct schema_value *place);

PRINTF_LIKE(2) static void say(struct phrase *phrase, const char *format, ...)
{
	size_t used = strlen(phrase->text);
	va_list args;

	va_start(args, format);
	vsnprintf(phrase->text + used, sizeof(phrase->text) - used, format, args);
	va_end(args);
}

/* As in sides[1].files[0]. */
static void say_place(struct phrase *phrase, const struct schema_value *place)
{
	if (!place->parent)
		return;
	say_place(phrase, place->parent);
	if (place->value->string)
		say(phrase, "%s%.100s", place->parent->parent ? "." : "", place->value->string);
	else
		say(phrase, "[%zu]", place->index);
}

static void say_value(struct phrase *phrase, const cJSON *value)
{
	if (cJSON_IsString(value))
		say(phrase, "\"%.100s%s\"", value->valuestring,
		    strnlen(value->valuestring, 101) > 100 ? "..." : "");
	else if (cJSON_IsNumber(value))
		say(phrase, "%.15g", value->valuedouble);
	else if (cJSON_IsArray(value))
		say(phrase, "an array of %d", cJSON_GetArraySize(value));
	else if (cJSON_IsBool(value))
		say(phrase, "%s", cJSON_IsTrue(value) ? "true" : "false");
	else
		say(phrase, "%s", cJSON_IsNull(value) ? "null" : "an object");
}

PRINTF_LIKE(2) static struct error *must(const struct schema_value *place, const char *format, ...)
{
	struct phrase name = {""}, demand, found = {""};
	va_list args;

	va_start(args, format);
	vsnprintf(demand.text, sizeof(demand.text), format, args);
	va_end(args);
	say_place(&name, place);
	say_value(&found, place->value);
	return error_new(ERROR_INVALID_PARAMS, "the parameter '%s' must %s, but it is %s",
			 place->parent ? name.text : "params", demand.text, found.text);
}

static struct error *check_reference(const cJSON *rule, const struct schema_value *place)
{
	return check(schema_find(rule->valuestring), place);
}

static struct error *check_all(const cJSON *rule, const struct schema_value *place)
{
	for (const cJSON *part = rule->child; part; part = part->next)
		TRY(check(part, place));
	return NULL;
}

static bool has_type(const cJSON *value, const char *type)
{
	if (cJSON_IsNumber(value))
		return isfinite(value->valuedouble) &&
		       (same_text(type, "number") ||
			(same_text(type, "integer") &&
			 floor(value->valuedouble) == value->valuedouble));
	if (cJSON_IsString(value))
		return same_text(type, "string");
	if (cJSON_IsBool(value))
		return same_text(type, "boolean");
	if (cJSON_IsNull(value))
		return same_text(type, "null");
	return same_text(type, cJSON_IsArray(value) ? "array" : "object");
}

static struct error *check_type(const cJSON *rule, const struct schema_value *place)
{
	bool is_list = cJSON_IsArray(rule);
	struct phrase types = {""};

	for (const cJSON *type = is_list ? rule->child : rule; type;
	     type = is_list ? type->next : NULL) {
		if (has_type(place->value, type->valuestring))
			return NULL;
		say(&types, "%s%s %s", *types.text ? " or " : "",
		    strchr("aio", *type->valuestring) ? "an" : "a", type->valuestring);
	}
	return must(place, "be %s", types.text);
}

static struct error *check_enum(const cJSON *rule, const struct schema_value *place)
{
	struct phrase choices = {""};

	for (const cJSON *choice = rule->child; choice; choice = choice->next)
		if (cJSON_Compare(choice, place->value, true))
			return NULL;
	for (const cJSON *choice = rule->child; choice; choice = choice->next) {
		say_value(&choices, choice);
		say(&choices, "%s", choice->next ? ", " : "");
	}
	return must(place, "be one of %s", choices.text);
}

static struct error *check_bound(const cJSON *rule, const struct schema_value *place,
				 double measure, const char *verb, const char *unit)
{
	bool is_floor = starts_with(rule->string, "min");

	if (is_floor ? measure >= rule->valuedouble : measure <= rule->valuedouble)
		return NULL;
	return must(place, "%s at %s %.15g%s%s", verb, is_floor ? "least" : "most",
		    rule->valuedouble, unit, *unit && rule->valuedouble != 1 ? "s" : "");
}

static struct error *check_number(const cJSON *rule, const struct schema_value *place)
{
	return check_bound(rule, place, place->value->valuedouble, "be", "");
}

static struct error *check_above(const cJSON *rule, const struct schema_value *place)
{
	if (place->value->valuedouble > rule->valuedouble)
		return NULL;
	return must(place, "be above %.15g", rule->valuedouble);
}

static struct error *check_item_count(const cJSON *rule, const struct schema_value *place)
{
	return check_bound(rule, place, cJSON_GetArraySize(place->value), "have", " item");
}

static struct error *check_length(const cJSON *rule, const struct schema_value *place)
{
	size_t characters = 0;

	for (const char *at = place->value->valuestring; *at; at++)
		characters += (*at & 0xc0) != 0x80;
	return check_bound(rule, place, (double)characters, "have", " character");
}

/* A pattern is ^ and a literal prefix. */
static struct error *check_pattern(const cJSON *rule, const struct schema_value *place)
{
	const char *prefix = rule->valuestring + 1;

	if (starts_with(place->value->valuestring, prefix))
		return NULL;
	return same_text(prefix, "/") ? must(place, "be an absolute path")
				      : must(place, "start with %s", prefix);
}

static struct error *check_items(const cJSON *rule, const struct schema_value *place)
{
	struct schema_value item = {place->value->child, place, 0, place->unknown};

	for (; item.value; item.value = item.value->next, item.index++)
		TRY(check(rule, &item));
	return NULL;
}

static struct error *check_properties(const cJSON *rule, const struct schema_value *place)
{
	struct schema_value member = {place->value->child, place, 0, place->unknown};

	for (; member.value; member.value = member.value->next) {
		const cJSON *schema = params_get(rule, member.value->string);

		if (schema)
			TRY(check(schema, &member));
	}
	return NULL;
}

static struct error *check_required(const cJSON *rule, const struct schema_value *place)
{
	for (const cJSON *key = rule->child; key; key = key->next) {
		if (params_get(place->value, key->valuestring))
			continue;
		struct phrase name = {""};

		say_place(&name, &(struct schema_value){&(cJSON){.string = key->valuestring},
							.parent = place});
		return error_new(ERROR_INVALID_PARAMS, "the parameter '%s' is missing", name.text);
	}
	return NULL;
}

static bool declares(const cJSON *schema, const char *key)
{
	const char *reference = params_string(schema, "$ref", NULL);
	const cJSON *parts = params_get(schema, "allOf");

	if (params_get(params_get(schema, "properties"), key))
		return true;
	for (const cJSON *part = parts ? parts->child : NULL; part; part = part->next)
		if (declares(part, key))
			return true;
	return reference && declares(schema_find(reference), key);
}

/* `rule` is false, or the schema of the members that `schema` does not declare. */
static struct error *check_other_members(const cJSON *schema, const cJSON *rule,
					 const struct schema_value *place)
{
	struct schema_value member = {place->value->child, place, 0, place->unknown};

	for (; member.value; member.value = member.value->next) {
		if (declares(schema, member.value->string))
			continue;
		if (cJSON_IsFalse(rule)) {
			struct phrase name = {""};

			say_place(&name, &member);
			*place->unknown = member.value->string;
			return error_new(ERROR_UNKNOWN_PARAMETER, "unknown parameter '%s'",
					 name.text);
		}
		TRY(check(rule, &member));
	}
	return NULL;
}

enum {
	ANY_TYPE = 0xff
};

static const struct keyword {
	const char *name;
	int types; /* of the values that it applies to */
	struct error *(*check)(const cJSON *rule, const struct schema_value *place);
} keywords[] = {
	{"description", 0, NULL},
	{"type", ANY_TYPE, check_type},
	{"$ref", ANY_TYPE, check_reference},
	{"allOf", ANY_TYPE, check_all},
	{"properties", cJSON_Object, check_properties},
	{"required", cJSON_Object, check_required},
	{"enum", ANY_TYPE, check_enum},
	{"items", cJSON_Array, check_items},
	{"minItems", cJSON_Array, check_item_count},
	{"maxItems", cJSON_Array, check_item_count},
	{"minimum", cJSON_Number, check_number},
	{"maximum", cJSON_Number, check_number},
	{"exclusiveMinimum", cJSON_Number, check_above},
	{"minLength", cJSON_String, check_length},
	{"maxLength", cJSON_String, check_length},
	{"pattern", cJSON_String, check_pattern},
	{"default", 0, NULL},
	/* check() sees to these itself. */
	{"unevaluatedProperties", 0, NULL},
	{"additionalProperties", 0, NULL},
};

static const struct keyword *find_keyword(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(keywords); i++)
		if (same_text(keywords[i].name, name))
			return &keywords[i];
	return NULL;
}

bool schema_knows_keyword(const char *keyword)
{
	return find_keyword(keyword) != NULL;
}

static struct error *check(const cJSON *schema, const struct schema_value *place)
{
	if (!schema)
		return error_new(ERROR_INTERNAL, "a part of this method's schema is missing");
	/* Unknown members come first: a misspelt one is the reason why another is missing. */
	if (cJSON_IsObject(place->value)) {
		const cJSON *others = params_get(schema, "unevaluatedProperties");

		others = others ? others : params_get(schema, "additionalProperties");
		if (others)
			TRY(check_other_members(schema, others, place));
	}
	for (const cJSON *rule = schema->child; rule; rule = rule->next) {
		const struct keyword *keyword = find_keyword(rule->string);

		if (keyword && keyword->types & place->value->type)
			TRY(keyword->check(rule, place));
	}
	return NULL;
}

struct error *schema_check(const cJSON *schema, const cJSON *params, const char **unknown)
{
	return check(schema, &(struct schema_value){params, .unknown = unknown});
}
