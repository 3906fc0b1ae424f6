/* C++ lambdas and Rust closures: types with no name, known by where they are declared. */
#pragma once

#include "symbols/dwarf/units.h"

bool closure_is_lambda(Dwarf_Die *type);
/* The lambda's operator(); false if the type does not list it. */
bool closure_call_operator(Dwarf_Die *type, Dwarf_Die *out);
/* Whether a signature speaks of a closure, in the spelling of any compiler. */
bool closure_is_named_in(const char *signature);
/*
 * Where the first closure among a function's template arguments and scopes is declared, preferring
 * one in the user's code to a library's. Zeros if there is none.
 */
struct source_place closure_first_place(struct units *units, Dwarf_Die function);
/* A function's own place; gcc gives a lambda's operator() none, so then that of the lambda. */
struct source_place closure_function_place(struct units *units, Dwarf_Die function);
