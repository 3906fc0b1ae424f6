#include "symbols/find/stored.h"

#include <inttypes.h>

#include "store/store.h"
#include "symbols/jit/jit_archive.h"

static const char *key_of_jitdump(struct pool *pool, const char *path, uint64_t times_hash)
{
	return store_key(pool, "jitdump", "%" PRIx64 " %s", times_hash, path);
}

static const char *key_of_code(struct pool *pool, const struct code_description *code,
			       const struct recording_site *site, bool by_recording)
{
	struct build_id padded = code->build_id;

	/* An old perf pads every id, so the size is no part of the key. */
	padded.size = BUILD_ID_MAX;
	if (code->kind == CODE_JIT && ends_with(code->path, ".dump"))
		return key_of_jitdump(pool, code->path, site->times_hash);
	if (!by_recording && code->build_id.size)
		return store_key(pool, "binary", "%s", build_id_format(&padded).text);
	return store_key(pool, code->kind == CODE_JIT ? "jit-map" : "binary",
			 "%s %" PRIu64 " %" PRIu64 " %s", site->identity, code->inode,
			 code->inode_generation, code->path);
}

static const struct store_item *find_item(struct search *search, bool by_recording,
					  const char *role)
{
	const char *key = key_of_code(search->pool, search->code, search->site, by_recording);
	struct store_entry entry = store_read(search->pool, key);

	if (!entry.items.count)
		search_watch(search, store_entry_path(search->pool, key));
	return store_item_named(&entry, role);
}

static struct elf_file *open_item(struct search *search, const struct store_item *item)
{
	struct file file;
	const char *place = item ? store_open(search->pool, item, &file) : NULL;

	return place ? elf_file_open_copy(search->pool, &file, place, item->path, item->mtime_ns)
		     : NULL;
}

struct elf_file *stored_build(struct search *search)
{
	struct elf_file *file = open_item(search, find_item(search, false, "code"));

	return file && build_id_equal(&file->build_id, &search->code->build_id) ? file : NULL;
}

struct elf_file *stored_file(struct search *search, const char **doubt)
{
	const struct store_item *item = find_item(search, true, "code");

	*doubt = item ? item->note : NULL;
	return open_item(search, item);
}

struct symbol_list *stored_jit_map(struct search *search, const char **doubt)
{
	const struct store_item *item = find_item(search, true, "map");
	struct file file;
	const char *place = item ? store_open(search->pool, item, &file) : NULL;

	*doubt = item ? item->note : NULL;
	return place ? symbol_list_of_file(search->pool, &file, place, NULL) : NULL;
}

const char *stored_jitdump_path(struct pool *pool, const char *path, uint64_t times_hash,
				const char **doubt)
{
	SCRATCH_POOL(scratch, pool);
	struct store_entry entry = store_read(pool, key_of_jitdump(scratch, path, times_hash));
	const struct store_item *item = store_item_named(&entry, "map");
	struct file file;

	*doubt = item ? item->note : NULL;
	return item ? pool_strdup(pool, store_open(scratch, item, &file)) : NULL;
}

struct elf_file *stored_debug_file(struct search *search, const char *role)
{
	const struct elf_file *found = search->source.code;
	const struct store_item *code = find_item(search, search->is_known_by_recording, "code");
	bool is_same_file = code && code->size == found->stamp.identity.size &&
			    code->mtime_ns == found->stamp.identity.mtime_ns;

	/* Without a build-id, only the entry's own code is sure to fit its debug files. */
	if (!code || (is_same_file ? same_text(role, "code") : !found->build_id.size))
		return NULL;
	struct elf_file *file =
		open_item(search, find_item(search, search->is_known_by_recording, role));

	if (is_same_file || same_text(role, "alt"))
		return file;
	return file && build_id_equal(&file->build_id, &found->build_id) ? file : NULL;
}

static struct error *read_copy(void *copy, uint64_t offset, size_t size, void *out)
{
	return file_copy_read(copy, offset, size, out);
}

