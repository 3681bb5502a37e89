# shellcheck shell=bash
# Settings for running Open MPI and PoCL on one small machine. Source this; it keeps what is already set.

if ((EUID == 0)); then
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
fi

# More ranks than cores, so a waiting rank must give up its core, and none may be pinned to one.
export OMPI_MCA_rmaps_base_oversubscribe=${OMPI_MCA_rmaps_base_oversubscribe-1}
export OMPI_MCA_mpi_yield_when_idle=${OMPI_MCA_mpi_yield_when_idle-1}
export OMPI_MCA_hwloc_base_binding_policy=${OMPI_MCA_hwloc_base_binding_policy-none}

# Shared memory alone: not probing for networks halves the start-up.
export OMPI_MCA_pml=${OMPI_MCA_pml-ob1}
export OMPI_MCA_btl=${OMPI_MCA_btl-self,vader}

# The tests spend their time compiling kernels, and PoCL compiles them a seventh faster if it does not vectorise.
export POCL_WORK_GROUP_METHOD=${POCL_WORK_GROUP_METHOD-loops}
