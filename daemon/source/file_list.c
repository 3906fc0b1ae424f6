#include "source/file_list.h"

#include "base/hash.h"
#include "base/inputs.h"
#include "base/path.h"

static uint32_t last_namesake(const struct file_list *list, const char *path)
{
	return idmap_get(&list->last_by_name, hash_text(base_name(path), 0));
}

void file_list_add(struct file_list *list, const char *path, const void *blob)
{
	uint32_t id = (uint32_t)list->files.count;

	vec_push(list->last_by_name.pool, &list->files,
		 (struct listed){path, blob, last_namesake(list, path)});
	idmap_put(&list->last_by_name, hash_text(base_name(path), 0), id);
}

const struct listed *file_list_find(const struct file_list *list, const char *path)
{
	const struct listed *files = list->files.items;

	for (uint32_t id = last_namesake(list, path); id != NO_ID; id = files[id].namesake)
		if (strcmp(files[id].path, path) == 0)
			return &files[id];
	return NULL;
}

struct sought sought_create(struct pool *pool, const char *path, const char *compilation_folder,
			    const char *binary_path)
{
	struct sought sought = {.path = path,
				.own_components =
					compilation_folder ? path_component_count(path) : 1,
				.of_system = path_is_of_system(path),
				.in_system_binary = binary_path && path_is_of_system(binary_path)};
	char *project = pool_strdup(pool, compilation_folder);

	while (project && *project && !path_below(path, project)) {
		char *slash = strrchr(project, '/');

		*(slash ? slash : project) = '\0';
	}
	if (project && *project) {
		sought.project = project;
		sought.own_components = path_component_count(path_below(path, project));
	}
	return sought;
}

/* Whether a file of the same base name, in folders that say otherwise, can be the sought one. */
static bool base_name_suffices(struct pool *pool, const struct sought *sought, const char *path)
{
	if (sought->in_system_binary)
		return false;
	if (sought->own_components <= 1)
		return true;
	if (strchr(path, '/') || strstr(sought->path, "/include/"))
		return false;
	/* The project may have a file of just that path, besides the sought one. */
	return !sought->project || !input_file_type(path_join(pool, sought->project, path));
}

size_t sought_fit(struct pool *pool, const struct sought *sought, const char *path)
{
	size_t shared = path_shared_suffix(sought->path, path);

	/* The path of a Java class has its package and no more, so all of it counts. */
	if (sought->of_system || (*sought->path != '/' && ends_with(sought->path, ".java")))
		return shared == path_component_count(sought->path) ? shared : 0;
	return shared != 1 || base_name_suffices(pool, sought, path) ? shared : 0;
}

void file_list_search(struct pool *pool, const struct file_list *list, const struct sought *sought,
		      struct candidates *out)
{
	const struct listed *files = list->files.items;
	size_t best = 0;

	out->count = 0;
	for (uint32_t id = last_namesake(list, sought->path); id != NO_ID;
	     id = files[id].namesake) {
		size_t fit = sought_fit(pool, sought, files[id].path);
		bool whole = fit == path_component_count(files[id].path);
		size_t rank = 2 * fit + whole;

		if (!fit || rank < best || (list->cut && !whole))
			continue;
		if (rank > best)
			out->count = 0;
		best = rank;
		if (out->count < FILE_LIST_MAX_TIES)
			out->files[out->count] = files[id];
		out->count++;
	}
}
