/* What a method's handler sees of the server. Handlers run on workers, under the request's job. */
#pragma once

#include <cJSON.h>

#include "base/warnings.h"
#include "profile/profile.h"
#include "server/rpc/json_writer.h"
#include "source/source.h"

struct query;
struct request;

struct call {
	struct pool *pool;	    /* goes when the reply has been made */
	const cJSON *params;	    /* an object, already valid by the method's schema */
	struct json_writer *result; /* inside the result object: write its members */
	struct warnings warnings;   /* the server writes these as the member `warnings` */
	struct request *request;    /* the server's own */
	const struct query *query;  /* if the method opened one; the server checks it afterwards */
};

struct method {
	const char *name; /* its schema is proto/schema/<name>.json */
	/* After an error, what was written is dropped. After `out-of-memory` it may run again. */
	struct error *(*handle)(struct call *call);
	bool is_immediate;
};

#define REGISTER_METHOD(method_name, handler, immediate)                                      \
	static const struct method method_##method_name = {#method_name, handler, immediate}; \
	static const struct method *const method_entry_##method_name                          \
		__attribute__((used, section("perfq_methods"))) = &method_##method_name

/* Puts a method in the table that drives dispatch and `hello`. */
#define METHOD(method_name, handler) REGISTER_METHOD(method_name, handler, false)
/*
 * Registers a method that needs the connections. It runs on the loop thread, in the order of the
 * requests, and must not wait.
 */
#define IMMEDIATE_METHOD(method_name, handler) REGISTER_METHOD(method_name, handler, true)

/* The table, in no order. */
const struct method *const *method_table(size_t *count);

struct load_request {
	const char *path;
	struct symbol_options options; /* for taking hold of binaries, if this starts the load */
	bool stacks_can_wait;
};

/*
 * Gets profiles from the cache, loading those that it lacks side by side. They are held until the
 * call's pool goes.
 */
struct error *call_profiles(struct call *call, const struct load_request *requests, size_t count,
			    struct profile **out);
/* The call's `cwd` and `source_map`, copied into `pool`. */
struct source_options call_source_options(const struct call *call, struct pool *pool);
