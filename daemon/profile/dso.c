#include "profile/dso.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>

#include "base/hash.h"
#include "perfdata/notes.h"

#define KERNEL_NAME "[kernel.kallsyms]"

void dso_table_init(struct dso_table *table, struct pool *pool)
{
	*table = (struct dso_table){.pool = pool,
				    .paths = interner_in(pool),
				    .jit_of_pid.pool = pool,
				    .by_identity.pool = pool};
	vec_push(pool, &table->list, (struct dso){.name = "[unknown]", .code.path = "[unknown]"});
	vec_push(pool, &table->list,
		 (struct dso){.name = "[unknown]", .code.path = "[unknown]", .in_kernel = true});
}

static const char *keep(struct dso_table *table, const char *text)
{
	return interner_keep(&table->paths, text);
}

/* /lib/modules/.../snd-pcm.ko.xz is [snd_pcm]. */
static const char *module_name(struct dso_table *table, const char *path)
{
	static const char *const endings[] = {".ko", ".ko.gz", ".ko.xz", ".ko.zst"};
	const char *base = base_name(path);
	char name[NAME_MAX + 3];

	for (size_t i = 0; i < COUNT_OF(endings); i++) {
		if (!ends_with(base, endings[i]))
			continue;
		snprintf(name, sizeof(name), "[%.*s]",
			 (int)LESSER(strlen(base) - strlen(endings[i]), NAME_MAX), base);
		for (char *dash = strchr(name, '-'); dash; dash = strchr(dash, '-'))
			*dash = '_';
		return keep(table, name);
	}
	return keep(table, base);
}

static uint64_t describe_kernel_map(struct dso_table *table, const struct change *map,
				    struct dso *dso)
{
	struct code_description *code = &dso->code;

	dso->in_kernel = true;
	if (map->kind == CHANGE_KERNEL_CODE) {
		dso->name = code->path;
		dso->is_one_function = true;
	} else if (starts_with(map->name, KERNEL_NAME)) {
		const char *anchor = code->path + strlen(KERNEL_NAME);

		code->kind = CODE_KERNEL;
		code->anchor_symbol = *anchor ? anchor : NULL;
		code->anchor_address = map->file_offset;
		dso->name = code->path = keep(table, KERNEL_NAME);
	} else if (map->name[0] == '/' || map->name[0] == '[') {
		code->kind = CODE_MODULE;
		code->anchor_address = map->start;
		dso->name = module_name(table, code->path);
	}
	return map->start;
}

static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage",
					       "[stack", "[heap]",    "/SYSV"};

	return STARTS_WITH_ANY(path, prefixes);
}

bool dso_name_is_runtime(const char *name)
{
	return fnmatch("@(python*([0-9.dt])|libpython[0-9]*|node?(js)|libnode.so*|java|libjvm.so|"
		       "libjava.so|libjli.so)",
		       name, FNM_EXTMATCH) == 0;
}

bool dso_has_no_file(const struct change *map)
{
	return is_anonymous(map->name) || starts_with(map->name, "/memfd:");
}

bool dso_is_generated_code(const struct change *map)
{
	return map->executable && dso_has_no_file(map);
}

bool dso_is_injected(const char *path, uint64_t *pid, uint64_t *number)
{
	const char *name = base_name(path);
	char *end;

	if (!starts_with(name, "jitted-"))
		return false;
	uint64_t first = strtoull(name + strlen("jitted-"), &end, 10);

	if (*end != '-')
		return false;
	uint64_t second = strtoull(end + 1, &end, 10);

	if (pid && number) {
		*pid = first;
		*number = second;
	}
	return same_text(end, ".so");
}

static const char *jit_name(struct dso_table *table, uint32_t pid)
{
	char text[32];

	snprintf(text, sizeof(text), "[JIT] tid %d", (int)pid);
	return keep(table, text);
}

static uint64_t describe_user_map(struct dso_table *table, const struct change *map,
				  struct dso *dso)
{
	bool anonymous = is_anonymous(map->name);
	char text[64];

	if (dso_is_generated_code(map)) {
		if (anonymous || map->jitdump)
			dso->name = jit_name(table, map->pid);
		snprintf(text, sizeof(text), JIT_MAP_PATH, (int)map->pid);
		dso->code = (struct code_description){
			.kind = CODE_JIT,
			.path = keep(table, map->jitdump ? map->jitdump : text),
			.pid = map->pid};
		return map->start + map->jit_tag;
	}
	/* Their common name makes them one binary. perf makes up their inodes' generation. */
	if (dso_is_injected(map->name, NULL, NULL)) {
		dso->name = jit_name(table, map->pid);
		dso->code.is_injected = true;
		dso->code.inode_generation = 0;
	}
	if (same_text(map->name, "[vdso]")) {
		dso->code.kind = CODE_VDSO;
		/* A 64-bit process has it near the top of its addresses. */
		if (map->start >> 32 == 0)
			dso->code.path = keep(table, VDSO_32_PATH);
		return 0;
	}
	if (map->name[0] == '/' && !anonymous)
		dso->code.kind = CODE_FILE;
	return map->file_offset;
}

