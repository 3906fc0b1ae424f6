/* The screens that are one text to scroll through. Each function opens one. */
#pragma once

#include "client/browse/screen.h"

struct annotation_request {
	const char *symbol;
	const char *context; /* NULL for all calls */
	double line;	     /* where the cursor starts; 0 for the hottest line */
	bool edits;	     /* opens the editor there, as soon as the line is known */
};

void open_annotation(struct annotation_request request);
void open_explanation(void);
void open_warnings(const struct frame *frame);
void open_help(void);

/* The lines that open_warnings shows. */
cJSON *warnings_of_frame(const struct frame *frame);
