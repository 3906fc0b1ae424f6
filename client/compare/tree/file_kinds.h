/* Tells what a build has made from what a person has written. */
#pragma once

#include <stdbool.h>

/* By its first bytes: a program, an object, a library, compiled Java or Python, or a recording. */
bool file_is_compiled(const char *path);
/* Whether CMake, meson, ninja, configure or cargo has made this folder its own. */
bool folder_is_of_build(const char *folder);
/* Whether it holds an interpreter and its packages, as a virtual environment does. */
bool folder_is_of_interpreter(const char *folder);
/* Whether it lies where the system's packages are. */
bool path_is_installed(const char *path);
