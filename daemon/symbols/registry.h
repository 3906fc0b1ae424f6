/* The daemon's set of live binaries. */
#pragma once

#include "base/common.h"

struct store_usage {
	size_t binaries;
	size_t bytes;	     /* tables and parts */
	size_t copied_bytes; /* private copies of files */
};

struct store_usage store_usage(void);
