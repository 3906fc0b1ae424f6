#include "server/cache/loader.h"

#include <limits.h>
#include <unistd.h>

#include "base/parallel.h"
#include "server/cache/cache.h"

enum {
	POLL_INTERVAL_MS = 10
};

struct order {
	struct pool *pool;
	const struct load_request *requests;
	struct cache_entry **entries; /* NULL until the load of that request is joined */
	size_t count;
};

/* Idle profiles hold descriptors, so those go before a request fails for want of one. */
static struct error *open_recording(struct pool *pool, const char *path, struct recording **out)
{
	struct error *error;

	while ((error = recording_open(pool, path, out)) && error->kind == ERROR_LIMIT &&
	       cache_evict())
		error_free(error);
	return error;
}

/* Before any load starts, so that none can evict a profile that this request needs. */
static struct error *hold_known(struct order *order, bool *has_all)
{
	*has_all = true;
	for (size_t i = 0; i < order->count; i++) {
		struct recording *recording;

		TRY(open_recording(order->pool, order->requests[i].path, &recording));
		order->entries[i] = cache_find(order->pool, &recording->identity);
		*has_all = *has_all && order->entries[i];
		recording_close(recording);
	}
	return NULL;
}

static struct error *join_load(struct order *order, size_t index)
{
	const struct load_request *request = &order->requests[index];
	struct recording *recording;

	TRY(open_recording(order->pool, request->path, &recording));
	recording->stacks_can_wait = request->stacks_can_wait;
	job_progress("load", request->path, 0, recording->identity.size);
	return cache_load(order->pool, recording, &request->options, &order->entries[index]);
}

/* Starts the loads that have a core, and counts those that are under way. */
static struct error *advance(struct order *order, struct profile **out, size_t *under_way)
{
	*under_way = 0;
	for (size_t i = 0; i < order->count; i++) {
		if (!order->entries[i] && *under_way < parallel_threads())
			TRY(join_load(order, i));
		if (!order->entries[i])
			continue;
		struct load_state state = cache_state(order->entries[i]);

		/* Of two bad files, always blame the first. */
		if (state.error)
			return *under_way ? NULL : error_copy(state.error);
		out[i] = state.profile;
		if (state.profile)
			continue;
		++*under_way;
		job_progress(state.progress.stage, order->requests[i].path, state.progress.done,
			     state.progress.total);
	}
	return NULL;
}

struct error *loader_get(struct pool *pool, const struct load_request *requests, size_t count,
			 struct profile **out)
{
	struct order *order = pool_new(pool, struct order);
	bool has_all;

	*order = (struct order){pool, requests, pool_new_array(pool, struct cache_entry *, count),
				count};
	TRY(hold_known(order, &has_all));
	if (!has_all)
		loader_drop_superseded(pool);
	for (;;) {
		uint64_t seen = cache_endings();
		size_t under_way;

		TRY(advance(order, out, &under_way));
		if (!under_way)
			return NULL;
		cache_await_ending(seen, POLL_INTERVAL_MS);
	}
}

static bool names(const char *path, const struct file *file)
{
	struct stat status;

	return stat(path, &status) == 0 && status.st_dev == file->identity.device &&
	       status.st_ino == file->identity.inode;
}

const char *loader_current_path(struct pool *pool, const struct profile *profile)
{
	const struct recording *recording = profile_recording(profile);
	const struct recording_part *first = &recording->parts.items[0];
	char moved[PATH_MAX] = "";
	struct stat status;

	vec_each (part, &recording->parts)
		if (!file_is_unchanged(&part->file))
			return NULL;
	if (names(first->path, &first->file))
		return recording->path;
	if (fstat(first->file.fd, &status) != 0 || status.st_nlink == 0)
		return NULL;
	const char *link = pool_printf(pool, "/proc/self/fd/%d", first->file.fd);

	/* If this fails, the file lives on under a name that we cannot learn. */
	if (readlink(link, moved, sizeof(moved) - 1) < 0 || !names(moved, &first->file))
		return recording->path;
	if (!same_text(first->path, recording->path))
		*strrchr(moved, '/') = '\0';
	return pool_strdup(pool, moved);
}

void loader_drop_superseded(struct pool *pool)
{
	SCRATCH_POOL(scratch, pool);
	size_t count;
	const struct cached_profile *list = cache_list(scratch, &count);

	for (size_t i = 0; i < count; i++)
		if (!loader_current_path(scratch, list[i].profile))
			cache_drop(list[i].profile);
}
