/* How members and variables are declared and written. `line` has the lexemes of a word's line. */
#pragma once

#include "source/syntax/items.h"

/* The member that a line of a type declares, or NULL. */
const struct lexeme *member_declared_on(struct lexeme_range line);
/* Of the type and the name on such a line, without the initial value. It is never NO_ID. */
uint32_t member_declaration_hash(struct lexeme_range line);
/* Whether a word among the lexemes of a variable's item is a name that the item declares. */
bool member_is_declared(const struct lexeme *word, struct lexeme_range item);
/* Whether an item is a type with methods, which name its members without an object. */
bool member_owner_has_methods(const struct source_items *items, uint32_t item);
/* Whether the function that a word is in has a parameter or a local variable of that name. */
bool member_is_shadowed(const struct source_items *items, const struct lexeme *word);

/* Whether a word in a type has an initial value other than a zero, which it would have anyway. */
bool member_is_given_value(const struct source_items *items, const struct lexeme *word,
			   struct lexeme_range line);
/* As in Rust's and Go's `name: value`. */
bool member_is_initialised(const struct lexeme *word, struct lexeme_range line);
/* Whether it is assigned to, or has a method called on it. */
bool member_is_changed(const struct lexeme *word, struct lexeme_range line);
