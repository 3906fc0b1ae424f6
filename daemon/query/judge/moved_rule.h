/*
 * The one rule for cost that only moved: a change has moved as far as related code changed the
 * other way. Rows, call paths and causes each say what is related to them, and share all else.
 */
#pragma once

#include "query/judge/noise.h"

/* Whether code is absent from a side but for stray samples, given its cost there and on another. */
bool moved_is_absent(double cost, double other_cost);

/* The part of a change that the change of related code offsets. It has the sign of `change`. */
double moved_amount(double change, double related_change);

/* Whether so much of a growth moved that the loss and the gain are taken as one piece of work. */
bool moved_is_most_of(double moved, double growth);

/* Whether the growth only moved: most of it did, and the rest is within its noise. */
bool moved_accounts_for(double moved, struct estimate growth);

/* What is left of a growth. The code that lost the cost is as noisy as that which got it. */
struct estimate moved_rest(double moved, struct estimate growth);
