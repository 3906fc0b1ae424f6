#include <limits.h>
#include <md5.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/idmap.h"
#include "base/inputs.h"
#include "base/job.h"
#include "base/lock.h"
#include "base/vec.h"
#include "source/text_cache.h"

/* The line ends that a checkout may have had when it was built. NULL leaves them as they are. */
static const char *const line_ends[] = {NULL, "\n", "\r\n"};

struct stored_text {
	struct source_text text;
	struct shared *shared;
	pthread_mutex_t digest_lock;
	size_t digest_count;
	uint8_t digests[COUNT_OF(line_ends)][MD5_DIGEST_LENGTH];
};

struct source_line source_text_line(const struct source_text *text, uint32_t line)
{
	if (line == 0 || line > text->line_count)
		return (struct source_line){"", 0};
	const char *bytes = text->bytes + text->starts[line - 1];
	size_t size = text->starts[line] - text->starts[line - 1];

	size -= size && bytes[size - 1] == '\n';
	size -= size && bytes[size - 1] == '\r';
	return (struct source_line){bytes, size};
}

struct source_line source_text_trimmed_line(const struct source_text *text, uint32_t line)
{
	struct source_line trimmed = source_text_line(text, line);

	while (trimmed.size && source_is_space(trimmed.bytes[trimmed.size - 1]))
		trimmed.size--;
	return trimmed;
}

static size_t find_byte(const struct source_text *text, size_t from, char byte)
{
	const char *found = memchr(text->bytes + from, byte, text->size - from);

	return found ? (size_t)(found - text->bytes) : text->size;
}

static struct error *split_lines(struct pool *pool, const char *name, struct source_text *text)
{
	size_t at = text->size >= 3 && memcmp(text->bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
	size_t next_lf = find_byte(text, at, '\n'), next_cr = find_byte(text, at, '\r');
	id_vec starts = {0};

	vec_reserve(pool, &starts, text->size / 32 + 1);
	while (at < text->size) {
		if (starts.count == SOURCE_MAX_LINES)
			return error_new(ERROR_LIMIT,
					 "%s has more than %d lines, the most for a source file",
					 name, SOURCE_MAX_LINES);
		vec_push(pool, &starts, (uint32_t)at);
		if (next_lf < at)
			next_lf = find_byte(text, at, '\n');
		if (next_cr < at)
			next_cr = find_byte(text, at, '\r');
		at = (next_cr + 1 < next_lf ? next_cr : next_lf) + 1;
	}
	text->line_count = (uint32_t)starts.count;
	vec_push(pool, &starts, (uint32_t)text->size);
	vec_trim(pool, &starts);
	text->starts = starts.items;
	return NULL;
}

/* With a byte order mark, or without one if it begins in ASCII, as source code does. */
static bool is_wide(const char *bytes, size_t size)
{
	if (size < 4)
		return false;
	return memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0 ||
	       (!bytes[0] && !bytes[2]) || (!bytes[1] && !bytes[3]) || (!bytes[0] && !bytes[1]);
}

/* Takes `contents`, which holds the bytes. */
static struct error *finish_text(struct pool *pool, struct pool **contents, const char *name,
				 struct source_line bytes, const struct cache_key *key,
				 const struct source_text **out)
{
	if (is_wide(bytes.bytes, bytes.size))
		return error_new(ERROR_UNSUPPORTED,
				 "%s is UTF-16, UTF-32 or no text at all; save it as UTF-8", name);
	struct stored_text *stored = pool_new(*contents, struct stored_text);

	stored->text.bytes = bytes.bytes;
	stored->text.size = bytes.size;
	stored->text.hash = hash_bytes(bytes.bytes, bytes.size, 0);
	stored->digest_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	TRY(split_lines(*contents, name, &stored->text));
	stored->shared = source_cache_share(pool, TAKE(*contents), &stored->text);
	if (key)
		source_cache_put(key, stored->shared);
	*out = &stored->text;
	return NULL;
}

struct error *text_check_size(const char *name, uint64_t size)
{
	if (size <= SOURCE_MAX_BYTES)
		return NULL;
	return error_new(ERROR_LIMIT, "%s is larger than %d MiB, the most for a source file", name,
			 SOURCE_MAX_BYTES >> 20);
}

struct error *text_from_bytes(struct pool *pool, const char *name, struct source_line bytes,
			      const struct cache_key *key, const struct source_text **out)
{
	TRY(text_check_size(name, bytes.size));
	SCRATCH_POOL(contents, pool);

	bytes.bytes = pool_copy(contents, bytes.bytes, bytes.size);
	return finish_text(pool, &contents, name, bytes, key, out);
}

struct error *source_text_from_buffer(struct pool *pool, const char *name, const char *bytes,
				      size_t size, const struct source_text **out)
{
	return text_from_bytes(pool, name, (struct source_line){bytes, size}, NULL, out);
}

/* With ctime, because a tool that rewrites a file can put its mtime back. */
static struct cache_key key_of_file(const struct stat *status)
{
	struct file_identity identity = file_identity_of(status);

	return (struct cache_key){CACHE_FILE,
				  {identity.device, identity.inode, identity.size,
				   (uint64_t)identity.mtime_ns,
				   hash_bytes(&status->st_ctim, sizeof(status->st_ctim), 0)}};
}

static struct error *read_text(struct pool *pool, const char *path, struct disk_text *out)
{
	SCRATCH_POOL(reading, pool);
	SCRATCH_POOL(contents, pool);
	struct file file;
	struct stat status;

