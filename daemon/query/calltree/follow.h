/* Finds the call path on which the last side has grown most since the first. */
#pragma once

#include "query/calltree/walk.h"
#include "query/judge/judge.h"

enum follow_outcome {
	FOLLOW_NO_GROWTH,
	FOLLOW_LEADS,  /* the growth is in the function at the path's end */
	FOLLOW_SPREAD, /* it is shared among many below the path's end, or all over if that is empty
			*/
};

/* Changes are as judged, and less the cost that only moved from other callers. */
struct followed {
	enum follow_outcome outcome;
	double change; /* at the path's end */
	double whole;  /* the greatest of the total and of any path */
	bool significant;
};

/* Routes the shape down that path. */
struct followed follow_growth(const struct paths *paths, const struct family *family,
			      struct tree_shape *shape);
