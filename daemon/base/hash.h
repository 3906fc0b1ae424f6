/* xxHash, compiled into its callers: most keys are a few words long. */
#pragma once

#include "base/common.h"

#ifdef __clang_analyzer__
#include <xxhash.h>
#else
#define XXH_INLINE_ALL
#include <xxhash.h>
#endif

static inline uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed)
{
	return XXH3_64bits_withSeed(bytes, size, seed);
}

static inline uint64_t hash_words(uint64_t a, uint64_t b)
{
	return hash_bytes(&a, sizeof(a), b);
}

/* NULL hashes apart from the empty text. */
static inline uint64_t hash_text(const char *text, uint64_t seed)
{
	return text ? hash_bytes(text, strlen(text), seed) : ~seed;
}
