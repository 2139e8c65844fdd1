# shellcheck shell=bash
# Bash completion for weft.

# The words that each job key takes. The build appends them.
declare -gA _weft_words

# Where this offers nothing, Bash offers file names.
_weft() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices=''
    COMPREPLY=()
    # Bash splits KEY=VALUE into three words.
    if [[ $word == = ]]; then
        word='' choices=${_weft_words[$previous]}
    elif [[ $previous == = ]]; then
        choices=${_weft_words[${COMP_WORDS[COMP_CWORD - 2]}]}
    elif [[ $previous == --set ]]; then
        compopt -o nospace 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -S = -W "${!_weft_words[*]}" -- "$word")
        return
    elif [[ $previous == --against ]]; then
        choices='scalapack limit'
    elif [[ $word == -* && ${COMP_WORDS[1]} == plot ]]; then
        choices='-o --output'
    elif [[ $word == -* && ${COMP_WORDS[1]} == plan ]]; then
        choices='--ranks --ranks-per-node --memory-per-node --json --set --verbose'
    elif [[ $word == -* && ${COMP_WORDS[1]} == compare ]]; then
        choices='--max-slowdown'
    elif [[ $word == -* && ${COMP_WORDS[1]} == exec ]]; then
        choices='--verbose --record'
    elif [[ $word == -* ]]; then
        choices='--set --report --resume --against --calls --trace --verbose --quiet --help --version'
    elif ((COMP_CWORD == 1)); then
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -W 'run plan plot compare exec info' -- "$word"
            compgen -o plusdirs -f -X '!*.json' -- "$word")
        return
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _weft weft
