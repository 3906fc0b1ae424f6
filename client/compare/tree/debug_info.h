/* Has a build keep its debug information, whatever its flags are, and leaves its code the same. */
#pragma once

/*
 * Returns a copy of `environment` (NULL: ours) under which gcc, clang, rustc and Go keep debug
 * information. It leads to wrappers, which this writes into `folder`, an absolute path. CMake and
 * meson remember their paths, so a tree that is built again needs the same folder.
 */
const char *const *debug_info_environment(const char *const *environment, const char *folder);
/*
 * Looks at what was built in `tree`, where `command` is to run in `folder`. If it has no debug
 * information, returns a message with the setting for that build system; otherwise NULL.
 */
const char *debug_info_advice(const char *tree, const char *folder, const char *const *command);
