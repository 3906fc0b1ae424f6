/* Help, made from the tables of commands and options. */
#pragma once

#include "client/cli/command.h"

void help_overview(void);
void help_command(const struct command *command);
