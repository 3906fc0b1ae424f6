/* The machine code of an annotation. */
#include "base/hash.h"
#include "base/job.h"
#include "query/annotate/annotation.h"
#include "symbols/described.h"
#include "symbols/namesakes.h"

struct piece_key {
	uint64_t binary, symbol;
};

static const struct function_member *member_on(const struct annotation *annotation, uint32_t side)
{
	return &annotation->ledger.query->pairs.functions.items[annotation->function].sides[side];
}

struct piece *annotation_piece(struct annotation *annotation, uint32_t side,
			       struct code_point point, const char *dso)
{
	static const struct code_listing none;
	const struct query *query = annotation->ledger.query;
	/* Nothing says that a binary that is not at hand is the same build on two sides. */
	struct piece_key key = {point.binary ? (uintptr_t)point.binary : hash_text(dso, side),
				point.symbol};
	uint32_t id = interner_add(&annotation->piece_keys, &key, sizeof(key));

	if (id == annotation->pieces.count) {
		struct piece piece = {point.binary,
				      point.symbol,
				      dso,
				      .first_side = side,
				      .listing = &none,
				      .account_of_address.pool = query->pool};

		job_poll();
		if (point.binary && point.symbol != NO_ID)
			piece.listing = code_listing_of(query->pool, point.binary, point.symbol);
		piece.in_side = pool_new_array(query->pool, bool, query->side_count);
		piece.accounts = pool_ids(query->pool, piece.listing->instructions.count);
		vec_push(query->pool, &annotation->pieces, piece);
	}
	struct piece *piece = &annotation->pieces.items[id];

	piece->in_side[side] = true;
	piece->first_side = LESSER(piece->first_side, side);
	return piece;
}

uint32_t annotation_instruction_account(struct annotation *annotation, struct piece *piece,
					uint64_t address)
{
	struct ledger *ledger = &annotation->ledger;
	uint32_t index = code_listing_find(piece->listing, address);

	if (index != NO_ID) {
		if (piece->accounts[index] == NO_ID)
			piece->accounts[index] = ledger_account(ledger);
		return piece->accounts[index];
	}
	uint32_t account = idmap_get(&piece->account_of_address, address);

	if (account == NO_ID) {
		account = ledger_account(ledger);
		idmap_put(&piece->account_of_address, address, account);
		vec_push(ledger->query->pool, &piece->bare,
			 (struct bare_address){address, account});
	}
	return account;
}

/* Compilers name the parts and clones of a function by adding to its name, after a dot. */
static void add_relatives(struct annotation *annotation, uint32_t side)
{
	const struct function_member *member = member_on(annotation, side);
	struct binary *binary = member->binary;
	const struct name_entry *entry = member->entry;
	const struct namesakes *by_stem = namesakes_by_stem(binary);

	annotation_piece(annotation, side, (struct code_point){binary, 0, entry->symbol},
			 member->dso);
	for (uint32_t symbol =
		     namesakes_first(by_stem, binary_symbol(binary, entry->symbol)->linkage_name);
	     entry->function && symbol != NO_ID; symbol = by_stem->next[symbol]) {
		job_poll();
		if (functions_of_symbol(binary, symbol) == entry->function)
			annotation_piece(annotation, side, (struct code_point){binary, 0, symbol},
					 member->dso);
	}
}

void annotation_add_unsampled_pieces(struct annotation *annotation)
{
	for (uint32_t side = 0; side < annotation->ledger.query->side_count; side++) {
		const struct function_member *member = member_on(annotation, side);

		if (member->entry && member->binary && member->entry->symbol != NO_ID)
			add_relatives(annotation, side);
	}
}

const struct location *annotation_own_level(const struct annotation *annotation,
					    const struct piece *piece, struct inline_chain chain)
{
	const struct name_entry *entry = member_on(annotation, piece->first_side)->entry;

	for (const struct location *level = chain.levels; chain.depth--; level++)
		if ((level->function &&
		     (entry->function ? level->function == entry->function
				      : same_text(level->function->name, entry->name))) ||
		    (!chain.depth && !piece->is_host))
			return level;
	return NULL;
}

static bool is_near_a_sample(const struct piece *piece, size_t index, uint32_t around,
			     size_t *next_sampled)
{
	size_t count = piece->listing->instructions.count;

	while (*next_sampled < count &&
	       (piece->accounts[*next_sampled] == NO_ID || *next_sampled + around < index))
		++*next_sampled;
	return around == NO_ID || (*next_sampled < count && *next_sampled <= index + around);
}

static int compare_bare(const void *left, const void *right)
{
	const struct bare_address *a = left, *b = right;

	return COMPARE(a->address, b->address);
}

static void list_piece(struct annotation *annotation, struct piece *piece)
{
	struct query *query = annotation->ledger.query;
	const struct code_listing *listing = piece->listing;
	size_t next_sampled = 0;
	uint32_t skipped = 0;

	for (size_t i = 0; i < listing->instructions.count; i++) {
		const struct instruction *instruction = &listing->instructions.items[i];

		if (!is_near_a_sample(piece, i, annotation->around, &next_sampled) ||
		    (piece->is_host && piece->accounts[i] == NO_ID &&
		     !annotation_own_level(annotation, piece, listing->chains[i]))) {
			skipped++;
			continue;
		}
		vec_push(query->pool, &annotation->instructions,
			 (struct instruction_row){piece, instruction->address, instruction->text,
						  listing->chains[i], piece->accounts[i], skipped});
		skipped = 0;
	}
	vec_sort(&piece->bare, compare_bare);
	vec_each (bare, &piece->bare)
		vec_push(query->pool, &annotation->instructions,
			 (struct instruction_row){piece, bare->address, .account = bare->account});
	if (piece->bare.count)
		warnings_add(query->warnings, "missing-code",
			     "%s, so its samples are shown by address alone",
			     listing->failure ? listing->failure
					      : pool_printf(query->pool,
							    "no symbol of %s says where this code "
							    "begins",
							    piece->dso));
}

/* The function proper has the shortest name of its symbols. */
static size_t name_length(const struct piece *piece)
{
	return piece->symbol == NO_ID
		       ? 0
		       : strlen(binary_symbol(piece->binary, piece->symbol)->linkage_name);
}

static int compare_pieces(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;

	if (a->first_side != b->first_side)
		return COMPARE(a->first_side, b->first_side);
	if (a->is_host != b->is_host)
		return COMPARE(a->is_host, b->is_host);
	if (!a->is_host && name_length(a) != name_length(b))
		return COMPARE(name_length(a), name_length(b));
	return a->symbol != b->symbol ? COMPARE(a->symbol, b->symbol)
				      : compare_text(a->dso, b->dso);
}

void annotation_list_instructions(struct annotation *annotation)
{
	vec_sort(&annotation->pieces, compare_pieces);
	vec_each (piece, &annotation->pieces) {
		job_poll();
		/* An imported profile has lines, but neither code nor true addresses. */
		if (!piece->binary || !binary_description(piece->binary))
			list_piece(annotation, piece);
	}
}
