# shellcheck shell=bash
# Completion for bash. The program itself lists its commands and flags.

_spandiff() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
    local commands command=open earlier flag value words=''
    commands=$("$1" help commands 2>/dev/null | cut -f1)
    for earlier in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if grep -qxF -- "$earlier" <<<"$commands"; then
            command=$earlier commands=''
        fi
    done
    while IFS=$'\t' read -r flag value _; do
        if [[ $flag == "$before" && $value != - ]]; then
            [[ $value == *'|'* ]] || return # leaves it to file names
            words=${value//|/ } commands=''
            break
        fi
        [[ $word != -* ]] || words+=" $flag"
    done < <("$1" help flags "$command" 2>/dev/null)
    mapfile -t COMPREPLY < <(compgen -W "$words $commands" -- "$word")
    if [[ -n $commands && $word != -* ]]; then
        compopt -o filenames 2>/dev/null
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
    fi
}

complete -o default -F _spandiff spandiff
