#include "perfdata/recording.h"

#include <errno.h>
#include <unistd.h>

#include "base/hash.h"
#include "perfdata/format.h"

enum {
	MAX_PARTS = 4096
};

/* A recording made with `sudo perf record` belongs to root, who alone can read it. */
static struct error *with_mend_of_owner(struct error *error, const char *path)
{
	struct stat status;

	if (error->kind != ERROR_PERMISSION || stat(path, &status) != 0 ||
	    status.st_uid == geteuid())
		return error;
	struct error *mended = error_new(
		ERROR_PERMISSION,
		"%s; it belongs to %s. Make it yours with `sudo chown $USER FILE`", error->message,
		status.st_uid ? "another user" : "root, as after `sudo perf record`");

	error_free(error);
	return mended;
}

static struct error *add_part(struct recording *recording, const char *path)
{
	struct recording_part part = {.path = path};
	struct error *error = file_open(recording->pool, path, &part.file);

	if (error)
		return with_mend_of_owner(error, path);
	vec_push(recording->pool, &recording->parts, part);
	if (recording->parts.count == 1) {
		recording->identity = part.file.identity;
		return NULL;
	}
	recording->identity.size += part.file.identity.size;
	recording->identity.mtime_ns =
		GREATER(recording->identity.mtime_ns, part.file.identity.mtime_ns);
	return NULL;
}

static bool is_absent(const char *path)
{
	struct stat status;

	return stat(path, &status) != 0 && errno == ENOENT;
}

static struct error *add_folder(struct recording *recording)
{
	const char *path = pool_printf(recording->pool, "%s/data", recording->path);

	if (is_absent(path))
		return error_new(ERROR_NOT_A_FILE,
				 "%s is a folder, and not one that `perf record --threads` made: "
				 "it has no file named data",
				 recording->path);
	for (size_t number = 0; !is_absent(path); number++) {
		if (number > MAX_PARTS)
			return error_new(ERROR_LIMIT, "%s has more than %d data files",
					 recording->path, MAX_PARTS);
		TRY(add_part(recording, path));
		path = pool_printf(recording->pool, "%s/data.%zu", recording->path, number);
	}
	return NULL;
}

struct error *recording_open(struct pool *parent, const char *path, struct recording **out)
{
	struct pool *pool = pool_create(parent);
	struct recording *recording = pool_new(pool, struct recording);
	struct stat status;

	recording->pool = pool;
	recording->path = pool_strdup(pool, path);
	recording->is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);

	struct error *error =
		recording->is_folder ? add_folder(recording) : add_part(recording, recording->path);

	if (error)
		pool_destroy(pool);
	else
		*out = recording;
	return error;
}

void recording_close(struct recording *recording)
{
	if (recording)
		pool_destroy(recording->pool);
}

struct error *recording_mark(const struct recording *recording, uint64_t *out)
{
	uint8_t tail[4096];

	*out = 0;
	vec_each (part, &recording->parts) {
		uint64_t end = part->file.identity.size;
		size_t size = LESSER(sizeof(tail), end - LESSER(end, FILE_HEADER_SIZE));

		TRY(file_read(&part->file, part->path, end - size, size, tail));
		*out = hash_bytes(tail, size, *out);
	}
	return NULL;
}

struct error *recording_check_unchanged(const struct recording *recording, const uint64_t *mark)
{
	bool touched = false;
	uint64_t now = 0;

	vec_each (part, &recording->parts)
		touched |= !file_is_unchanged(&part->file);
	if (touched && mark)
		TRY(recording_mark(recording, &now));
	if (!touched || (mark && now == *mark))
		return NULL;
	return error_new(ERROR_FILE_CHANGED, "%s changed while it was being read; ask again",
			 recording->path);
}

/* perf writes the features last, in the order of their table, so the last one ends the file. */
static bool has_last_feature(const struct recording_part *part, struct cursor *header)
{
	uint64_t data_offset = cursor_u64(header), data_size = cursor_u64(header), features = 0;
	uint8_t entry[16];

	cursor_take(header, 2, 8);
	while (cursor_left(header) >= 8)
		features += (uint64_t)__builtin_popcountll(cursor_u64(header));
	if (data_size == 0 || data_offset + data_size > part->file.identity.size)
		return false;
	if (features == 0)
		return true;

	struct error *error = file_read(&part->file, part->path,
					data_offset + data_size + (features - 1) * sizeof(entry),
					sizeof(entry), entry);

	if (error) {
		error_free(error);
		return false;
	}
	uint64_t offset = load_u64(entry, header->swapped);

	return offset && offset + load_u64(entry + 8, header->swapped) <= part->file.identity.size;
}

bool recording_is_finished(const struct recording *recording)
{
	const struct recording_part *part = &recording->parts.items[0];
	uint8_t bytes[FILE_HEADER_SIZE];
	size_t size = LESSER(sizeof(bytes), part->file.identity.size);
	struct error *error = file_read(&part->file, part->path, 0, size, bytes);

	if (error || size < PIPE_HEADER_SIZE) {
		error_free(error);
		return false;
	}
	struct cursor header =
		cursor_over(bytes + 8, size - 8, format_is_big_endian(false) == (bytes[0] == 'P'));

	if (cursor_u64(&header) == PIPE_HEADER_SIZE)
		return true;
	cursor_take(&header, 3, 8);
	return has_last_feature(part, &header);
}
