#include "source/folder.h"

#include <errno.h>
#include <fcntl.h>

#include "base/hash.h"
#include "base/inputs.h"
#include "base/job.h"
#include "base/path.h"
#include "source/text_cache.h"

struct visited {
	const char *path; /* absolute */
	size_t depth;
	struct file_identity identity;
};

/* It is true for as long as none of its folders changes. */
struct folder_listing {
	struct file_list list;
	VEC(struct visited) folders;
	bool unsettled;
};

static void close_folder(void *stream)
{
	closedir(stream);
}

bool folder_entry_is_folder(DIR *stream, const struct dirent *entry)
{
	struct stat status;

	if (entry->d_type != DT_UNKNOWN)
		return entry->d_type == DT_DIR;
	return fstatat(dirfd(stream), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	       S_ISDIR(status.st_mode);
}

static void list_one_folder(struct pool *pool, const char *root, struct folder_listing *all,
			    size_t index)
{
	SCRATCH_POOL(scratch, pool);
	struct visited here = all->folders.items[index];
	struct stat status;

	if (!input_stat(here.path, &status))
		return;
	all->folders.items[index].identity = file_identity_of(&status);
	all->unsettled |= changed_just_now(&status);

	DIR *stream = opendir(here.path);

	if (!stream) {
		/* Unlike its permissions, other causes can pass with no trace in the folder. */
		all->unsettled |= errno != EACCES;
		return;
	}
	pool_defer(scratch, close_folder, stream);
	for (struct dirent *entry; !all->list.cut && (entry = readdir(stream));) {
		bool folder = folder_entry_is_folder(stream, entry);

		/* Hidden folders hold what tools keep: .git, caches, copies for undo. */
		if (folder && entry->d_name[0] == '.')
			continue;
		const char *path = path_join(pool, here.path, entry->d_name);

		if (folder)
			vec_push(pool, &all->folders, (struct visited){path, here.depth + 1, {0}});
		else
			file_list_add(&all->list, path_below(path, root), NULL);
		all->list.cut = here.depth > FILE_LIST_MAX_DEPTH ||
				all->list.files.count + all->folders.count > FILE_LIST_MAX_ENTRIES;
	}
}

static bool is_current(const struct folder_listing *all)
{
	vec_each (folder, &all->folders) {
		struct stat status;
		struct file_identity now = input_stat(folder->path, &status)
						   ? file_identity_of(&status)
						   : (struct file_identity){0};

		if (!file_identity_equal(&now, &folder->identity))
			return false;
	}
	return !all->unsettled;
}

static const struct file_list *list_folder(struct pool *pool, const char *root)
{
	struct cache_key key = {CACHE_FOLDER, {hash_text(root, 0), hash_text(root, 1)}};
	const struct folder_listing *cached = source_cache_find(pool, &key);

	if (cached && is_current(cached))
		return &cached->list;

	struct pool *contents = pool_create(pool);
	struct folder_listing *all = pool_new(contents, struct folder_listing);
	size_t done = 0;

	all->list.last_by_name.pool = contents;
	vec_push(contents, &all->folders, (struct visited){.path = pool_strdup(contents, root)});
	while (done < all->folders.count && !all->list.cut) {
		job_poll();
		list_one_folder(contents, root, all, done++);
	}
	all->folders.count = done;
	if (all->unsettled)
		inputs_distrust();
	source_cache_put(&key, source_cache_share(pool, contents, all));
	return &all->list;
}

static bool has_file(const struct folder *folder, const char *rest)
{
	mode_t type = input_file_type(path_join(folder->pool, folder->path, rest));

	return type && !S_ISDIR(type);
}

const char *folder_probe(const struct folder *folder, const struct sought *sought)
{
	for (const char *rest = sought->path; rest; rest = strchr(rest, '/')) {
		rest += strspn(rest, "/");
		if (!starts_with(rest, "../") && !strstr(rest, "/../") && has_file(folder, rest))
			return sought_fit(folder->pool, sought, rest) ? rest : NULL;
		if (sought->of_system)
			break;
	}
	return NULL;
}

void folder_search(struct folder *folder, const struct sought *sought, struct candidates *out)
{
	const char *inside = path_below(sought->path, folder->path);
	bool built_here = inside && has_file(folder, inside);
	const char *direct = built_here ? inside : folder_probe(folder, sought);
	size_t fit = direct ? path_component_count(direct) : 0;

	/* Most files need no list, which costs a stat for each folder even when it is cached. */
	out->count = 0;
	if (!built_here && !sought->of_system && fit < GREATER(sought->own_components, 2)) {
		if (!folder->list)
			folder->list = list_folder(folder->pool, folder->path);
		file_list_search(folder->pool, folder->list, sought, out);
	}
	if (direct &&
	    (!out->count || path_shared_suffix(sought->path, out->files[0].path) <= fit)) {
		out->count = 1;
		out->files[0] = (struct listed){.path = direct};
	}
}
