/* What the readers of all formats share: the making of binaries, functions, frames and stacks. */
#pragma once

#include "base/interner.h"
#include "import/import.h"

/* The binary of a profile that names none. */
#define IMPORT_PROGRAM "program"
#define IMPORT_KERNEL "[kernel.kallsyms]"

enum {
	IMPORT_MAX_DEPTH = 1 << 16,
	IMPORT_MAX_TEXT = 1 << 16,
	/* Values that are all this large are times or sizes, and not numbers of samples. */
	IMPORT_LEAST_WEIGHT = 1000
};

/* The members but the first four are private. */
struct import_builder {
	struct pool *pool, *scratch;
	const char *path;
	struct import *import;

	struct interner texts, binary_keys, function_keys, file_keys;
	VEC(struct function *) functions;
	id_vec symbols; /* by function; NO_ID while it has only been seen inlined */
	VEC(struct source_file *) files;
	uint32_t unknown_frame;
	id_vec last_frames, last_nodes;
};

/* Texts come from import_text(), so that equal ones are equal pointers. */
struct import_function {
	const char *name;
	const char *linkage_name; /* NULL if it is the name */
	const char *path;	  /* NULL if unknown */
	uint32_t line;		  /* of its definition; 0 if unknown */
	uint32_t column;	  /* only tells the functions of one line apart */
};

struct import_level {
	uint32_t function;
	uint32_t line;	  /* 0 if unknown */
	const char *path; /* NULL if unknown */
};

struct import_builder import_builder_start(struct pool *pool, struct pool *scratch,
					   const char *path, struct import *import);
void import_builder_finish(struct import_builder *builder, int64_t profiled_ns);

/* The one kept copy of the bytes. A zero byte in them becomes a space. NULL if there are none. */
const char *import_text(struct import_builder *builder, const void *bytes, size_t size);

/* These find or add, and return an id. */
uint32_t import_binary(struct import_builder *builder, const char *path, struct build_id build_id,
		       bool has_names);
uint32_t import_function(struct import_builder *builder, uint32_t binary,
			 struct import_function function);
uint32_t import_unknown_frame(struct import_builder *builder);
/* `frames` are outermost first. Without any, the stack is one unknown frame. */
uint32_t import_stack(struct import_builder *builder, const uint32_t *frames, size_t count);

/* These always add. `levels` are innermost first, and there is at least one. */
uint32_t import_named_frame(struct import_builder *builder, uint32_t binary,
			    const struct import_level *levels, size_t depth);
uint32_t import_unnamed_frame(struct import_builder *builder, uint32_t binary, uint64_t offset);
uint32_t import_task(struct import_builder *builder, struct import_task task);

/*
 * Sets the number of samples of each sum from its value, or notes that they are unknown. `period`
 * is what the file gives as the value of one sample, or 0. It counts only if it divides all values.
 */
void import_count_samples(struct import_event *event, uint64_t period);

/* For a file that has more of something than `most`. */
struct error *import_limit_error(const struct import_builder *builder, size_t most,
				 const char *what) NEVER_NULL;
