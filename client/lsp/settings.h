/* Which recordings the language server shows: from its command line, settings or workspace. */
#pragma once

#include "client/cli/command.h"

/* Takes the command line, which holds while the editor's settings are empty. */
void settings_init(struct invocation *invocation);
/* Takes the parameters of `initialize`. The first folder becomes the working folder. */
void settings_set_workspace(const cJSON *params);
/*
 * Takes an object with `old`, `new` and `options`, or one that has such an object as `perfq`.
 * Returns whether the settings have changed.
 */
bool settings_apply(const cJSON *settings);

/*
 * Makes the parameters of a query, and those of `watch`, in the current arena. Returns what is
 * wrong with the settings, or NULL.
 */
const char *settings_make_params(cJSON **query, cJSON **watch);
/* A path as the editor knows it, which differs if the workspace was opened through a link. */
const char *settings_editor_path(const char *real_path);
