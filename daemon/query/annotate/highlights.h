/* The lines of a long comparison that matter: those at and around significant changes. */
#pragma once

#include "query/annotate/annotation.h"

/* Whether the inclusive cost of a hunk, or of a numbered line outside any, changed significantly.
 */
bool annotation_has_highlights(struct annotation *annotation, const struct family *family);
/* Leaves only the lines that matter, and no instructions. */
void annotation_shorten(struct annotation *annotation, const struct family *family);
