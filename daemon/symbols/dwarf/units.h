/*
 * A binary's compilation units, and our own tables over them. Each table is built on first use. All
 * of it is for one thread at a time.
 */
#pragma once

#include "base/interner.h"
#include "symbols/dwarf/die_walk.h"
#include "symbols/dwarf/landmarks.h"
#include "symbols/dwarf/line_table.h"

enum language {
	LANGUAGE_UNKNOWN, /* dwz's shared units do not say */
	LANGUAGE_C,
	LANGUAGE_CXX,
	LANGUAGE_RUST,
	LANGUAGE_OTHER,
};

struct inlined_call {
	Dwarf_Die die;
	uint32_t caller; /* NO_ID for a call by the body itself */
	/* NULL until the call is first looked up, which also sets its file and line. */
	const struct function *function;
	const struct source_file *file;
	uint32_t line;
};

/* An out-of-line copy of a function. */
struct out_of_line_copy {
	Dwarf_Die die;
	uint64_t entry; /* where its first range starts */
	bool has_calls;
	VEC(struct inlined_call) calls;
	struct range_map call_ranges;
};

/* The scopes of a unit that begin from one entry on, up to the next run, have one parent. */
struct scope_runs {
	VEC(uint64_t) starts;  /* as die_key() gives them */
	VEC(uint64_t) parents; /* likewise; 0 for none */
};

/* A unit's functions that have code, and how its namespaces, classes and functions nest. */
struct outline {
	struct scope_runs runs;
	VEC(struct out_of_line_copy) bodies;
	struct range_map body_ranges;
	bool has_types; /* false if it was built with line tables only */
};

struct unit {
	Dwarf_Die die;
	Dwarf_Die content; /* `die`, or with split DWARF the unit in the other file */
	const struct debug_file *file;
	const struct debug_file *split_file; /* NULL unless `content` is in another file */
	const char *missing_file;	     /* the .dwo, if it was sought in vain */
	const char *name, *folder;	     /* either can be NULL */
	enum language language;
	struct line_header *header;
	const struct source_file **files; /* by the header's numbers */
	struct line_table *lines;
	struct die_reader *reader; /* of `content` */
	struct outline *outline;
	const struct unit_landmarks *landmarks;
};

/* The units that were seen to name a file. */
struct file_users {
	VEC(struct unit *) units;
	struct landmarks *landmarks;
	const source_file_vec *companions;
};

/* One of the out-of-line copies of a function, in a list. */
struct copy {
	uint64_t entry;
	uint32_t next;
};

struct units {
	struct pool *pool;
	const char *binary_path;
	struct debug_file main, alt;
	const char *missing_alt;    /* the dwz file, if one is named and not at hand */
	struct debug_file *package; /* the .dwp; NULL until it is looked for */
	VEC(struct unit *) list;
	struct idmap by_handle;
	struct range_map by_address;
	struct interner paths;
	VEC(struct source_file *) files; /* by the id of the path */
	VEC(struct file_users) users;	 /* likewise */
	struct idmap first_copy;	 /* by the key of the origin */
	VEC(struct copy) copies;
	bool outlined_link_time_units;
};

/* With no usable debug information, there are no units. */
struct units *units_open(struct pool *pool, struct binary *binary);
/* NULL if no unit has code there. */
struct unit *units_at(struct units *units, uint64_t address);
/* The unit that an entry stands in. */
struct unit *units_of(struct units *units, Dwarf_Die *die);
/* Takes the name and the language from the unit's content. */
void unit_describe(struct unit *unit);
/* Appends the entry's ranges, but for those of dropped code. */
void unit_add_ranges(const struct unit *unit, Dwarf_Die *die, uint32_t id, struct pool *pool,
		     range_vec *ranges);

const struct line_header *unit_header(struct units *units, struct unit *unit);
/* NULL if the unit's line table has no such file. */
const struct source_file *unit_file(struct units *units, struct unit *unit, uint64_t number);
/* Adds each file of the unit's line table to `files`, and the unit to its users. */
void unit_name_all_files(struct units *units, struct unit *unit);
/* Has unit_file() return this object for its path, which must not have been met yet. */
void units_add_file(struct units *units, struct source_file *file);
struct unit_facts unit_facts_of(struct unit *unit);

struct source_place {
	const struct source_file *file;
	uint32_t line;
};

struct source_place units_declared_at(struct units *units, Dwarf_Die die);

/* Starts a walk over what is below an entry of the unit's content. */
struct die_walk unit_walk(struct units *units, struct unit *unit, Dwarf_Die top);
const struct outline *unit_outline(struct units *units, struct unit *unit);
/* Whether the unit defines a function of that name, with code or without. */
bool unit_defines_function(struct units *units, struct unit *unit, const char *name);
/* NULL if no function of the unit has code there. */
struct out_of_line_copy *unit_body_at(struct units *units, struct unit *unit, uint64_t address);
/* Fills in the body's calls, in memory of the pool, unless it has them. */
void body_list_calls(struct units *units, struct unit *unit, struct pool *pool,
		     struct out_of_line_copy *body);
/* The index of the innermost call that is inlined at the address, or NO_ID. */
uint32_t body_call_at(struct units *units, struct unit *unit, struct out_of_line_copy *body,
		      uint64_t address);
/* Finds the namespace, class or function that encloses an entry. False at the top of the unit. */
bool units_parent(struct units *units, Dwarf_Die die, Dwarf_Die *parent);
/* The index in `copies` of the first out-of-line copy of a function that `user` refers to. */
uint32_t units_first_copy(struct units *units, struct unit *user, Dwarf_Die *origin);
