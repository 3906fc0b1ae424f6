/* Small things that every module uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The id of nothing. Ids are dense 32-bit indexes. */
#define NO_ID UINT32_MAX

#define NS_PER_SECOND UINT64_C(1000000000)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for sorting. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
/* gcc takes a function that only prefetches for one with no effect, and drops its calls. */
#define PREFETCHES __attribute__((always_inline))
#define UNUSED __attribute__((unused))

/* Hands a pointer on, and leaves NULL in its place. */
#define TAKE(pointer)                                   \
	({                                              \
		__typeof__(pointer) taken_ = (pointer); \
		(pointer) = NULL;                       \
		taken_;                                 \
	})

static inline uint64_t pack_ids(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

static inline bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

/* As strcmp, with NULL before everything. */
static inline int compare_text(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) : COMPARE(a != NULL, b != NULL);
}

static inline bool same_text(const char *a, const char *b)
{
	return a == b || compare_text(a, b) == 0;
}

static inline const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* `prefixes` is an array, and no pointer. */
#define STARTS_WITH_ANY(text, prefixes)                                       \
	({                                                                    \
		bool found_ = false;                                          \
		for (size_t i_ = 0; !found_ && i_ < COUNT_OF(prefixes); i_++) \
			found_ = starts_with(text, (prefixes)[i_]);           \
		found_;                                                       \
	})
