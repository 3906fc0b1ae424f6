#include "profile/seal/kept_names.h"

#include "proto/notes.h"
#include "symbols/binary_source.h"
#include "symbols/kallsyms.h"

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The offset of a frame in the kernel or in a module is its run-time address. */
static void add_kernel_names(struct pool *pool, const struct profile *profile, const char *kallsyms,
			     struct file_writer *writer)
{
	VEC(uint64_t) addresses = {0};

	for (uint32_t id = 0; id < profile_dso_count(profile); id++) {
		const struct code_description *code = &profile_dso(profile, id)->code;
		const id_vec *frames = &profile->index->dsos[id].frames;

		if ((code->kind != CODE_KERNEL && code->kind != CODE_MODULE) || !frames->count)
			continue;
		vec_push(pool, &addresses, code->anchor_address);
		vec_each (frame, frames)
			vec_push(pool, &addresses, profile->index->frames.items[*frame].offset);
	}
	if (!addresses.count)
		return;
	vec_sort(&addresses, compare_addresses);

	struct text excerpt = kallsyms_excerpt(pool, text_of_file(pool, kallsyms, INT32_MAX),
					       addresses.items, addresses.count);

	if (text_size(excerpt))
		writer_add_note(writer, NOTE_KALLSYMS, excerpt.at, text_size(excerpt));
}

/* NULL unless the file is known to be the one that ran. */
static const struct elf_file *verified_code(const struct binding *binding)
{
	return binding && binding->binary && binding->verification == BINARY_VERIFIED
		       ? binary_source(binding->binary)->code
		       : NULL;
}

static bool is_last_of_its_path(const struct profile *profile, uint32_t id)
{
	for (uint32_t later = id + 1; later < profile_dso_count(profile); later++)
		if (profile_dso(profile, later)->code.path == profile_dso(profile, id)->code.path)
			return false;
	return true;
}

void kept_names_add(struct pool *pool, const struct profile *profile, struct claims *claims,
		    const char *kallsyms, struct file_writer *writer)
{
	add_kernel_names(pool, profile, kallsyms, writer);
	for (uint32_t id = 0; id < profile_dso_count(profile); id++) {
		const struct code_description *code = &profile_dso(profile, id)->code;
		const struct elf_file *file = verified_code(claims_latest(claims, id));

		if (!file || (code->kind != CODE_FILE && code->kind != CODE_VDSO))
			continue;
		if (!code->build_id.size && file->build_id.size && is_last_of_its_path(profile, id))
			writer_add_build_id(writer, code->path, &file->build_id);
		if (code->kind != CODE_VDSO || same_text(code->path, VDSO_32_PATH))
			continue;
		size_t size = file_copy_size(file->copy);
		const void *image = file_copy_bytes(file->copy, 0, size);

		if (image)
			writer_add_note(writer, NOTE_VDSO, image, size);
	}
}
