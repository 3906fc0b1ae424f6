#include "symbols/described.h"

#include "base/hash.h"
#include "base/path.h"
#include "symbols/binary_source.h"

struct described_file {
	struct source_file file; /* first, so that a pointer to it is one to the whole */
	struct landmarks *landmarks;
};

struct described_code *described_create(struct pool *parent, const char *path,
					struct build_id build_id)
{
	struct pool *pool = pool_create(parent);
	struct described_code code = {pool, pool_strdup(pool, path), .build_id = build_id};

	return pool_copy(pool, &code, sizeof(code));
}

struct source_file *described_add_file(struct described_code *code, const char *path)
{
	struct described_file *described = pool_new(code->pool, struct described_file);

	described->file.path = pool_strdup(code->pool, path);
	described->landmarks = pool_new(code->pool, struct landmarks);
	code->is_go |= ends_with(path, ".go");
	vec_push(code->pool, &code->files, &described->file);
	return &described->file;
}

struct landmarks *described_landmarks(const struct source_file *file)
{
	return ((const struct described_file *)file)->landmarks;
}

/* An address is the index of its symbol in the upper half, and that of its chain in the lower. */
uint32_t described_add_symbol(struct described_code *code, const struct function *function)
{
	uint32_t index = (uint32_t)code->symbols.count;

	vec_push(code->pool, &code->symbols,
		 (struct symbol){.start = pack_ids(index, 0),
				 .size = pack_ids(1, 0),
				 .linkage_name = function->signature});
	vec_push(code->pool, &code->function_of_symbol, function);
	return index;
}

uint64_t described_add_place(struct described_code *code, uint32_t symbol,
			     struct inline_chain chain)
{
	vec_push(code->pool, &code->chains, chain);
	return pack_ids(symbol, (uint32_t)code->chains.count);
}

static int compare_lines(const void *a, const void *b)
{
	return COMPARE(((const struct landmark *)a)->line, ((const struct landmark *)b)->line);
}

void described_finish(struct described_code *code, int64_t profiled_ns)
{
	code->profiled_ns = profiled_ns;
	vec_each (chain, &code->chains)
		for (const struct location *level = chain->levels;
		     level < chain->levels + chain->depth; level++)
			if (level->line && !path_is_of_system(level->file->path))
				vec_push(code->pool, &described_landmarks(level->file)->code,
					 (struct landmark){.line = level->line});
	vec_each (file, &code->files) {
		struct landmarks *landmarks = described_landmarks(*file);

		vec_sort(&landmarks->code, compare_lines);
		vec_each (mark, &landmarks->code)
			landmarks->hash = hash_words(mark->line, landmarks->hash);
	}
}

/* The first address of a symbol is that of no place. */
struct inline_chain described_locate(const struct described_code *code, uint64_t address)
{
	uint32_t number = (uint32_t)address;

	return number && number <= code->chains.count ? code->chains.items[number - 1]
						      : (struct inline_chain){0};
}

struct binary *binary_from_description(struct pool *holder, const struct described_code *code)
{
	return binary_from(holder, &(struct binary_source){.kind = CODE_DESCRIBED,
							   .described = code,
							   .build_id = code->build_id});
}

const struct described_code *binary_description(const struct binary *binary)
{
	return binary_source(binary)->described;
}
