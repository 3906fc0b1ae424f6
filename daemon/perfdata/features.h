/* The optional sections of a recording. One that is damaged gives what it can. */
#pragma once

#include "perfdata/header.h"
#include "perfdata/record.h"

void features_read(struct header *header, uint64_t feature, struct cursor section);
/* One entry of the build-id table, which in pipe mode is a record. */
void features_read_build_id(struct header *header, uint16_t misc, struct cursor body);
/* The text at the cursor: up to a zero byte, or all of it. */
const char *features_text(struct pool *pool, struct cursor text);
