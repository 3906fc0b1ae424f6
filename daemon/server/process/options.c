#include "server/process/options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "base/parallel.h"

enum {
	DETACHED_IDLE_TIMEOUT_MS = 3 * 3600 * 1000
};

struct unit_suffix {
	const char *names; /* each ends with a space */
	double factor;
};

struct quantity {
	const char *flag, *variable, *expected;
	const struct unit_suffix *units; /* ends with a zeroed one */
	double least, most;
};

static const struct unit_suffix size_units[] = {{" B ", 1},
						{"K KB KiB ", 0x1p10},
						{"M MB MiB ", 0x1p20},
						{"G GB GiB ", 0x1p30},
						{"T TB TiB ", 0x1p40},
						{0}};
static const struct unit_suffix time_units[] = {{" s ", 1e3},	{"ms ", 1},	 {"m min ", 60e3},
						{"h ", 3600e3}, {"d ", 86400e3}, {0}};
static const struct unit_suffix no_units[] = {{" ", 1}, {0}};

static const struct quantity max_memory = {
	"--max-memory",
	"PERFQ_MAX_MEMORY",
	"a size of at least 1M, such as 512M or 4G",
	size_units,
	0x1p20,
	0x1p62,
};
static const struct quantity max_store = {
	"--max-store",
	"PERFQ_MAX_STORE",
	"a size of at least 64K, such as 512M or 4G",
	size_units,
	0x1p16,
	0x1p62,
};
static const struct quantity idle_timeout = {
	"--idle-timeout",
	"PERFQ_IDLE_TIMEOUT",
	"a time such as 90s, 30m or 8h, or 0 for never",
	time_units,
	0,
	0x1p52,
};
static const struct quantity threads = {
	"--threads", "PERFQ_THREADS", "a number, or 0 for one on each core", no_units, 0, 65536,
};

void options_print_help(FILE *stream)
{
	fprintf(stream,
		"Usage: perfqd [OPTION]...\n"
		"Keep perf.data files indexed, and answer queries about them on a Unix socket.\n"
		"perfq starts this daemon when it needs one.\n"
		"\n"
		"  --socket PATH        where to listen; by default $PERFQ_SOCKET, else\n"
		"                       $XDG_RUNTIME_DIR/perfq/socket, else /tmp/perfq-UID/socket\n"
		"  --detach             go into the background once listening; log to PATH.log\n"
		"  --max-memory SIZE    the memory budget, such as 512M or 4G; by default half of\n"
		"                       the machine's memory ($PERFQ_MAX_MEMORY)\n"
		"  --store DIR|none     where to keep binaries and sources for later "
		"($PERFQ_STORE);\n"
		"                       by default perfq/store under $XDG_CACHE_HOME or ~/.cache\n"
		"  --max-store SIZE     the store's limit; by default 2G ($PERFQ_MAX_STORE)\n"
		"  --idle-timeout TIME  exit after this long without a client, such as 90s or 8h;\n"
		"                       by default 3h with --detach, else 0: never\n"
		"                       ($PERFQ_IDLE_TIMEOUT)\n"
		"  --threads N          threads for one piece of work; by default one for each\n"
		"                       core, and at most %d ($PERFQ_THREADS)\n"
		"  -h, --help           show this help\n"
		"  -V, --version        show the version\n",
		PARALLEL_MAX_THREADS);
}

/* 0 if there is no such unit. */
static double factor_of(const struct quantity *quantity, const char *suffix)
{
	size_t length = strlen(suffix);

	for (const struct unit_suffix *unit = quantity->units; unit->names; unit++)
		for (const char *name = unit->names; *name; name = strchr(name, ' ') + 1)
			if (strcspn(name, " ") == length && strncasecmp(name, suffix, length) == 0)
				return unit->factor;
	return 0;
}

/* `given` is the flag's value, or NULL. With no variable either, *out stays as it is. */
static struct error *read_quantity(const struct quantity *quantity, const char *given, double *out)
{
	const char *text = given ? given : getenv(quantity->variable);
	char *suffix;

	if (!text || (!given && !*text))
		return NULL;
	double number = strtod(text, &suffix), factor = factor_of(quantity, suffix);

