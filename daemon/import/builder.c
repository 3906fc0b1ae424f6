#include "import/builder.h"

#include "base/path.h"
#include "symbols/dwarf/symbol_names.h"

struct import_builder import_builder_start(struct pool *pool, struct pool *scratch,
					   const char *path, struct import *import)
{
	trie_init(&import->stacks, pool);
	return (struct import_builder){pool,
				       scratch,
				       path,
				       import,
				       .texts = interner_in(scratch),
				       .binary_keys = interner_in(scratch),
				       .function_keys = interner_in(scratch),
				       .file_keys = interner_in(scratch),
				       .unknown_frame = NO_ID};
}

void import_builder_finish(struct import_builder *builder, int64_t profiled_ns)
{
	vec_each (binary, &builder->import->binaries)
		if (binary->code)
			described_finish(binary->code, profiled_ns);
}

const char *import_text(struct import_builder *builder, const void *bytes, size_t size)
{
	if (!size)
		return NULL;
	if (memchr(bytes, '\0', size)) {
		char *copy = pool_copy(builder->scratch, bytes, size);

		for (size_t i = 0; i < size; i++)
			if (!copy[i])
				copy[i] = ' ';
		bytes = copy;
	}
	return interner_get(&builder->texts, interner_add(&builder->texts, bytes, size));
}

uint32_t import_binary(struct import_builder *builder, const char *path, struct build_id build_id,
		       bool has_names)
{
	struct import *import = builder->import;
	uint64_t key[5] = {(uintptr_t)import_text(builder, path, strlen(path)), has_names};

	memcpy(key + 2, build_id.bytes, sizeof(build_id.bytes));
	uint32_t id = interner_add(&builder->binary_keys, key, sizeof(key));

	if (id == import->binaries.count)
		vec_push(builder->scratch, &import->binaries,
			 (struct import_binary){
				 pool_strdup(builder->pool, path), build_id,
				 has_names ? described_create(builder->pool, path, build_id)
					   : NULL});
	return id;
}

static struct described_code *code_of(const struct import_builder *builder, uint32_t binary)
{
	return builder->import->binaries.items[binary].code;
}

static struct source_file *file_of(struct import_builder *builder, uint32_t binary,
				   const char *path)
{
	if (!path)
		return NULL;
	uint64_t key[] = {binary, (uintptr_t)path};
	uint32_t id = interner_find(&builder->file_keys, key, sizeof(key));

	if (id != NO_ID)
		return builder->files.items[id];
	const char *tidy = path_tidy(pool_strdup(builder->scratch, path));
	struct source_file *file =
		*tidy && !same_text(tidy, path)
			? file_of(builder, binary, import_text(builder, tidy, strlen(tidy)))
			: described_add_file(code_of(builder, binary), path);

	interner_add(&builder->file_keys, key, sizeof(key));
	vec_push(builder->scratch, &builder->files, file);
	return file;
}

/* `perfq export` tells namesakes apart by their parameters or their place, as in `f@util.c`. */
static bool extends_name(const char *label, const char *name)
{
	return starts_with(label, name) && label[strlen(name)] &&
	       strchr("(<@", label[strlen(name)]);
}

static struct function *create_function(struct import_builder *builder, uint32_t binary,
					const struct import_function *given)
{
	struct pool *pool = code_of(builder, binary)->pool;
	struct function *function = pool_new(pool, struct function);
	const char *linkage_name = given->linkage_name ? given->linkage_name : given->name;

	if (name_mangling(linkage_name) == MANGLING_NONE) {
		function->signature = pool_strdup(pool, given->name);
		function->name =
			given->linkage_name && extends_name(given->name, given->linkage_name)
				? pool_strdup(pool, linkage_name)
				: function->signature;
	} else {
		struct spelling spelling = name_spell(pool, linkage_name);

		function->name = pool_strdup(pool, spelling.name);
		function->signature = pool_strdup(pool, spelling.signature);
	}
	function->file = file_of(builder, binary, given->path);
	function->line = function->file ? given->line : 0;
	return function;
}

/*
 * A line of pprof has no file of its own, so a function with lines in several files is listed once
 * for each. Such entries have one linkage name and one first line. Where the linkage name is only
 * the name again, as in Python, they are rather namesakes.
 */
