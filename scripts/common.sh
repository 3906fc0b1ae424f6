# shellcheck shell=bash
# What the scripts share.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export PERFQ_BUILD=${PERFQ_BUILD:-$root/build}
[[ $PERFQ_BUILD == /* ]] || PERFQ_BUILD=$PWD/$PERFQ_BUILD

# The system's Python sees the system's packages; another one on PATH may not.
if [[ -z ${PYTHON:-} ]]; then
	PYTHON=python3
	[[ ! -x /usr/bin/python3 ]] || PYTHON=/usr/bin/python3
fi

# No daemon that a script starts may write to the user's own store.
export PERFQ_STORE=none

say() {
	printf 'dev: %s\n' "$*" >&2
}

die() {
	say "$@"
	exit 2
}

have() {
	command -v "$1" >/dev/null
}
