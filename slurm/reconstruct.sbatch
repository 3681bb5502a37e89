#!/bin/bash
# Usage: [WEFTFFT_LAUNCHER=mpirun] sbatch slurm/reconstruct.sbatch SCAN OUT [FLAG]...
# Runs `weftfft reconstruct` with a rank for each GPU. Any number of them serves: it works in chunks that fit.
#SBATCH --job-name=weftfft-reconstruct
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --cpus-per-task=2
#SBATCH --gpus-per-node=4
#SBATCH --gpu-bind=none
#SBATCH --mem=32G
#SBATCH --time=01:00:00
set -euo pipefail

export SRUN_CPUS_PER_TASK=${SLURM_CPUS_PER_TASK:-1}
# If a rank dies, srun ends the others after these seconds, and not at the time limit.
export SLURM_WAIT=${SLURM_WAIT:-20}
read -ra launcher <<<"${WEFTFFT_LAUNCHER:-srun}"
program=$(command -v weftfft) || { echo "weftfft is not on the PATH." >&2 && exit 2; }

"${launcher[@]}" -n "$SLURM_NTASKS" "$program" reconstruct "$@"
