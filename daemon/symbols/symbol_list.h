/* A text file that lists symbols, a JIT map or kallsyms, kept as it was read. Any thread. */
#pragma once

#include "base/buffer.h"
#include "symbols/lazy.h"
#include "symbols/registry_entry.h"
#include "symbols/stamp.h"

struct text {
	const char *at, *end;
};

struct symbol_list {
	struct registry_entry entry;
	const char *path;
	struct stamp stamp; /* zero for a file of /proc */
	struct lazy text;
};

/*
 * Reads the file now, unless the registry has this version. Held until `holder` goes. NULL if it
 * cannot be read whole; `problem`, unless it is NULL, then says why.
 */
struct symbol_list *symbol_list_of_file(struct pool *holder, const struct file *file,
					const char *path, const char **problem);
/* A file of /proc, which is slow to read, and so is read on first use. `version` tells it apart. */
struct symbol_list *symbol_list_of_live_file(struct pool *holder, const char *path,
					     uint64_t version);
/* Copies the text. `name` stands for its path in messages. The time is 0 if it has none. */
struct symbol_list *symbol_list_of_text(struct pool *holder, struct text text, const char *name,
					int64_t mtime_ns);
struct text symbol_list_text(struct symbol_list *list);

/* Up to `limit` bytes of a regular file, whatever size it claims. Empty if it cannot be read. */
struct text text_of_file(struct pool *pool, const char *path, size_t limit);

static inline size_t text_size(struct text text)
{
	return (size_t)(text.end - text.at);
}

static inline bool text_equals(struct text text, const char *string)
{
	return text_size(text) == strlen(string) && memcmp(text.at, string, text_size(text)) == 0;
}

/* Takes the next line, without blanks at its ends; false if there is none. */
bool text_take_line(struct text *text, char ending, struct text *line);
/* Each takes the blanks that follow too. A number may begin with 0x, and ends at a blank. */
bool text_take_hex(struct text *line, uint64_t *value);
struct text text_take_word(struct text *line);
