/* Stands between a build and its compiler, and changes only what decides on debug information. */
#pragma once

/* The first argument of a perfq that a build has started in place of one of its tools. */
/* Where this variable is set, compilers also start each function on a line of the cache. */
#define ALIGN_VARIABLE "PERFQ_ALIGN_FUNCTIONS"

#define TOOL_WRAPPER_OPTION "--keep-debug-info"
/* In the wrappers' folder: what Go's command is to run its compiler and linker through. */
#define GO_TOOL_WRAPPER "perfq-go-tool"

/*
 * The words are the wrappers' folder, the kind of tool (`cc`, `rustc`, `go`, `go-tool` or `strip`),
 * and the tool's command line. This process becomes the tool.
 */
_Noreturn void tool_wrapper_run(const char *const *words);
