#include "client/render/short_json.h"

#include "client/base/memory.h"

enum {
	LONGEST_TEXT = 400,
	MINOR_ITEMS = 4
};

/* The members of an object that are kept. A list is kept by the shape of its items. */
struct shape {
	const char *name; /* NULL ends a shape */
	const struct shape *members;
	size_t items;	  /* of a list: how many are kept; MINOR_ITEMS if 0 */
	bool is_main;	  /* the caller's limit takes the place of `items` */
	bool is_verbatim; /* a text that is useless if it is cut */
};

#define MEMBERS(...)                      \
	.members = (const struct shape[]) \
	{                                 \
		__VA_ARGS__,              \
		{                         \
			0                 \
		}                         \
	}
#define KEEP(member)            \
	{                       \
		.name = #member \
	}
#define PLACE KEEP(symbol), KEEP(file), KEEP(line)
#define EVERY_SIDE .items = 64

static const struct shape cell[] = {KEEP(period),      KEEP(share),  KEEP(children_period),
				    KEEP(self_period), KEEP(change), KEEP(significant),
				    KEEP(moved),       {0}};

static const struct shape row[] = {KEEP(depth),
				   PLACE,
				   KEEP(signature),
				   KEEP(function),
				   KEEP(dso),
				   KEEP(comm),
				   KEEP(pid),
				   KEEP(tid),
				   KEEP(cpu),
				   KEEP(text),
				   KEEP(status),
				   KEEP(code),
				   KEEP(hidden),
				   {"sides", cell, EVERY_SIDE},
				   {0}};

static const struct shape cause[] = {
	KEEP(kind),
	PLACE,
	KEEP(end_line),
	KEEP(dso),
	KEEP(change),
	KEEP(waiting),
	KEEP(significant),
	KEEP(strength),
	KEEP(evidence),
	KEEP(commit),
	KEEP(subject),
	KEEP(removed),
	KEEP(added),
	{"rivals", MEMBERS(PLACE)},
	{"proof", MEMBERS(KEEP(status), KEEP(scope), KEEP(recovered),
			  {"patch", .is_verbatim = true}, KEEP(patch_file), KEEP(reason))},
	{0}};

static const struct shape answer[] = {
	{"verdict", MEMBERS(KEEP(summary), KEEP(outcome), KEEP(measure), KEEP(unit), KEEP(old),
			    KEEP(new), KEEP(percent), {"details", .items = 8})},
	{"gate", MEMBERS(KEEP(outcome), KEEP(reason))},
	{"causes", cause, SHORT_JSON_CAUSES, .is_main = true},
	KEEP(remarks),
	{"benchmarks",
	 MEMBERS(KEEP(name), KEEP(outcome), KEEP(unit), KEEP(old), KEEP(new), KEEP(percent),
		 {"causes", cause, .items = 1}),
	 SHORT_JSON_ROWS, .is_main = true},
	{"memory", MEMBERS(KEEP(old), KEEP(new), KEEP(significant), {"causes", cause, .items = 1})},
	{"sides",
	 MEMBERS(KEEP(event), KEEP(per), KEEP(period), KEEP(samples), KEEP(samples_unknown),
		 KEEP(revision)),
	 EVERY_SIDE},
	KEEP(other_events),
	{"function", MEMBERS(PLACE)},
	{"rows", row, SHORT_JSON_ROWS, .is_main = true},
	{"lines", row, SHORT_JSON_ROWS, .is_main = true},
	{"nodes", row, SHORT_JSON_ROWS, .is_main = true},
	KEEP(count),
	{"warnings", MEMBERS(KEEP(code), KEEP(message))},
	{0}};

static cJSON *short_text(const char *text)
{
	size_t length = LONGEST_TEXT;

	if (strlen(text) <= length)
		return cJSON_CreateString(text);
	while (length && (text[length] & 0xc0) == 0x80)
		length--;
	return cJSON_CreateString(text_format("%.*s...", (int)length, text));
}

/* Whole numbers keep their digits, as they may be lines or ids. */
static cJSON *short_number(const cJSON *number)
{
	if (!strpbrk(json_digits(number), ".eE"))
		return cJSON_Duplicate(number, false);
	double value = number->valuedouble;

	return json_parse(value >= 1e4 || value <= -1e4 ? text_format("%.0f", value)
							: text_format("%.4g", value));
}

static cJSON *short_object(const cJSON *object, const struct shape *members, size_t limit);

static cJSON *short_value(const cJSON *value, const struct shape *shape, size_t limit)
{
	if (cJSON_IsObject(value) && shape->members)
		return short_object(value, shape->members, limit);
	if (cJSON_IsString(value) && !shape->is_verbatim)
		return short_text(value->valuestring);
	return cJSON_IsNumber(value) ? short_number(value) : cJSON_Duplicate(value, true);
}

/* A slower benchmark, or a warning that can change the answer, must not be the one left out. */
static int urgency(const cJSON *item)
{
	const char *outcome = json_text(item, "outcome", "");

	if (json_flag(item, "minor") || same_text(outcome, "same"))
		return 0;
	return same_text(outcome, "slower") ? 2 : 1;
}

static void add_list(cJSON *to, const cJSON *list, const struct shape *shape, size_t limit)
{
	size_t room = shape->items ? shape->items : MINOR_ITEMS, left_out = 0;
	const cJSON *item;

	room = shape->is_main && limit ? limit : room;
	for (int level = 2; level >= 0; level--) {
		cJSON_ArrayForEach (item, list) {
			if (urgency(item) != level)
				continue;
			left_out += !room;
			if (!room)
				continue;
			json_append(to, shape->name, short_value(item, shape, limit));
			room--;
		}
	}
	if (left_out)
		json_set_number(to, text_format("%s_left_out", shape->name), (double)left_out);
}

static cJSON *short_object(const cJSON *object, const struct shape *members, size_t limit)
{
	cJSON *kept = cJSON_CreateObject();

	for (const struct shape *member = members; member->name; member++) {
		const cJSON *value = json_get(object, member->name);

		if (cJSON_IsArray(value))
			add_list(kept, value, member, limit);
		else if (json_has(object, member->name))
			json_set(kept, member->name, short_value(value, member, limit));
	}
	return kept;
}

static cJSON *units_of(const cJSON *result)
{
	const cJSON *first = json_item(result, "sides", 0), *side;
	const char *unit = json_text(first, "unit", "events");
	cJSON *units = cJSON_CreateObject();

	cJSON_ArrayForEach (side, json_get(result, "sides"))
		if (!same_text(json_text(side, "unit", ""), unit))
			unit = "differs between the sides";
	json_set_text(units, "period", unit);
	json_set_text(units, "change", unit);
	json_set_text(units, "share", "percent");
	if (json_has(result, "causes")) {
		json_set_text(units, "waiting", "ns");
		json_set_text(units, "recovered", "fraction of the slowdown");
	}
	if (json_has(result, "memory"))
		json_set_text(units, "memory", "bytes, also for its causes");
	return units;
}

cJSON *short_json(const cJSON *result, size_t limit)
{
	cJSON *kept = short_object(result, answer, limit);

	json_set(kept, "units", units_of(result));
	return kept;
}
