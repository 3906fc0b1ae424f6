#include "symbols/demangle.h"

#include <ctype.h>
#include <setjmp.h>
#include <stdlib.h>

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

bool name_is_ocaml(const char *linkage_name)
{
	return starts_with(linkage_name, "caml") &&
	       isupper((unsigned char)linkage_name[strlen("caml")]) &&
	       (strstr(linkage_name, "__") || strchr(linkage_name, '.'));
}

/* Two underscores follow a module, and the signs of an operator are `$` and two hex digits. */
static char *demangle_ocaml(struct pool *pool, const char *linkage_name)
{
	char *name = pool_strdup(pool, linkage_name + strlen("caml")), *out = name;

	for (const char *at = name; *at; out++) {
		if (starts_with(at, "__")) {
			*out = '.';
			at += 2;
		} else if (*at == '$' && isxdigit((unsigned char)at[1]) &&
			   isxdigit((unsigned char)at[2])) {
			*out = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
			at += 3;
		} else {
			*out = *at++;
		}
	}
	*out = '\0';
	return name;
}

const char *demangle_ocaml_function(struct pool *pool, const char *linkage_name)
{
	char *name = demangle_ocaml(pool, linkage_name), *number = strrchr(name, '_');

	if (number && number[1] && !number[1 + strspn(number + 1, "0123456789")])
		*number = '\0';
	return name;
}

const char *demangle_name(struct pool *pool, const char *linkage_name)
{
	if (name_is_ocaml(linkage_name))
		return demangle_ocaml(pool, linkage_name);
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
