/* Finds the symbols of the kernel and its modules, and how far they had been moved. */
#include <sys/utsname.h>

#include "base/hash.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/elf/unpack.h"
#include "symbols/find/search.h"
#include "symbols/kallsyms.h"

#define LIVE_KALLSYMS "/proc/kallsyms"

enum {
	/* The anchor is among the first lines, after the per-CPU variables at worst. */
	KALLSYMS_HEAD_SIZE = 64 << 10,
	MAX_PROC_FILE_SIZE = 1 << 20,
	MAX_PACKED_MODULE_SIZE = 64 << 20,
	/* A module's first function is this near to its start. */
	MODULE_START_SLACK = 4096
};

static struct build_id build_id_in(struct search *search, const char *notes_path)
{
	struct text notes = text_of_file(search->pool, notes_path, MAX_PROC_FILE_SIZE);

	return elf_build_id_in_notes(cursor_over(notes.at, text_size(notes), false), 4);
}

static const struct build_id *kernel_build_id(const struct search *search)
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

struct live_modules {
	uint64_t version; /* changes when a module comes, goes or moves */
	uint64_t start;	  /* of the module that was asked for, or 0 */
};

static struct live_modules read_live_modules(struct search *search, const char *wanted)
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

static struct symbol_list *live_kallsyms(struct search *search)
{
	return symbol_list_of_live_file(search->pool, LIVE_KALLSYMS,
					read_live_modules(search, "").version);
}

static struct symbol_list *open_kallsyms(struct search *search, const char *path,
					 const char **problem)
{
	struct file file;

	if (same_text(path, LIVE_KALLSYMS))
		return live_kallsyms(search);
	if (!search_open(search, path, &file, problem))
		return NULL;
	return symbol_list_of_file(search->pool, &file, path, problem);
}

static struct symbol_list *cached_kallsyms(struct search *search)
{
	return open_kallsyms(search, search_in_cache(search, kernel_build_id(search), "kallsyms"),
			     NULL);
}

static const char *anchor_of(const struct search *search)
{
	const char *name = search->code->anchor_symbol;

	return name && name[0] ? name : "_text";
}

/* `listed` is where the file has the anchor. An equal address is itself a check of the build. */
static void place_kernel(struct search *search, const char *path, uint64_t listed, bool same_build)
{
	uint64_t recorded = search->code->anchor_address;

	search->shift = recorded ? recorded - listed : 0;
	if (!recorded)
		search_conclude(
			search, BINARY_UNVERIFIED,
			"the recording hides where the kernel was, so the names from %s may "
			"be wrong; record again with kernel.kptr_restrict set to 0",
			path);
	else if (same_build || recorded == listed)
		search_accept(search);
	else
		search_conclude(
			search, BINARY_UNVERIFIED,
			"%s cannot be checked against the recorded kernel, so its names may "
			"be wrong; use kallsyms saved in the same boot as the recording",
			path);
}

static bool use_kallsyms(struct search *search, struct symbol_list *list, uint64_t listed,
			 bool same_build)
{
	if (!list)
		return false;
	if (!listed)
		listed = kallsyms_address_of(symbol_list_text(list), anchor_of(search));
	if (!listed)
		return false;
	search->source.list = list;
	search->source.module = "";
	search->source.build_id = *kernel_build_id(search);
	place_kernel(search, list->path, listed, same_build);
	return true;
}

static bool use_live_kallsyms(struct search *search)
{
	struct text head = text_of_file(search->pool, LIVE_KALLSYMS, KALLSYMS_HEAD_SIZE);

	return kallsyms_shows_addresses(head) &&
	       use_kallsyms(search, live_kallsyms(search),
			    kallsyms_address_of(head, anchor_of(search)),
			    kernel_build_id(search)->size);
}

static bool use_vmlinux(struct search *search, struct elf_file *file)
{
	if (!file)
		return false;
	find_debug_files(search, file);

	struct elf_file *symbols = search->source.symbols;
	uint64_t listed = symbols ? elf_symbols_value_of(symbols, anchor_of(search)) : 0;

	if (listed)
		place_kernel(search, file->path, listed, kernel_build_id(search)->size);
	else
		search->source = (struct binary_source){.kind = CODE_KERNEL};
	return listed != 0;
}

static void use_given_vmlinux(struct search *search, const char *path)
{
	const struct build_id *id = kernel_build_id(search);
	const char *problem = NULL;
	struct elf_file *file = search_open_elf(search, path, &problem);

	if (!file)
		search_conclude(search, BINARY_MISSING, "%s; check --vmlinux", problem);
	else if (id->size && !build_id_equal(id, &file->build_id))
		search_conclude(search, BINARY_STALE,
				"%s is not the kernel that was recorded; give --vmlinux the build "
				"with build-id %s",
				path, build_id_format(id).text);
	else if (!use_vmlinux(search, file))
		search_conclude(search, BINARY_MISSING,
				"%s has no symbol %s; give --vmlinux a kernel that is not stripped",
				path, anchor_of(search));
}

static void use_given_kallsyms(struct search *search, const char *path)
{
	const char *problem = NULL;
	struct symbol_list *list = open_kallsyms(search, path, &problem);

	if (!list)
		search_conclude(search, BINARY_MISSING, "%s; check --kallsyms", problem);
	else if (!use_kallsyms(search, list, 0, false))
		search_conclude(
			search, BINARY_MISSING,
			"%s has no address for %s; give --kallsyms a copy of /proc/kallsyms "
			"that root has made",
			path, anchor_of(search));
}

