#include "proto/error_kind.h"

static const struct {
	const char *name;
	int code;
} kinds[] = {
#define X(constant, name, code) [constant] = {name, code},
	ERROR_KINDS(X)
#undef X
};

const char *error_kind_name(enum error_kind kind)
{
	return kinds[kind].name;
}

int error_kind_code(enum error_kind kind)
{
	return kinds[kind].code;
}
