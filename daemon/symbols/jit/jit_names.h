/* The names that runtimes give to the code that they generate. */
#pragma once

#include "base/pool.h"

#define V8_FUNCTION "JS:"
#define PYTHON_FUNCTION "py::"

/*
 * The name that all compilations of a function share, in this run and in any other. It lacks V8's
 * mark of the tier, and the address at which the JVM put a hidden class. It is `name` itself if
 * there is nothing to take out.
 */
const char *jit_function_name(struct pool *pool, const char *name);
/* Whether V8 marks the code as that of an optimising compiler, which inlines functions. */
bool jit_name_is_optimised(const char *name);
/* Whether V8 marks it as that of its baseline compiler. */
bool jit_name_is_baseline(const char *name);

/*
 * The parts of a name such as `JS:parse /app/index.js:120:17` or `py::parse:/app/main.py`, whose
 * `place` is empty. `space` is the sign that follows the function. All are NULL if it has no path.
 */
struct jit_name {
	const char *function, *space, *path, *place;
};

/* `name` is one that jit_function_name() has returned. */
struct jit_name jit_name_split(const char *name);
/* The name with its path from the folder `tree`, if it lies there. `tree` can be NULL. */
const char *jit_name_in_tree(struct pool *pool, const char *name, const char *tree);
/* A copy of a script's name; for a module, which node names by its URL, the path. */
const char *jit_script_path(struct pool *pool, const char *name);
