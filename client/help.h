/* Help, made from the tables of commands and options. */
#pragma once

#include "client/command.h"

void help_overview(void);
void help_command(const struct command *command);
