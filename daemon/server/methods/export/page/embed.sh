#!/bin/sh
# Prints the C definition of flame_page_template: page.html, with its styles and scripts in it.
set -eu

page=$(
	while IFS= read -r line; do
		file=${line#*=\"}
		case $line in
		'<link href="'*) echo '<style>' && cat "${file%%\"*}" && echo '</style>' ;;
		'<script src="'*) echo '<script>' && cat "${file%%\"*}" && echo '</script>' ;;
		*) printf '%s\n' "$line" ;;
		esac || exit
	done <page.html
)
echo '#include "server/methods/export/flame_page.h"'
echo 'const unsigned char flame_page_template[] = {'
printf '%s\n' "$page" | od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g'
echo '0};'
