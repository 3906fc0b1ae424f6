#compdef perfq perfqd
# Completion of perfq and perfqd in zsh, from their own --help.

_perfq_records() {
	$program "$@" --help 2>/dev/null | awk '
@READ_HELP@
	'
}

# _perfq_action ARGUMENT CHOICES: sets REPLY to how _arguments completes the value.
_perfq_action() {
	local choices=${2//:/\\:}

	case $1:$2 in
	*DIR*:.) REPLY='_files -/' ;;
	*(FILE|PATH)*:.) REPLY=_files ;;
	*:.) REPLY=' ' ;;
	*,...:*) REPLY="_sequence compadd - $choices" ;;
	*) REPLY="($choices)" ;;
	esac
}

_perfq_options() {
	local kind name letter argument choices meaning value REPLY
	local -a specs

	_perfq_records "$@" | while IFS=$'\t' read -r kind name letter argument choices meaning; do
		[[ $kind == usage && $name == *(FILE|NEW)* ]] && specs+=('*:recording:_files')
		[[ $kind == (option|sided) ]] || continue
		meaning=[${${meaning//\\/\\\\}//\]/\\]}]
		_perfq_action $argument $choices
		value=:${argument//:/\\:}:$REPLY
		case $argument in
		.) specs+=("*$name$meaning" "*$letter$meaning") ;;
		\[*) specs+=("*$name=-$meaning:$value" "*$letter-$meaning:$value") ;;
		*) specs+=("*$name=$meaning$value" "*$letter+$meaning$value") ;;
		esac
	done
	_arguments -s -S : ${specs:#\*.*}
}

_perfq_commands() {
	local kind name summary
	local -a names

	_perfq_records | while IFS=$'\t' read -r kind name summary; do
		[[ $kind == command ]] && names+=("$name:$summary")
	done
	_describe -t commands command names
}

local program=${${(Q)words[1]}/#\~\//$HOME/} curcontext=$curcontext state state_descr line
local -A opt_args

if [[ $service == perfqd ]]; then
	_perfq_options
	return
fi
_arguments -C '(- *)--help[list the commands]' '(- *)--version[show the version]' \
	"--socket=[the daemon's socket]:PATH:_files" '1: :_perfq_commands' '*:: :->command' && return
[[ $state == command ]] || return
if [[ $words[1] == help ]]; then
	_perfq_commands
else
	_perfq_options $words[1]
fi
