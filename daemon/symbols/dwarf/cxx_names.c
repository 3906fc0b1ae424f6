#include "symbols/dwarf/cxx_names.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "symbols/dwarf/closures.h"
#include "symbols/dwarf/cxx_text.h"
#include "symbols/dwarf/symbol_names.h"

/* Types can refer to each other in cycles, and their text can double with each level. */
enum {
	MAX_DEPTH = 96,
	MAX_STEPS = 20000,
	MAX_TEXT_SIZE = 16384,
	/* From this version on, gcc numbers the lambdas of each list of parameters apart. */
	GCC_COUNTING_BY_PARAMETERS = 13,
};

struct composer {
	struct pool *pool;
	struct units *units;
	struct idmap known; /* an entry's index in `names` */
	VEC(const char *) names;
	int depth, steps;
	bool is_vague;
};

static const char *const abbreviations[][2] = {
	{"std::basic_ostream<char, std::char_traits<char> >", "std::ostream"},
	{"std::basic_istream<char, std::char_traits<char> >", "std::istream"},
	{"std::basic_iostream<char, std::char_traits<char> >", "std::iostream"},
	{"std::basic_string<char, std::char_traits<char>, std::allocator<char> >", "std::string"},
};

static const char *const literal_suffixes[][2] = {
	{"int", ""},	     {"unsigned int", "u"},	    {"long", "l"}, {"unsigned long", "ul"},
	{"long long", "ll"}, {"unsigned long long", "ull"},
};

static const char *type_text(struct composer *composer, Dwarf_Die type, const char *declarator);
static const char *scope_text(struct composer *composer, Dwarf_Die scope);

static const char *concatenate(struct composer *composer, const char *first, const char *second)
{
	if (!*first || !*second)
		return *first ? first : second;
	if (strlen(first) + strlen(second) <= MAX_TEXT_SIZE)
		return pool_printf(composer->pool, "%s%s", first, second);
	composer->is_vague = true;
	return first;
}

static void add_item(struct buffer *list, const char *item)
{
	if (list->count > MAX_TEXT_SIZE)
		return;
	buffer_add_text(list, list->count ? ", " : "");
	buffer_add_text(list, item);
}

static bool has_tag(Dwarf_Die *die, int tag)
{
	return die->addr && dwarf_tag(die) == tag;
}

/* Without its own const and volatile, which are no part of a parameter's type. */
static Dwarf_Die unqualified(Dwarf_Die type)
{
	for (int hop = 0; type.addr && hop < DIE_MAX_HOPS; hop++) {
		int tag = dwarf_tag(&type);

		if (tag != DW_TAG_const_type && tag != DW_TAG_volatile_type &&
		    tag != DW_TAG_restrict_type)
			break;
		type = die_type(type);
	}
	return type;
}

static void add_parameters(struct composer *composer, Dwarf_Die *owner, bool in_pack,
			   struct buffer *list)
{
	die_each_child (child, owner) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_formal_parameter && !die_flag(&child, DW_AT_artificial))
			add_item(list, type_text(composer, unqualified(die_type(child)), ""));
		else if (tag == DW_TAG_GNU_formal_parameter_pack && !in_pack)
			add_parameters(composer, &child, true, list);
		else if (tag == DW_TAG_unspecified_parameters)
			add_item(list, "...");
	}
}

static const char *parameters_text(struct composer *composer, Dwarf_Die *function)
{
	struct buffer list = {.pool = composer->pool};

	add_parameters(composer, function, false, &list);
	return pool_printf(composer->pool, "(%s)", buffer_text(&list));
}

static const char *qualifiers_text(struct composer *composer, Dwarf_Die *function)
{
	const char *reference = die_flag(function, DW_AT_reference)	     ? " &"
				: die_flag(function, DW_AT_rvalue_reference) ? " &&"
									     : "";

	die_each_child (child, function) {
		if (dwarf_tag(&child) != DW_TAG_formal_parameter)
			continue;
		Dwarf_Die self = unqualified(die_type(child));
		Dwarf_Die object = self.addr ? die_type(self) : self;

		if (die_flag(&child, DW_AT_artificial) && has_tag(&object, DW_TAG_const_type))
			return concatenate(composer, " const", reference);
		break;
	}
	return reference;
}

