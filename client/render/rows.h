/* Showing the protocol's rows, cells and side totals. */
#pragma once

#include "client/render/figures.h"
#include "client/render/table.h"
#include "client/render/view.h"

#define NOISE_MARK "~"

/* The function that a row, a cell or a frame names, with its signature if it has one. */
const char *keys_function(const cJSON *keys);
/* file:line, or NULL. */
const char *keys_place(const cJSON *keys);
/* A row's function: "old -> new" if it was renamed, and with the sides that inline it. */
const char *row_function(const cJSON *row);
/* All of a row's sort keys, as a phrase for use in a sentence. */
const char *row_name(const cJSON *row, const cJSON *result);
/* "new" or "gone" if only one of this later side and the first has the row; otherwise NULL. */
const char *row_fate(const cJSON *row, size_t side);
/* Whether the change is within noise on every later side. */
bool row_is_noise(const cJSON *row);
/* Puts the columns of a result's `sort` keys, the function last, and locates the row. */
void row_put_keys(struct table *table, const cJSON *row, const cJSON *result);

/* A cell's change as the judge sees it, or as measured if it was not judged. */
double change_judged(const cJSON *cell);
/* Whether a judged change is so far from the measured one that people must be told of both. */
bool change_was_corrected(double judged, double measured);
/* The colour of a cell's or a side's change; plain within noise. */
unsigned change_style(const cJSON *cell);
/* The scale that suits this member of the cells of all rows in a result's `list`. */
struct scale rows_scale(const cJSON *result, const char *list, const char *member);
/* For quickfix, makes the `sort` parameter give lines. */
void rows_ask_for_lines(struct invocation *invocation);

/* The heading of an answer: the event, and each side's recordings, total and change. */
void totals_print(const struct answer *answer);
/* The footer of a comparison: what the noise estimate rests on, and the unpaired shares. */
void totals_print_noise(const struct answer *answer);
void totals_print_unpaired(const struct answer *answer);
/* Whether one side measures time and another counts events, so that only shares compare. */
bool units_differ(const cJSON *result);
/* The unit for columns that all sides share: bare counts where they have none in common. */
const char *common_unit(const cJSON *result);
