#pragma once

#include "server/rpc/method.h"

/* The recordings that a call names in `files` and in `sides`, each with its symbol options. */
struct load_request *load_requests_of_call(const struct call *call, size_t *count);
