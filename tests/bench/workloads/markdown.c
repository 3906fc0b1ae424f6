/* Renders a Markdown file with cmark, a fixed number of times. */
#include <stdio.h>
#include <stdlib.h>

enum {
	ROUNDS = 60
};

/* Declared here, so that the linters need no copy of cmark. */
char *cmark_markdown_to_html(const char *text, size_t size, int options);

int main(int argc, char **argv)
{
	static char text[1 << 22];
	FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;

	if (!file) {
		fputs("usage: markdown FILE\n", stderr);
		return 2;
	}
	size_t size = fread(text, 1, sizeof(text), file);

	fclose(file);
	for (int round = 0; round < ROUNDS; round++)
		free(cmark_markdown_to_html(text, size, 0));
	return 0;
}
