/* The daemon without its socket, for the fuzzers and the sweeps. A check that fails aborts. */
#pragma once

#include "server/rpc/request.h"

#define REQUIRE(condition) \
	((condition) ? (void)0 : rig_fail("%s:%d: %s", __FILE__, __LINE__, #condition))

_Noreturn void rig_fail(const char *format, ...) PRINTF_LIKE(1);

/* Makes a scratch folder, with a copy of the examples and of the reader's seeds. Once. */
void rig_start(void);
const char *rig_folder(void);
/* Writes a file of the folder; `name` begins with a slash. No two versions have one identity. */
void rig_write(const char *name, const void *bytes, size_t size);

struct answer {
	char *text;    /* the caller frees it; NULL after a notification */
	char kind[32]; /* of the error; empty for a result */
};

/* Checks that the reply is one line of JSON in UTF-8. Releases the request. */
struct answer rig_answer(struct request *request);
/* `members` are the parameters, without braces, and with ' for each double quote. */
void rig_request(struct request *request, const char *method, const char *members);
struct answer rig_ask(const char *method, const char *members);

/* Empties every cache, and checks that no memory, binary or descriptor is left. */
void rig_settle(void);