/* NULL for what is no number, such as the address of a function. */
static const char *value_text(struct composer *composer, Dwarf_Die *argument)
{
	const char *type = type_text(composer, unqualified(die_type(*argument)), "");
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	if (dwarf_formudata(dwarf_attr(argument, DW_AT_const_value, &attribute), &value))
		return NULL;
	if (strcmp(type, "bool") == 0)
		return value ? "true" : "false";
	const char *digits = starts_with(type, "unsigned")
				     ? pool_printf(composer->pool, "%" PRIu64, value)
				     : pool_printf(composer->pool, "%" PRId64, (int64_t)value);

	for (size_t i = 0; i < COUNT_OF(literal_suffixes); i++)
		if (strcmp(type, literal_suffixes[i][0]) == 0)
			return concatenate(composer, digits, literal_suffixes[i][1]);
	return pool_printf(composer->pool, "(%s)%s", type, digits);
}

static const char *argument_text(struct composer *composer, Dwarf_Die *argument)
{
	switch (dwarf_tag(argument)) {
	case DW_TAG_template_type_parameter:
		return type_text(composer, die_type(*argument), "");
	case DW_TAG_template_value_parameter:
		return value_text(composer, argument);
	case DW_TAG_GNU_template_template_param:
		return die_text(argument, DW_AT_GNU_template_name);
	default:
		return NULL;
	}
}

/* Returns how many it added. */
static size_t add_arguments(struct composer *composer, Dwarf_Die *owner, bool in_pack,
			    struct buffer *list)
{
	const char *first_name = NULL;
	size_t count = 0;

	die_each_child (child, owner) {
		bool is_pack = !in_pack && dwarf_tag(&child) == DW_TAG_GNU_template_parameter_pack;
		const char *text = argument_text(composer, &child);

		if (!text && !is_pack)
			continue;
		const char *name = die_text(&child, DW_AT_name);

		/* gcc lists those of a generic lambda twice. */
		if (count && name && same_text(name, first_name))
			break;
		first_name = count ? first_name : name;
		if (text)
			add_item(list, text);
		count += text ? 1 : add_arguments(composer, &child, true, list);
	}
	return count;
}

/* An entry's own name, with its template arguments. */
static const char *instance_text(struct composer *composer, Dwarf_Die die, const char *name)
{
	size_t stem = cxx_text_stem_length(name);
	Dwarf_Die owners[] = {die, die_declaration(die)};

	for (size_t i = 0; name[stem] && i < COUNT_OF(owners); i++) {
		struct buffer list = {.pool = composer->pool};

		if (add_arguments(composer, &owners[i], false, &list) >=
		    cxx_text_count_arguments(name + stem))
			return pool_printf(composer->pool, "%.*s<%s%s>", (int)stem, name,
					   buffer_text(&list),
					   ends_with(buffer_text(&list), ">") ? " " : "");
	}
	/* Only the text has all the arguments, and it numbers no lambda. */
	composer->is_vague |= strstr(name, "<lambda") || strstr(name, "<unnamed");
	return cxx_text_respell(composer->pool, name);
}

static const char *lambda_parameters(struct composer *composer, Dwarf_Die *lambda)
{
	Dwarf_Die call;

	if (!closure_call_operator(lambda, &call))
		return "()";
	const char *text = parameters_text(composer, &call);
	const char *rest = text;
	struct buffer out = {.pool = composer->pool};
	unsigned number = 0;

	/* A generic lambda is named by its `auto`s, not by what one instance makes of them. */
	die_each_child (child, &call) {
		if (dwarf_tag(&child) != DW_TAG_template_type_parameter)
			continue;
		const char *type = argument_text(composer, &child);
		const char *found = strstr(rest, type);

		if (!found)
			break;
		buffer_printf(&out, "%.*sauto:%u%s", (int)(found - rest), rest, ++number,
			      ends_with(type, "&") ? "&&" : "");
		rest = found + strlen(type);
	}
	buffer_add_text(&out, rest);
	return buffer_text(&out);
}

