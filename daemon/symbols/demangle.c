#include "symbols/demangle.h"

#include <setjmp.h>

#include "config.h"

#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

enum {
	MAX_NAME = 32768
};

struct output {
	jmp_buf full;
	size_t length;
	char text[MAX_NAME];
};

/* A short name can expand exponentially, so the demangler is left as soon as it says too much. */
static void append(const char *text, size_t length, void *context)
{
	struct output *output = context;

	if (length > MAX_NAME - output->length)
		longjmp(output->full, 1);
	if (length)
		memcpy(output->text + output->length, text, length);
	output->length += length;
}

/* Rust goes first: names in its older scheme are also valid C++. */
static bool expand(const char *name, int options, struct output *output)
{
	if (setjmp(output->full))
		return false;
	output->length = 0;
	if (rust_demangle_callback(name, options, append, output))
		return true;
	output->length = 0;
	return cplus_demangle_v3_callback(name, options, append, output);
}

static const char *demangle(struct pool *pool, const char *name, int options)
{
	if (!starts_with(name, "_Z") && !starts_with(name, "_R") && !starts_with(name, "_GLOBAL_"))
		return name;
	char bare[MAX_NAME / 8];
	struct output output;
	size_t length = strcspn(name, "@");

	if (length >= sizeof(bare))
		return name;
	memcpy(bare, name, length);
	bare[length] = '\0';
	if (!expand(bare, options, &output) || !output.length)
		return name;
	if (!name[length])
		return pool_strndup(pool, output.text, output.length);
	return pool_printf(pool, "%.*s%s", (int)output.length, output.text, name + length);
}

const char *demangle_name(struct pool *pool, const char *linkage_name)
{
	return demangle(pool, linkage_name, DMGL_NO_OPTS);
}

const char *demangle_signature(struct pool *pool, const char *linkage_name)
{
	return demangle(pool, linkage_name, DMGL_PARAMS | DMGL_ANSI);
}

const char *demangle_with_crates(struct pool *pool, const char *linkage_name)
{
	return demangle(pool, linkage_name, DMGL_VERBOSE);
}
