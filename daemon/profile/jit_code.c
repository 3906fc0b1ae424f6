/* Does with a jitdump what `perf inject --jit` does, but in memory. */
#include <inttypes.h>
#include <unistd.h>

#include "base/job.h"
#include "base/path.h"
#include "perfdata/notes.h"
#include "profile/change_list.h"
#include "symbols/find/stored.h"
#include "symbols/jit/jit_archive.h"
#include "symbols/jit/jitdump.h"

/* A process that has mapped a jitdump, which is how a runtime announces one. */
struct dumping_process {
	struct ordered_change announcement;
	struct space anonymous; /* its executable memory, whenever that was mapped */
};

struct jit_finder {
	struct pool *pool;
	const char *symfs;
	uint64_t times_hash;
	struct text archive; /* of a sealed recording; else empty */
	struct idmap process_of_pid;
	VEC(struct dumping_process) processes;
	struct interner dump_paths;
	VEC(bool) dump_exists; /* by the id of the path */
};

/* Where the file can be read, in the order of its claim's preference; NULL if nowhere. */
static const char *find_readable(const struct jit_finder *finder, const char *path)
{
	const char *doubt;
	const char *stored = stored_jitdump_path(finder->pool, path, finder->times_hash, &doubt);
	const char *places[] = {
		doubt ? NULL : stored,
		finder->symfs ? path_join(finder->pool, finder->symfs, path + 1) : NULL,
		finder->symfs ? path_join(finder->pool, finder->symfs, base_name(path)) : NULL,
		path, stored};

	for (size_t i = 0; i < COUNT_OF(places); i++)
		if (places[i] && access(places[i], R_OK) == 0)
			return places[i];
	return NULL;
}

static bool is_at_hand(const struct jit_finder *finder, const char *path)
{
	return text_size(jit_archive_find(finder->archive, path).packed) ||
	       find_readable(finder, path);
}

static struct text read_dump(const struct jit_finder *finder, struct pool *pool, const char *path)
{
	struct archived_file archived = jit_archive_find(finder->archive, path);

	if (text_size(archived.packed))
		return jit_archive_unpack(pool, archived);
	path = find_readable(finder, path);
	return path ? text_of_file(pool, path, JITDUMP_MAX_SIZE) : (struct text){0};
}

/* A runtime can write both a jitdump and a map, and the map may be all that is left. */
static void note_announcement(struct jit_finder *finder, const struct ordered_change *ordered)
{
	const struct change *map = ordered->change;

	if (!starts_with(base_name(map->name), "jit-") || !ends_with(map->name, ".dump") ||
	    idmap_get(&finder->process_of_pid, map->pid) != NO_ID ||
	    (!is_at_hand(finder, map->name) &&
	     is_at_hand(finder, pool_printf(finder->pool, JIT_MAP_PATH, (int)map->pid))))
		return;
	idmap_put(&finder->process_of_pid, map->pid, (uint32_t)finder->processes.count);
	vec_push(finder->pool, &finder->processes,
		 (struct dumping_process){.announcement = *ordered});
}

/* The dump lies beside the files that were made of it. It has the lines that they garble. */
static void redirect_injected(struct jit_finder *finder, struct change *map)
{
	uint64_t pid, number;

	if (!dso_is_injected(map->name, &pid, &number))
		return;
	SCRATCH_POOL(scratch, finder->pool);
	uint32_t id = interner_add_text(&finder->dump_paths,
					pool_printf(scratch, "%.*sjit-%" PRIu64 ".dump",
						    (int)(base_name(map->name) - map->name),
						    map->name, pid));
	const char *dump = interner_get(&finder->dump_paths, id);

	if (id == finder->dump_exists.count)
		vec_push(finder->pool, &finder->dump_exists, find_readable(finder, dump) != NULL);
	if (id >= finder->dump_exists.count || !finder->dump_exists.items[id])
		return;
	map->name = ANONYMOUS_PATH;
	map->jitdump = dump;
	map->jit_tag = jit_tagged(map->start, number) - map->start;
}