static bool counts_by_parameters(struct composer *composer, Dwarf_Die *die)
{
	const char *producer = die_text(&units_of(composer->units, die)->content, DW_AT_producer);
	const char *version =
		producer && starts_with(producer, "GNU C") ? strchr(producer + 4, ' ') : NULL;

	return version && strtol(version, NULL, 10) >= GCC_COUNTING_BY_PARAMETERS;
}

static uint64_t position_of(Dwarf_Die *die)
{
	return pack_ids((uint32_t)die_number(die, DW_AT_decl_line, 0),
			(uint32_t)die_number(die, DW_AT_decl_column, 0));
}

static bool is_declared_before(Dwarf_Die *die, Dwarf_Die *other)
{
	return position_of(die) == position_of(other) ? die_key(die) < die_key(other)
						      : position_of(die) < position_of(other);
}

static const char *lambda_text(struct composer *composer, Dwarf_Die lambda)
{
	const char *parameters = lambda_parameters(composer, &lambda);
	bool by_parameters = counts_by_parameters(composer, &lambda);
	struct unit *unit = units_of(composer->units, &lambda);
	Dwarf_Die scope = unit->content;
	unsigned number = 1;

	units_parent(composer->units, lambda, &scope);
	struct die_walk walk = unit_walk(composer->units, unit, scope);

	for (bool descend = true; die_walk_next(&walk, descend);) {
		descend = walk.layout->tag == DW_TAG_lexical_block;
		if (closure_is_lambda(&walk.die) && is_declared_before(&walk.die, &lambda))
			number += !by_parameters ||
				  same_text(parameters, lambda_parameters(composer, &walk.die));
	}
	return pool_printf(composer->pool, "{lambda%s#%u}", parameters, number);
}

static const char *in_scope(struct composer *composer, Dwarf_Die die, const char *name)
{
	Dwarf_Die scope;

	if (!units_parent(composer->units, die_declaration(die), &scope))
		return name;
	return concatenate(composer, concatenate(composer, scope_text(composer, scope), "::"),
			   name);
}

bool cxx_has_plain_name(struct units *units, Dwarf_Die function)
{
	Dwarf_Die declaration = die_declaration(function), scope;
	const char *name = die_name(function);

	return !name ||
	       (die_flag(&declaration, DW_AT_external) && !strchr(name, '<') &&
		!starts_with(name, "operator") && !units_parent(units, declaration, &scope));
}

static struct composed_name compose_function(struct composer *composer, Dwarf_Die function)
{
	Dwarf_Die declaration = die_declaration(function);
	const char *name = die_name(function);

	if (cxx_has_plain_name(composer->units, function))
		return (struct composed_name){.name = name, .signature = name ? name : "?"};
	/* With type units, the declaration at hand is a stub without parameters. */
	if (dwarf_haschildren(&declaration) != 1)
		declaration = function;
	name = in_scope(composer, function, instance_text(composer, function, name));
	const char *call = concatenate(composer, parameters_text(composer, &declaration),
				       qualifiers_text(composer, &declaration));

	return (struct composed_name){name, concatenate(composer, name, call), composer->is_vague};
}

static const char *compose_scope(struct composer *composer, Dwarf_Die scope)
{
	const char *name = die_name(scope), *linkage_name = die_linkage_name(scope);

	if (dwarf_tag(&scope) == DW_TAG_subprogram)
		return linkage_name ? name_spell(composer->pool, linkage_name).signature
				    : compose_function(composer, scope).signature;
	if (closure_is_lambda(&scope))
		return in_scope(composer, scope, lambda_text(composer, scope));
	if (!name && dwarf_tag(&scope) == DW_TAG_namespace)
		return in_scope(composer, scope, "(anonymous namespace)");
	composer->is_vague |= !name;
	name = in_scope(composer, scope,
			name ? instance_text(composer, scope, name) : "{unnamed type#1}");
	for (size_t i = 0; i < COUNT_OF(abbreviations); i++)
		if (strcmp(name, abbreviations[i][0]) == 0)
			return abbreviations[i][1];
	return name;
}

