"""Takes the batches of a user's own loop, and those that a method draws beside them."""

import copy
from collections.abc import Iterable, Iterator, Sequence

import torch
from torch import Tensor
from torch.utils.data import DataLoader

Batch = tuple[Tensor, Tensor]


def moved(x: Tensor, device: torch.device) -> Tensor:
    """The user may refill x as soon as the step returns."""
    if x.is_cpu and device.type == "cuda":
        # The GPU reads it later. PyTorch keeps pinned memory that nobody holds until then.
        return torch.empty_like(x, pin_memory=True).copy_(x.detach()).to(device, non_blocking=True)
    return x.detach().to(device)


def moved_pair(pair: Batch, device: torch.device) -> Batch:
    return moved(pair[0], device), moved(pair[1], device)


class Extra:
    """Cuts batches of any size from a loader's."""

    def __init__(self, spec: str, loader: Iterable[Sequence[Tensor]] | None) -> None:
        self._source, self._batches = (spec, loader), self._endlessly(spec, loader)
        self._left: list[Sequence[Tensor]] = []

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """A copy starts from the loader's beginning."""
        return Extra, self._source

    @staticmethod
    def _endlessly(spec: str, loader: Iterable[Sequence[Tensor]] | None) -> Iterator[Sequence[Tensor]]:
        if loader is None:
            raise ValueError(f"{spec} draws batches of its own; give it a loader, as in extra=loader")
        if isinstance(loader, DataLoader):
            # With persistent workers it has one iterator, which the user's own loop may be in the middle of.
            loader = copy.copy(loader)
            loader._iterator = None
        while True:
            batch = None
            for batch in loader:
                yield batch
            if batch is None:
                raise ValueError("extra gives no more batches; it must be a list or a loader, which can start again")

    def take(self, rows: int) -> Batch:
        while sum(len(x) for x, _ in self._left) < rows:
            x, y = (side.detach().clone() for side in next(self._batches))  # a loader may refill its tensors
            if self._left and x.shape[1:] != self._left[0][0].shape[1:]:
                # Sequences of two lengths can't be joined, so this batch goes round instead.
                copies = -(-rows // len(x))
                self._left = [(x, y)] * copies
            else:
                self._left.append((x, y))
        x, y = self._left[0] if len(self._left) == 1 else map(torch.cat, zip(*self._left, strict=True))
        self._left = [(x[rows:], y[rows:])] if len(x) > rows else []
        return x[:rows], y[:rows]
