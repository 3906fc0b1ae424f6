/* The brackets of C++ and Rust names. */
#pragma once

#include "base/common.h"

/* 1 for a bracket that opens, -1 for one that closes. Those of operator<< and -> are none. */
static inline int bracket_step(const char *name, const char *at)
{
	static const char word[] = "operator";
	const char *run = at;

	if (*at != '<' && *at != '>')
		return (*at == '(') - (*at == ')');
	if (*at == '>' && at > name && (at[-1] == '-' || at[-1] == '='))
		return 0;
	if (run > name && run[-1] == *at)
		run--;
	if ((size_t)(run - name) >= strlen(word) && starts_with(run - strlen(word), word))
		return 0;
	return *at == '<' ? 1 : -1;
}
