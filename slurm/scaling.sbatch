#!/bin/bash
# Usage: [WEFTFFT_LAUNCHER=mpirun] sbatch slurm/scaling.sbatch [--shape AxBxC [FLAG]...]
# Runs `weftfft bench` on 1, 2, 4, ... ranks and on all, filling one node after another. Each result goes to
# weftfft-scaling-JOB/RANKS.json. A number of ranks on which the transform does not fit is passed over.
#SBATCH --job-name=weftfft-scaling
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --cpus-per-task=2
#SBATCH --gpus-per-node=4
#SBATCH --gpu-bind=none
#SBATCH --mem=0
#SBATCH --time=00:30:00
set -euo pipefail

export SRUN_CPUS_PER_TASK=${SLURM_CPUS_PER_TASK:-1}
# If a rank dies, srun ends the others after these seconds, and not at the time limit.
export SLURM_WAIT=${SLURM_WAIT:-20}
read -ra launcher <<<"${WEFTFFT_LAUNCHER:-srun}"
program=$(command -v weftfft) || { echo "weftfft is not on the PATH." >&2 && exit 2; }

(($# > 0)) || set -- --shape 1024x1024x1024
folder=weftfft-scaling-$SLURM_JOB_ID
mkdir -p "$folder"
per_node=$(((SLURM_NTASKS + SLURM_JOB_NUM_NODES - 1) / SLURM_JOB_NUM_NODES))

# Its exit status is bench's.
bench_on() {
  local ranks=$1 nodes=()
  # Left alone, srun spreads even a few ranks over all nodes.
  [[ ${launcher[0]} != *srun ]] || nodes=(--nodes $(((ranks + per_node - 1) / per_node)))
  "${launcher[@]}" "${nodes[@]}" -n "$ranks" "$program" bench --json "${@:2}" >"$folder/$ranks.partial"
}

trap 'rm -f "$folder"/*.partial' EXIT
for ((ranks = 1; ; ranks = 2 * ranks < SLURM_NTASKS ? 2 * ranks : SLURM_NTASKS)); do
  status=0
  bench_on "$ranks" "$@" || status=$?
  case $status in
    0) mv "$folder/$ranks.partial" "$folder/$ranks.json" && echo "$ranks ranks: $folder/$ranks.json" ;;
    3) echo "$ranks ranks: does not fit" ;;
    *) exit "$status" ;;
  esac
  ((ranks < SLURM_NTASKS)) || exit "$status"
done
