/* Finds the symbols of a kernel module, and where it had been loaded. */
#include "base/idmap.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/find/kernel_lists.h"
#include "symbols/kallsyms.h"

enum {
	/* A module's first function is this near to its start. */
	MODULE_START_SLACK = 4096
};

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
static bool lists_module(const struct search *search, struct symbol_list *list, const char *module)
{
	uint64_t start = list ? kallsyms_start_of(symbol_list_text(list), module) : 0;

	return start && start - search->code->anchor_address < MODULE_START_SLACK;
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

/* The module's .ko file. */
struct module_file {
	const char *path;      /* NULL if the recording has only a name */
	struct elf_file *file; /* of the recorded build, if the recording says which that is */
	bool is_rebuilt;       /* the path has another build */
};

static struct module_file find_module_file(struct search *search)
{
	const struct code_description *code = search->code;
	struct module_file found = {.path = code->path[0] == '/' ? search_rooted(search, code->path)
								 : NULL};

	found.file = search_open_elf(search, found.path, NULL);
	if (code->build_id.size &&
	    !(found.file && build_id_equal(&found.file->build_id, &code->build_id))) {
		found.is_rebuilt = found.file != NULL;
		found.file = find_copy(search, "elf");
	}
	return found;
}

static void use_module_file(struct search *search, struct module_file found)
{
	const struct code_description *code = search->code;

	if (!found.file || !code->anchor_address) {
		search_conclude(
			search, found.is_rebuilt && !found.file ? BINARY_STALE : BINARY_MISSING,
			"the module %s is not at hand as it was recorded; give --kallsyms a "
			"copy of /proc/kallsyms from the same boot as the recording",
			code->path);
		return;
	}
	find_debug_files(search, found.file);
	search->shift = code->anchor_address;
	if (code->build_id.size)
		search_accept(search);
	else
		search_conclude(search, BINARY_UNVERIFIED,
				"the recording has no build-id for %s, so its names may be wrong; "
				"record with --buildid-all",
				found.path);
}

/* Whether the list has each function of the file, by one of its names, at the right address. */
static bool agrees_with_file(struct search *search, struct symbol_list *list, const char *module,
			     struct elf_file *file)
{
	SCRATCH_POOL(scratch, search->pool);
	struct symbol_table listed = kallsyms_parse(scratch, symbol_list_text(list), module);
	struct idmap named = {.pool = scratch};
	listed_symbol_vec own = {0};

	elf_symbols_list(file, SHT_SYMTAB, true, scratch, &own);
	vec_each (entry, &own) {
		uint64_t address = search->code->anchor_address + entry->symbol.start;
		uint32_t index = symbol_table_find(&listed, address);

		if (index != NO_ID && listed.symbols[index].start == address &&
		    same_text(listed.symbols[index].linkage_name, entry->symbol.linkage_name))
			idmap_put(&named, address, 0);
	}
	vec_each (entry, &own)
		if (entry->symbol.size &&
		    idmap_get(&named, search->code->anchor_address + entry->symbol.start) == NO_ID)
			return false;
	return true;
}

/* Such a module changes only with the kernel. Any other can be rebuilt, and get its old address. */
static bool came_with_kernel(const char *path)
{
	return strstr(path, "/lib/modules/") && !strstr(path, "/extra/") &&
	       !strstr(path, "/updates/");
}

/* A list is preferred to the file, which names only its .text section. */
static bool use_saved_module(struct search *search, struct symbol_list *list, const char *module,
			     struct module_file found)
{
	const struct code_description *code = search->code;
	bool can_check = found.file && code->build_id.size;

	if (!lists_module(search, list, module))
		return false;
	bool agrees = found.file && agrees_with_file(search, list, module, found.file);

	if (can_check && !agrees)
		return false;
	use_module_listing(search, list, module, 0);
	if (!can_check &&
	    (found.is_rebuilt || (found.file && !agrees) || !came_with_kernel(code->path)))
		search_conclude(search, BINARY_UNVERIFIED,
				"%s may list another build of the module %s, so its names may be "
				"wrong; put the recorded .ko back, or record with --kcore",
				list->path, code->path);
	return true;
}

void find_module(struct search *search)
{
	const char *name = module_name(search);
	const char *module = pool_printf(search->pool, "[%s]", name);
	struct symbol_list *given = open_kallsyms(search, search->options->kallsyms, NULL);
	struct symbol_list *recorded = given ? NULL : recorded_kallsyms(search);

	if (lists_module(search, recorded, module)) {
		use_module_listing(search, recorded, module, 0);
		return;
	}
	if (!given && use_live_module(search, name, module))
		return;
	struct module_file found = find_module_file(search);

	if (!use_saved_module(search, given, module, found) &&
	    !(given && use_live_module(search, name, module)) &&
	    !use_saved_module(search, cached_kallsyms(search), module, found))
		use_module_file(search, found);
}
