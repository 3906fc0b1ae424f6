#include "symbols/code/target_hash.h"

#include <ctype.h>

#include "base/cursor.h"
#include "base/hash.h"
#include "symbols/code/references.h"
#include "symbols/demangle.h"
#include "symbols/linkage_name.h"

enum {
	MOST_CONTENT = 4096,
	MOST_CASES = 4096,
	/* How many instructions to search for the bound of a switch, or the length of a string. */
	NEARBY = 12,
	FAR = 256,
};

/* Seeds that keep the kinds of target apart. */
enum tag {
	TAG_INSTRUCTION = 1,
	TAG_OWN_PART,
	TAG_NAME,
	TAG_CONTENT,
	TAG_PLACE,
	TAG_CASES,
	TAG_CALLEE,
};

/* Without what differs from link to link: a version, `@plt`, and the counters of a compiler. */
static uint64_t hash_plain_name(const char *name, uint64_t hash)
{
	while (*name && *name != '@') {
		size_t size = 1 + strcspn(name + 1, ".@");

		if (*name != '.' ||
		    !(isdigit((unsigned char)name[1]) || starts_with(name, ".llvm.") ||
		      starts_with(name, ".lto_priv.")))
			hash = hash_bytes(name, size, hash);
		name += size;
	}
	return hash;
}

/* What follows the subject's own name in that of its cold part, clone or static; else NULL. */
static const char *own_suffix(const struct subject *subject, const char *name)
{
	const char *own = subject->symbol->linkage_name;
	size_t stem = strcspn(own, ".@");

	if (name_is_rust(own))
		return NULL;
	if (stem && strncmp(name, own, stem) == 0 && (!name[stem] || strchr(".@", name[stem])))
		return name + stem;
	if (starts_with(own, "_Z") && starts_with(name, "_ZZ") &&
	    strncmp(name + 3, own + 2, stem - 2) == 0 && name[stem + 1] == 'E')
		return name + stem + 1;
	return NULL;
}

static uint64_t hash_name(const struct subject *subject, const char *name)
{
	const char *suffix = own_suffix(subject, name);

	if (suffix)
		return hash_plain_name(suffix, TAG_OWN_PART);
	return hash_plain_name(name_is_rust(name) ? demangle_name(subject->pool, name) : name,
			       TAG_NAME);
}

