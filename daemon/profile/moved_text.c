/*
 * Some programs copy their code to anonymous memory at the same address, to get huge pages. The
 * kernel records no unmapping, so a JIT that reuses the place of an unloaded library looks much the
 * same. The program itself cannot be unloaded; for a library there must be another sign.
 */
#include "base/job.h"
#include "profile/change_list.h"

#define HUGE_PAGE (UINT64_C(2) << 20)

/* The files whose code a process has mapped since its exec. */
struct mapped_code {
	VEC(const struct change *) files;
	bool is_forked; /* its program is then its parent's, and not the first of `files` */
};

static uint64_t end_of(const struct change *map)
{
	return map->start + map->length;
}

static bool takes_the_place_of(const struct change *anonymous, const struct change *file,
			       bool is_program)
{
	bool is_huge = anonymous->start % HUGE_PAGE == 0 && anonymous->length % HUGE_PAGE == 0;

	/* Of a process that was already running, perf sees only what is left around the copy. */
	if (anonymous->start >= end_of(file) || file->start >= end_of(anonymous))
		return is_program && is_huge && !anonymous->time &&
		       anonymous->start == end_of(file);
	if (is_program)
		return true;
	if (is_huge)
		return anonymous->start + HUGE_PAGE > file->start &&
		       end_of(anonymous) < end_of(file) + HUGE_PAGE;
	/* After mremap(), the offset of anonymous memory is still the address where it was filled.
	 */
	return anonymous->start >= file->start && end_of(anonymous) <= end_of(file) &&
	       ((anonymous->file_offset && anonymous->file_offset != anonymous->start) ||
		anonymous->length == file->length);
}

static void infer_file(const struct mapped_code *code, struct change *anonymous)
{
	for (size_t i = code->files.count; i-- > 0;) {
		struct change file = *code->files.items[i];

		if (!takes_the_place_of(anonymous, &file,
					!code->is_forked &&
						same_text(file.name, code->files.items[0]->name)))
			continue;
		file.file_offset += anonymous->start - file.start;
		file.start = anonymous->start;
		file.length = anonymous->length;
		file.is_inferred = true;
		*anonymous = file;
		return;
	}
}

void changes_infer_moved_text(struct pool *pool, const change_list *changes)
{
	SCRATCH_POOL(scratch, pool);
	struct idmap process_of_pid = {.pool = scratch};
	VEC(struct mapped_code) processes = {0};

	vec_each (ordered, changes) {
		struct change *change = ordered->change;
		uint32_t id =
			idmap_get_or_put(&process_of_pid, change->pid, (uint32_t)processes.count);

		if (id >= processes.count)
			vec_push(scratch, &processes, (struct mapped_code){0});

		struct mapped_code *code = &processes.items[id];

		job_poll_at((size_t)(ordered - changes->items));
		if (change->is_exec ||
		    (change->kind == CHANGE_FORK && change->pid == change->tid)) {
			code->files.count = 0;
			code->is_forked = change->copies_maps;
		} else if (change->kind != CHANGE_MAP || !change->executable || change->jit_tag ||
			   dso_is_injected(change->name, NULL, NULL)) {
			continue;
		} else if (dso_is_generated_code(change) ||
			   strstr(change->name, "/libhugetlbfs.tmp.")) {
			infer_file(code, change);
		} else if (change->name[0] == '/') {
			vec_push(scratch, &code->files, change);
		}
	}
}
