/* perf's -g type,threshold,limit,order,key,value. */
#pragma once

#include "client/cli/command.h"

/* Sets the parameters, and the setting `value`. */
void call_graph_parse(struct invocation *invocation, const struct option_spec *option,
		      const char *value);
