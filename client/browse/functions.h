/* The browser's main screen: the verdict, the causes, and the functions with their trees. */
#pragma once

#include "client/base/json.h"

/* Opens it as the first screen. `params` has the sides and the filters. */
void open_functions(const cJSON *params, bool ranks_inclusive);
