#include "symbols/find/kernel_lists.h"

#include <sys/utsname.h>

#include "base/hash.h"

enum {
	MAX_PROC_FILE_SIZE = 1 << 20
};

struct build_id build_id_in(struct search *search, const char *notes_path)
{
	struct text notes = text_of_file(search->pool, notes_path, MAX_PROC_FILE_SIZE);

	return elf_build_id_in_notes(cursor_over(notes.at, text_size(notes), false), 4);
}

const struct build_id *kernel_build_id(const struct search *search)
{
	const struct code_description *code = search->code;

	return code->kind == CODE_KERNEL && code->build_id.size ? &code->build_id
								: &search->site->kernel_build_id;
}

bool find_runs_recorded_kernel(struct search *search)
{
	struct build_id running = build_id_in(search, "/sys/kernel/notes");
	struct utsname here;

	if (running.size && kernel_build_id(search)->size)
		return build_id_equal(&running, kernel_build_id(search));
	if (!search_is_local(search))
		return false;
	return !search->site->os_release ||
	       (uname(&here) == 0 && strcmp(here.release, search->site->os_release) == 0);
}

struct live_modules read_live_modules(struct search *search, const char *wanted)
{
	struct text text = text_of_file(search->pool, "/proc/modules", MAX_PROC_FILE_SIZE);
	struct live_modules modules = {0};

	for (struct text line; text_take_line(&text, '\n', &line);) {
		struct text name = text_take_word(&line);
		uint64_t start = 0;

		for (int column = 0; column < 4; column++)
			text_take_word(&line);
		text_take_hex(&line, &start);
		modules.version = hash_bytes(name.at, text_size(name), modules.version ^ start);
		if (text_equals(name, wanted))
			modules.start = start;
	}
	return modules;
}

struct symbol_list *live_kallsyms(struct search *search)
{
	return symbol_list_of_live_file(search->pool, LIVE_KALLSYMS,
					read_live_modules(search, "").version);
}

struct symbol_list *open_kallsyms(struct search *search, const char *path, const char **problem)
{
	struct file file;

	if (same_text(path, LIVE_KALLSYMS))
		return live_kallsyms(search);
	if (!search_open(search, path, &file, problem))
		return NULL;
	return symbol_list_of_file(search->pool, &file, path, problem);
}

struct symbol_list *cached_kallsyms(struct search *search)
{
	return open_kallsyms(search, search_in_cache(search, kernel_build_id(search), "kallsyms"),
			     NULL);
}

/* What was read first stands: by now the recording's path may be that of a later one. */
struct symbol_list *recorded_kallsyms(struct search *search)
{
	const char *path = search->site->kallsyms;
	struct symbol_list *held = search->held ? binary_source(search->held->binary)->list : NULL;

	if (text_size(search->site->kept_kallsyms))
		return symbol_list_of_text(search->pool, search->site->kept_kallsyms,
					   "the recording's own list", 0);
	if (search->held)
		return held && same_text(held->path, path) ? held : NULL;
	return open_kallsyms(search, path, NULL);
}
