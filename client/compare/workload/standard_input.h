/* Keeps redirected standard input in a file, so that every run can read all of it. */
#pragma once

/* Returns the file, which is made in `folder`; or NULL if there is no input. */
const char *standard_input_keep(const char *folder);
/* Fails if a pipe that seemed to bring nothing has brought input since. */
void standard_input_check_silence(void);
