#!/usr/bin/env bash
# Submit with `sbatch slurm.sh`, and again until the sweep is done.
#SBATCH --job-name=weft
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=8
#SBATCH --cpus-per-task=4
#SBATCH --hint=nomultithread
#SBATCH --time=01:00:00
# Slurm sends this to the ranks two minutes before the limit. Allow for the longest single call.
#SBATCH --signal=USR1@120

# Load the modules that Weft was built with, and put weft on the PATH.

status=0
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --cpu-bind=cores \
    weft sweep.json --report sweep.jsonl --resume || status=$?
weft plot sweep.jsonl -o sweep.html
if ((status == 4)); then
    echo "Out of time: submit this script again to carry on."
fi
exit "$status"
