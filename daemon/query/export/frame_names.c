#include "query/export/frame_names.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "base/hash.h"

const char *frame_names_function(struct query *query, uint32_t function)
{
	const struct function_member *member = pairs_last_function(query, function);

	if (!member->entry->name || !*member->entry->name)
		return member->dso[0] == '[' ? member->dso
					     : pool_printf(query->pool, "[%s]", member->dso);
	return pairs_name_is_shared(query, function) ? pairs_label(query, function)
						     : member->entry->name;
}

const char *frame_names_path(const struct query *query, uint32_t file)
{
	return query->pairs.files.items[file].sides[pairs_last_side_of_file(query, file)].path;
}

/* Where the end of the path that is one folder longer than `tail` starts. */
static const char *longer_tail(const char *path, const char *tail)
{
	if (tail > path)
		tail--;
	while (tail > path && tail[-1] != '/')
		tail--;
	return tail;
}

/* Gives the tails that different paths share one more folder. False if there was none to give. */
static bool lengthen_shared_tails(const struct query *query, const char **tails)
{
	SCRATCH_POOL(scratch, query->pool);
	uint32_t count = (uint32_t)query->pairs.files.count;
	struct idmap by_tail = {.pool = scratch};
	uint32_t *first = pool_ids(scratch, count);
	bool *shared = pool_new_array(scratch, bool, count), lengthened = false;

	for (uint32_t file = 0; file < count; file++) {
		first[file] = idmap_get_or_put(&by_tail, hash_text(tails[file], 0), file);
		shared[first[file]] |= !same_text(frame_names_path(query, file),
						  frame_names_path(query, first[file]));
	}
	for (uint32_t file = 0; file < count; file++) {
		const char *path = frame_names_path(query, file);

		if (shared[first[file]] && tails[file] > path) {
			tails[file] = longer_tail(path, tails[file]);
			lengthened = true;
		}
	}
	return lengthened;
}

struct frame_names *frame_names_create(struct query *query, struct frame_style style)
{
	struct frame_names *names = pool_new(query->pool, struct frame_names);

	*names = (struct frame_names){
		.query = query,
		.style = style,
		.keys = interner_in(query->pool),
		.by_code.pool = query->pool,
		.files = pool_new_array(query->pool, const char *, query->pairs.files.count)};
	for (uint32_t file = 0; file < query->pairs.files.count; file++)
		names->files[file] = base_name(frame_names_path(query, file));
	while (lengthen_shared_tails(query, names->files))
		continue;
	return names;
}

/* The number of a line that the new side lacks may mean another line there. */
static const char *line_text(const struct frame_names *names, uint32_t line)
{
	const struct query *query = names->query;
	const struct line_pair *pair = &query->pairs.lines.items[line];
	uint32_t side = pairs_last_side_of_line(query, line);

	return pool_printf(query->pool, "%s:%" PRIu32 "%s", names->files[pair->file],
			   pair->sides[side], side + 1 < query->side_count ? " (old)" : "");
}

/* flamegraph.pl takes a number after a space at the end of a stack for a second count. */
static void detach_from_counts(char *text)
{
	char *space = strrchr(text, ' ');

	if (space && !space[1 + strspn(space + 1, "0123456789.")])
		*space = '_';
}

static const char *folded_text(struct pool *pool, const char *name)
{
	char *text = pool_strdup(pool, name);

	for (char *at = text; *at; at++)
		if (*at == ';')
			*at = ':';
		else if ((unsigned char)*at < ' ' || *at == '\x7f')
			*at = ' ';
	detach_from_counts(text);
	return text;
}

static uint32_t add_name(struct frame_names *names, uint32_t function, uint32_t line)
{
	struct query *query = names->query;
	const char *text =
		line == NO_ID ? frame_names_function(query, function) : line_text(names, line);

	if (names->style.is_folded) {
		text = folded_text(query->pool, text);

		uint32_t id = interner_add_text(&names->keys, text);

		if (id < names->list.count)
			return id;
	}
	vec_push(query->pool, &names->list, (struct frame_name){text, function, line});
	return (uint32_t)names->list.count - 1;
}

uint32_t frame_names_add(struct frame_names *names, uint32_t function, uint32_t line)
{
	uint64_t code = pack_ids(function, line);
	uint32_t id = idmap_get(&names->by_code, code);

	if (id == NO_ID) {
		id = add_name(names, function, line);
		idmap_put(&names->by_code, code, id);
	}
	return id;
}
