/* Finds the symbols of the kernel, and how far it had been moved. */
#include "symbols/elf/elf_symbols.h"
#include "symbols/find/kernel_lists.h"
#include "symbols/kallsyms.h"

static const char *anchor_of(const struct search *search)
{
	const char *name = search->code->anchor_symbol;

	return name && name[0] ? name : "_text";
}

/* Without KASLR, every build for an architecture starts at the same address. */
static bool was_randomised(const struct search *search)
{
	uint64_t address = search->code->anchor_address;

	if (same_text(search->site->arch, "x86_64"))
		return address > UINT64_C(0xffffffff81000000) + 4096;
	return (address & 0xe00000) != 0;
}

/* `listed` is where the file has the anchor. An equal random address shows that it is of that boot.
 */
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
	else if (same_build || (recorded == listed && was_randomised(search)))
		search_accept(search);
	else if (recorded == listed)
		search_conclude(
			search, BINARY_UNVERIFIED,
			"%s fits any kernel that runs without KASLR, so its names may be wrong; "
			"record with --kcore, or give --vmlinux the recorded build",
			path);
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

/* The lines before those of the first module or BPF program. */
static struct text kernel_part(struct symbol_list *list)
{
	struct text text = symbol_list_text(list);
	const char *end = memchr(text.at, '[', text_size(text));

	text.end = end ? end : text.end;
	end = memrchr(text.at, '\n', text_size(text));
	return (struct text){text.at, end ? end : text.at};
}

/* Whether the list equals one that is known to be of the recorded build. */
static bool is_of_recorded_build(struct search *search, struct symbol_list *list)
{
	if (!kernel_build_id(search)->size || was_randomised(search))
		return false;
	struct symbol_list *known = cached_kallsyms(search);

	if (!known && find_runs_recorded_kernel(search))
		known = live_kallsyms(search);
	if (!known)
		return false;
	struct text ours = kernel_part(list), theirs = kernel_part(known);

	return text_size(ours) == text_size(theirs) &&
	       memcmp(ours.at, theirs.at, text_size(ours)) == 0;
}

static void use_given_kallsyms(struct search *search, const char *path)
{
	const char *problem = NULL;
	struct symbol_list *list = open_kallsyms(search, path, &problem);

	if (!list)
		search_conclude(search, BINARY_MISSING, "%s; check --kallsyms", problem);
	else if (!use_kallsyms(search, list, 0, is_of_recorded_build(search, list)))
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
			   search_open_build(search,
					     search_in_debuginfod_cache(search, id, "debuginfo"),
					     id)) ||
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
		   use_kallsyms(search, recorded_kallsyms(search), 0, true) ||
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
