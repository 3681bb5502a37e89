"""The ranks of an mpi4py communicator, and how they fail together."""

from __future__ import annotations

import array
import sys
import weakref
from collections.abc import Callable
from types import TracebackType
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from . import _native

if TYPE_CHECKING:
    from mpi4py.MPI import Comm

_Result = TypeVar("_Result")

_SHARED_CLASSES = (TypeError, ValueError, MemoryError, OSError, NotImplementedError)


def _check(mpi: Any, comm: Comm) -> None:
    theirs, ours = (text.strip("\0 \n") for text in (mpi.Get_library_version(), _native.mpi_library()))
    # Where one library's symbols hide the other's, both report one version, but their handles still differ.
    if theirs != ours or mpi._sizeof(mpi.Comm) != _native.MPI_HANDLE_BYTES:
        raise RuntimeError(
            f"mpi4py and weftfft use different MPI libraries. mpi4py runs on {theirs.splitlines()[0]}, and "
            f"weftfft on {ours.splitlines()[0]}. Build both with the same mpicc: "
            "pip install --force-reinstall --no-binary mpi4py mpi4py"
        )
    if not mpi.Is_initialized() or mpi.Is_finalized():
        raise RuntimeError("MPI is not running. Pass a communicator between MPI.Init() and MPI.Finalize().")
    if not _native.mpi_has_started():
        raise RuntimeError("mpi4py and weftfft have loaded separate copies of the MPI library.")
    if comm == mpi.COMM_NULL or comm.Is_inter():
        raise ValueError("The communicator is null, or an intercommunicator.")


def _free(mpi: Any, comm: Comm) -> None:
    if not _native.is_forked_child() and not mpi.Is_finalized():
        comm.Free()


def tell_ranks_of_uncaught_exceptions() -> None:
    """A rank that raises goes on to MPI_Finalize, and would wait there for ranks that wait for it."""
    previous = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        previous(kind, error, traceback)
        mpi: Any = sys.modules.get("mpi4py.MPI")
        goes_on = hasattr(sys, "ps1") or sys.flags.inspect
        if mpi is None or goes_on or _native.is_forked_child():
            return
        if _native.mpi_has_started() and not mpi.Is_finalized():
            _native.report_fatal_error(f"Python has ended with {kind.__name__}: {error}")

    sys.excepthook = hook


class Ranks:
    """A copy of the caller's communicator, or one process with no MPI at all."""

    def __init__(self, comm: Comm | None) -> None:
        _native.refuse_forked_child()
        # Of the caller's own communicator, by which the library knows the plans whose calls have one order.
        # The caller may free that, so the handle serves only while an operator is made.
        self.handle: int | None = None
        self._comm: Comm | None = None
        # Importing mpi4py.MPI would start MPI. Whoever has a communicator has imported it.
        self._mpi: Any = sys.modules.get("mpi4py.MPI")
        if comm is None:
            return
        mpi = self._mpi
        if mpi is None or not isinstance(comm, mpi.Comm):
            raise TypeError(f"`comm` must be an mpi4py communicator, not {type(comm).__name__}.")
        _check(mpi, comm)
        self.handle = comm.py2f()
        # Unlike mpi4py's collectives, this notices a rank that has failed or exited.
        _native.begin_making(self.handle)
        own = comm.Dup()
        weakref.finalize(self, _free, mpi, own)
        if own.Get_size() > 1:
            self._comm = own

    @property
    def are_several(self) -> bool:
        return self._comm is not None

    @property
    def among_several(self) -> Comm | None:
        """A communicator for further operators of the same ranks, unless there is only one."""
        return self._comm

    def check_running(self) -> None:
        if self._comm is not None and self._mpi.Is_finalized():
            raise RuntimeError("MPI has been finalized.")

    def required_handle(self) -> int:
        if self.handle is None:
            raise TypeError("`comm` must be an mpi4py communicator. For one process, pass MPI.COMM_SELF.")
        return self.handle

    def gather(self, value: _Result) -> list[_Result]:
        """Collective. Each rank's value."""
        return [value] if self._comm is None else self._comm.allgather(value)

    def together(self, work: Callable[[], _Result]) -> _Result:
        """Collective. Does work that is not, and raises on all ranks if it raised on any."""
        comm, mpi = self._comm, self._mpi
        if comm is None:
            return work()
        self.check_running()
        try:
            result = work()
        except Exception as failure:
            raise self._first_failure(comm, mpi, failure) or failure from failure
        if shared := self._first_failure(comm, mpi, None):
            raise shared
        return result

    def raise_first(self, mine: Exception | None) -> NoReturn:
        """Collective, where it is known that some rank has failed. Raises the lowest one's failure on all."""
        assert self._comm is not None
        shared = self._first_failure(self._comm, self._mpi, mine)
        assert shared is not None
        raise shared from mine

    @staticmethod
    def _first_failure(comm: Comm, mpi: Any, mine: Exception | None) -> Exception | None:
        first = array.array("i", [comm.size if mine is None else comm.rank])
        comm.Allreduce(mpi.IN_PLACE, first, mpi.MIN)
        if first[0] == comm.size:
            return None
        kind = next((kind for kind in _SHARED_CLASSES if isinstance(mine, kind)), RuntimeError)
        kind, message = comm.bcast((kind, str(mine)), root=first[0])
        failure: Exception = kind(f"On rank {first[0]}: {message}")
        return failure
