#include "client/browse/terminal.h"

#include <curses.h>
#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

#include "client/base/text.h"
#include "client/io/files.h"
#include "client/io/output.h"

/* How long a lone Esc waits for the rest of a key's sequence, unless $ESCDELAY says. */
#define ESCAPE_MILLISECONDS 15

static bool is_open, has_colour;

void terminal_close(void)
{
	if (is_open)
		endwin();
	is_open = false;
}

static void close_and_die(int number)
{
	terminal_close();
	raise(number);
}

static void catch_fatal_signals(void)
{
	static const int numbers[] = {SIGHUP,  SIGINT, SIGQUIT, SIGTERM, SIGABRT,
				      SIGSEGV, SIGBUS, SIGFPE,	SIGILL};
	struct sigaction action = {.sa_handler = close_and_die, .sa_flags = (int)SA_RESETHAND};

	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		sigaction(numbers[i], &action, NULL);
}

void terminal_open(void)
{
	const char *refusal = getenv("NO_COLOR"), *name = getenv("TERM");

	/* Names and sources are UTF-8, whatever the locale. */
	if (!setlocale(LC_CTYPE, "C.UTF-8"))
		setlocale(LC_CTYPE, "");
	if (!newterm(NULL, stdout, stdin) || !tigetstr("cup")) {
		endwin();
		fail("cannot draw on a terminal of the type '%s'; set TERM to one such as xterm",
		     name ? name : "");
	}
	is_open = true;
	atexit(terminal_close);
	catch_fatal_signals();
	cbreak();
	noecho();
	keypad(stdscr, TRUE);
	nodelay(stdscr, TRUE);
	typeahead(-1);
	/* Arrows that were typed before keypad() took effect come in another form. */
	define_key("\033[A", KEY_UP);
	define_key("\033[B", KEY_DOWN);
	define_key("\033[C", KEY_RIGHT);
	define_key("\033[D", KEY_LEFT);
	curs_set(0);
	if (!getenv("ESCDELAY"))
		set_escdelay(ESCAPE_MILLISECONDS);
	has_colour = has_colors() && !(refusal && *refusal) && start_color() == OK &&
		     use_default_colors() == OK;
	for (short colour = COLOR_RED; has_colour && colour <= COLOR_CYAN; colour++)
		init_pair(colour, colour, -1);
}

size_t terminal_columns(void)
{
	return (size_t)COLS;
}

size_t terminal_rows(void)
{
	return (size_t)LINES;
}

int terminal_read_key(void)
{
	static const int keys[][2] = {
		{KEY_UP, PRESSED_UP},	      {KEY_DOWN, PRESSED_DOWN},
		{KEY_LEFT, PRESSED_LEFT},     {KEY_RIGHT, PRESSED_RIGHT},
		{KEY_PPAGE, PRESSED_PAGE_UP}, {KEY_NPAGE, PRESSED_PAGE_DOWN},
		{KEY_HOME, PRESSED_HOME},     {KEY_END, PRESSED_END},
		{KEY_ENTER, PRESSED_ENTER},   {KEY_BACKSPACE, PRESSED_BACKSPACE},
	};
	wint_t code;
	int kind = get_wch(&code);

	if (kind == ERR)
		return PRESSED_NOTHING;
	if (kind == OK && code == CONTROL('L'))
		clearok(curscr, TRUE);
	if (kind == OK && code)
		return code == '\b' ? PRESSED_BACKSPACE : (int)code;
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (keys[i][0] == (int)code)
			return keys[i][1];
	return PRESSED_OTHER;
}

void terminal_erase(void)
{
	erase();
}

/* Steps over one escape, and returns the attributes that hold after it. */
static attr_t read_style(const char **at, attr_t attributes)
{
	char *end;
	long code = strtol(*at + strlen("\033["), &end, 10);

	*at = end + strlen("m");
	if (code > 30)
		return has_colour ? (attributes & ~A_COLOR) | (attr_t)COLOR_PAIR(code - 30)
				  : attributes;
	return code ? attributes | (code == 1 ? A_BOLD : A_DIM) : A_NORMAL;
}

void terminal_put(size_t row, size_t column, const char *text, bool reversed)
{
	attr_t attributes = A_NORMAL;

	if (reversed)
		mvhline((int)row, (int)column, ' ' | A_REVERSE, COLS);
	while (*text && column < terminal_columns()) {
		size_t length = strcspn(text, "\033");
		const char *piece = text_copy(text, length);

		attrset((int)(reversed ? A_REVERSE | (attributes & A_BOLD) : attributes));
		mvaddstr((int)row, (int)column, text_cut_end(piece, terminal_columns() - column));
		column += text_width(piece);
		text += length;
		if (*text)
			attributes = read_style(&text, attributes);
	}
	attrset(A_NORMAL);
}

void terminal_show(void)
{
	refresh();
}

/* While the editor has the terminal, Ctrl-C is meant for the editor alone. Returns an errno. */
static int run_in_terminal(const char **arguments)
{
	struct sigaction ignore = {.sa_handler = SIG_IGN};
	posix_spawnattr_t attributes;
	sigset_t all;
	pid_t pid;

	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
	sigaction(SIGINT, &ignore, NULL);
	sigaction(SIGQUIT, &ignore, NULL);
	endwin();
	int error = posix_spawnp(&pid, *arguments, NULL, &attributes, (char *const *)arguments,
				 environ);

	while (!error && waitpid(pid, NULL, 0) < 0 && errno == EINTR)
		continue;
	posix_spawnattr_destroy(&attributes);
	catch_fatal_signals();
	refresh();
	return error;
}

static const char *editor_command(void)
{
	const char *visual = getenv("VISUAL"), *editor = getenv("EDITOR");

	if (visual && *visual)
		return visual;
	return editor && *editor ? editor : "vi";
}

const char *terminal_edit(const char *file, double line)
{
	const char *path = path_absolute(file), **arguments = NULL;
	size_t count = 0;
	wordexp_t words;

	if (access(path, R_OK) != 0)
		return text_format("cannot open %s: %s; see --source-map", path, strerror(errno));
	if (wordexp(editor_command(), &words, WRDE_NOCMD) != 0 || !words.we_wordc)
		return text_format("the editor '%s' is not a program and its options",
				   editor_command());
	for (size_t i = 0; i < words.we_wordc; i++)
		*APPEND(arguments, count) = text_format("%s", words.we_wordv[i]);
	wordfree(&words);
	/* VS Code lacks the +LINE that other editors take. */
	bool is_code = same_text(base_name(*arguments), "code");

	*APPEND(arguments, count) = is_code ? "--goto" : text_format("+%.0f", line);
	*APPEND(arguments, count) = is_code ? text_format("%s:%.0f", path, line) : path;
	*APPEND(arguments, count) = NULL;
	int error = run_in_terminal(arguments);

	return error ? text_format("cannot run %s: %s; set EDITOR", *arguments, strerror(error))
		     : NULL;
}
