/* The registry is the set of binaries in memory, which all profiles share. */
#pragma once

#include "base/common.h"

struct registry_usage {
	size_t binaries;
	size_t bytes;	     /* tables and parts */
	size_t copied_bytes; /* private copies of files */
};

struct registry_usage registry_usage(void);
