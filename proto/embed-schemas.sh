#!/bin/sh
# Prints the C definition of schema_files (daemon/server/rpc/schema.h) for the files that are named.
set -eu

echo '#include "server/rpc/schema.h"'
echo 'const struct schema_file schema_files[] = {'
for file; do
	bytes=$(od -An -v -tu1 "$file")
	echo "{\"${file##*/}\", (const unsigned char[]){"
	echo "$bytes" | sed 's/[0-9][0-9]*/&,/g'
	echo '0}},'
done
echo '{0}};'
