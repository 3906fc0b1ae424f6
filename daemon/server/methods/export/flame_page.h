/* The flame graph as one HTML file: the sources in page/, with the figures as JSON inside. */
#pragma once

#include <cJSON.h>

#include "base/buffer.h"
#include "query/export/stack_tree.h"

extern const unsigned char flame_page_template[];

/* `params` are those of the request, whose filters the page names. */
void flame_page_write(struct query *query, const cJSON *params, bool by_line,
		      enum stack_value value, struct buffer *out);