static void add_elf_files(struct pool *pool, const struct binary_source *source,
			  bool with_system_files, struct store_entry *entry)
{
	static const char *const roles[] = {"code", "debug", "symbols", "alt"};
	struct elf_file *files[] = {source->code, source->debug,
				    source->symbols == source->debug ? NULL : source->symbols,
				    source->alt};

	for (size_t i = 0; i < COUNT_OF(files); i++) {
		struct elf_file *file = files[i];

		if (!file || (i && file == source->code) ||
		    (i && !with_system_files && stamp_belongs_to_system(&file->stamp, file->path)))
			continue;
		vec_push(pool, &entry->items,
			 (struct store_item){.name = roles[i],
					     .path = i || !starts_with(file->path, "/proc/")
							     ? file->path
							     : entry->title,
					     .size = file_copy_size(file->copy),
					     .mtime_ns = file->stamp.identity.mtime_ns,
					     .input = {.read = read_copy, .context = file->copy}});
	}
}

static void add_jit_map(struct pool *pool, const struct code_description *code,
			struct symbol_list *list, struct store_entry *entry)
{
	struct text text = symbol_list_text(list);

	vec_push(pool, &entry->items,
		 (struct store_item){.name = "map",
				     .path = code->path,
				     .size = text_size(text),
				     .input.bytes = text.at});
}

/* A verified entry is never replaced by a doubtful one. */
static bool is_stored(struct pool *pool, const struct store_entry *present,
		      const struct store_entry *wanted)
{
	vec_each (item, &wanted->items) {
		const struct store_item *known = store_item_named(present, item->name);

		if (!known || !store_holds(pool, known))
			return false;
		if (item->note && !known->note)
			return true;
		if (known->size != item->size || known->mtime_ns != item->mtime_ns ||
		    (known->note && !item->note))
			return false;
	}
	return true;
}

/* Another writer may have found debug files for the same code that this one has not. */
static bool merge_files(struct pool *pool, const struct store_entry *present,
			struct store_entry *entry)
{
	const struct store_item code = entry->items.items[0];
	const struct store_item *known = store_item_named(present, code.name);
	struct store_entry merged = {.title = entry->title};

	if (is_stored(pool, present, entry))
		return false;
	if (!known || known->size != code.size || known->mtime_ns != code.mtime_ns)
		return true;
	vec_each (item, &entry->items)
		vec_push(pool, &merged.items, *item);
	vec_each (item, &present->items)
		if (!store_item_named(entry, item->name) && store_holds(pool, item))
			vec_push(pool, &merged.items, *item);
	*entry = merged;
	return true;
}

/* A copy of a system's file, as in perf's cache, is as safe as the package that has it. */
static bool is_packaged(const struct code_description *code, const struct elf_file *file)
{
	return stamp_belongs_to_system(&file->stamp, file->path) ||
	       (!starts_with(file->path, "/proc/") &&
		stamp_belongs_to_system(&file->stamp, code->path));
}

void stored_keep(struct pool *pool, const struct code_description *code,
		 const struct recording_site *site, const struct binding *binding,
		 bool with_system_files)
{
	SCRATCH_POOL(scratch, pool);
	const struct binary_source *source = binary_source(binding->binary);
	struct store_entry entry = {.title = code->path};
	const char *key = key_of_code(scratch, code, site, binding->is_known_by_recording);

	if (code->kind == CODE_JIT &&
	    !text_size(jit_archive_find(site->kept_runtime_files, code->path).packed))
		add_jit_map(scratch, code, source->list, &entry);
	else if (code->kind == CODE_FILE && (with_system_files || !is_packaged(code, source->code)))
		add_elf_files(scratch, source, with_system_files, &entry);
	if (!entry.items.count)
		return;
	if (binding->is_known_by_recording || code->kind == CODE_JIT)
		entry.items.items[0].note = binding->reason;
	struct store_entry present = store_read(scratch, key);

	if (!is_stored(scratch, &present, &entry))
		store_write(key, entry, merge_files);
}
