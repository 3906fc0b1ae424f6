/* The few things in a comparison that deserve a diagnostic: causes, and slower functions. */
#pragma once

#include "client/base/json.h"

/* A place in the new build. */
struct finding_place {
	const char *file; /* NULL if it has no source */
	double line;
	const char *text;
};

struct finding {
	struct finding_place place;
	double end_line;
	const char *code;	      /* a cause's kind, or "slower" */
	bool is_warning;	      /* otherwise it is information */
	struct finding_place *landed; /* where the time went */
	size_t landed_count;
};

struct findings {
	struct finding *items;
	size_t count;
};

/* Those of the session, causes first, in the current arena. */
struct findings findings_collect(void);
