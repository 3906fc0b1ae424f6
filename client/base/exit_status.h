/* How perfq ends, other than with 0. */
#pragma once

enum {
	EXIT_GATE = 1,
	EXIT_ERROR = 2,
	EXIT_UNDECIDED = 3
};
