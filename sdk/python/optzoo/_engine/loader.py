"""Reads the batches that the host has ordered, ahead of their use, and times the wait for them."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.utils.data import DataLoader, Dataset

from .batches import Batch
from .datasets import Datasets
from .open_files import reopen_inherited
from .user import Mistake

Order = tuple[int, list[int]]
"""A batch's seed and rows."""

_PREFETCH = 2  # batches for each process, as the host's constant of that name


class _Batches(Dataset[Batch | Mistake]):
    def __init__(self, datasets: Datasets) -> None:
        self._datasets = datasets

    def __getitem__(self, order: Order) -> Batch | Mistake:
        try:
            return self._datasets.read(*order)
        except Mistake as mistake:
            return mistake  # a DataLoader would bury it in a traceback of its own


class _Orders(deque[Order]):
    """A sampler that can be added to while it is read."""

    def __iter__(self) -> Iterator[Order]:
        while self:
            yield self.popleft()


class Loader:
    """Gives batches in the order in which they were asked for. Its processes start at the first, and end with it."""

    def __init__(self, datasets: Datasets, workers: int, device: torch.device) -> None:
        self._orders, self._device = _Orders(), device
        self._batches: Iterator[Batch | Mistake] | None = None
        # Only a forked process has the user's file, and this package, imported.
        forking: dict[str, Any] = {
            "multiprocessing_context": "fork",
            "persistent_workers": True,
            "prefetch_factor": _PREFETCH,
            "worker_init_fn": lambda _: reopen_inherited(),
        }
        self._loader = DataLoader(
            _Batches(datasets),
            batch_size=None,
            sampler=self._orders,
            collate_fn=lambda batch: batch,
            num_workers=workers,
            pin_memory=device.type == "cuda",
            generator=torch.Generator(),
            **(forking if workers else {}),
        )

    def order(self, orders: Iterable[Order], afresh: bool) -> None:
        """Afresh, it forgets earlier orders. Otherwise the new ones must come before those have run out."""
        if afresh:
            self._orders.clear()
            self._batches = None
        self._orders.extend(orders)

    def take(self) -> Batch:
        if self._batches is None:
            self._batches = iter(self._loader)
        if isinstance(batch := next(self._batches), Mistake):
            raise batch
        return batch.to(self._device)


class Waits:
    """Adds up the time for which the device was idle. A GPU may still be busy with earlier steps while data is read."""

    def __init__(self, device: torch.device) -> None:
        self._on_gpu = device.type == "cuda"
        self._marks: list[tuple[Any, Any]] = []

    @contextmanager
    def timing(self) -> Iterator[None]:
        start = self._mark()
        yield
        self._marks.append((start, self._mark()))

    def _mark(self) -> Any:
        if not self._on_gpu:
            return time.perf_counter()
        return torch.cuda.current_stream().record_event(torch.cuda.Event(enable_timing=True))  # type: ignore[no-untyped-call]

    def take_seconds(self) -> float:
        """The device must have been waited for."""
        marks, self._marks = self._marks, []
        return float(sum(start.elapsed_time(end) / 1000 if self._on_gpu else end - start for start, end in marks))
