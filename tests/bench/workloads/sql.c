/* Runs a file of SQL on a fresh in-memory database, again and again. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Declared here, so that this file can be checked where SQLite has not been fetched. */
struct sqlite3;
int sqlite3_open(const char *name, struct sqlite3 **db);
int sqlite3_exec(struct sqlite3 *db, const char *sql, int (*row)(void *, int, char **, char **),
		 void *context, char **error);
int sqlite3_close(struct sqlite3 *db);

static void run_round(const char *sql)
{
	struct sqlite3 *db = NULL;
	char *error = NULL;

	if (sqlite3_open(":memory:", &db) || sqlite3_exec(db, sql, NULL, NULL, &error)) {
		fprintf(stderr, "sql: %s\n", error ? error : "cannot open a database");
		exit(1);
	}
	sqlite3_close(db);
}

int main(int argc, char **argv)
{
	static char sql[1 << 16];
	FILE *script = argc == 3 ? fopen(argv[1], "r") : NULL;

	if (!script) {
		fputs("usage: sql SCRIPT CPU_SECONDS    (0 seconds: one round)\n", stderr);
		return 2;
	}
	sql[fread(sql, 1, sizeof(sql) - 1, script)] = '\0';
	fclose(script);
	/* Whole rounds only, so that every run has the same mix of work. */
	do
		run_round(sql);
	while ((double)clock() < strtod(argv[2], NULL) * CLOCKS_PER_SEC);
	return 0;
}
