/* The options of compilers, as debug information records them and as build files spell them. */
#pragma once

#include "source/revision_range.h"

/* The words of `own` that `other` lacks, but for those that cannot change code. "" if none. */
const char *build_options_beyond(struct pool *pool, const char *own, const char *other);

/* The changed lines of Makefiles, CMake's, Meson's and Cargo's files and their like. */
range_line_vec build_options_changed_lines(struct revision_range *range);

/* The line that added one of the words `added`, or else removed one of `removed`; or NULL. */
const struct range_line *build_options_line_of(const range_line_vec *lines, const char *removed,
					       const char *added);
/*
 * A line that changed an option which can change code, and which a compiler with this producer
 * does not record; or NULL.
 */
const struct range_line *build_options_unrecorded(struct pool *pool, const range_line_vec *lines,
						  const char *producer);