uint32_t import_function(struct import_builder *builder, uint32_t binary,
			 struct import_function function)
{
	bool may_span_files =
		function.line && function.linkage_name != function.name && !function.column;
	uint64_t key[] = {binary, (uintptr_t)function.name, (uintptr_t)function.linkage_name,
			  may_span_files ? 0 : (uintptr_t)function.path,
			  pack_ids(function.line, function.column)};
	uint32_t id = interner_add(&builder->function_keys, key, sizeof(key));

	if (id == builder->functions.count) {
		vec_push(builder->scratch, &builder->functions,
			 create_function(builder, binary, &function));
		vec_push(builder->scratch, &builder->symbols, NO_ID);
	}
	return id;
}

uint32_t import_unnamed_frame(struct import_builder *builder, uint32_t binary, uint64_t offset)
{
	vec_push(builder->scratch, &builder->import->frames, (struct import_frame){offset, binary});
	return (uint32_t)builder->import->frames.count - 1;
}

uint32_t import_named_frame(struct import_builder *builder, uint32_t binary,
			    const struct import_level *levels, size_t depth)
{
	struct described_code *code = code_of(builder, binary);
	struct location *chain = pool_new_array(code->pool, struct location, depth);
	uint32_t *symbol = &builder->symbols.items[levels[depth - 1].function];

	for (size_t i = 0; i < depth; i++) {
		const struct source_file *file = file_of(builder, binary, levels[i].path);

		chain[i] = (struct location){builder->functions.items[levels[i].function], file,
					     file ? levels[i].line : 0};
	}
	if (*symbol == NO_ID)
		*symbol = described_add_symbol(code, chain[depth - 1].function);
	return import_unnamed_frame(
		builder, binary,
		described_add_place(code, *symbol, (struct inline_chain){chain, (uint32_t)depth}));
}

uint32_t import_unknown_frame(struct import_builder *builder)
{
	if (builder->unknown_frame == NO_ID)
		builder->unknown_frame = import_unnamed_frame(builder, NO_ID, 0);
	return builder->unknown_frame;
}

/* A stack mostly begins as the one before it did, and that part needs no look-ups. */
uint32_t import_stack(struct import_builder *builder, const uint32_t *frames, size_t count)
{
	id_vec *last_frames = &builder->last_frames, *last_nodes = &builder->last_nodes;
	size_t shared = 0;

	if (!count)
		return trie_child(&builder->import->stacks, TRIE_ROOT,
				  import_unknown_frame(builder));
	while (shared < LESSER(count, last_frames->count) &&
	       frames[shared] == last_frames->items[shared])
		shared++;
	uint32_t node = shared ? last_nodes->items[shared - 1] : TRIE_ROOT;

	last_frames->count = last_nodes->count = shared;
	for (size_t i = shared; i < count; i++) {
		node = trie_child(&builder->import->stacks, node, frames[i]);
		vec_push(builder->scratch, last_frames, frames[i]);
		vec_push(builder->scratch, last_nodes, node);
	}
	return node;
}

uint32_t import_task(struct import_builder *builder, struct import_task task)
{
	vec_push(builder->scratch, &builder->import->tasks, task);
	return (uint32_t)builder->import->tasks.count - 1;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
	while (b) {
		uint64_t rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

void import_count_samples(struct import_event *event, uint64_t period)
{
	/* So many values do not share a large divisor by chance. */
	enum {
		SUMS_TO_SHOW_PERIOD = 16
	};
	uint64_t divisor = 0;

	vec_each (sum, &event->sums)
		divisor = common_divisor(sum->value, divisor);
	if (!period || divisor % period)
		period = divisor >= IMPORT_LEAST_WEIGHT && event->sums.count >= SUMS_TO_SHOW_PERIOD
				 ? divisor
				 : 0;
	event->traits.lacks_sample_counts = !period;
	for (size_t i = 0; period && i < event->sums.count; i++) {
		uint64_t samples = event->sums.items[i].value / period;

		event->traits.lacks_sample_counts |= samples > UINT32_MAX;
		event->sums.items[i].samples = (uint32_t)samples;
	}
}

struct error *import_limit_error(const struct import_builder *builder, size_t most,
				 const char *what)
{
	return error_make_permanent(error_new(ERROR_LIMIT,
					      "%s has more than %zu %s, which is the limit",
					      builder->path, most, what));
}
