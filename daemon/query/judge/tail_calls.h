/* A function that ends by jumping to another is missing from the stacks of that other one. */
#pragma once

#include "query/judge/call_graph.h"

/* Where only some sides have a costly call, and it is truly such a jump, puts the jumper back. */
void tail_calls_restore(struct call_graph *graph);
