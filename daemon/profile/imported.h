/* Makes the index of a profile that another tool wrote. */
#pragma once

#include "profile/contents.h"

struct error *imported_fill(struct profile *profile);
