#include "query/context.h"

#include "base/job.h"

/* A state is how many of the context's names the latest functions match; NO_ID once none can. */
struct context {
	bool anchored;
	id_vec words;
	uint32_t *word_of_function; /* NO_ID for a function that the context does not name */
	uint32_t *fallback;	    /* by state: the next shorter match, as in Knuth-Morris-Pratt */
};

static void split(struct pool *pool, const char *text, struct interner *words, id_vec *sequence)
{
	struct buffer word = {.pool = pool};

	for (const char *at = text + (*text == '^');; at++) {
		if (*at && *at != ';') {
			at += *at == '\\' && at[1];
			buffer_add_char(&word, *at);
			continue;
		}
		if (word.count)
			vec_push(pool, sequence, interner_add(words, word.items, word.count));
		word.count = 0;
		if (!*at)
			return;
	}
}

struct interner context_words(struct pool *pool, const char *text)
{
	struct interner words = interner_in(pool);
	id_vec sequence = {0};

	split(pool, text, &words, &sequence);
	return words;
}

const char *context_of_all_sides(const struct query *query)
{
	const char *text = query->sides[0].selection->context;

	for (uint32_t side = 1; side < query->side_count; side++)
		if (!same_text(query->sides[side].selection->context, text))
			return "";
	return text ? text : "";
}

static uint32_t advance(const struct context *context, uint32_t state, uint32_t word)
{
	while (state == context->words.count || context->words.items[state] != word) {
		if (context->anchored)
			return NO_ID;
		if (state == 0)
			return 0;
		state = context->fallback[state];
	}
	return state + 1;
}

struct context *context_create(struct query *query, const char *text)
{
	struct pool *pool = query->pool;
	struct context *context = pool_new(pool, struct context);
	struct interner words = interner_in(pool);

	split(pool, text, &words, &context->words);
	context->word_of_function = pool_ids(pool, query->pairs.functions.count);
	for (uint32_t word = 0; word < words.keys.count; word++) {
		const char *name = interner_get(&words, word);
		id_vec called = pairs_functions_called(query, name);

		job_poll();
		if (!called.count)
			warnings_add(query->warnings, "unknown-symbol",
				     "the context names `%s`, which is on no stack", name);
		vec_each (function, &called)
			context->word_of_function[*function] = word;
	}
	context->fallback = pool_new_array(pool, uint32_t, context->words.count + 1);
	for (uint32_t state = 2; state <= context->words.count; state++)
		context->fallback[state] = advance(context, context->fallback[state - 1],
						   context->words.items[state - 1]);
	context->anchored = *text == '^';
	return context;
}

bool context_names(const struct context *context, uint32_t function)
{
	return context->word_of_function[function] != NO_ID;
}

uint32_t context_unmatched_state(const struct context *context)
{
	return context->anchored ? NO_ID : CONTEXT_START;
}

uint32_t context_enter(const struct context *context, uint32_t state, uint32_t function)
{
	uint32_t word = context->word_of_function[function];

	if (state == NO_ID || word == NO_ID)
		return context_unmatched_state(context);
	return advance(context, state, word);
}

bool context_holds(const struct context *context, uint32_t state)
{
	return !context || state == context->words.count;
}

void context_spell(struct query *query, uint32_t function, struct buffer *out)
{
	const char *label = pairs_label(query, function);

	for (const char *at = label; *at; at++) {
		if (*at == ';' || *at == '\\' || (*at == '^' && at == label))
			buffer_add_char(out, '\\');
		buffer_add_char(out, *at);
	}
}
