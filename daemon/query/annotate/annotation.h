/* The cost of each source line and each instruction of one function. */
#pragma once

#include "query/annotate/hunks.h"
#include "query/annotate/line_rows.h"
#include "query/annotate/listing.h"

/* A sampled address whose instruction is not known. */
struct bare_address {
	uint64_t address;
	uint32_t account;
};

/* A symbol with code of the function. Sides that ran one build share it. */
struct piece {
	struct binary *binary; /* NULL if it is not at hand */
	uint32_t symbol;       /* NO_ID for code with no name */
	const char *dso;
	/* The symbol is of another function, into which the annotated one is inlined. */
	bool is_host;
	bool *in_side;
	uint32_t first_side;
	const struct code_listing *listing;
	uint32_t *accounts; /* by instruction */
	struct idmap account_of_address;
	VEC(struct bare_address) bare;
};

struct instruction_row {
	const struct piece *piece;
	uint64_t address;
	const char *text; /* NULL if the code is not at hand */
	struct inline_chain chain;
	uint32_t account;
	/* How many instructions of the same symbol were left out just before this one. */
	uint32_t skipped;
};

struct annotation {
	struct ledger ledger;
	uint32_t function;
	uint32_t around; /* rows further than this from a sample are left out; NO_ID for none */
	uint32_t total;	 /* the account of the whole function */
	line_row_vec lines;
	bool begins_with_body;
	struct hunk_costs hunks; /* of the changed lines among `lines` */
	VEC(struct instruction_row) instructions;

	VEC(struct piece) pieces;
	struct interner piece_keys;
	struct idmap row_of_line;
};

/* The query must have NEED_STACKS and NEED_LINES, and `name` as its subject. */
struct error *annotation_build(struct query *query, const char *name, uint32_t around,
			       enum line_order order, struct annotation **out);
/* Whether the line lies outside the body of the function, where that is known. */
bool annotation_is_inlined_line(const struct annotation *annotation, const struct line_row *row);
/* The innermost level of the chain that is the function itself, or NULL. */
const struct location *annotation_own_level(const struct annotation *annotation,
					    const struct piece *piece, struct inline_chain chain);

/* The parts of annotation_build(). */
struct piece *annotation_piece(struct annotation *annotation, uint32_t side,
			       struct code_point point, const char *dso);
uint32_t annotation_instruction_account(struct annotation *annotation, struct piece *piece,
					uint64_t address);
void annotation_add_unsampled_pieces(struct annotation *annotation);
void annotation_list_instructions(struct annotation *annotation);
