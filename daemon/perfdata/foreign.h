/* Files that people mistake for recordings. */
#pragma once

#include "base/error.h"

/* Says what a file without perf.data's magic number is, and what to do. */
struct error *foreign_file_error(const char *path, const uint8_t *bytes, size_t size) NEVER_NULL;
