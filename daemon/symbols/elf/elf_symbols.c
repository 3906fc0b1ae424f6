#include "symbols/elf/elf_symbols.h"

#include "base/job.h"
#include "symbols/demangle.h"

static size_t entry_size(const struct elf_file *file)
{
	return file->wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

struct elf_symbols elf_symbols_in(struct elf_file *file, const struct elf_section *table)
{
	struct cursor entries = elf_section_bytes(file, table);
	struct elf_strings names = elf_strings_in(file, elf_linked_section(file, table));

	return (struct elf_symbols){
		file, entries.at, names.size ? cursor_left(&entries) / entry_size(file) : 0, names};
}

struct elf_symbol elf_symbols_get(const struct elf_symbols *symbols, size_t index)
{
	bool wide = symbols->file->wide, swapped = symbols->file->swapped;
	const uint8_t *entry = symbols->entries + index * entry_size(symbols->file);
	const uint8_t *info =
		entry + (wide ? offsetof(Elf64_Sym, st_info) : offsetof(Elf32_Sym, st_info));

	return (struct elf_symbol){
		.name = elf_string(symbols->names, load_u32(entry, swapped)),
		.value = wide ? load_u64(entry + 8, swapped) : load_u32(entry + 4, swapped),
		.size = wide ? load_u64(entry + 16, swapped) : load_u32(entry + 8, swapped),
		.type = ELF64_ST_TYPE(info[0]),
		.binding = ELF64_ST_BIND(info[0]),
		.visibility = ELF64_ST_VISIBILITY(info[1]),
		.section = load_u16(info + 2, swapped),
	};
}

/* `$x`, `$d.1` and the like mark where code and data alternate. */
static bool is_mapping_symbol(const struct elf_file *file, const char *name)
{
	if (name[0] != '$' || !name[1])
		return false;
	if (file->machine == EM_RISCV)
		return name[1] == 'x' || name[1] == 'd';
	return (file->machine == EM_ARM || file->machine == EM_AARCH64) &&
	       strchr("adtx", name[1]) && (!name[2] || name[2] == '.');
}

static bool names_something(const struct elf_file *file, const struct elf_symbol *symbol)
{
	if (!symbol->name[0] || is_mapping_symbol(file, symbol->name))
		return false;
	if (symbol->type == STT_NOTYPE)
		return symbol->visibility != STV_HIDDEN && symbol->visibility != STV_INTERNAL;
	return symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC ||
	       symbol->type == STT_OBJECT;
}

static const struct elf_section *loaded_section_of(const struct elf_file *file,
						   const struct elf_symbol *symbol)
{
	if (symbol->section == SHN_UNDEF ||
	    symbol->section >= LESSER(file->section_count, SHN_LORESERVE))
		return NULL;
	const struct elf_section *section = &file->sections[symbol->section];

	/* A module's sections have no addresses. Only its .text has a known place: the start. */
	if (file->type == ET_REL && strcmp(section->name, ".text") != 0)
		return NULL;
	return section->flags & SHF_ALLOC ? section : NULL;
}

/* Such a label shares its address with the module's first function, or with the next module's. */
static bool marks_ocaml_module(const struct elf_symbol *symbol)
{
	return !symbol->size && name_is_ocaml(symbol->name) &&
	       (ends_with(symbol->name, "code_begin") || ends_with(symbol->name, "code_end"));
}

static enum symbol_scope scope_of(const struct elf_symbol *symbol)
{
	if (symbol->binding == STB_WEAK)
		return SCOPE_WEAK;
	return symbol->binding == STB_GLOBAL ? SCOPE_GLOBAL : SCOPE_LOCAL;
}

void elf_symbols_list(struct elf_file *file, uint32_t table_type, bool code, struct pool *pool,
		      listed_symbol_vec *list)
{
	struct elf_symbols symbols = elf_symbols_in(file, elf_section_of_type(file, table_type));
	const char *unit = NULL;

	vec_reserve(pool, list, symbols.count);
	for (size_t i = 0; i < symbols.count; i++) {
		struct elf_symbol symbol = elf_symbols_get(&symbols, i);
		const struct elf_section *section = loaded_section_of(file, &symbol);

		job_poll_at(i);
		if (symbol.type == STT_FILE)
			unit = symbol.name[0] ? symbol.name : NULL;
		if (!section ||
		    (code ? !(section->flags & SHF_EXECINSTR) : symbol.type != STT_OBJECT) ||
		    !names_something(file, &symbol) || marks_ocaml_module(&symbol))
			continue;
		/* On 32-bit Arm, the lowest bit says that a function is in Thumb code. */
		if (file->machine == EM_ARM && code && symbol.type != STT_OBJECT)
			symbol.value &= ~(uint64_t)1;
		/* Linkers list the symbols that they made local after those of the last file. */
		bool in_unit = symbol.binding == STB_LOCAL && symbol.visibility == STV_DEFAULT;

		list->items[list->count++] = (struct listed_symbol){
			.symbol = {symbol.value, symbol.size, symbol.name,
				   .unit = in_unit ? unit : NULL},
			.limit = section->address + section->size,
			.scope = scope_of(&symbol),
			.is_ifunc = symbol.type == STT_GNU_IFUNC,
		};
	}
}

uint64_t elf_symbols_value_of(struct elf_file *file, const char *name)
{
	struct elf_symbols symbols = elf_symbols_in(file, elf_section_of_type(file, SHT_SYMTAB));

	for (size_t i = 0; i < symbols.count; i++) {
		struct elf_symbol symbol = elf_symbols_get(&symbols, i);

		if (symbol.section != SHN_UNDEF && strcmp(symbol.name, name) == 0)
			return symbol.value;
	}
	return 0;
}
