/* Names for people, from the names that compilers give. One that is not mangled is not copied. */
#pragma once

#include "base/pool.h"

/* As perf prints it: no parameters and no Rust hash; `@plt` and `@@VERSION` stay. */
const char *demangle_name(struct pool *pool, const char *linkage_name);
/* Whether it is like `camlApp__fib_267`, or in newer versions `camlApp.fib_267`. */
bool name_is_ocaml(const char *linkage_name);
/* `App.fib`: without the number, which any definition above it changes. */
const char *demangle_ocaml_function(struct pool *pool, const char *linkage_name);
/* With the parameters, where the name encodes them. */
const char *demangle_signature(struct pool *pool, const char *linkage_name);
/* For Rust's v0 scheme: with the hashes that tell crates of one name apart. */
const char *demangle_with_crates(struct pool *pool, const char *linkage_name);