static bool enter(struct composer *composer)
{
	if (composer->depth >= MAX_DEPTH || composer->steps++ >= MAX_STEPS) {
		composer->is_vague = true;
		return false;
	}
	composer->depth++;
	return true;
}

static const char *scope_text(struct composer *composer, Dwarf_Die scope)
{
	uint32_t known = idmap_get(&composer->known, die_key(&scope));

	if (known != NO_ID)
		return composer->names.items[known];
	if (!enter(composer))
		return "?";
	die_follow(&scope, DW_AT_signature, &scope);
	const char *text = compose_scope(composer, scope);

	composer->depth--;
	idmap_put(&composer->known, die_key(&scope), (uint32_t)composer->names.count);
	vec_push(composer->pool, &composer->names, text);
	return text;
}

/* The declarator of an array or a function: ` (*)` before the brackets. */
static const char *bracketed(struct composer *composer, const char *declarator, const char *gap)
{
	if (!*declarator)
		return " ";
	return pool_printf(composer->pool, " (%s)%s", declarator + (*declarator == ' '), gap);
}

static const char *array_text(struct composer *composer, Dwarf_Die array, const char *declarator)
{
	struct buffer out = {.pool = composer->pool};

	buffer_add_text(&out, bracketed(composer, declarator, " "));
	die_each_child (child, &array) {
		uint64_t count = die_number(&child, DW_AT_count,
					    die_number(&child, DW_AT_upper_bound, UINT64_MAX) + 1);

		buffer_printf(&out, "[%.0" PRIu64 "]", count);
	}
	return concatenate(composer, type_text(composer, die_type(array), ""), buffer_text(&out));
}

static const char *function_type_text(struct composer *composer, Dwarf_Die type,
				      const char *declarator)
{
	return concatenate(
		composer, type_text(composer, die_type(type), ""),
		pool_printf(composer->pool, "%s%s%s", bracketed(composer, declarator, ""),
			    parameters_text(composer, &type), qualifiers_text(composer, &type)));
}

static const char *modifier_text(struct composer *composer, Dwarf_Die *type)
{
	Dwarf_Die owner;

	switch (dwarf_tag(type)) {
	case DW_TAG_const_type:
		return " const";
	case DW_TAG_volatile_type:
		return " volatile";
	case DW_TAG_pointer_type:
		return "*";
	case DW_TAG_reference_type:
		return "&";
	case DW_TAG_rvalue_reference_type:
		return "&&";
	case DW_TAG_ptr_to_member_type:
		return die_follow(type, DW_AT_containing_type, &owner)
			       ? pool_printf(composer->pool, " %s::*", scope_text(composer, owner))
			       : "";
	default:
		return "";
	}
}

static const char *compose_type(struct composer *composer, Dwarf_Die type, const char *declarator)
{
	int tag = dwarf_tag(&type);
	const char *name = die_name(type);
	Dwarf_Die target = die_type(type);

	if (tag == DW_TAG_array_type)
		return array_text(composer, type, declarator);
	if (tag == DW_TAG_subroutine_type)
		return function_type_text(composer, type, declarator);
	if (name && (tag == DW_TAG_base_type || tag == DW_TAG_unspecified_type))
		return concatenate(composer, cxx_text_respell(composer->pool, name), declarator);
	/* `typedef struct {...} name` gives the struct its name. */
	if (die_is_class(&type) || (tag == DW_TAG_typedef && target.addr && die_is_class(&target) &&
				    !die_name(target) && !closure_is_lambda(&target)))
		return concatenate(composer, scope_text(composer, type), declarator);
	return type_text(composer, target,
			 concatenate(composer, modifier_text(composer, &type), declarator));
}

/* `declarator` is what the types around this one add to its right, such as `* const&`. */
static const char *type_text(struct composer *composer, Dwarf_Die type, const char *declarator)
{
	if (!type.addr)
		return concatenate(composer, "void", declarator);
	if (!enter(composer))
		return "?";
	const char *text = compose_type(composer, type, declarator);

	composer->depth--;
	return text;
}

struct composed_name cxx_compose(struct pool *pool, struct units *units, Dwarf_Die function)
{
	return compose_function(&(struct composer){pool, units, .known.pool = pool}, function);
}
