/* Folds template arguments, and keeps the names of one result distinct. */
#include <ctype.h>
#include <stdlib.h>

#include "client/base/brackets.h"
#include "client/base/names.h"
#include "client/base/text.h"

/* A list of arguments of at most this many bytes says more than it costs. */
#define SHORT_ARGUMENTS 16
/* A name that needs more to be told apart gets a number instead. */
#define LONGEST_DISTINCT 160
#define DEEPEST_DISTINCT 16

struct folding {
	const char *name;
	const bool *needed; /* by offset: where the name differs from its lookalikes; or NULL */
	struct builder out;
};

/* The first of the characters `stops` that is outside all brackets which open from `at` on. */
static const char *find_at_level(const char *name, const char *at, const char *stops)
{
	for (int depth = 0; *at; at++) {
		int step = bracket_step(name, at);

		if (!depth && strchr(stops, *at) && (step || *at == ','))
			break;
		depth += step;
	}
	return at;
}

/* Rust's `<T as Trait>::f` and `<impl T>::f`, and gcc's `<lambda()>`, are scopes. */
static bool opens_arguments(const char *name, const char *at)
{
	if (*at != '<' || at == name || !bracket_step(name, at))
		return false;
	if (at[-1] == ':' && at - name > 1 && at[-2] == ':')
		return !starts_with(at, "<impl ") && !starts_with(at, "<lambda");
	return isalnum((unsigned char)at[-1]) || strchr("_])=+-", at[-1]);
}

static bool is_needed(const struct folding *folding, const char *from, const char *to)
{
	return folding->needed &&
	       memchr(folding->needed + (from - folding->name), true, (size_t)(to - from) + 1);
}

static void fold_range(struct folding *folding, const char *at, const char *end, int depth);

static void fold_arguments(struct folding *folding, const char *at, const char *end, int depth)
{
	bool skipping = false;

	for (const char *stop, *first = at; at < end; at = stop + 1) {
		stop = LESSER(find_at_level(folding->name, at, ",>"), end);
		bool shown = depth < DEEPEST_DISTINCT && is_needed(folding, at, stop);

		if (at > first && (shown || !skipping))
			builder_put(&folding->out, ", ");
		if (shown)
			fold_range(folding, at + strspn(at, " "), stop - (stop[-1] == ' '),
				   depth + 1);
		else if (!skipping)
			builder_put(&folding->out, ELLIPSIS);
		skipping = !shown;
	}
}

static void fold_range(struct folding *folding, const char *at, const char *end, int depth)
{
	while (at < end) {
		const char *close = opens_arguments(folding->name, at)
					    ? find_at_level(folding->name, at + 1, ">")
					    : end;

		builder_add(&folding->out, at++, 1);
		if (close < end && close - at > SHORT_ARGUMENTS) {
			fold_arguments(folding, at, close, depth);
			at = close;
		}
	}
}

static const char *fold_except(const char *name, const bool *needed)
{
	struct folding folding = {name, needed, {0}};

	fold_range(&folding, name, name + strlen(name), 0);
	return builder_text(&folding.out);
}

const char *name_fold(const char *text)
{
	return strchr(text, '<') ? fold_except(text, NULL) : text;
}

const char *name_with_signature(const char *symbol, const char *signature)
{
	if (!*signature)
		return symbol;
	if (strstr(signature, symbol) &&
	    (starts_with(signature, text_format("%s@", symbol)) || strpbrk(signature, "(<")))
		return signature;
	return text_format(strchr("(<", *signature) ? "%s%s" : "%s [%s]", symbol, signature);
}

/* One place in a result that names a function. */
struct mention {
	cJSON *owner;
	const char *name, *folded;
};

struct mentions {
	struct mention *items;
	size_t count;
};

static void gather(cJSON *value, struct mentions *mentions)
{
	const char *symbol = cJSON_IsObject(value) ? json_text(value, "symbol", "") : "";
	const char *name =
		*symbol ? name_with_signature(symbol, json_text(value, "signature", "")) : "";

	if (strchr(name, '<'))
		*APPEND(mentions->items, mentions->count) =
			(struct mention){value, name, name_fold(name)};
	for (cJSON *member = value->child; member; member = member->next) {
		if (member->child)
			gather(member, mentions);
		else if (cJSON_IsString(member) && (same_text(member->string, "evidence") ||
						    same_text(member->string, "inlined")))
			cJSON_SetValuestring(member,
					     text_format("%s", name_fold(member->valuestring)));
	}
}

static int compare_mentions(const void *left, const void *right)
{
	const struct mention *a = left, *b = right;
	int order = strcmp(a->folded, b->folded);

	return order ? order : strcmp(a->name, b->name);
}

static size_t common_length(const char *a, const char *b)
{
	size_t length = 0;

	while (a[length] && a[length] == b[length])
		length++;
	return length;
}

/* In sorted names, the start that two have in common is the shortest of the neighbours between. */
static const char *told_apart(const char *const *names, const size_t *common, size_t count,
			      size_t index)
{
	bool *needed = memory_get(strlen(names[index]) + 1);

	for (size_t i = index, length = SIZE_MAX; i > 0; i--)
		needed[length = LESSER(length, common[i])] = true;
	for (size_t i = index + 1, length = SIZE_MAX; i < count; i++)
		needed[length = LESSER(length, common[i])] = true;
	return fold_except(names[index], needed);
}

/* What to show for each of some sorted names, which all fold to `folded`. */
static const char **distinct_names(const char *const *names, size_t count, const char *folded)
{
	size_t *common = memory_get(count * sizeof(*common));
	const char **shown = memory_get(count * sizeof(*shown));

	for (size_t i = 1; i < count; i++)
		common[i] = common_length(names[i - 1], names[i]);
	for (size_t i = 0; i < count; i++) {
		shown[i] = told_apart(names, common, count, i);
		bool fails = count > 1 && strlen(shown[i]) > LONGEST_DISTINCT;

		for (size_t other = 0; other < i && !fails; other++)
			fails = same_text(shown[other], shown[i]);
		if (fails)
			shown[i] = text_format("%s #%zu", folded, i + 1);
	}
	return shown;
}

static void rename_lookalikes(const struct mention *first, const struct mention *end)
{
	const char **names = NULL;
	size_t count = 0, index = 0;

	for (const struct mention *at = first; at < end; at++)
		if (at == first || !same_text(at->name, at[-1].name))
			*APPEND(names, count) = at->name;
	const char **shown = distinct_names(names, count, first->folded);

	for (const struct mention *at = first; at < end; at++) {
		index += !same_text(at->name, names[index]);
		if (same_text(at->name, shown[index]))
			continue;
		json_set_text(at->owner, "symbol", shown[index]);
		json_remove(at->owner, "signature");
	}
}

void names_fold_all(cJSON *result)
{
	struct mentions mentions = {0};

	gather(result, &mentions);
	if (!mentions.count)
		return;
	qsort(mentions.items, mentions.count, sizeof(*mentions.items), compare_mentions);
	for (size_t first = 0, end = 0; first < mentions.count; first = end) {
		while (end < mentions.count &&
		       same_text(mentions.items[end].folded, mentions.items[first].folded))
			end++;
		rename_lookalikes(mentions.items + first, mentions.items + end);
	}
}
