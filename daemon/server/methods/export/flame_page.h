/* The flame graph as one HTML file: the sources in page/, with the figures as JSON inside. */
#pragma once

#include "base/buffer.h"
#include "query/export/stack_tree.h"

extern const unsigned char flame_page_template[];

void flame_page_write(struct query *query, bool by_line, enum stack_value value,
		      struct buffer *out);
