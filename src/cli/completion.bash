# Bash completion for streamsan. Commands, options and kinds come from the command itself, so they cannot go stale.

_streamsan_offer() { mapfile -t COMPREPLY < <(compgen "$@"); }

_streamsan_files() {
    compopt -o filenames 2>/dev/null
    _streamsan_offer "$@"
}

# Prints each option as --help spells it: --name, --name=VALUE or --name[=VALUE].
_streamsan_options() { "$1" --help 2>/dev/null | sed -n -E '/^ +--/{s/^ +//; s/,? +--/\n--/g; s/ .*//; p}'; }

_streamsan_commands() { "$1" --help 2>/dev/null | sed -n -E 's/^ +streamsan \[?([a-z]+).*/\1/p'; }

_streamsan_kinds() { "$1" explain 2>/dev/null | sed -n -E 's/^ *([a-z]+(-[a-z]+)*)(  .*)?$/\1/p'; }

# _streamsan_value COMMAND OPTION TYPED
_streamsan_value() {
    local listed=${3%"${3##*,}"}
    case $2:$(_streamsan_options "$1" | sed -n -E "s/^$2\[?=([A-Z]+).*/\1/p") in
    --fail-on:*)
        _streamsan_offer -P "$listed" -W "error warning note blind-spot never $(_streamsan_kinds "$1")" -- "${3##*,}"
        ;;
    *:FILE | *:JSON) _streamsan_files -f -- "$3" ;;
    *:DIR) _streamsan_files -d -- "$3" ;;
    esac
}

_streamsan() {
    local tool=${1/#\~/$HOME} typed=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command=run at=1
    COMPREPLY=()
    if ((COMP_CWORD > 1)) && _streamsan_commands "$tool" | grep -qxF -- "${COMP_WORDS[1]}"; then
        command=${COMP_WORDS[1]} at=2
    fi
    # Bash makes three words of --name=value. After the program's name, all is the program's.
    for (( ; at < COMP_CWORD; at++)); do
        if [[ $command == run && ${COMP_WORDS[at]} != [-=:]* && ${COMP_WORDS[at - 1]} != [=:] ]]; then
            _streamsan_files -f -- "$typed"
            return
        fi
    done

    if [[ $typed == = && $previous =~ ^--[a-z-]+$ ]]; then
        _streamsan_value "$tool" "$previous" ''
    elif [[ $previous == = && ${COMP_WORDS[COMP_CWORD - 2]} =~ ^--[a-z-]+$ ]]; then
        _streamsan_value "$tool" "${COMP_WORDS[COMP_CWORD - 2]}" "$typed"
    elif [[ $typed == -* ]]; then
        _streamsan_offer -W "$(_streamsan_options "$tool" | sed -E 's/\[.*//; s/=.*/=/')" -- "$typed"
        [[ ${COMPREPLY[0]:-} != *= ]] || compopt -o nospace 2>/dev/null
    elif [[ $command == explain ]]; then
        _streamsan_offer -W "$(_streamsan_kinds "$tool")" -- "$typed"
    elif [[ $command == run ]]; then
        _streamsan_files -c -W "$( ((COMP_CWORD > 1)) || _streamsan_commands "$tool")" -- "$typed"
    elif [[ $command != doctor ]]; then
        _streamsan_files -f -- "$typed"
    fi
    return 0
}

complete -F _streamsan streamsan
