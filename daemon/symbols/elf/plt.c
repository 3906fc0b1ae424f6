/*
 * Linkers lay stubs out in many ways, so each stub is decoded for the slot that it jumps through,
 * and named by the relocation that fills that slot.
 */
#include "symbols/elf/plt.h"

#include <endian.h>

#include "base/idmap.h"
#include "base/job.h"

enum {
	MAX_HEADER_SIZE = 32
};

struct stub {
	uint64_t start, size;
	uint32_t target;
};

struct target {
	const char *name;
	uint64_t resolver; /* of an IFUNC in the binary itself, or 0 */
};

struct plt {
	struct elf_file *file;
	struct pool *pool;
	VEC(struct stub) stubs;
	VEC(struct target) targets;
	struct idmap target_of_slot, target_of_resolver;
	VEC(uint64_t) lazy_slots; /* in the order of their relocations */
	size_t filled;		  /* targets that have had a relocation */
};

static void add_stub(struct plt *plt, uint64_t start, uint64_t size, uint64_t slot)
{
	uint32_t fresh = (uint32_t)plt->targets.count;
	uint32_t target = idmap_get_or_put(&plt->target_of_slot, slot, fresh);

	if (target == fresh)
		vec_push(plt->pool, &plt->targets, (struct target){0});
	vec_push(plt->pool, &plt->stubs, (struct stub){start, size, target});
	if (plt->stubs.count > 1) {
		struct stub *before = vec_last(&plt->stubs) - 1;

		before->size = LESSER(before->size, start - before->start);
	}
}

static bool skip(struct cursor *code, const char *bytes)
{
	size_t size = strlen(bytes);

	return cursor_left(code) >= size && memcmp(code->at, bytes, size) == 0 &&
	       cursor_take(code, size, 1);
}

/* The slot of the stub that begins here, or 0. */
static uint64_t decode_x86(const struct plt *plt, struct cursor code, uint64_t address,
			   uint64_t got)
{
	const uint8_t *start = code.at;
	bool branch_target = skip(&code, "\xf3\x0f\x1e\xfa") || skip(&code, "\xf3\x0f\x1e\xfb");

	if (branch_target && skip(&code, "\x68")) { /* push: the lazy half of a split stub */
		uint32_t index = cursor_u32(&code) / (plt->file->machine == EM_386 ? 8 : 1);

		return index < plt->lazy_slots.count ? plt->lazy_slots.items[index] : 0;
	}
	if (skip(&code, "\x41\xbb")) /* mov $index, %r11d */
		cursor_u32(&code);
	skip(&code, "\xf2");
	if (skip(&code, "\xff\xa3")) /* jmp *offset(%ebx) */
		return (uint32_t)(got + cursor_u32(&code));
	if (!skip(&code, "\xff\x25"))
		return 0;
	uint32_t operand = cursor_u32(&code);

	if (plt->file->machine == EM_386)
		return operand;
	return address + (uint64_t)(code.at - start) + (uint64_t)(int32_t)operand;
}

static uint64_t decode_arm64(struct cursor code, uint64_t address)
{
	uint32_t adrp = cursor_u32(&code);

	if (adrp == 0xd503245f) { /* bti c */
		adrp = cursor_u32(&code);
		address += 4;
	}
	uint32_t load = cursor_u32(&code);

	/* adrp x16, page; ldr x17, [x16, offset] */
	if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return 0;
	uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);

	pages -= pages & 0x100000 ? 0x200000 : 0;
	return (address & ~(uint64_t)0xfff) + (pages << 12) + (uint64_t)(load >> 10 & 0xfff) * 8;
}

static void decode_stubs(struct plt *plt, const struct elf_section *section)
{
	const struct elf_section *got = elf_section_named(plt->file, ".got.plt");
	struct cursor code = elf_section_bytes(plt->file, section);
	bool arm64 = plt->file->machine == EM_AARCH64;

	got = got ? got : elf_section_named(plt->file, ".got");
	code.swapped = BYTE_ORDER == BIG_ENDIAN; /* on both, code is always little-endian */
	for (size_t step = 0; cursor_left(&code); step++) {
		uint64_t address = section->address + section->size - cursor_left(&code);
		uint64_t slot = arm64 ? decode_arm64(code, address)
				      : decode_x86(plt, code, address, got ? got->address : 0);

		job_poll_at(step);
		if (slot)
			add_stub(plt, address, LESSER(arm64 ? 24 : 16, cursor_left(&code)), slot);
		cursor_take(&code, arm64 && !slot ? 4 : 8, 1);
	}
}

/* Elsewhere, stubs of one size follow a header, in the order of their relocations. */
static void count_off_stubs(struct plt *plt, const struct elf_section *section)
{
	static const struct {
		unsigned machine;
		uint64_t header, stub;
	} layouts[] = {{EM_ARM, 20, 12}, {EM_ARM, 32, 16}, {EM_RISCV, 32, 16}, {EM_S390, 32, 32}};

	for (size_t i = 0; section && i < COUNT_OF(layouts); i++) {
		uint64_t header = layouts[i].header, size = layouts[i].stub;

		if (layouts[i].machine != plt->file->machine ||
		    section->size != header + plt->lazy_slots.count * size)
			continue;
		for (size_t n = 0; n < plt->lazy_slots.count; n++)
			add_stub(plt, section->address + header + n * size, size,
				 plt->lazy_slots.items[n]);
	}
}

