# shellcheck shell=bash
# Bash completion for weft.

_weft_keys() {
    echo name notes operation type size m n k trans_a trans_b alpha beta grid grid_order ranks \
        threads block {a,b,c}.{file,fill,grid,block,first_block,source,shape,offset,occupancy,pattern,save} \
        storage block_sizes filter_eps retain_sparsity seed \
        backend device device_memory offload residence transport \
        {a,b}.structure {a,b,c}.triangle b.same_as side complex_products eigenproblem \
        {a,b,c,verify}.{header,index,skip_rows,empty,decimal,format,order} \
        algorithm layers memory_limit verify verify.file verify.tolerance warmup repeat
}

_weft_values() {
    case $1 in
    operation) echo multiply transpose redistribute solve rank-2k invert cholesky{,-solve,-invert} \
        square-triangle standard-form ;;
    [ab].structure) echo general symmetric hermitian triangular unit-triangular ;;
    [ab].triangle) echo lower upper ;;
    c.triangle) echo both lower upper ;;
    b.same_as) echo a ;;
    side) echo left right ;;
    type) echo float32 float64 complex64 complex128 ;;
    trans_[ab]) echo N T C ;;
    *.decimal) echo point comma ;;
    *.empty) echo nan skip ;;
    *.format) echo auto table lawrite ;;
    grid_order | *.order) echo row column ;;
    [abc].fill) echo random zeros ones identity ;;
    algorithm) echo auto stationary-{a,b,c} layered ;;
    backend) echo cpu cuda opencl auto ;;
    offload) echo auto all ;;
    residence) echo host device ;;
    transport) echo host mpi nccl ;;
    storage) echo dense block-sparse ;;
    [abc].pattern) echo random decay ;;
    verify) echo probe scalapack none ;;
    esac
}

# Where this offers nothing, Bash offers file names.
_weft() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices=''
    COMPREPLY=()
    # Bash splits KEY=VALUE into three words.
    if [[ $word == = ]]; then
        word='' choices=$(_weft_values "$previous")
    elif [[ $previous == = ]]; then
        choices=$(_weft_values "${COMP_WORDS[COMP_CWORD - 2]}")
    elif [[ $previous == --set ]]; then
        compopt -o nospace 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -S = -W "$(_weft_keys)" -- "$word")
        return
    elif [[ $previous == --against ]]; then
        choices='scalapack limit'
    elif [[ $word == -* && ${COMP_WORDS[1]} == plot ]]; then
        choices='-o --output'
    elif [[ $word == -* && ${COMP_WORDS[1]} == plan ]]; then
        choices='--ranks --ranks-per-node --json --set --verbose'
    elif [[ $word == -* && ${COMP_WORDS[1]} == compare ]]; then
        choices='--max-slowdown'
    elif [[ $word == -* ]]; then
        choices='--set --report --resume --against --calls --trace --verbose --quiet --help --version'
    elif ((COMP_CWORD == 1)); then
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -W 'run plan plot compare info' -- "$word"
            compgen -o plusdirs -f -X '!*.json' -- "$word")
        return
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _weft weft
