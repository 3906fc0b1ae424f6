#include "symbols/code/image.h"

#include <gelf.h>

#include "base/cursor.h"
#include "base/job.h"
#include "symbols/binary_elf.h"

enum {
	MAX_NAME = 4096
};

struct image_reader {
	struct pool *pool;
	struct binary *binary;
	Elf *elf;
	struct image *image;
};

static const char *symbol_name(const struct image_reader *reader, size_t table_index, size_t index)
{
	Elf_Scn *table = elf_getscn(reader->elf, table_index);
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!index || !gelf_getshdr(table, &header) ||
	    !gelf_getsym(elf_getdata(table, NULL), (int)index, &symbol))
		return NULL;
	return pool_strndup(reader->pool,
			    elf_strptr(reader->elf, header.sh_link, symbol.st_name) ?: "",
			    MAX_NAME);
}

static bool read_relocation(const struct image_reader *reader, Elf_Data *data, int index,
			    GElf_Rela *out)
{
	GElf_Rel plain;

	if (data->d_type == ELF_T_RELA)
		return gelf_getrela(data, index, out);
	if (!gelf_getrel(data, index, &plain))
		return false;
	const uint8_t *addend = binary_bytes(reader->binary, plain.r_offset, sizeof(uint32_t));

	*out = (GElf_Rela){plain.r_offset, plain.r_info, addend ? load_u32(addend, false) : 0};
	return true;
}

static void add_slots(const struct image_reader *reader, Elf_Scn *section, const GElf_Shdr *header)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Rela entry;

	for (int i = 0; data && read_relocation(reader, data, i, &entry); i++) {
		job_poll_at((size_t)i);
		vec_push(reader->pool, &reader->image->slots,
			 (struct image_slot){
				 entry.r_offset,
				 symbol_name(reader, header->sh_link, GELF_R_SYM(entry.r_info)),
				 (uint64_t)entry.r_addend});
	}
}

static void add_sections(const struct image_reader *reader)
{
	size_t names = 0;

	elf_getshdrstrndx(reader->elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(reader->elf, section));) {
		GElf_Shdr header;

		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC) ||
		    (header.sh_flags & SHF_TLS) || !header.sh_size)
			continue;
		if (header.sh_type == SHT_RELA || header.sh_type == SHT_REL)
			add_slots(reader, section, &header);
		/* Code never points at notes or the loader's tables; constants can seem to. */
		if (header.sh_type != SHT_PROGBITS && header.sh_type != SHT_NOBITS)
			continue;
		const char *name = elf_strptr(reader->elf, names, header.sh_name);

		vec_push(reader->pool, &reader->image->sections,
			 (struct image_section){header.sh_addr, header.sh_size,
						pool_strndup(reader->pool, name ?: "", MAX_NAME),
						!(header.sh_flags & (SHF_WRITE | SHF_EXECINSTR)),
						header.sh_flags & SHF_EXECINSTR});
	}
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
	SCRATCH_POOL(scratch, pool);
	struct image *image = pool_new(pool, struct image);
	struct image_reader reader = {pool, binary, binary_open_elf(binary, ELF_ROLE_CODE, scratch),
				      image};
	GElf_Ehdr header;

	image->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	image->known_by_symbol.pool = pool;
	image->pointer_size = sizeof(uint64_t);
	if (!reader.elf || !gelf_getehdr(reader.elf, &header) || header.e_type == ET_REL)
		return image;
	image->is_fixed = header.e_type == ET_EXEC;
	if (header.e_ident[EI_CLASS] == ELFCLASS32)
		image->pointer_size = sizeof(uint32_t);
	add_sections(&reader);
	vec_sort(&image->sections, compare_sections);
	vec_trim(pool, &image->slots);
	vec_sort(&image->slots, compare_slots);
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

const struct image_slot *image_slot_at(const struct image *image, uint64_t address)
{
	struct image_slot key = {.address = address};

	if (!image->slots.count)
		return NULL;
	return bsearch(&key, image->slots.items, image->slots.count, sizeof(key), compare_slots);
}
