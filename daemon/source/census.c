#include "source/census.h"

#include "base/inputs.h"
#include "base/job.h"
#include "base/path.h"
#include "source/syntax/lexemes.h"

enum {
	MOST_INCLUDE_FOLDERS = 32,
};

struct file_census census_start(struct pool *pool, text_finder *find_text, void *context)
{
	return (struct file_census){pool,
				    find_text,
				    context,
				    .paths = interner_in(pool),
				    .folders = interner_in(pool),
				    .known_names = interner_in(pool)};
}

static void add_file(struct file_census *census, struct binary *binary,
		     const struct source_file *file)
{
	size_t known = census->paths.keys.count;

	if (path_is_of_system(file->path) || *base_name(file->path) == '<' ||
	    interner_add_text(&census->paths, file->path) < known)
		return;
	vec_push(census->pool, &census->files, (struct binary_file){binary, file});
	interner_add(&census->folders, file->path, (size_t)(base_name(file->path) - file->path));
	/* A name with folders, as in "app/net/io.h", is mostly below a root that has no file
	 * itself. */
	for (const char *slash = strchr(file->path, '/');
	     slash && slash + 1 != base_name(file->path); slash = strchr(slash + 1, '/'))
		interner_add_text(&census->known_names, slash + 1);
}

void census_add_binary(struct file_census *census, struct binary *binary)
{
	if (!functions_have_lines(binary))
		return;
	size_t count;
	const struct source_file *const *files =
		functions_source_files(census->pool, binary, &count);

	for (size_t i = 0; i < count; i++)
		add_file(census, binary, files[i]);
}

static const char *path_in(struct pool *pool, const char *folder, size_t length, const char *name)
{
	return path_tidy(pool_printf(pool, "%.*s%s", (int)length, folder, name));
}

/* The length of the part of a folder before the last component that `name` begins with, or 0. */
static size_t root_for(const char *folder, size_t length, const char *name)
{
	size_t first = strcspn(name, "/") + 1, root = 0;

	for (size_t at = 1; name[first - 1] && at + first <= length; at++)
		if (folder[at - 1] == '/' && memcmp(folder + at, name, first) == 0)
			root = at;
	return root;
}

typedef VEC(const char *) path_vec;

/* Beside the file that includes it, below the roots of the project's other folders, and in those.
 */
static path_vec places_of_header(const struct file_census *census, const char *includer,
				 const char *name)
{
	struct pool *pool = census->pool;
	path_vec paths = {0};

	vec_push(pool, &paths,
		 path_in(pool, includer, (size_t)(base_name(includer) - includer), name));
	for (uint32_t i = 0; i < LESSER(census->folders.keys.count, (size_t)MOST_INCLUDE_FOLDERS);
	     i++) {
		const char *folder = interner_get(&census->folders, i);
		size_t length = census->folders.keys.items[i].size,
		       root = root_for(folder, length, name);

		if (root)
			vec_push(pool, &paths, path_in(pool, folder, root, name));
		vec_push(pool, &paths, path_in(pool, folder, length, name));
	}
	return paths;
}

static void add_header(struct file_census *census, struct binary_file includer, const char *name)
{
	path_vec paths = places_of_header(census, includer.file->path, name);

	vec_each (path, &paths)
		if (interner_find(&census->paths, *path, strlen(*path)) != NO_ID)
			return;
	/* A text is also found by its path's ending, so a wrong path could get the right text. */
	for (int must_exist = 1; must_exist >= 0; must_exist--)
		vec_each (path, &paths) {
			if (must_exist && !input_file_type(*path))
				continue;
			struct source_file *file = pool_new(census->pool, struct source_file);

			*file = (struct source_file){
				*path, .compilation_folder = includer.file->compilation_folder};
			if (census->find_text(census->context,
					      (struct binary_file){includer.binary, file})) {
				add_file(census, includer.binary, file);
				return;
			}
		}
}

static bool take_prefix(struct source_line *line, const char *prefix)
{
	struct source_line rest = source_line_unindented(*line);
	size_t size = strlen(prefix);

	if (rest.size < size || memcmp(rest.bytes, prefix, size) != 0)
		return false;
	*line = (struct source_line){rest.bytes + size, rest.size - size};
	return true;
}

/* The name in `#include "NAME"`, or NULL. This runs at each load, where a lexer would be slow. */
static const char *included_name(struct pool *pool, struct source_line line)
{
	if (!take_prefix(&line, "#") || !take_prefix(&line, "include") || !take_prefix(&line, "\""))
		return NULL;
	const char *end = memchr(line.bytes, '"', line.size);

	return end && end > line.bytes ? pool_strndup(pool, line.bytes, (size_t)(end - line.bytes))
				       : NULL;
}

/* The first line from this one on that has a `#`, or 0. */
static uint32_t next_line_with_hash(const struct source_text *text, uint32_t line)
{
	size_t start = text->starts[line - 1];
	const char *found = memchr(text->bytes + start, '#', text->size - start);

	while (found && text->bytes + text->starts[line] <= found)
		line++;
	return found ? line : 0;
}

/* Debug information does not name a header that has only macros. */
void census_add_included(struct file_census *census)
{
	struct pool *pool = census->pool;

	for (size_t i = 0; i < census->files.count; i++) {
		struct binary_file use = census->files.items[i];
		const struct source_text *text = census->find_text(census->context, use);

		job_poll();
		if (!text || dialect_of_text(use.file->path, text) != DIALECT_C)
			continue;
		for (uint32_t line = next_line_with_hash(text, 1); line;
		     line = next_line_with_hash(text, line + 1)) {
			size_t known = census->known_names.keys.count;
			const char *name = included_name(pool, source_text_line(text, line));

			if (!name ||
			    (census->is_skipped && census->is_skipped(census->context, text, line)))
				continue;
			if (interner_add_text(&census->known_names, name) == known)
				add_header(census, use, name);
		}
	}
}
