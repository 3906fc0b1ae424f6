#include "symbols/symbol_list.h"

#include <errno.h>
#include <unistd.h>

#include "base/guard.h"
#include "base/hash.h"
#include "base/job.h"

enum {
	MAX_LISTING_SIZE = 1 << 30,
	READ_SIZE = 4 << 20,
	SPARE_ROOM = 4096
};

/* A part of a list would give wrong names, so after a failure to read, the text is empty. */
static struct text read_text(struct pool *pool, const struct file *file, size_t limit, int *failure)
{
	struct buffer buffer = {.pool = pool};

	vec_reserve(pool, &buffer, LESSER(file->identity.size, limit) + SPARE_ROOM);
	while (buffer.count < limit) {
		job_poll();
		vec_reserve(pool, &buffer, SPARE_ROOM);

		size_t room = LESSER(buffer.capacity, limit) - buffer.count;
		ssize_t got = pread(file->fd, buffer.items + buffer.count, LESSER(room, READ_SIZE),
				    (off_t)buffer.count);

		if (got < 0 && errno != EINTR) {
			*failure = errno;
			buffer.count = 0;
		}
		if (got == 0 || *failure)
			break;
		buffer.count += (size_t)GREATER(got, 0);
	}
	vec_set_capacity(pool, &buffer, buffer.count + 1);
	return (struct text){buffer.items, buffer.items + buffer.count};
}

struct text text_of_file(struct pool *pool, const char *path, size_t limit)
{
	SCRATCH_POOL(scratch, pool);
	struct file file;
	struct error *error = file_open(scratch, path, &file);
	const char *nothing = "";
	int failure = 0;

	if (!error)
		return read_text(pool, &file, limit, &failure);
	if (error_is_shortage(error))
		guard_raise(error);
	error_free(error);
	return (struct text){nothing, nothing};
}

static void *read_live(void *context, struct pool *pool)
{
	const struct symbol_list *list = context;
	SCRATCH_POOL(scratch, pool);
	struct file file;
	struct error *error = file_open(scratch, list->path, &file);
	int failure = 0;

	if (error)
		guard_raise(error);
	struct text text = read_text(pool, &file, MAX_LISTING_SIZE, &failure);

	if (failure)
		guard_raise(error_errno(failure, "cannot read %s", list->path));
	return pool_copy(pool, &text, sizeof(text));
}

struct list_origin {
	const char *path;
	const struct file *file; /* NULL to read it later */
	struct stamp stamp;
	int failure;
	struct text given; /* instead of a file */
};

static void *read_opened(void *context, struct pool *pool)
{
	struct list_origin *origin = context;
	struct text text = read_text(pool, origin->file, MAX_LISTING_SIZE, &origin->failure);

	return pool_copy(pool, &text, sizeof(text));
}

static void *copy_given(void *context, struct pool *pool)
{
	struct text given = ((const struct list_origin *)context)->given;
	const char *copy = pool_copy(pool, given.at, text_size(given));

	return pool_copy(pool, &(struct text){copy, copy + text_size(given)}, sizeof(struct text));
}

static bool build(void *object, void *context)
{
	struct symbol_list *list = object;
	struct list_origin *origin = context;

	list->path = pool_strdup(list->entry.pool, origin->path);
	list->stamp = origin->stamp;
	if (origin->file)
		lazy_make(&list->text, list->entry.pool, read_opened, origin);
	else if (origin->given.at)
		lazy_make(&list->text, list->entry.pool, copy_given, origin);
	return !origin->failure;
}

struct symbol_list *symbol_list_of_file(struct pool *holder, const struct file *file,
					const char *path, const char **problem)
{
	struct list_origin origin = {path, file, .stamp = stamp_of(file)};
	struct registry_key key = {.kind = REGISTRY_SYMBOL_LIST,
				   .file = file->identity,
				   .details = {(uint64_t)origin.stamp.changed_ns}};

	bool fits = file->identity.size <= MAX_LISTING_SIZE;
	struct symbol_list *list =
		fits ? registry_get(holder, &key, sizeof(struct symbol_list), build, &origin)
		     : NULL;

	if (!list && problem)
		*problem = pool_printf(holder, "cannot read %s: %s", path,
				       fits ? strerror(origin.failure)
					    : "it is over the limit of 1 GiB");
	return list;
}

struct symbol_list *symbol_list_of_live_file(struct pool *holder, const char *path,
					     uint64_t version)
{
	struct list_origin origin = {.path = path};
	struct registry_key key = {.kind = REGISTRY_SYMBOL_LIST, .details = {version}};

	return registry_get(holder, &key, sizeof(struct symbol_list), build, &origin);
}

struct symbol_list *symbol_list_of_text(struct pool *holder, struct text text, const char *name,
					int64_t mtime_ns)
{
	struct list_origin origin = {
		.path = name, .given = text, .stamp.identity.mtime_ns = mtime_ns};
	struct registry_key key = {.kind = REGISTRY_SYMBOL_LIST,
				   .details = {hash_bytes(text.at, text_size(text), 0),
					       text_size(text), (uint64_t)mtime_ns}};

	return registry_get(holder, &key, sizeof(struct symbol_list), build, &origin);
}

struct text symbol_list_text(struct symbol_list *list)
{
	return *(struct text *)lazy_get(&list->text, list->entry.pool, read_live, list);
}

static bool is_blank(char byte)
{
	return byte == ' ' || byte == '\t' || byte == '\r';
}

static void skip_blanks(struct text *text)
{
	while (text->at < text->end && is_blank(*text->at))
		text->at++;
}

bool text_take_line(struct text *text, char ending, struct text *line)
{
	if (text->at == text->end)
		return false;
	const char *newline = memchr(text->at, ending, text_size(*text));

	*line = (struct text){text->at, newline ? newline : text->end};
	text->at = newline ? newline + 1 : text->end;
	if (text_size(*line) >= 3 && memcmp(line->at, "\xef\xbb\xbf", 3) == 0)
		line->at += 3; /* the byte order mark of some editors */
	skip_blanks(line);
	while (line->end > line->at && is_blank(line->end[-1]))
		line->end--;
	return true;
}

bool text_take_hex(struct text *line, uint64_t *value)
{
	/* One more than each digit's value. */
	static const uint8_t digits[256] = {
		['0'] = 1, 2,  3,  4,  5,  6,	       7,  8,  9,  10, ['A'] = 11,
		12,	   13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16};
	const char *at = line->at;
	uint64_t number = 0;

	if (text_size(*line) > 2 && at[0] == '0' && (at[1] == 'x' || at[1] == 'X'))
		at += 2;
	const char *first = at;

	for (; at < line->end && digits[(uint8_t)*at] && !(number >> 60); at++)
		number = number << 4 | (digits[(uint8_t)*at] - 1U);
	if (at == first || (at < line->end && !is_blank(*at)))
		return false;
	*value = number;
	line->at = at;
	skip_blanks(line);
	return true;
}

struct text text_take_word(struct text *line)
{
	struct text word = {line->at, line->at};

	while (word.end < line->end && !is_blank(*word.end))
		word.end++;
	line->at = word.end;
	skip_blanks(line);
	return word;
}
