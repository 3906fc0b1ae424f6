#include "symbols/jit/jit_sources.h"

#include "base/interner.h"
#include "base/job.h"
#include "symbols/binary_source.h"
#include "symbols/jit/jit_names.h"
#include "symbols/jit/jitdump.h"

struct jit_sources {
	struct pool *pool;
	struct interner paths;
	VEC(const struct source_file *) files; /* by the id of the path */
	struct jit_definition *definitions;    /* by symbol */
};

bool binary_is_jit(const struct binary *binary)
{
	return binary && binary_source(binary)->kind == CODE_JIT;
}

/* `known` is the dump's own file of that path, or NULL. */
static const struct source_file *add_file(struct jit_sources *sources, const char *path,
					  const struct source_file *known)
{
	uint32_t id = interner_add_text(&sources->paths, path);

	if (id == sources->files.count)
		vec_push(sources->pool, &sources->files,
			 known ? known
			       : pool_copy(sources->pool,
					   &(struct source_file){
						   .path = interner_get(&sources->paths, id)},
					   sizeof(*known)));
	return sources->files.items[id];
}

static struct jit_definition definition_by_name(struct jit_sources *sources, const char *name)
{
	SCRATCH_POOL(scratch, sources->pool);
	struct jit_name parts = jit_name_split(jit_function_name(scratch, name));

	if (!parts.place || parts.place == parts.path)
		return (struct jit_definition){.name = starts_with(name, V8_FUNCTION) ? name
										      : NULL};
	const char *path = jit_script_path(
		scratch, pool_strndup(scratch, parts.path, (size_t)(parts.place - parts.path)));
	const struct source_file *file = add_file(sources, path, NULL);

	if (parts.function == parts.space && same_text(parts.place, ":1:1"))
		return (struct jit_definition){file, 0, MODULE_FUNCTION};
	return (struct jit_definition){
		file, *parts.place ? (uint32_t)strtoul(parts.place + 1, NULL, 10) : 0,
		pool_strndup(sources->pool, parts.function,
			     (size_t)(parts.space - parts.function))};
}

static void *create_sources(struct binary *binary, struct pool *pool)
{
	const struct jitdump *dump = binary_jitdump(binary);
	struct jit_sources *sources = pool_new(pool, struct jit_sources);

	*sources = (struct jit_sources){pool, interner_in(pool),
					.definitions = pool_new_array(pool, struct jit_definition,
								      binary_symbol_count(binary))};
	for (size_t i = 0; dump && i < dump->files.count; i++)
		add_file(sources, dump->files.items[i]->path, dump->files.items[i]);
	for (uint32_t i = 0; i < binary_symbol_count(binary); i++) {
		const struct symbol *symbol = binary_symbol(binary, i);
		const struct function *method = dump ? jitdump_piece(dump, symbol)->method : NULL;

		job_poll_at(i);
		sources->definitions[i] =
			method ? (struct jit_definition){method->file, method->line, method->name}
			       : definition_by_name(sources, symbol->linkage_name);
	}
	return sources;
}

static const struct jit_sources *sources_of(struct binary *binary)
{
	return binary_part(binary, BINARY_PART_JIT_SOURCES, create_sources);
}

struct jit_definition jit_definition_of(struct binary *binary, uint32_t symbol)
{
	return symbol == NO_ID ? (struct jit_definition){0}
			       : sources_of(binary)->definitions[symbol];
}

const struct source_file *const *jit_source_files(struct binary *binary, size_t *count)
{
	*count = sources_of(binary)->files.count;
	return sources_of(binary)->files.items;
}

bool jit_names_inlined_functions(struct binary *binary)
{
	return binary_is_jit(binary) && binary_jitdump(binary) &&
	       binary_jitdump(binary)->methods.count;
}

/* Python writes no other code, so the first symbol tells, and no large table needs a pass. */
bool jit_is_of_python(struct binary *binary)
{
	return binary_symbol_count(binary) &&
	       starts_with(binary_symbol(binary, 0)->linkage_name, PYTHON_FUNCTION);
}
