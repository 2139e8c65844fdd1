#!/usr/bin/env bash
# Submit with `qsub pbs.sh`, and again until the sweep is done.
#PBS -N weft
#PBS -l select=2:ncpus=32:mpiprocs=8:ompthreads=4
#PBS -l walltime=01:00:00
#PBS -j oe

# Load the modules that Weft was built with, and put weft on the PATH.
cd "$PBS_O_WORKDIR" || exit

# PBS gives little notice, so timeout sends SIGUSR1 two minutes early and mpirun passes it on.
# Where PoCL is installed, mpirun would load it through this plug-in, and lose the signal to it.
export HWLOC_PLUGINS_BLACKLIST=hwloc_opencl
status=0
timeout --foreground --preserve-status --signal=USR1 58m \
    mpirun --map-by "slot:PE=$OMP_NUM_THREADS" \
    weft sweep.json --report sweep.jsonl --resume || status=$?
weft plot sweep.jsonl -o sweep.html
if ((status == 4)); then
    echo "Out of time: submit this script again to carry on."
fi
exit "$status"
