/* Reads the notes that perfq has added to a recording. proto/notes.h has the format and the keys.
 */
#pragma once

#include "perfdata/header.h"
#include "proto/notes.h"

/* `tail` is the part of the file that follows the records. */
void notes_read(struct header *header, struct cursor tail);

/* NULL if the recording has no such note. */
const struct note *header_find_note(const struct header *header, const char *key);
/* The value of a note that is a text, or NULL. */
const char *header_note(const struct header *header, const char *key);
