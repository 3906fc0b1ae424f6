# Completion of perfq and perfqd in bash, from their own --help.
# shellcheck shell=bash

_perfq_records() {
	# shellcheck disable=SC2016 # awk's own variables
	"$program" "$@" --help 2>/dev/null | awk '
@READ_HELP@
	'
}

_perfq_offer() {
	local word

	for word; do
		[[ $word != "$current"* ]] || COMPREPLY+=("$word")
	done
}

# _perfq_paths -f|-d
_perfq_paths() {
	compopt -o filenames
	mapfile -t COMPREPLY < <(compgen "$1" -- "$current")
}

# _perfq_value ARGUMENT CHOICES
_perfq_value() {
	local -a choices

	case $1 in
	*DIR*) _perfq_paths -d ;;
	*FILE* | *PATH*) _perfq_paths -f ;;
	esac
	[[ $2 != . ]] || return 0
	read -ra choices <<<"$2"
	[[ $1 != *,... || $current != *,* ]] || choices=("${choices[@]/#/${current%,*},}")
	_perfq_offer "${choices[@]}"
	[[ ${COMPREPLY[*]} != *: ]] || compopt -o nospace
}

_perfq() {
	local program=${1/#\~\//$HOME/} current=$2 previous=$3 usage='' joined='' i
	local kind name letter argument choices
	local -a command=() options=()

	COMPREPLY=()
	# bash makes three words of --name=value.
	if [[ ${COMP_WORDS[COMP_CWORD]} == = ]]; then
		previous=${COMP_WORDS[COMP_CWORD - 1]} current=${current#=} joined=1
	elif [[ $previous == = ]]; then
		previous=${COMP_WORDS[COMP_CWORD - 2]} joined=1
	fi
	for ((i = 1; i < COMP_CWORD; i++)); do
		case ${COMP_WORDS[i - 1]}:${COMP_WORDS[i]} in
		--socket:* | --buildid-dir:* | =:* | *:-*) ;;
		*) command=("${COMP_WORDS[i]}") && break ;;
		esac
	done
	# `perfq help` takes a command, as `perfq` does; `perfqd` has none.
	[[ ${command[0]-} != help && $program != *perfqd ]] || command=()

	while IFS=$'\t' read -r kind name letter argument choices _; do
		case $kind in
		usage) usage=$name ;;
		command) _perfq_offer "$name" ;;
		option | sided)
			options+=("$name")
			[[ $previous == "$name" || $previous == "$letter" ]] || continue
			[[ $argument != . && ($joined || $argument != \[*) ]] || continue
			_perfq_value "$argument" "$choices"
			return
			;;
		esac
	done < <(_perfq_records "${command[@]}")

	if [[ $previous == --socket || $previous == --buildid-dir ]]; then
		_perfq_paths -f
	elif [[ $current == -* ]]; then
		((${#options[@]})) || options=(--help --socket --version)
		_perfq_offer "${options[@]}"
	elif ((${#command[@]})) && [[ $usage == *FILE* || $usage == *NEW* ]]; then
		_perfq_paths -f
	fi
}

complete -F _perfq perfq perfqd
