/* What each fuzzer defines. While it runs, the rig's folder is the root of every path. */
#pragma once

#include "tests/fuzz/rig.h"

void fuzz_one(const uint8_t *bytes, size_t size);
