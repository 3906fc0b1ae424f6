#include "query/explain/edits.h"

#include "base/job.h"
#include "query/explain/own_code.h"
#include "query/match/match.h"

enum {
	MOST_INCLUDE_FOLDERS = 32,
};

static const struct source_items *items_on(const struct edits *edits, uint32_t file, uint32_t side)
{
	const struct source *source = pairs_source(edits->query, file, side);

	return source->state == SOURCE_TRUSTED ? source_items_of(edits->query->pool, source->text,
								 dialect_of_path(source->path))
					       : NULL;
}

static void compare_texts(const struct edits *edits, uint32_t file, struct file_edits *out)
{
	struct query *query = edits->query;
	const struct file_member *members = query->pairs.files.items[file].sides;
	const struct line_map *map = NULL;

	out->state = FILE_UNKNOWN;
	if (members[0].file && members[edits->side].file) {
		if (!pairs_lines_are_known(query, file, edits->side))
			return;
		map = pairs_line_map(query, file, edits->side);
		out->state = FILE_SAME;
		if (!map || line_map_is_identity(map))
			return;
	} else if (!edits->has_all_files) {
		return;
	}
	out->hunks = source_hunks_between(query->pool, items_on(edits, file, 0),
					  items_on(edits, file, edits->side), map);
	if (out->hunks.items[LINE_OLD] || out->hunks.items[LINE_NEW])
		out->state = FILE_EDITED;
}

static struct file_edits *entry_of(struct edits *edits, uint32_t file)
{
	while (edits->files.count <= file)
		vec_push(edits->query->pool, &edits->files,
			 pool_new(edits->query->pool, struct file_edits));

	struct file_edits *entry = edits->files.items[file];

	job_poll();
	if (entry->state == FILE_UNREAD)
		compare_texts(edits, file, entry);
	return entry;
}

const struct file_edits *edits_of_file(struct edits *edits, uint32_t file)
{
	return entry_of(edits, file);
}

const struct source_items *edits_items(struct edits *edits, uint32_t file)
{
	struct file_edits *entry = entry_of(edits, file);

	if (!entry->items && entry->state != FILE_UNKNOWN)
		entry->items = items_on(edits, file, edits->side);
	return entry->items;
}

/* The files of one side. */
struct file_census {
	struct query *query;
	uint32_t side;
	file_use_vec *uses;
	struct interner paths, folders, names_sought;
};

static void add_file(struct file_census *census, struct binary *binary,
		     const struct source_file *file)
{
	size_t known = census->paths.keys.count;

	if (!source_file_is_own(file, binary) || *base_name(file->path) == '<' ||
	    interner_add_text(&census->paths, file->path) < known)
		return;
	vec_push(census->query->pool, census->uses, (struct file_use){census->side, binary, file});
	interner_add(&census->folders, file->path, (size_t)(base_name(file->path) - file->path));
}

static void add_files_of_binaries(struct file_census *census)
{
	const struct query *query = census->query;
	const struct run *run = query->sides[census->side].runs;

	for (const struct run_dso *dso = run->dsos;
	     dso < run->dsos + profile_dso_count(run->profile); dso++) {
		struct binary *binary = dso->binding ? dso->binding->binary : NULL;
		size_t count;

		if (!binary || !query->pairs.binaries.items[dso->binary].rebuilt ||
		    path_is_of_system(binary_path(binary)) || !functions_have_lines(binary))
			continue;
		const struct source_file *const *files =
			functions_source_files(query->pool, binary, &count);

		for (size_t i = 0; i < count; i++)
			add_file(census, binary, files[i]);
	}
}

static const struct source_text *trusted_text(const struct file_census *census, struct file_use use)
{
	const struct query *query = census->query;
	struct source source = {.state = SOURCE_MISSING};

	error_free(source_find(query->pool, query->pairs.origins[use.side], use.binary, use.file,
			       &source));
	return source.state == SOURCE_TRUSTED ? source.text : NULL;
}

static const char *path_in(struct pool *pool, const char *folder, size_t length, const char *name)
{
	return path_tidy(pool_printf(pool, "%.*s%s", (int)length, folder, name));
}

/* It is sought beside the file that includes it, and then in the project's other folders. */
static void add_header(struct file_census *census, struct file_use includer, const char *name)
{
	struct pool *pool = census->query->pool;
	size_t folders = LESSER(census->folders.keys.count, (size_t)MOST_INCLUDE_FOLDERS);
	const char **paths = pool_new_array(pool, const char *, folders + 1);

	paths[0] = path_in(pool, includer.file->path,
			   (size_t)(base_name(includer.file->path) - includer.file->path), name);
	for (uint32_t i = 0; i < folders; i++)
		paths[i + 1] = path_in(pool, interner_get(&census->folders, i),
				       census->folders.keys.items[i].size, name);
	for (size_t i = 0; i <= folders; i++)
		if (interner_find(&census->paths, paths[i], strlen(paths[i])) != NO_ID)
			return;
	for (size_t i = 0; i <= folders; i++) {
		struct source_file *file = pool_new(pool, struct source_file);

		*file = (struct source_file){paths[i], .compilation_folder =
							       includer.file->compilation_folder};
		if (trusted_text(census, (struct file_use){census->side, includer.binary, file})) {
			add_file(census, includer.binary, file);
			return;
		}
	}
}

/* Debug information does not name a header that has only macros. */
static void add_included_files(struct file_census *census, size_t first)
{
	struct pool *pool = census->query->pool;

	for (size_t i = first; i < census->uses->count; i++) {
		struct file_use use = census->uses->items[i];
		const struct source_text *text = trusted_text(census, use);

		job_poll();
		if (!text || dialect_of_path(use.file->path) != DIALECT_C)
			continue;
		const struct source_items *items = source_items_of(pool, text, DIALECT_C);

		vec_each (string, &items->includes) {
			size_t known = census->names_sought.keys.count;
			const char *name =
				pool_strndup(pool, items->text->bytes + (*string)->offset + 1,
					     (size_t)GREATER((*string)->size, 2) - 2);

			if (*name && interner_add_text(&census->names_sought, name) == known)
				add_header(census, use, name);
		}
	}
}

void edits_add_all_files(struct edits *edits)
{
	struct query *query = edits->query;
	file_use_vec uses = {0};

	for (uint32_t side = 0; side <= edits->side; side += edits->side) {
		struct file_census census = {query,
					     side,
					     &uses,
					     interner_in(query->pool),
					     interner_in(query->pool),
					     interner_in(query->pool)};
		size_t first = uses.count;

		add_files_of_binaries(&census);
		add_included_files(&census, first);
	}
	match_files(query, &uses);
	edits->has_all_files = true;
}
