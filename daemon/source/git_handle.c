/*
 * Before 1.6, libgit2 leaks 20 KB for each setting whenever it opens a repository that has
 * extensions, such as a partial clone. An editor asks at every keystroke, so there a closed handle
 * is emptied of all that it has read, and serves again.
 */
#include "source/git_handle.h"

#include <git2.h>
#include <git2/sys/repository.h>
#include <limits.h>
#include <stdio.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/lock.h"

#define OPENING_LEAKS (LIBGIT2_VER_MAJOR == 1 && LIBGIT2_VER_MINOR < 6)

enum {
	MAX_IDLE_HANDLES = 16
};

struct git_handle {
	git_repository *repository;
	uint64_t root_hash, setup_hash;
};

static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;
static struct git_handle idle[MAX_IDLE_HANDLES];
static size_t next_evicted;

/* A folder's size and time change with every commit, so they are left out. */
static uint64_t hash_status(const char *folder, const char *name, uint64_t seed)
{
	char path[PATH_MAX];
	struct stat status;

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	if (stat(path, &status) != 0)
		return ~seed;
	struct file_identity identity = file_identity_of(&status);

	if (S_ISDIR(status.st_mode))
		identity =
			(struct file_identity){.device = identity.device, .inode = identity.inode};
	return hash_bytes(&identity, sizeof(identity), hash_words(status.st_uid, seed));
}

/* What libgit2 checks only in opening: where the repository is, whose it is, and its format. */
static uint64_t hash_setup(const char *root, git_repository *repository)
{
	uint64_t hash = hash_status(root, ".git", hash_status(root, ".", 0));

	return hash_status(git_repository_commondir(repository), "config", hash);
}

static struct git_handle take_idle(uint64_t root_hash)
{
	struct git_handle taken = {.root_hash = root_hash};

	short_lock(&idle_lock);
	for (size_t i = 0; i < MAX_IDLE_HANDLES && !taken.repository; i++)
		if (idle[i].root_hash == root_hash) {
			taken = idle[i];
			idle[i] = (struct git_handle){0};
		}
	short_unlock(&idle_lock);
	return taken;
}

/* Returns the repository that made room for it, or NULL. */
static git_repository *put_idle(struct git_handle handle)
{
	size_t slot = 0;

	short_lock(&idle_lock);
	while (slot < MAX_IDLE_HANDLES && idle[slot].repository)
		slot++;
	if (slot == MAX_IDLE_HANDLES)
		slot = next_evicted++ % MAX_IDLE_HANDLES;
	git_repository *evicted = idle[slot].repository;

	idle[slot] = handle;
	short_unlock(&idle_lock);
	return evicted;
}

static void close_handle(void *closed)
{
	const struct git_handle *handle = closed;
	git_repository *unwanted = handle->repository;

	if (OPENING_LEAKS && git_repository__cleanup(handle->repository) == 0)
		unwanted = put_idle(*handle);
	git_repository_free(unwanted);
}

int git_handle_open(struct pool *pool, const char *root, git_repository **out)
{
	struct git_handle *handle = pool_new(pool, struct git_handle);

	*handle = take_idle(hash_text(root, 0));
	if (!handle->repository || handle->setup_hash != hash_setup(root, handle->repository)) {
		git_repository_free(handle->repository);
		int status = git_repository_open_ext(&handle->repository, root,
						     GIT_REPOSITORY_OPEN_NO_SEARCH, NULL);

		if (status != 0)
			return status;
		handle->setup_hash = hash_setup(root, handle->repository);
	}
	pool_defer(pool, close_handle, handle);
	*out = handle->repository;
	return 0;
}
