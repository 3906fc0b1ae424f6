/* The options that commands share. */
#pragma once

#include "client/cli/command.h"

/* --socket and --help, which every command has without asking. */
extern const struct option_group general_options;
/* --input and --vs, and perf's harmless --stdio, --force and --verbose. */
extern const struct option_group input_options;
/* The parameters of `selection` in the schema, with --old-X and --new-X. */
extern const struct option_group selection_options;
extern const struct option_group symbol_options;
/* The other parameters of `query`. */
extern const struct option_group filter_options;
extern const struct option_group matching_options;
/* The parameters of the schema's `table`: --sort, --children, --percent-limit. */
extern const struct option_group row_options;
/* --limit, --all and --offset, for methods with pages. */
extern const struct option_group page_options;
/* --format, --json, --field-separator and --quiet. */
extern const struct option_group format_options;
/* --json alone. */
extern const struct option_group json_options;

/* All that the schema's `query` takes, for OPTION_GROUPS. */
#define QUERY_OPTIONS \
	&input_options, &selection_options, &filter_options, &matching_options, &symbol_options

/* The short options of perf report and of perf diff that stand for QUERY_OPTIONS. */
/* clang-format off */
#define QUERY_LETTERS \
	{'i', "input"}, {'f', "force"}, {'v', "verbose"}, {'d', "dsos"}, {'S', "symbols"}, \
	{'e', "event"}, {'k', "vmlinux"}
#define REPORT_LETTERS QUERY_LETTERS, {'c', "comms"}, {'C', "cpu"}
#define DIFF_LETTERS QUERY_LETTERS, {'C', "comms"}
/* The short options for format_options. */
#define FORMAT_LETTERS {'t', "field-separator"}, {'q', "quiet"}
/* clang-format on */

/* These two are `parse` functions for option tables. */
void option_add_operand(struct invocation *invocation, const struct option_spec *option,
			const char *value);
/* Takes perf's names for sort keys, and stores the list of ours. */
void option_parse_sort(struct invocation *invocation, const struct option_spec *option,
		       const char *value);
/* For a --sort that says what a frame is: refuses any key but symbol and srcline. */
bool option_sorts_by_line(const struct invocation *invocation);
