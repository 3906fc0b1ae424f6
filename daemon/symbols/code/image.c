#include "symbols/code/image.h"

#include "base/job.h"
#include "symbols/binary_source.h"
#include "symbols/elf/elf_symbols.h"

static void add_slots(struct pool *pool, struct binary *binary, const struct elf_section *section,
		      struct image *image)
{
	struct elf_file *file = binary_source(binary)->code;
	struct elf_symbols symbols = elf_symbols_in(file, elf_linked_section(file, section));
	struct cursor entries = elf_section_bytes(file, section);

	for (size_t step = 0; cursor_left(&entries); step++) {
		struct elf_relocation entry = elf_take_relocation(file, section, &entries);
		struct image_slot slot = {entry.slot, NULL, entry.addend};
		const uint8_t *addend = section->type == SHT_REL
						? binary_bytes(binary, entry.slot, sizeof(uint32_t))
						: NULL;
		bool is_in_order =
			!image->slots.count || vec_last(&image->slots)->address < entry.slot;

		job_poll_at(step);
		if (entry.symbol && entry.symbol < symbols.count)
			slot.symbol = elf_symbols_get(&symbols, entry.symbol).name;
		if (addend)
			slot.target = load_u32(addend, false);
		vec_push(pool, is_in_order ? &image->slots : &image->other_slots, slot);
	}
}

static void add_section(struct pool *pool, struct binary *binary, const struct elf_section *section,
			struct image *image)
{
	if (!(section->flags & SHF_ALLOC) || section->flags & SHF_TLS || !section->size)
		return;
	if (section->type == SHT_RELA || section->type == SHT_REL)
		add_slots(pool, binary, section, image);
	/* Code never points at notes or the loader's tables; constants can seem to. */
	if (section->type == SHT_PROGBITS || section->type == SHT_NOBITS)
		vec_push(pool, &image->sections,
			 (struct image_section){section->address, section->size, section->name,
						!(section->flags & (SHF_WRITE | SHF_EXECINSTR)),
						section->flags & SHF_EXECINSTR});
}

static int compare_sections(const void *a, const void *b)
{
	return COMPARE(((const struct image_section *)a)->start,
		       ((const struct image_section *)b)->start);
}

static int compare_slots(const void *a, const void *b)
{
	return COMPARE(((const struct image_slot *)a)->address,
		       ((const struct image_slot *)b)->address);
}

static void *create_image(struct binary *binary, struct pool *pool)
{
	const struct elf_file *file = binary_source(binary)->code;
	struct image *image = pool_new(pool, struct image);

	image->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	image->known_by_symbol.pool = pool;
	image->name_hashes = pool_array(pool, binary_symbol_count(binary), sizeof(uint64_t));
	image->pointer_size = sizeof(uint64_t);
	if (!file || file->type == ET_REL)
		return image;
	image->is_fixed = file->type == ET_EXEC;
	if (!file->wide)
		image->pointer_size = sizeof(uint32_t);
	for (size_t i = 1; i < file->section_count; i++)
		add_section(pool, binary, &file->sections[i], image);
	vec_sort(&image->sections, compare_sections);
	vec_trim(pool, &image->slots);
	vec_sort(&image->other_slots, compare_slots);
	return image;
}

struct image *image_of(struct binary *binary)
{
	return binary_part(binary, BINARY_PART_FINGERPRINTS, create_image);
}

static int compare_with_section(const void *key, const void *item)
{
	const struct image_section *section = item;
	uint64_t address = *(const uint64_t *)key;

	return address < section->start ? -1 : address - section->start >= section->size;
}

const struct image_section *image_section_at(const struct image *image, uint64_t address)
{
	if (!image->sections.count)
		return NULL;
	return bsearch(&address, image->sections.items, image->sections.count,
		       sizeof(struct image_section), compare_with_section);
}

static const struct image_slot *find_slot(const image_slot_vec *slots, uint64_t address)
{
	struct image_slot key = {.address = address};

	return slots->count ? bsearch(&key, slots->items, slots->count, sizeof(key), compare_slots)
			    : NULL;
}

const struct image_slot *image_slot_at(const struct image *image, uint64_t address)
{
	return find_slot(&image->slots, address) ?: find_slot(&image->other_slots, address);
}
