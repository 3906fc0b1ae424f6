#include "symbols/jit/jit_names.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "proto/path.h"

enum {
	/* The JVM's space for classes starts at a multiple of 16 MiB, which is this many digits. */
	CLASS_OFFSET_DIGITS = 6,
	SHORTEST_ADDRESS = 8,
};

/* Steps over V8's kind of code and its tier, as in `JS:*` or `Script:~`. NULL if there is none. */
static const char *past_v8_tier(const char *name)
{
	static const char *const kinds[] = {V8_FUNCTION, "LazyCompile:", "InterpretedFunction:",
					    "Function:", "Script:",	 "Eval:"};

	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		if (!starts_with(name, kinds[i]))
			continue;
		const char *mark = name + strlen(kinds[i]);

		/* Newer versions add `o` for code entered in a loop, and `'` for specialised code.
		 */
		mark += starts_with(mark, "o+") || starts_with(mark, "o*");
		return *mark && strchr("~^+*", *mark) ? mark + 1 + (mark[1] == '\'') : mark;
	}
	return NULL;
}

bool jit_name_is_optimised(const char *name)
{
	const char *function = past_v8_tier(name);

	return function && strchr("+*'", function[-1]);
}

bool jit_name_is_baseline(const char *name)
{
	const char *function = past_v8_tier(name);

	return function && function[-1] == '^';
}

static const char *v8_function_name(struct pool *pool, const char *function)
{
	static const char *const webassembly_tiers[] = {"-liftoff", "-turbofan"};
	size_t length = strlen(function);

	for (size_t i = 0; i < COUNT_OF(webassembly_tiers); i++)
		if (ends_with(function, webassembly_tiers[i]))
			length -= strlen(webassembly_tiers[i]);
	return pool_printf(pool, V8_FUNCTION "%.*s", (int)length, function);
}

static bool is_numbered_lambda(const char *name, const char *end)
{
	const char *number = end;

	while (number > name && isdigit((unsigned char)number[-1]))
		number--;
	size_t length = strlen("$$Lambda$");

	return number < end && (size_t)(number - name) >= length &&
	       starts_with(number - length, "$$Lambda$");
}

/*
 * A hidden class is `App$$Lambda$1/0x00007f87e4000a08`, or before Java 11 `App$$Lambda$1/1831932`.
 * Where it has no number of its own, the end of the address stays to tell it from its siblings.
 */
static const char *jvm_method_name(struct pool *pool, const char *name)
{
	struct buffer out = {.pool = pool};
	const char *kept = name;

	for (const char *at = name; (at = strpbrk(at, "/.")); at++) {
		bool is_hex = starts_with(at + 1, "0x");
		const char *digits = at + (is_hex ? 3 : 1);
		size_t length = strspn(digits, is_hex ? "0123456789abcdef" : "0123456789");
		bool is_numbered = length && is_numbered_lambda(name, at);

		if (!is_numbered && (!is_hex || length < SHORTEST_ADDRESS))
			continue;
		buffer_add(&out, kept, (size_t)((is_numbered ? at : digits) - kept));
		kept = digits + length - (is_numbered ? 0 : CLASS_OFFSET_DIGITS);
	}
	if (kept == name)
		return name;
	buffer_add_text(&out, kept);
	return buffer_text(&out);
}

const char *jit_function_name(struct pool *pool, const char *name)
{
	const char *function = past_v8_tier(name);

	if (function)
		return v8_function_name(pool, function);
	return strchr(name, '$') && !strchr(name, ':') ? jvm_method_name(pool, name) : name;
}

/* A path can have spaces in it, and so can a function's name, as in `get size`. */
static const char *space_before_path(const char *name)
{
	const char *absolute = strstr(name, " /"), *url = strstr(name, " file://");

	return url ? url : absolute ? absolute : strrchr(name, ' ');
}

static struct jit_name split_python_name(const char *function)
{
	const char *colon = strchr(function, ':');

	return colon ? (struct jit_name){function, colon, colon + 1, colon + strlen(colon)}
		     : (struct jit_name){0};
}

struct jit_name jit_name_split(const char *name)
{
	if (name && starts_with(name, PYTHON_FUNCTION))
		return split_python_name(name + strlen(PYTHON_FUNCTION));
	const char *space = name ? space_before_path(name) : NULL;

	if (!space)
		return (struct jit_name){0};
	const char *place = space + strlen(space);

	while (isdigit((unsigned char)place[-1]) || place[-1] == ':')
		place--;
	if (*place != ':')
		return (struct jit_name){0};
	return (struct jit_name){name + (starts_with(name, V8_FUNCTION) ? strlen(V8_FUNCTION) : 0),
				 space, space + 1, place};
}

const char *jit_script_path(struct pool *pool, const char *name)
{
	if (!starts_with(name, "file:///"))
		return pool_strdup(pool, name);
	char *path = pool_strdup(pool, name + strlen("file://"));

	path_unescape(path);
	return path;
}

const char *jit_name_in_tree(struct pool *pool, const char *name, const char *tree)
{
	struct jit_name parts = tree ? jit_name_split(name) : (struct jit_name){0};

	if (!parts.path)
		return name;
	SCRATCH_POOL(scratch, pool);
	const char *path = jit_script_path(scratch, parts.path);

	return starts_with(path, tree) ? pool_printf(pool, "%.*s%s", (int)(parts.path - name), name,
						     path + strlen(tree))
				       : name;
}
