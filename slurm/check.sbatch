#!/bin/bash
# Usage: [WEFTFFT_LAUNCHER=mpirun] sbatch slurm/check.sbatch [FLAG]...
# Runs `weftfft check` with a rank for each GPU. The report goes to the job's output, and the JSON, for
# `weftfft plan --machine`, to weftfft-check-JOB.json unless --save names another file.
#SBATCH --job-name=weftfft-check
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --cpus-per-task=2
#SBATCH --gpus-per-node=4
#SBATCH --gpu-bind=none
#SBATCH --mem=0
#SBATCH --time=00:10:00
set -euo pipefail

export SRUN_CPUS_PER_TASK=${SLURM_CPUS_PER_TASK:-1}
# If a rank dies, srun ends the others after these seconds, and not at the time limit.
export SLURM_WAIT=${SLURM_WAIT:-20}
read -ra launcher <<<"${WEFTFFT_LAUNCHER:-srun}"
program=$(command -v weftfft) || { echo "weftfft is not on the PATH." >&2 && exit 2; }

[[ " $*" == *" --save"* ]] || set -- --save "weftfft-check-$SLURM_JOB_ID.json" "$@"
"${launcher[@]}" -n "$SLURM_NTASKS" "$program" check "$@"
