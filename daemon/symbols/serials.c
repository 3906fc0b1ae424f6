#include "symbols/serials.h"

#include <ctype.h>

#include "base/buffer.h"
#include "base/hash.h"

#define DIGITS "0123456789"

static bool follows(const char *name, const char *at, const char *text)
{
	size_t length = strlen(text);

	return (size_t)(at - name) >= length && memcmp(at - length, text, length) == 0;
}

/* `main.func1` has only its package before it, and so is a name that the programmer chose. */
static bool is_inside_a_go_function(const char *name, const char *suffix)
{
	const char *package =
		memrchr(name, '/', LESSER((size_t)(suffix - name), strcspn(name, "[")));

	package = package ? package : name;
	return memchr(package, '.', (size_t)(suffix - package)) != NULL;
}

static bool is_go_serial(const char *name, const char *digits)
{
	static const char *const suffixes[] = {".func", ".gowrap", ".deferwrap", "-range",
					       "·dwrap·"};
	const char *outer = digits - 1;

	/* A closure inside a closure only adds a number, as in `f.func1.2`. */
	while (outer > name && *outer == '.' && isdigit((unsigned char)outer[-1])) {
		for (digits = outer; digits > name && isdigit((unsigned char)digits[-1]);)
			digits--;
		outer = digits > name ? digits - 1 : name;
	}
	for (size_t i = 0; i < COUNT_OF(suffixes); i++)
		if (follows(name, digits, suffixes[i]))
			return is_inside_a_go_function(name, digits - strlen(suffixes[i]));
	return follows(name, digits, ".init.");
}

struct serial go_serial(const char *name, const char *from)
{
	for (const char *at = from; (at = strpbrk(at, DIGITS));) {
		size_t length = strspn(at, DIGITS);

		if (at > name && strchr(".-[", at[length]) && is_go_serial(name, at))
			return (struct serial){at, length};
		at += length;
	}
	return (struct serial){0};
}

static size_t length_of_jvm_serial(const char *name, const char *at)
{
	/* Lambdas, anonymous classes, proxies and their modules, and reflection's accessors. */
	static const char *const before_number[] = {
		"$", "$Proxy", "jdk.proxy", "jdk/proxy", "MethodAccessor", "ConstructorAccessor"};
	/* The place of a hidden class, and the hashes of the usual bytecode generators. */
	static const char *const before_word[] = {
		"/0x", ".0x", "CGLIB$$", "$ByteBuddy$", "$HibernateProxy$", "$MockitoMock$"};
	size_t word = 0;

	while (isalnum((unsigned char)at[word]))
		word++;
	for (size_t i = 0; word && i < COUNT_OF(before_word); i++)
		if (follows(name, at, before_word[i]))
			return word;
	for (size_t i = 0; word && word == strspn(at, DIGITS) && i < COUNT_OF(before_number); i++)
		if (follows(name, at, before_number[i]))
			return word;
	return 0;
}

struct serial jvm_serial(const char *name, const char *from)
{
	/* JavaScript's and Python's names have a colon, and in them `f$1` is the programmer's. */
	if (strchr(name, ':'))
		return (struct serial){0};
	for (const char *at = from + (from == name && *from); *at; at++) {
		bool may_begin = strchr("$x", at[-1]) ||
				 (isdigit((unsigned char)*at) && !isdigit((unsigned char)at[-1]));
		size_t length = may_begin ? length_of_jvm_serial(name, at) : 0;

		if (length)
			return (struct serial){at, length};
	}
	return (struct serial){0};
}

const char *name_without_serials(struct pool *pool, const char *name, serial_finder *find)
{
	struct buffer out = {.pool = pool};
	const char *at = name;

	for (struct serial serial; (serial = find(name, at)).at; at = serial.at + serial.length)
		buffer_printf(&out, "%.*s*", (int)(serial.at - at), at);
	if (at == name)
		return NULL;
	buffer_add_text(&out, at);
	return buffer_text(&out);
}

uint64_t hash_without_serials(const char *name, serial_finder *find)
{
	const char *at = name;
	uint64_t hash = 0;

	for (struct serial serial; (serial = find(name, at)).at; at = serial.at + serial.length)
		hash = hash_bytes(at, (size_t)(serial.at - at), hash);
	return at == name ? 0 : hash_text(at, hash);
}
