#!/bin/bash
# Usage: [WEFTFFT_LAUNCHER=mpirun] sbatch slurm/transform.sbatch IN OUT [FLAG]...
# Runs `weftfft transform` with a rank for each GPU. `weftfft plan IN OUT --sbatch` writes a script of the right size.
# Ask for GPUs by the node: bound to tasks, they are hidden from each other, and transposes take a slower way.
#SBATCH --job-name=weftfft-transform
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --cpus-per-task=2
#SBATCH --gpus-per-node=4
#SBATCH --gpu-bind=none
#SBATCH --mem=0
#SBATCH --time=01:00:00
set -euo pipefail

export SRUN_CPUS_PER_TASK=${SLURM_CPUS_PER_TASK:-1}
# If a rank dies, srun ends the others after these seconds, and not at the time limit.
export SLURM_WAIT=${SLURM_WAIT:-20}
read -ra launcher <<<"${WEFTFFT_LAUNCHER:-srun}"
program=$(command -v weftfft) || { echo "weftfft is not on the PATH." >&2 && exit 2; }

"${launcher[@]}" -n "$SLURM_NTASKS" "$program" transform "$@"
