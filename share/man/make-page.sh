#!/bin/sh
# make-page.sh PROGRAM TEMPLATE: prints a man page whose @REFERENCE@ is the program's own --help.
set -eu
program=$1 template=$2 here=$(dirname "$0")

records() {
	"$program" "$@" --help | awk -f "$here/../read-help.awk"
}

reference() {
	if ! "$program" --version >/dev/null 2>&1; then
		echo "$program does not run here, so its man page only refers to --help" >&2
		printf '%s\n' 'The option \fB\-\-help\fR lists them.'
		return
	fi
	commands=$(records | awk '$1 == "command" { print $2 }')
	if [ -z "$commands" ]; then
		records | awk -f "$here/reference.awk"
		return
	fi
	for command in $commands; do
		records "$command"
	done | awk -v whole=1 -f "$here/reference.awk"
}

sed '/^@REFERENCE@$/,$d' "$template"
reference
sed '1,/^@REFERENCE@$/d' "$template"
