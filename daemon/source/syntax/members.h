/* How members and variables are declared and written. `line` has the lexemes of a word's line. */
#pragma once

#include "source/syntax/items.h"

/* The member that a line of a type declares, or NULL. */
const struct lexeme *member_declared_on(struct lexeme_range line);
/* Whether an item is a type with methods, which name its members without an object. */
bool member_owner_has_methods(const struct source_items *items, uint32_t item);

/* Whether a word in a type has an initial value other than a zero, which it would have anyway. */
bool member_is_given_value(const struct source_items *items, const struct lexeme *word,
			   struct lexeme_range line);
/* As in Rust's and Go's `name: value`. */
bool member_is_initialised(const struct lexeme *word, struct lexeme_range line);
/* Whether it is assigned to, or has a method called on it. */
bool member_is_changed(const struct lexeme *word, struct lexeme_range line);
