/* The parts of a name in a symbol table: its stem, the suffixes of a compiler, and a version. */
#pragma once

#include "base/common.h"

enum mangling {
	MANGLING_NONE,
	MANGLING_CXX,
	MANGLING_RUST_LEGACY,
	MANGLING_RUST_V0,
};

struct name_parts {
	size_t stem_length; /* without suffixes and version */
	/* Up to the end of the last suffix that tells statics apart, as `.lto_priv.1` does. */
	size_t tagged_length;
	bool is_clone;	     /* it has a suffix of the other kind, such as `.cold` */
	const char *version; /* `@plt`, `@@GLIBC_2.17`, or empty */
};

struct name_parts name_split(const char *linkage_name);
enum mangling name_mangling(const char *linkage_name);
/* The length of the part that a rebuild leaves alone: the stem, less Rust's legacy hash. */
size_t name_stable_length(const char *linkage_name);

static inline bool name_is_rust(const char *linkage_name)
{
	return name_mangling(linkage_name) >= MANGLING_RUST_LEGACY;
}
