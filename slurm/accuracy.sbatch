#!/bin/bash
# Usage: [WEFTFFT_LAUNCHER=mpirun] sbatch slurm/accuracy.sbatch [FLAG]...
# Runs `weftfft-verify`, by default with --suite full, as a job array. Each task adds to its own
# weftfft-verify-I-of-N.jsonl, so the same command resumes. Afterwards:
#   weftfft-verify --report accuracy.html weftfft-verify-*.jsonl
# To run some tasks again, give the size of the whole array: WEFTFFT_SHARDS=16 sbatch --array=3,7 ...
#SBATCH --job-name=weftfft-accuracy
#SBATCH --array=0-15
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=8
#SBATCH --gpus-per-node=1
#SBATCH --gpu-bind=none
#SBATCH --mem=48G
#SBATCH --time=04:00:00
set -euo pipefail

export SRUN_CPUS_PER_TASK=${SLURM_CPUS_PER_TASK:-1}
# If a rank dies, srun ends the others after these seconds, and not at the time limit.
export SLURM_WAIT=${SLURM_WAIT:-20}
read -ra launcher <<<"${WEFTFFT_LAUNCHER:-srun}"
program=$(command -v weftfft-verify) || { echo "weftfft-verify is not on the PATH." >&2 && exit 2; }

(($# > 0)) || set -- --suite full
# mpirun would bind the rank, and all its workers, to one core.
export OMPI_MCA_hwloc_base_binding_policy=none
shard=$SLURM_ARRAY_TASK_ID/${WEFTFFT_SHARDS:-$SLURM_ARRAY_TASK_COUNT}
"${launcher[@]}" -n "$SLURM_NTASKS" "$program" --shard "$shard" "$@"