static bool use_installed_vmlinux(struct search *search)
{
	static const char *const places[][2] = {
		{"/boot/vmlinux-", ""},
		{"/usr/lib/debug/boot/vmlinux-", ""},
		{"/lib/modules/", "/build/vmlinux"},
		{"/usr/lib/debug/lib/modules/", "/vmlinux"},
	};
	const struct build_id *id = kernel_build_id(search);
	const char *release = search->site->os_release;

	for (size_t i = 0; release && id->size && i < COUNT_OF(places); i++) {
		const char *path =
			pool_printf(search->pool, "%s%s%s", places[i][0], release, places[i][1]);

		if (use_vmlinux(search, search_open_build(search, search_rooted(search, path), id)))
			return true;
	}
	const char *debug =
		search_by_build_id(search, search_rooted(search, "/usr/lib/debug"), id, ".debug");

	return use_vmlinux(search, search_open_build(search, debug, id)) ||
	       use_vmlinux(search,
			   search_open_build(search, search_in_cache(search, id, "elf"), id));
}

void find_kernel(struct search *search)
{
	const char *release = search->site->os_release;

	if (search->options->kallsyms) {
		use_given_kallsyms(search, search->options->kallsyms);
	} else if (search->options->vmlinux) {
		use_given_vmlinux(search, search->options->vmlinux);
	} else if (use_installed_vmlinux(search) ||
		   use_kallsyms(search, cached_kallsyms(search), 0, true)) {
		return;
	} else if (!find_runs_recorded_kernel(search)) {
		search_conclude(search, BINARY_MISSING,
				"the recorded kernel (%s) is not the running one; give its symbols "
				"with --kallsyms or --vmlinux",
				release ? release : "of unknown release");
	} else if (!use_live_kallsyms(search)) {
		search_conclude(search, BINARY_MISSING,
				LIVE_KALLSYMS
				" hides the kernel's addresses from this user; give "
				"--kallsyms a copy that root has made, or use --vmlinux");
	}
}

/* `/lib/modules/.../snd-hda.ko.xz` and `[snd_hda]` are both `snd_hda`. */
static const char *module_name(struct search *search)
{
	const char *base = base_name(search->code->path);

	base += base[0] == '[';

	char *name = pool_strndup(search->pool, base, strcspn(base, ".]"));

	for (char *dash = strchr(name, '-'); dash; dash = strchr(dash, '-'))
		*dash = '_';
	return name;
}

static void use_module_listing(struct search *search, struct symbol_list *list, const char *module,
			       uint64_t shift)
{
	search->source.list = list;
	search->source.module = module;
	search->source.build_id = search->code->build_id;
	search->shift = shift;
	search_accept(search);
}

/* Modules move at each load, so a saved list is of use only if it has this one where it ran. */
static bool use_saved_module(struct search *search, struct symbol_list *list, const char *module)
{
	uint64_t start = list ? kallsyms_start_of(symbol_list_text(list), module) : 0;

	if (!start || start - search->code->anchor_address >= MODULE_START_SLACK)
		return false;
	use_module_listing(search, list, module, 0);
	return true;
}

static bool use_live_module(struct search *search, const char *name, const char *module)
{
	const struct code_description *code = search->code;
	uint64_t start = read_live_modules(search, name).start;

	if (!start || !code->anchor_address || !find_runs_recorded_kernel(search))
		return false;
	struct build_id loaded = build_id_in(
		search, pool_printf(search->pool, "/sys/module/%s/notes/.note.gnu.build-id", name));

	if (loaded.size && code->build_id.size ? !build_id_equal(&loaded, &code->build_id)
					       : start != code->anchor_address)
		return false;
	use_module_listing(search, live_kallsyms(search), module, code->anchor_address - start);
	return true;
}

static struct elf_file *open_module(struct search *search, const char *path)
{
	struct elf_file *file = search_open_elf(search, path, NULL);

	if (file || !path)
		return file;
	struct text packed = text_of_file(search->pool, path, MAX_PACKED_MODULE_SIZE);
	struct buffer bytes = {.pool = search->pool};

	if (!unpack_file((const uint8_t *)packed.at, text_size(packed), &bytes))
		return NULL;
	return elf_file_from_bytes(search->pool, bytes.items, bytes.count, path);
}

static void use_module_file(struct search *search)
{
	const struct code_description *code = search->code;
	const char *path = code->path[0] == '/' ? search_rooted(search, code->path) : NULL;
	struct elf_file *at_path = open_module(search, path), *file = at_path;

	if (code->build_id.size && !(file && build_id_equal(&file->build_id, &code->build_id)))
		file = find_copy(search, "elf");
	if (!file || !code->anchor_address) {
		search_conclude(
			search, at_path && !file ? BINARY_STALE : BINARY_MISSING,
			"the module %s is not at hand as it was recorded; give --kallsyms a "
			"copy of /proc/kallsyms from the same boot as the recording",
			code->path);
		return;
	}
	find_debug_files(search, file);
	search->shift = code->anchor_address;
	if (code->build_id.size)
		search_accept(search);
	else
		search_conclude(search, BINARY_UNVERIFIED,
				"the recording has no build-id for %s, so its names may be wrong; "
				"record with --buildid-all",
				path);
}

void find_module(struct search *search)
{
	const char *name = module_name(search);
	const char *module = pool_printf(search->pool, "[%s]", name);

	if (!use_saved_module(search, open_kallsyms(search, search->options->kallsyms, NULL),
			      module) &&
	    !use_live_module(search, name, module) &&
	    !use_saved_module(search, cached_kallsyms(search), module))
		use_module_file(search);
}
