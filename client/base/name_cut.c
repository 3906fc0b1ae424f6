/* Cuts a function's name to a width, and gives up its own name last. */
#include "client/base/brackets.h"
#include "client/base/names.h"
#include "client/base/text.h"

#define DEEPEST_KEPT 4
#define INLINED_MARK " [inlined"
/* Stands for scopes that were dropped. */
#define DROPPED ".."

/* A scope in brackets, such as Rust's `<T as Trait>`, is all that names the type. */
static bool opens_scope(const char *name, const char *at)
{
	return *at == '<' && (at == name || starts_with(at, "<impl "));
}

/* Elides what is inside the brackets at this depth, counted from 1. */
static const char *fold_brackets(const char *name, int folded_depth)
{
	struct builder folded = {0};
	const char *pending = name, *inside = name;
	int depth = 0;

	for (const char *at = name; *at; at++) {
		int step = bracket_step(name, at);

		if (step > 0 && ++depth == folded_depth)
			inside = at + 1;
		if (step < 0 && depth > 0 && depth-- == folded_depth &&
		    (size_t)(at - inside) > strlen(ELLIPSIS) && !opens_scope(name, inside - 1)) {
			builder_add(&folded, pending, (size_t)(inside - pending));
			builder_put(&folded, ELLIPSIS);
			pending = at;
		}
	}
	builder_put(&folded, pending);
	return builder_text(&folded);
}

/* Beside a cut, brackets with nothing left in them only take the name's room. */
static const char *without_empty_brackets(const char *name)
{
	struct builder kept = {0};

	while (*name) {
		if (starts_with(name, "<" ELLIPSIS ">") || starts_with(name, "(" ELLIPSIS ")"))
			name += strlen("<" ELLIPSIS ">");
		else
			builder_add(&kept, name++, 1);
	}
	return builder_text(&kept);
}

/* A closure or a lambda is known by the function around it, which so counts as its own name. */
static bool is_anonymous(const char *scope)
{
	return *scope == '{' || starts_with(scope, "<lambda") || starts_with(scope, "$_");
}

/* Drops scopes from the left until the name fits, or has only this many left. */
static const char *drop_scopes(const char *name, size_t width, size_t kept)
{
	const char **starts = NULL, *shown = name;
	size_t count = 0;

	for (const char *at = name; (at = strstr(at, "::")) && !is_anonymous(at + 2);)
		*APPEND(starts, count) = at += 2;
	for (size_t i = 0; i + kept < count && text_width(shown) > width; i++)
		shown = text_format(DROPPED "%s", starts[i]);
	return shown;
}

static const char *cut_one_name(const char *whole, size_t width)
{
	const char *mark = strstr(whole, INLINED_MARK), *bare;

	if (text_width(whole) <= width)
		return whole;
	mark = mark ? mark : strchr(whole, '\0');
	bare = text_copy(whole, (size_t)(mark - whole));
	size_t room = width - LESSER(text_width(mark), width);

	for (int depth = DEEPEST_KEPT; depth > 0 && text_width(bare) > room; depth--)
		bare = fold_brackets(bare, depth);
	if (text_width(drop_scopes(bare, room, 1)) > room)
		bare = without_empty_brackets(bare);
	const char *const marks[] = {mark, *mark ? INLINED_MARK "]" : "", ""};

	for (size_t i = 0; i < COUNT_OF(marks); i++) {
		room = width - LESSER(text_width(marks[i]), width);
		const char *name = drop_scopes(bare, room, i == 0 && *mark);

		if (room && text_width(name) <= room)
			return text_format("%s%s", name, marks[i]);
	}
	const char *own = drop_scopes(bare, 0, 0);

	return text_cut_middle(own == bare ? own : own + strlen(DROPPED), width);
}

const char *name_cut(const char *name, size_t width)
{
	return text_cut_pair(name, width, cut_one_name);
}
