/* Each format has a test of a file's first bytes, and a reader of all of them. */
#pragma once

#include "base/cursor.h"
#include "import/builder.h"

/* `head` is the start of the contents, and may end anywhere. */
bool pprof_recognise(struct cursor head);
bool folded_recognise(struct cursor head);
bool gperftools_recognise(struct cursor head);
bool cpuprofile_recognise(struct cursor head);

struct error *pprof_read(struct import_builder *builder, struct cursor contents);
struct error *folded_read(struct import_builder *builder, struct cursor contents);
struct error *gperftools_read(struct import_builder *builder, struct cursor contents);
struct error *cpuprofile_read(struct import_builder *builder, struct cursor contents);
