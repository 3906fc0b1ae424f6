#include "symbols/dwarf/closures.h"

#include "base/path.h"

enum {
	MAX_SEARCH_STEPS = 2000,
	MAX_SEARCH_DEPTH = 32,
};

struct closure_search {
	struct units *units;
	int steps_left;
	struct source_place found;
};

static bool find_member(Dwarf_Die *scope, const char *prefix, size_t length, Dwarf_Die *out)
{
	die_each_child (child, scope) {
		const char *name = dwarf_tag(&child) == DW_TAG_subprogram ? die_name(child) : NULL;

		if (name && strncmp(name, prefix, length) == 0) {
			*out = child;
			return true;
		}
	}
	return false;
}

bool closure_call_operator(Dwarf_Die *type, Dwarf_Die *out)
{
	return find_member(type, "operator()", strlen("operator()"), out);
}

bool closure_is_lambda(Dwarf_Die *type)
{
	int tag = dwarf_tag(type);
	Dwarf_Die member;

	if (tag != DW_TAG_class_type && tag != DW_TAG_structure_type)
		return false;
	const char *name = die_name(*type);

	if (name && *name != '.')
		return starts_with(name, "<lambda");
	/* clang makes it a class, and may list no member; gcc makes it a struct. */
	return tag == DW_TAG_class_type || closure_call_operator(type, &member) ||
	       find_member(type, "<lambda", strlen("<lambda"), &member);
}

bool closure_is_named_in(const char *signature)
{
	return strstr(signature, "lambda") || strstr(signature, "$_") ||
	       strstr(signature, "{closure") || strstr(signature, "{async");
}

/* A library's closure is only a last resort: it wraps the user's, which is the one that edits move.
 */
static bool found_at(struct closure_search *search, Dwarf_Die die)
{
	struct source_place place = units_declared_at(search->units, die);
	bool is_the_users = place.file && !path_is_of_system(place.file->path);

	if (is_the_users || !search->found.file)
		search->found = place;
	return is_the_users;
}

/* rustc gives the type `{closure_env#1}` no place, but has `{closure#1}` beside it. */
static bool search_rust_closure(struct closure_search *search, Dwarf_Die die, const char *name)
{
	SCRATCH_POOL(scratch, search->units->pool);
	const char *counter = strchr(name, '#');
	Dwarf_Die scope, function;

	if (!counter || starts_with(name, "{impl") || !units_parent(search->units, die, &scope))
		return false;
	int kind_length = (int)(counter - name);

	if (kind_length > 4 && starts_with(counter - 4, "_env"))
		kind_length -= 4;
	const char *wanted = pool_printf(scratch, "%.*s%.*s}", kind_length, name,
					 (int)strcspn(counter, "}"), counter);

	return find_member(&scope, wanted, strlen(wanted), &function) && found_at(search, function);
}

static bool search_entry(struct closure_search *search, Dwarf_Die die, int depth);

static bool search_children(struct closure_search *search, Dwarf_Die die, int wanted_tag, int depth)
{
	die_each_child (child, &die) {
		int tag = dwarf_tag(&child);
		bool is_pack = tag == DW_TAG_GNU_template_parameter_pack ||
			       tag == DW_TAG_GNU_formal_parameter_pack;

		if (tag == wanted_tag && search_entry(search, die_type(child), depth + 1))
			return true;
		if (is_pack && depth < MAX_SEARCH_DEPTH &&
		    search_children(search, child, wanted_tag, depth + 1))
			return true;
	}
	return false;
}

/* Looks at a type, a function or a namespace: itself, its template arguments, then its scope. */
static bool search_entry(struct closure_search *search, Dwarf_Die die, int depth)
{
	if (!die.addr || depth > MAX_SEARCH_DEPTH || search->steps_left-- <= 0)
		return false;
	int tag = dwarf_tag(&die);

	if (tag != DW_TAG_subprogram && tag != DW_TAG_namespace && !die_is_class(&die))
		return search_entry(search, die_type(die), depth + 1);
	const char *name = die_name(die);
	Dwarf_Die declaration = die_declaration(die), scope;

	if (closure_is_lambda(&die) && found_at(search, die))
		return true;
	if (name && *name == '{' &&
	    (tag == DW_TAG_subprogram ? found_at(search, die)
				      : search_rust_closure(search, die, name)))
		return true;
	/* rustc lists no arguments for a generic closure, but its captures have their types. */
	if (name && *name == '{' && strchr(name, '<') &&
	    search_children(search, die, DW_TAG_member, depth))
		return true;
	if (name && strchr(name, '<') &&
	    (search_children(search, die, DW_TAG_template_type_parameter, depth) ||
	     (declaration.addr != die.addr &&
	      search_children(search, declaration, DW_TAG_template_type_parameter, depth))))
		return true;
	return units_parent(search->units, declaration, &scope) &&
	       search_entry(search, scope, depth + 1);
}

struct source_place closure_first_place(struct units *units, Dwarf_Die function)
{
	struct closure_search search = {units, .steps_left = MAX_SEARCH_STEPS};

	/* Compilers leave out some template arguments, which may then show among the parameters. */
	if (!search_entry(&search, function, 0))
		search_children(&search, function, DW_TAG_formal_parameter, 0);
	return search.found.file ? search.found : (struct source_place){0};
}

struct source_place closure_function_place(struct units *units, Dwarf_Die function)
{
	struct source_place place = units_declared_at(units, function);
	Dwarf_Die scope;

	if (!place.line && units_parent(units, die_declaration(function), &scope) &&
	    die_is_class(&scope))
		return units_declared_at(units, scope);
	return place;
}
