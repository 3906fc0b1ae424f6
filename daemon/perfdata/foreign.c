#include "perfdata/foreign.h"

#include <ctype.h>
#include <stdio.h>

#define MAGIC(text) text, sizeof(text) - 1
#define UNPACK_ARCHIVE "unpack it with `tar xf FILE -C ~/.debug`, and name the perf.data file"

static const struct {
	size_t offset;
	const char *magic;
	size_t size;
	const char *what;
} signatures[] = {
	{0, MAGIC("\x1f\x8b"), "compressed with gzip twice; unpack it with gunzip first"},
	{0, MAGIC("FLR\0"),
	 "a recording of Java Flight Recorder; convert it with `jfrconv -o pprof`"},
	{0,
	 MAGIC("\xfd"
	       "7zXZ"),
	 "compressed with xz; unpack it with unxz first"},
	{0, MAGIC("\x28\xb5\x2f\xfd"),
	 "compressed with zstd as a whole; unpack it with unzstd first"},
	{0, MAGIC("PK\x03\x04"), "a zip archive; unpack it with unzip first"},
	{0, MAGIC("BZh"),
	 "compressed with bzip2. A `perf archive` tarball holds binaries, not "
	 "samples: " UNPACK_ARCHIVE ". Unpack anything else with bunzip2"},
	{257, MAGIC("ustar"),
	 "a tar archive. A `perf archive` tarball holds binaries, not samples: " UNPACK_ARCHIVE},
	{0,
	 MAGIC("\x7f"
	       "ELF"),
	 "a program or library; record it with `perf record -g PROGRAM`"},
	{0, MAGIC("DTiJ"), "a jitdump file; merge it into its recording with `perf inject --jit`"},
};

static bool is_text(const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (bytes[i] < ' ' && !isspace(bytes[i]) && bytes[i] != '\033')
			return false;
	return true;
}

/* A line of `perf script` has a time stamp such as " 1234.567890: ". */
static bool has_time_stamp(const char *text)
{
	for (const char *dot = strchr(text, '.'); dot; dot = strchr(dot + 1, '.')) {
		size_t digits = strspn(dot + 1, "0123456789");

		if (dot > text && isdigit((unsigned char)dot[-1]) && digits >= 6 &&
		    dot[1 + digits] == ':')
			return true;
	}
	return false;
}

static const char *describe_text(const char *text)
{
	if (has_time_stamp(text))
		return "text from `perf script`; name the perf.data file that it was made from";
	if (strstr(text, "Performance counter stats"))
		return "text from `perf stat`, which has no samples; record with `perf record -g`";
	if (strstr(text, "# Overhead") || strstr(text, "# Samples:"))
		return "text from `perf report`; name the perf.data file that it was made from";
	if (starts_with(text, "version https://git-lfs"))
		return "a Git LFS pointer; fetch the real file with `git lfs pull`";
	if (strstr(text, " profile: ") || starts_with(text, "--- "))
		return "one of pprof's profiles as text; fetch it without `debug=1`, or convert it "
		       "with `pprof -proto FILE > FILE.pb.gz`";
	if (strcasestr(text, "<html") || strstr(text, "<svg"))
		return "a web page or an image; fetch the profile itself, as pprof or folded "
		       "stacks";
	if (text[strspn(text, " \t\r\n")] == '{' || text[strspn(text, " \t\r\n")] == '[')
		return "JSON, but no .cpuprofile; save the profile as that, pprof or folded stacks";
	return "text, but no folded stacks such as `main;work 12`; make a recording with `perf "
	       "record -g`";
}

struct error *foreign_file_error(const char *path, const uint8_t *bytes, size_t size)
{
	char text[8192] = "";
	const char *what = NULL;

	if (size == 0)
		return error_new(ERROR_NOT_PERF_DATA,
				 "%s is empty; did `perf record` fail to start?", path);
	size = LESSER(size, sizeof(text) - 1);
	memcpy(text, bytes, size);
	if (starts_with(text, "PERFFILE") || starts_with(text, "ELIFFREP"))
		return error_new(ERROR_UNSUPPORTED,
				 "%s has version 1 of the perf.data format (PERFFILE), from a perf "
				 "before 3.4; record it again with a newer perf",
				 path);
	if (size < 8 && memcmp(text, "PERFILE2", size) == 0)
		return error_new(ERROR_CORRUPT,
				 "%s is cut off inside its header; copy or record it again", path);
	for (size_t i = 0; i < COUNT_OF(signatures) && !what; i++)
		if (memcmp(text + signatures[i].offset, signatures[i].magic, signatures[i].size) ==
		    0)
			what = signatures[i].what;
	if (!what && is_text((const uint8_t *)text, size))
		what = describe_text(text);
	if (!what)
		return error_new(
			ERROR_NOT_PERF_DATA,
			"%s is not a perf.data file: it does not begin with PERFILE2. Nor is it "
			"pprof, folded stacks or a .cpuprofile",
			path);
	return error_new(ERROR_NOT_PERF_DATA, "%s is not a perf.data file: it is %s", path, what);
}
