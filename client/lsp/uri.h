/* Converts between paths and the file: URIs of editors. Results are in the current arena. */
#pragma once

/* NULL unless the URI names a file on this machine. */
const char *uri_to_path(const char *uri);
const char *uri_from_path(const char *path);
/* The path with its symbolic links resolved; the path itself if there is no such file. */
const char *path_without_links(const char *path);