/* The first instruction at or after the address. Counting them makes padding not matter. */
static size_t instruction_from(const struct subject *subject, uint64_t address)
{
	size_t low = 0, high = subject->instructions.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (subject->instructions.items[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool is_inside(const struct subject *subject, uint64_t address)
{
	return address - subject->symbol->start < subject->symbol->size;
}

/* Offsets into its own other parts are left out: they shift with padding and size of jumps. */
static uint64_t hash_code(const struct subject *subject, uint32_t symbol, uint64_t address)
{
	const struct symbol *function = binary_symbol(subject->binary, symbol);
	_Atomic uint64_t *name = &subject->image->name_hashes[symbol];

	if (is_inside(subject, address))
		return hash_words(instruction_from(subject, address), TAG_INSTRUCTION);
	if (own_suffix(subject, function->linkage_name))
		return hash_name(subject, function->linkage_name);
	if (!*name)
		*name = hash_name(subject, function->linkage_name);
	bool is_stub = ends_with(function->linkage_name, "@plt");

	vec_push(subject->pool, subject->callees, (struct callee){*name, is_stub ? NO_ID : symbol});
	return hash_words(address - function->start, TAG_CALLEE);
}

/* The constant of an instruction such as `cmp $5, %eax` or `cmp w0, #5`, or 0. */
static uint64_t immediate_of(const struct decoded *instruction, const char *mnemonic)
{
	const char *mark = strpbrk(instruction->text, "$#");

	return mark && starts_with(instruction->text, mnemonic) ? strtoull(mark + 1, NULL, 0) : 0;
}

static bool is_indirect_jump(const struct decoded *instruction)
{
	const char *text = instruction_mnemonic(instruction);

	return starts_with(text, "br ") || (starts_with(text, "jmp") && strchr(text, '*'));
}

/* The range check before the next indirect jump tells where a table ends and another's begins. */
static size_t case_count(const struct subject *subject, const struct decoded *user)
{
	const struct decoded *first = subject->instructions.items, *jump = user;
	const struct decoded *last = vec_last(&subject->instructions);

	while (jump < last && jump - user < FAR && !is_indirect_jump(jump))
		jump++;
	for (const struct decoded *at = jump; at > first && jump - at < NEARBY; at--) {
		uint64_t highest = immediate_of(at - 1, "cmp") | immediate_of(at - 1, "and");

		if (highest && highest < MOST_CASES)
			return highest + 1;
	}
	return MOST_CASES;
}

static uint64_t load_pointer(const struct subject *subject, const uint8_t *bytes)
{
	return subject->image->pointer_size == sizeof(uint64_t) ? load_u64(bytes, false)
								: load_u32(bytes, false);
}

/* A switch's table holds distances from `origin`, or with 0 addresses. False if it is none. */
static bool hash_cases(const struct subject *subject, const struct decoded *user, uint64_t table,
		       uint64_t origin, uint64_t *hash)
{
	size_t width = origin ? sizeof(int32_t) : subject->image->pointer_size, count = 0;

	*hash = TAG_CASES;
	for (size_t most = 1; count < most; count++) {
		const uint8_t *entry = binary_bytes(subject->binary, table + count * width, width);

		if (!entry)
			break;
		uint64_t target = origin ? origin + (uint64_t)(int32_t)load_u32(entry, false)
					 : load_pointer(subject, entry);
		uint32_t function = binary_symbol_at(subject->binary, target);

		if (function == NO_ID ||
		    !(is_inside(subject, target) ||
		      own_suffix(subject, binary_symbol(subject->binary, function)->linkage_name)))
			break;
		if (!count)
			most = case_count(subject, user);
		*hash = hash_words(hash_code(subject, function, target), *hash);
	}
	return count > 0;
}

/* On arm64 a switch's table holds small distances within the function. 0 if it is no table. */
static size_t compact_table_size(const struct subject *subject, const struct decoded *user)
{
	size_t width = 0;

	for (const struct decoded *at = user;
	     at - user < NEARBY && at <= vec_last(&subject->instructions); at++) {
		if (!width && (starts_with(at->text, "ldrb ") || starts_with(at->text, "ldrh ")))
			width = at->text[3] == 'b' ? 1 : 2;
		if (is_indirect_jump(at)) {
			size_t count = case_count(subject, user);

			return count < MOST_CASES ? count * width : 0;
		}
	}
	return 0;
}

/* Rust's strings have no end mark: their length is loaded next to their address. */
static size_t rust_string_size(const struct subject *subject, const struct decoded *user)
{
	for (size_t i = 1; user && i <= 4 && user + i <= vec_last(&subject->instructions); i++) {
		uint64_t size = immediate_of(user + i, "mov");

		if (size && size <= MOST_CONTENT)
			return size;
	}
	return 1;
}

/* A literal has no symbol to give its size: a string runs to its end, and else one word counts. */
static size_t literal_size(const uint8_t *bytes, size_t most, bool aligned)
{
	size_t size = 0;

	while (aligned && size + 4 <= most && load_u32(bytes + size, false) - ' ' < 0x3000)
		size += 4;
	if (size >= 8 && size + 4 <= most && !load_u32(bytes + size, false))
		return size;
	size = strnlen((const char *)bytes, most);
	return size || !aligned ? size : LESSER(most, sizeof(uint64_t));
}

static uint64_t hash_literal(const struct subject *subject, const struct image_section *section,
			     const struct decoded *user, uint64_t address, size_t size)
{
	size_t most = LESSER(section->start + section->size - address, MOST_CONTENT);
	const uint8_t *bytes = binary_bytes(subject->binary, address, most);

	if (!bytes)
		return hash_words(address, TAG_PLACE);
	if (!size && name_is_rust(subject->symbol->linkage_name)) {
		size = rust_string_size(subject, user);
	} else if (!size) {
		/* An empty string lies at the end of another, or just before one. */
		const uint8_t *before = binary_bytes(subject->binary, address - 1, 1);
		bool follows_text = before && (isprint(*before) || isspace(*before));
		bool empty = !*bytes &&
			     (follows_text || (most > 2 && isprint(bytes[1]) && isprint(bytes[2])));

		size = literal_size(bytes, most, address % 4 == 0 && !empty);
	}
	return hash_bytes(bytes, LESSER(size, most), TAG_CONTENT);
}

/* For an address that data points at. It follows no pointer further, and so ends. */
static uint64_t hash_pointee(const struct subject *subject, uint64_t address)
{
	uint32_t function = binary_symbol_at(subject->binary, address);

	if (function != NO_ID)
		return hash_code(subject, function, address);

	const struct symbol *symbol = binary_object_at(subject->binary, address);
	const struct image_section *section = image_section_at(subject->image, address);

	if (symbol)
		return hash_words(address - symbol->start,
				  hash_name(subject, symbol->linkage_name));
	if (section && section->is_constant)
		return hash_literal(subject, section, NULL, address, 0);
	/* Constants that hold pointers, such as Rust's tables of methods, have no names. */
	if (section && starts_with(section->name, ".data.rel.ro") && !subject->image->is_fixed &&
	    !image_slot_at(subject->image, address))
		return hash_literal(subject, section, NULL, address, subject->image->pointer_size);
	return section ? hash_words(address - section->start, hash_text(section->name, TAG_PLACE))
		       : hash_words(address, TAG_PLACE);
}

static uint64_t hash_object(const struct subject *subject, const struct symbol *object)
{
	const struct image_section *section = image_section_at(subject->image, object->start);
	size_t size = LESSER(object->size, MOST_CONTENT), width = subject->image->pointer_size,
	       done = 0;
	const uint8_t *bytes = section && section->is_constant
				       ? binary_bytes(subject->binary, object->start, size)
				       : NULL;

	if (!bytes)
		return hash_name(subject, object->linkage_name);
	/* Of a large table only the start is read, so its name must count too. */
	uint64_t hash =
		size < object->size ? hash_name(subject, object->linkage_name) : TAG_CONTENT;

	for (; done + width <= size; done += width) {
		uint64_t word = load_pointer(subject, bytes + done);
		bool points = subject->image->is_fixed && image_section_at(subject->image, word);

		hash = hash_words(points ? hash_pointee(subject, word) : word, hash);
	}
	return hash_bytes(bytes + done, size - done, hash);
}

/* Whether the instruction compares, or loads a register that the next one compares. */
static bool is_compared(const struct subject *subject, const struct decoded *user)
{
	const char *loaded = strrchr(user->text, '%');

	return starts_with(user->text, "cmp") ||
	       (loaded && user < vec_last(&subject->instructions) &&
		starts_with(user[1].text, "cmp") && strstr(user[1].text, loaded));
}

/* A loop's bound points just past its array, at whatever the linker put next. */
static const struct symbol *object_meant(const struct subject *subject, const struct decoded *user,
					 const struct reference *reference)
{
	const struct symbol *at = binary_object_at(subject->binary, reference->target);
	const struct symbol *before = binary_object_at(subject->binary, reference->target - 1);

	if (reference->kind != REFERENCE_ADDRESS || !before ||
	    idmap_get(&subject->objects, before->start) == NO_ID)
		return at;
	const struct image_section *section = image_section_at(subject->image, reference->target);
	bool unnamed_gap = !at && !(section && section->is_constant);

	return unnamed_gap || is_compared(subject, user) ? before : at;
}

/* The text tells where objdump is silent, and for scalar comparisons, which capstone overstates. */
static size_t access_size(const struct decoded *instruction)
{
	const char *text = instruction->text;

	if (instruction->access_size && !strstr(text, "comis"))
		return instruction->access_size;
	if (strstr(text, "sd ") || strstr(text, "q "))
		return 8;
	if (strstr(text, "ss ") || strstr(text, "broadcast") || strstr(text, "{1to"))
		return strstr(text, "pd ") ? 8 : 4;
	return strstr(text, "%zmm")   ? 64
	       : strstr(text, "%ymm") ? 32
	       : strstr(text, "%xmm") ? 16
				      : 4;
}

uint64_t target_hash(const struct subject *subject, const struct decoded *instruction,
		     const struct reference *reference)
{
	uint64_t address = reference->target, hash = 0;

	if (reference->kind == REFERENCE_BASE)
		return 0;

	uint32_t function = is_inside(subject, address)
				    ? subject->index
				    : binary_symbol_at(subject->binary, address);

	if (function != NO_ID)
		return hash_code(subject, function, address);

	const struct symbol *object = object_meant(subject, instruction, reference);
	const struct image_slot *slot = image_slot_at(subject->image, address);
	const struct image_section *section = image_section_at(subject->image, address);

	if (object)
		return hash_words(address - object->start, hash_object(subject, object));
	if (slot)
		return slot->symbol ? hash_name(subject, slot->symbol)
				    : hash_pointee(subject, slot->target);
	if (!section || !section->is_constant)
		return hash_pointee(subject, address);
	if (reference->kind == REFERENCE_ACCESS)
		return hash_literal(subject, section, instruction, address,
				    access_size(instruction));
	if (hash_cases(subject, instruction, address, subject->got ? subject->got : address,
		       &hash) ||
	    (subject->image->is_fixed && hash_cases(subject, instruction, address, 0, &hash)))
		return hash;
	return hash_literal(subject, section, instruction, address,
			    compact_table_size(subject, instruction));
}