static uint64_t identity_hash(const struct dso *dso)
{
	const struct code_description *code = &dso->code;
	uint64_t words[] = {code->kind,
			    dso->in_kernel,
			    (uintptr_t)dso->name,
			    (uintptr_t)code->path,
			    code->inode,
			    code->anchor_address,
			    pack_ids(code->device_major, code->device_minor)};

	return hash_bytes(words, sizeof(words), hash_bytes(code->build_id.bytes, BUILD_ID_MAX, 0));
}

/* A mapping that perf read from /proc has no generation, and fits any. */
static uint32_t intern(struct dso_table *table, const struct dso *dso)
{
	uint64_t hash = identity_hash(dso), generation = dso->code.inode_generation;
	uint32_t id = idmap_get(&table->by_identity, hash);

	if (id != NO_ID) {
		uint64_t *known = &table->list.items[id].code.inode_generation;

		if (!*known)
			*known = generation;
		if (!generation || generation == *known)
			return id;
	}
	vec_push(table->pool, &table->list, *dso);
	idmap_put(&table->by_identity, hash, (uint32_t)table->list.count - 1);
	return (uint32_t)table->list.count - 1;
}

/* A copy in huge pages can begin before the file does. */
static void note_moved(struct dso *dso, const struct change *map)
{
	uint64_t until = map->file_offset + map->length;
	uint64_t from = map->file_offset < until ? map->file_offset : 0;

	dso->moved_from = dso->moved_until ? LESSER(dso->moved_from, from) : from;
	dso->moved_until = GREATER(dso->moved_until, until);
}

uint32_t dso_table_add(struct dso_table *table, const struct change *map, uint64_t *first_offset)
{
	struct dso dso = {
		.name = keep(table, base_name(map->name)),
		.code = {.path = keep(table, map->name),
			 .build_id = map->build_id,
			 .pid = map->pid,
			 .device_major = map->device_major,
			 .device_minor = map->device_minor,
			 .inode = map->inode,
			 .inode_generation = map->inode_generation},
	};

	*first_offset = map->kind == CHANGE_MAP ? describe_user_map(table, map, &dso)
						: describe_kernel_map(table, map, &dso);
	uint32_t id = intern(table, &dso);

	if (dso.code.kind == CODE_JIT)
		idmap_put(&table->jit_of_pid, map->pid, id);
	if (map->is_inferred)
		note_moved(&table->list.items[id], map);
	return id;
}

void dso_table_note_exit(struct dso_table *table, uint32_t pid)
{
	uint32_t id = idmap_get(&table->jit_of_pid, pid);

	if (id != NO_ID)
		table->list.items[id].code.process_exited = true;
}

static bool is_32_bit_machine(const char *arch)
{
	return arch && ((arch[0] == 'i' && ends_with(arch, "86")) || starts_with(arch, "armv") ||
			same_text(arch, "ppc") || same_text(arch, "mips") || ends_with(arch, "32"));
}

static const char *listed_path(struct dso_table *table, const struct header *header,
			       const struct listed_binary *binary)
{
	const char *base = base_name(binary->path);

	/* perf lists the kernel under the vmlinux that it found, if it found one. */
	if (binary->in_kernel && (starts_with(base, "vmlinux") || starts_with(base, "[kernel.")))
		return keep(table, KERNEL_NAME);
	/* It lists its own vdso as [vdso], whichever the processes had. */
	if (same_text(binary->path, "[vdso]") && is_32_bit_machine(header->arch))
		return keep(table, VDSO_32_PATH);
	return keep(table, binary->path);
}

/*
 * perf reads the ids by path when the recording ends. So where one path was several files, the id
 * can only be that of the last; and where it lists several ids, nothing says which is whose.
 */
void dso_table_finish(struct dso_table *table, const struct header *header)
{
	SCRATCH_POOL(scratch, table->pool);
	struct idmap last_of_path = {.pool = scratch};
	const struct build_id **listed =
		pool_new_array(scratch, const struct build_id *, table->list.count);

	vec_each (dso, &table->list)
		if (dso->code.kind == CODE_JIT && header_note(header, NOTE_TREE))
			dso->tree = keep(
				table, pool_printf(scratch, "%s/", header_note(header, NOTE_TREE)));
	for (uint32_t id = 0; id < table->list.count; id++)
		idmap_put(&last_of_path, (uintptr_t)table->list.items[id].code.path, id);
	vec_each (binary, &header->binaries) {
		uint32_t id =
			idmap_get(&last_of_path, (uintptr_t)listed_path(table, header, binary));

		if (id == NO_ID || !binary->build_id.size)
			continue;
		struct build_id *own = &table->list.items[id].code.build_id;

		if (listed[id] && !build_id_equal(listed[id], &binary->build_id)) {
			*own = (struct build_id){0};
		} else if (!listed[id] && !own->size) {
			listed[id] = &binary->build_id;
			*own = binary->build_id;
		}
	}
}