	TRY(file_open(reading, path, &file));
	TRY(text_check_size(path, file.identity.size));

	bool settled = fstat(file.fd, &status) == 0 && !changed_just_now(&status);
	struct cache_key key = settled ? key_of_file(&status) : (struct cache_key){0};
	size_t size = file.identity.size;
	char *bytes = pool_resize(contents, NULL, 0, size + 1, 1);

	TRY(file_read(&file, path, 0, size, bytes));
	if (!file_is_unchanged(&file))
		return error_new(ERROR_FILE_CHANGED,
				 "%s changed while it was being read; ask again", path);
	out->identity = file.identity;
	return finish_text(pool, &contents, path, (struct source_line){bytes, size},
			   settled ? &key : NULL, &out->text);
}

/* Whether the error will recur for as long as stat() says the same of the path. */
static bool lasts_with_file(const struct error *error)
{
	return error->kind == ERROR_NOT_FOUND || error->kind == ERROR_NOT_A_FILE ||
	       error->kind == ERROR_PERMISSION || error->kind == ERROR_UNSUPPORTED;
}

struct error *text_from_disk(struct pool *pool, const char *path, struct disk_text *out)
{
	struct stat status;

	if (input_stat(path, &status)) {
		struct cache_key key = key_of_file(&status);

		*out = (struct disk_text){source_cache_find(pool, &key), file_identity_of(&status)};
		if (out->text)
			return NULL;
	}
	job_poll();
	struct error *error = read_text(pool, path, out);

	if (error && !lasts_with_file(error))
		inputs_distrust();
	return error;
}

struct error *source_text_from_file(struct pool *pool, const char *path,
				    const struct source_text **out)
{
	struct disk_text found = {0};

	TRY(text_from_disk(pool, path, &found));
	*out = found.text;
	return NULL;
}

void text_hold(struct pool *holder, const struct source_text *text)
{
	shared_hold(holder, ((const struct stored_text *)text)->shared);
}

bool source_text_equals(const struct source_text *a, const struct source_text *b)
{
	if (a->hash == b->hash || a->line_count != b->line_count)
		return a->hash == b->hash;
	for (uint32_t number = 1; number <= a->line_count; number++) {
		struct source_line x = source_text_line(a, number), y = source_text_line(b, number);

		if (x.size != y.size || memcmp(x.bytes, y.bytes, x.size) != 0)
			return false;
	}
	return true;
}

const char *error_take_message(struct pool *pool, struct error *error)
{
	char message[3 * PATH_MAX];

	/* The copy in the pool may unwind, and the error would then be lost. */
	snprintf(message, sizeof(message), "%s", error->message);
	error_free(error);
	return pool_strdup(pool, message);
}

static void digest_text(const struct source_text *text, const char *line_end, uint8_t *digest)
{
	MD5_CTX context;

	MD5Init(&context);
	MD5Update(&context, (const uint8_t *)text->bytes, line_end ? text->starts[0] : text->size);
	for (uint32_t number = 1; line_end && number <= text->line_count; number++) {
		struct source_line line = source_text_line(text, number);

		MD5Update(&context, (const uint8_t *)line.bytes, line.size);
		if (line.bytes + line.size < text->bytes + text->size)
			MD5Update(&context, (const uint8_t *)line_end, strlen(line_end));
	}
	MD5Final(digest, &context);
}

bool source_text_has_md5(const struct source_text *text, const uint8_t md5[16])
{
	struct stored_text *stored = (struct stored_text *)text;
	bool equal = false;

	short_lock(&stored->digest_lock);
	for (size_t i = 0; i < COUNT_OF(line_ends) && !equal; i++) {
		if (i == stored->digest_count)
			digest_text(text, line_ends[i], stored->digests[stored->digest_count++]);
		equal = memcmp(stored->digests[i], md5, MD5_DIGEST_LENGTH) == 0;
	}
	short_unlock(&stored->digest_lock);
	return equal;
}

/* Lines weigh by their size, so that braces and blank lines make no two files alike. */
double source_text_similarity(struct pool *pool, const struct source_text *a,
			      const struct source_text *b)
{
	if (a->hash == b->hash)
		return 1;
	SCRATCH_POOL(scratch, pool);
	struct idmap ids = {.pool = scratch};
	uint32_t *unclaimed = pool_new_array(scratch, uint32_t, a->line_count);
	size_t total = 0, common = 0;

	for (uint32_t i = 0; i < a->line_count; i++) {
		struct source_line line =
			source_line_unindented(source_text_trimmed_line(a, i + 1));

		unclaimed[idmap_get_or_put(&ids, hash_bytes(line.bytes, line.size, 0), i)]++;
		total += line.size;
	}
	for (uint32_t i = 0; i < b->line_count; i++) {
		struct source_line line =
			source_line_unindented(source_text_trimmed_line(b, i + 1));
		uint32_t id = idmap_get(&ids, hash_bytes(line.bytes, line.size, 0));

		if (id != NO_ID && unclaimed[id]) {
			unclaimed[id]--;
			common += 2 * line.size;
		}
		total += line.size;
	}
	return total ? (double)common / (double)total : 1;
}
