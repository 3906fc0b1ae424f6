/* The folder that a user names for a comparison's recordings. */
#pragma once

#include <stdbool.h>

/* Makes it, holds it until this process ends, and moves what an earlier comparison left aside. */
void recordings_folder_take(const char *folder);
/* Whether a comparison has put anything in it. */
bool recordings_folder_is_used(const char *folder);
