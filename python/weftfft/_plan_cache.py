"""The plans behind the `scipy.fft` forms."""

from __future__ import annotations

import operator
import os
import threading
from collections import OrderedDict
from typing import NamedTuple

from . import _native
from ._device import Device
from ._launch import REAL_SOURCE, Launch
from ._memory_use import MemoryUse


class _Entry(NamedTuple):
    # A plan queues one call at a time. On the device, it makes each call wait for the last, on any stream.
    plan: _native.LocalPlan
    device: Device
    nbytes: int
    # Keeps a call together with the array that it is told to load.
    turn: threading.Lock


class PlanCache:
    """The plans that `fft` and its kin have used most recently. `weftfft.plan_cache` is the only one.

    `len()` gives their number. A plan that is dropped first finishes the work that it has queued.
    """

    def __init__(self) -> None:
        self._entries: OrderedDict[str, _Entry] = OrderedDict()
        self._make_locks()
        # A thread that holds a lock does not follow into a forked child.
        os.register_at_fork(after_in_child=self._make_locks)
        self.set_limits()

    def _make_locks(self) -> None:
        self._lock = threading.Lock()
        self._planning = threading.Lock()

    def __len__(self) -> int:
        return len(self._entries)

    @property
    def nbytes(self) -> int:
        """The device memory that the plans hold, on all devices."""
        with self._lock:
            return sum(entry.nbytes for entry in self._entries.values())

    def set_limits(self, plans: int = 32, nbytes: int | None = None) -> None:
        """Keeps at most so many plans, and so many bytes on each device: by default a quarter of it."""
        limits = operator.index(plans), None if nbytes is None else operator.index(nbytes)
        if plans < 0 or (nbytes or 0) < 0:
            raise ValueError(f"The limits are {plans} plans and {nbytes} bytes; neither may be negative.")
        with self._lock:
            self._most_plans, self._most_bytes = limits
        self._trim()

    def clear(self) -> None:
        """Drops all plans, which frees their memory."""
        with self._lock:
            dropped, self._entries = self._entries, OrderedDict()
        dropped.clear()

    def _room_on(self, device: Device) -> int:
        return device.memory // 4 if self._most_bytes is None else self._most_bytes

    def _trim(self) -> None:
        # Dropped plans may wait for the device, so they die after the lock is released.
        dropped = []
        with self._lock:
            held: dict[Device, int] = {}
            for age, (key, entry) in enumerate(reversed(list(self._entries.items()))):
                held[entry.device] = held.get(entry.device, 0) + entry.nbytes
                if age >= self._most_plans or held[entry.device] > self._room_on(entry.device):
                    dropped.append(self._entries.pop(key))

    def _holds(self, launch: Launch) -> bool:
        return launch.key in self._entries

    def _find(self, key: str) -> _Entry | None:
        with self._lock:
            entry = self._entries.get(key)
            if entry is not None:
                self._entries.move_to_end(key)
            return entry

    def _make(self, launch: Launch) -> _Entry:
        # One thread plans at a time, so that two neither make the same plan nor count on the same memory.
        with self._planning:
            if entry := self._find(launch.key):
                return entry
            plan = launch.make_plan()
            use = MemoryUse(*plan.memory())
            entry = _Entry(plan, launch.device, use.workspace + use.tables, threading.Lock())
            if entry.nbytes <= self._room_on(entry.device):
                with self._lock:
                    self._entries[launch.key] = entry
                self._trim()
            return entry

    def _run(
        self,
        launch: Launch,
        call: str,
        source: _native.View,
        target: _native.View,
        stream: _native.Stream,
    ) -> None:
        entry = self._find(launch.key) or self._make(launch)
        if launch.loads_real_source:
            with entry.turn:
                entry.plan.set_array(REAL_SOURCE, source)
                getattr(entry.plan, call)(target, target, stream)
        else:
            getattr(entry.plan, call)(source, target, stream)


plan_cache = PlanCache()
