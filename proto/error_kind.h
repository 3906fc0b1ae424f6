/* The stable names of everything that can go wrong: `data.kind` of an error reply. */
#pragma once

#define ERROR_KINDS(X)                                          \
	X(ERROR_PARSE, "parse-error", -32700)                   \
	X(ERROR_INVALID_REQUEST, "invalid-request", -32600)     \
	X(ERROR_UNKNOWN_METHOD, "unknown-method", -32601)       \
	X(ERROR_INVALID_PARAMS, "invalid-params", -32602)       \
	X(ERROR_UNKNOWN_PARAMETER, "unknown-parameter", -32602) \
	X(ERROR_INTERNAL, "internal", -32603)                   \
	X(ERROR_NOT_FOUND, "not-found", -32000)                 \
	X(ERROR_PERMISSION, "permission-denied", -32000)        \
	X(ERROR_NOT_A_FILE, "not-a-file", -32000)               \
	X(ERROR_IO, "io-error", -32000)                         \
	X(ERROR_NOT_PERF_DATA, "not-perf-data", -32000)         \
	X(ERROR_UNSUPPORTED, "unsupported", -32000)             \
	X(ERROR_CORRUPT, "corrupt-file", -32000)                \
	X(ERROR_FILE_CHANGED, "file-changed", -32000)           \
	X(ERROR_NO_SAMPLES, "no-samples", -32000)               \
	X(ERROR_NO_COMMON_EVENT, "no-common-event", -32000)     \
	X(ERROR_UNKNOWN_EVENT, "unknown-event", -32000)         \
	X(ERROR_NO_STACKS, "no-stacks", -32000)                 \
	X(ERROR_NO_BRANCHES, "no-branches", -32000)             \
	X(ERROR_UNKNOWN_SYMBOL, "unknown-symbol", -32000)       \
	X(ERROR_AMBIGUOUS_SYMBOL, "ambiguous-symbol", -32000)   \
	X(ERROR_UNKNOWN_SOURCE, "unknown-source", -32000)       \
	X(ERROR_AMBIGUOUS_SOURCE, "ambiguous-source", -32000)   \
	X(ERROR_CANCELLED, "cancelled", -32001)                 \
	X(ERROR_LIMIT, "limit-exceeded", -32002)                \
	X(ERROR_MEMORY, "out-of-memory", -32002)                \
	X(ERROR_SHUTTING_DOWN, "shutting-down", -32003)

enum error_kind {
#define X(constant, name, code) constant,
	ERROR_KINDS(X)
#undef X
};

const char *error_kind_name(enum error_kind kind);
/* The JSON-RPC `code`. */
int error_kind_code(enum error_kind kind);