	*out = number * factor;
	if (isdigit((unsigned char)*text) && factor > 0 && *out >= quantity->least &&
	    *out <= quantity->most && (*out == 0 || *out >= 1))
		return NULL;
	return error_new(ERROR_INVALID_PARAMS, "%s must be %s, not '%s'",
			 given ? quantity->flag : quantity->variable, quantity->expected, text);
}

struct texts {
	const char *max_memory, *idle_timeout, *threads, *store, *max_store;
};

static struct error *read_flags(int argc, char **argv, struct options *out, struct texts *texts)
{
	static const struct option flags[] = {
		{"socket", required_argument, NULL, 's'},
		{"detach", no_argument, NULL, 'd'},
		{"max-memory", required_argument, NULL, 'm'},
		{"store", required_argument, NULL, 'S'},
		{"max-store", required_argument, NULL, 'M'},
		{"idle-timeout", required_argument, NULL, 'i'},
		{"threads", required_argument, NULL, 't'},
		{"help", no_argument, NULL, 'h'},
		{"version", no_argument, NULL, 'V'},
		{0},
	};

	optind = 0;
	for (int flag; (flag = getopt_long(argc, argv, ":hV", flags, NULL)) != -1;) {
		if (flag == ':')
			return error_new(ERROR_INVALID_PARAMS, "%s needs a value",
					 argv[optind - 1]);
		if (flag == '?')
			return error_new(ERROR_INVALID_PARAMS,
					 "unknown option '%s'; see perfqd --help",
					 argv[GREATER(optind - 1, 1)]);
		out->detach |= flag == 'd';
		out->help |= flag == 'h';
		out->version |= flag == 'V';
		out->socket = flag == 's' ? optarg : out->socket;
		texts->max_memory = flag == 'm' ? optarg : texts->max_memory;
		texts->store = flag == 'S' ? optarg : texts->store;
		texts->max_store = flag == 'M' ? optarg : texts->max_store;
		texts->idle_timeout = flag == 'i' ? optarg : texts->idle_timeout;
		texts->threads = flag == 't' ? optarg : texts->threads;
	}
	if (optind < argc)
		return error_new(ERROR_INVALID_PARAMS,
				 "unexpected argument '%s'; see perfqd --help", argv[optind]);
	return NULL;
}

static const char *absolute_variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value == '/' ? value : NULL;
}

/* `given` is the flag's value, or NULL. The result is absolute, as the daemon changes its folder.
 */
static struct error *read_store(const char *given, char out[PATH_MAX])
{
	const char *variable = getenv("PERFQ_STORE"), *cache = absolute_variable("XDG_CACHE_HOME");
	const char *text = given ? given : variable && *variable ? variable : NULL;
	const char *home = absolute_variable("HOME");
	char here[PATH_MAX] = "";
	int length = 0;

	if (text && !*text)
		return error_new(ERROR_INVALID_PARAMS, "--store must be a folder, or none");
	if (same_text(text, "none"))
		return NULL;
	if (text && *text != '/' && !getcwd(here, sizeof(here)))
		return error_errno(errno, "cannot find the store %s", text);
	if (text)
		length = snprintf(out, PATH_MAX, "%s%s%s", here, *here ? "/" : "", text);
	else if (cache || home)
		length = snprintf(out, PATH_MAX, "%s/%sperfq/store", cache ? cache : home,
				  cache ? "" : ".cache/");
	return length < PATH_MAX ? NULL
				 : error_errno(ENAMETOOLONG, "cannot use the store %.80s", out);
}

struct error *options_parse(int argc, char **argv, struct options *out)
{
	struct texts texts = {0};

	*out = (struct options){0};
	TRY(read_flags(argc, argv, out, &texts));
	if (out->help || out->version)
		return NULL;
	double store_bytes = 0x1p31, bytes = 0, count = 0,
	       timeout = out->detach ? DETACHED_IDLE_TIMEOUT_MS : 0;

	TRY(read_quantity(&max_memory, texts.max_memory, &bytes));
	TRY(read_quantity(&idle_timeout, texts.idle_timeout, &timeout));
	TRY(read_quantity(&threads, texts.threads, &count));
	TRY(read_quantity(&max_store, texts.max_store, &store_bytes));
	TRY(read_store(texts.store, out->store));
	out->max_store = (uint64_t)store_bytes;
	out->max_memory = (size_t)bytes;
	out->idle_timeout_ms = (int64_t)timeout;
	out->threads = (size_t)count;
	return NULL;
}