/*
 * The kernel reports a region again whenever its protection changes. That must not cover the pieces
 * in it, so every region counts as mapped no later than the dump.
 */
static void note_anonymous(struct jit_finder *finder, struct ordered_change *ordered)
{
	struct change *map = ordered->change;
	uint32_t id = idmap_get(&finder->process_of_pid, map->pid);

	if (id >= finder->processes.count || map->jitdump || !dso_is_generated_code(map))
		return;
	struct dumping_process *process = &finder->processes.items[id];

	map->jitdump = process->announcement.change->name;
	if (instant_compare(ordered->when, process->announcement.when) > 0)
		ordered->when = process->announcement.when;
	if (map->start + map->length > map->start)
		vec_push(finder->pool, &process->anonymous.maps,
			 (struct map){.start = map->start, .end = map->start + map->length});
}

/*
 * perf also records memory that is not executable, when it copies stacks. A runtime reserves its
 * regions as such, and makes them so while it writes to them, which must not cover their code.
 */
static void drop_anonymous_data(const struct jit_finder *finder, change_list *changes)
{
	size_t kept = 0;

	vec_each (ordered, changes) {
		const struct change *map = ordered->change;

		if (map->kind != CHANGE_MAP || map->executable || !dso_has_no_file(map) ||
		    idmap_get(&finder->process_of_pid, map->pid) == NO_ID)
			changes->items[kept++] = *ordered;
	}
	changes->count = kept;
}

/* Code in a mapped file keeps that file's names, though V8 also logs its built-in functions. */
static void add_pieces(struct jit_finder *finder, struct dumping_process *process,
		       change_list *changes)
{
	SCRATCH_POOL(scratch, finder->pool);
	const struct change *announced = process->announcement.change;
	struct text bytes = read_dump(finder, scratch, announced->name);
	const struct jitdump *dump =
		jitdump_has_header(bytes) ? jitdump_parse(scratch, bytes) : NULL;

	if (!dump || !dump->is_timed)
		return;
	space_seal(&process->anonymous, scratch);
	vec_each (piece, &dump->pieces) {
		struct span span = SPAN_ALWAYS;
		struct change map = {CHANGE_MAP,
				     announced->pid,
				     announced->tid,
				     piece->time,
				     ANONYMOUS_PATH,
				     .executable = true,
				     .start = piece->start,
				     .length = piece->size,
				     .jitdump = announced->name,
				     .jit_tag = jit_tagged(piece->start, piece->number) -
						piece->start};

		job_poll_at(changes->count);
		if (piece->time > announced->time &&
		    space_find(&process->anonymous, piece->start, 0, &span))
			vec_push(finder->pool, changes,
				 (struct ordered_change){
					 {piece->time, 0},
					 changes->count,
					 pool_copy(finder->pool, &map, sizeof(map))});
	}
}

static bool is_user_code(const struct change *change)
{
	return change->kind == CHANGE_MAP && change->executable && change->name[0] == '/';
}

void changes_add_jit_code(struct pool *pool, const struct header *header, const char *symfs,
			  uint64_t times_hash, change_list *changes)
{
	const struct note *note = header_find_note(header, NOTE_RUNTIME_FILES);
	struct jit_finder finder = {
		pool,
		symfs,
		times_hash,
		note ? (struct text){note->value, note->value + note->size} : (struct text){0},
		{.pool = pool},
		.dump_paths = interner_in(pool)};

	vec_each (ordered, changes) {
		if (!is_user_code(ordered->change))
			continue;
		note_announcement(&finder, ordered);
		redirect_injected(&finder, ordered->change);
	}
	vec_each (ordered, changes)
		if (is_user_code(ordered->change))
			note_anonymous(&finder, ordered);
	if (header->timed && header->events.items[0].has_monotonic_times)
		vec_each (process, &finder.processes)
			add_pieces(&finder, process, changes);
	if (finder.processes.count)
		drop_anonymous_data(&finder, changes);
}