static void find_stubs(struct plt *plt, const struct elf_section *lazy)
{
	static const char *const sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
	unsigned machine = plt->file->machine;

	for (struct cursor entries = elf_section_bytes(plt->file, lazy); cursor_left(&entries);)
		vec_push(plt->pool, &plt->lazy_slots,
			 elf_take_relocation(plt->file, lazy, &entries).slot);
	if (machine != EM_X86_64 && machine != EM_386 && machine != EM_AARCH64) {
		count_off_stubs(plt, elf_section_named(plt->file, ".plt"));
		return;
	}
	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		const struct elf_section *section = elf_section_named(plt->file, sections[i]);

		if (section)
			decode_stubs(plt, section);
	}
}

static void apply_relocations(struct plt *plt, const struct elf_section *section)
{
	if (!section || plt->filled == plt->targets.count)
		return;
	struct elf_symbols symbols =
		elf_symbols_in(plt->file, elf_linked_section(plt->file, section));

	for (struct cursor entries = elf_section_bytes(plt->file, section);
	     cursor_left(&entries);) {
		struct elf_relocation relocation =
			elf_take_relocation(plt->file, section, &entries);
		uint32_t id = idmap_get(&plt->target_of_slot, relocation.slot);

		if (id == NO_ID)
			continue;
		plt->filled++;
		if (relocation.symbol && relocation.symbol < symbols.count) {
			plt->targets.items[id].name =
				elf_symbols_get(&symbols, relocation.symbol).name;
		} else if (relocation.addend) {
			plt->targets.items[id].resolver = relocation.addend;
			idmap_put(&plt->target_of_resolver, relocation.addend, id);
		}
	}
}

/* Of an IFUNC's aliases, takes the one that a programmer would call. */
static void name_ifuncs(struct plt *plt, listed_symbol_vec *list)
{
	const struct listed_symbol **best =
		pool_array(plt->pool, plt->targets.count, sizeof(void *));

	vec_each (listed, list) {
		uint32_t id = listed->is_ifunc
				      ? idmap_get(&plt->target_of_resolver, listed->symbol.start)
				      : NO_ID;

		if (id == NO_ID)
			continue;
		int underscores = !best[id] ? -1
					    : COMPARE(strspn(listed->symbol.linkage_name, "_"),
						      strspn(best[id]->symbol.linkage_name, "_"));

		if (underscores < 0 || (underscores == 0 && listed->scope > best[id]->scope))
			best[id] = listed;
	}
	vec_each (target, &plt->targets) {
		uint32_t id = idmap_get(&plt->target_of_resolver, target->resolver);

		if (id != NO_ID && best[id])
			target->name = best[id]->symbol.linkage_name;
	}
}

static const struct elf_section *relocations(const struct elf_file *file, const char *with_addends,
					     const char *without)
{
	const struct elf_section *section = elf_section_named(file, with_addends);

	return section ? section : elf_section_named(file, without);
}

/*
 * The code before the first stub calls the dynamic linker for all of them. perf 6.1 gives it to
 * `_init`, which has no size and ends with the section before.
 */
static void list_header(const struct plt *plt, struct pool *list_pool, listed_symbol_vec *list)
{
	const struct elf_section *section = elf_section_named(plt->file, ".plt");
	const struct stub *first = plt->stubs.items;

	if (!section || !plt->stubs.count)
		return;
	/* On arm64 a part of the header looks like a stub, but no relocation names it. */
	if (plt->file->machine == EM_AARCH64 && plt->stubs.count > 1 &&
	    !plt->targets.items[first->target].name)
		first++;
	uint64_t size = first->start - section->address;

	if (size && size <= LESSER(section->size, MAX_HEADER_SIZE))
		vec_push(list_pool, list,
			 (struct listed_symbol){.symbol = {section->address, size,
							   .linkage_name = PLT_HEADER_NAME},
						.scope = SCOPE_GLOBAL});
}

void plt_list(struct elf_file *file, struct pool *names, struct pool *list_pool,
	      listed_symbol_vec *list)
{
	SCRATCH_POOL(scratch, list_pool);
	struct plt plt = {.file = file, .pool = scratch};
	const struct elf_section *lazy = relocations(file, ".rela.plt", ".rel.plt");

	plt.target_of_slot.pool = plt.target_of_resolver.pool = scratch;
	find_stubs(&plt, lazy);
	apply_relocations(&plt, lazy);
	apply_relocations(&plt, relocations(file, ".rela.iplt", ".rel.iplt"));
	apply_relocations(&plt, relocations(file, ".rela.dyn", ".rel.dyn"));
	name_ifuncs(&plt, list);
	list_header(&plt, list_pool, list);
	vec_each (stub, &plt.stubs) {
		const char *name = plt.targets.items[stub->target].name;

		if (!name || !name[0])
			continue;
		name = pool_printf(names, "%.*s@plt", (int)strcspn(name, "@"), name);
		vec_push(list_pool, list,
			 (struct listed_symbol){
				 .symbol = {stub->start, stub->size, .linkage_name = name},
				 .scope = SCOPE_GLOBAL});
	}
}
