"""The Datasets that a task's `[data] torch` function returns. Their examples are read on demand."""

import hashlib
import os
import random
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import IterableDataset, TensorDataset, default_collate

from . import portrait, seeds, user
from .batches import Batch, pack
from .tensors import SPLITS, check_keys

_CPU = torch.device("cpu")
_DEFAULT_WORKERS = 2 if hasattr(os, "fork") else 0
# A split's digest covers a sample of it, which ends at either limit.
_DIGEST_EXAMPLES, _DIGEST_BYTES, _DIGEST_BATCH = 4096, 32 << 20, 32


def has_datasets(given: object) -> bool:
    """Reports whether what a function returned is more than pairs of tensors."""
    return isinstance(given, Mapping) and ("collate" in given or any(_is_dataset(given.get(s)) for s in SPLITS))


def _is_dataset(split: object) -> bool:
    if isinstance(split, list):
        return len(split) > 2
    is_array = isinstance(split, tuple | Tensor | np.ndarray | Mapping | str)
    return hasattr(split, "__getitem__") and not is_array


def _dataset(name: str, split: Any) -> Any:
    if isinstance(split, IterableDataset):
        raise user.Mistake(f"{name} is an IterableDataset; bench chooses the examples, so it needs __getitem__")
    if not _is_dataset(split):
        split = _tensor_dataset(name, split)
    if not (hasattr(split, "__len__") and user.call(len, split)):
        raise user.Mistake(f"{name} must have a __len__, and at least one example")
    return split


def _tensor_dataset(name: str, split: object) -> TensorDataset:
    arrays = split if isinstance(split, tuple | list) else ()
    if not arrays or not all(isinstance(x, Tensor | np.ndarray) and x.ndim for x in arrays):
        raise user.Mistake(f"{name} is a {type(split).__name__}; it must be a Dataset, or a tuple of tensors or arrays")
    if len(lengths := {len(x) for x in arrays}) > 1:
        raise user.Mistake(f"{name} has tensors of {sorted(lengths)} rows; each needs a row for every example")
    tensors = (torch.as_tensor(x).detach().cpu() for x in arrays)
    return TensorDataset(*(x.float() if x.is_floating_point() else x for x in tensors))


class Datasets:
    """The host numbers the examples of all splits in one sequence: training, validation, and then test."""

    def __init__(self, function: str, given: Any, files: user.Files) -> None:
        """Takes what the function has just returned."""
        check_keys(given, "collate", "version")
        self.function, self._surroundings = function, files.surroundings()
        self._splits = {name: _dataset(name, given[name]) for name in SPLITS if name in given}
        self._lengths = {name: len(split) for name, split in self._splits.items()}
        self._collate = given.get("collate")
        if not (self._collate is None or callable(self._collate)):
            raise user.Mistake(f"collate is a {type(self._collate).__name__}; it must be a function")
        self.pair, self.triple = self.first(2), self.read(0, [0, *[1 % self._lengths["train"]] * 2])
        """For a survey. The third example is the second again, so that both are padded alike."""
        self._version = str(given.get("version", ""))
        self.digest, self._files = self._digest(), files.sources()

    def describe(self) -> dict[str, Any]:
        """Returns the host's data.Tensors."""
        sample, again = (self.first(_DIGEST_BATCH) for _ in range(2))
        repeats = _hash(sample) == _hash(again)
        return {
            "Rows": sum(self._lengths.values()),
            "ValidationRows": self._lengths.get("validation", 0),
            "TestRows": self._lengths.get("test", 0),
            "Sketch": portrait.sketch(x.to_dense() for x in sample.tensors) if repeats else [],
            "OnDemand": {
                "Digest": self.digest,
                "Version": self._version,
                "Files": self._files,
                "Repeats": repeats,
                "Workers": 0 if all(map(self._is_in_memory, self._splits.values())) else _DEFAULT_WORKERS,
            },
        }

    def first(self, examples: int) -> Batch:
        return self.read(0, [row % self._lengths["train"] for row in range(examples)])

    def read(self, seed: int, rows: Sequence[int]) -> Batch:
        """Takes rows of one split. The seed decides their augmentation, in whichever process they are read."""
        for name, length in self._lengths.items():
            if rows[0] < length:
                with user.blaming(self.function), self._surroundings():
                    seeds.seed_all(seed, _CPU)
                    batch: Batch = user.call(pack, user.call(self._collated, self._splits[name], rows), len(rows))
                return batch
            rows = [row - length for row in rows]
        raise IndexError(rows)

    def _is_in_memory(self, split: object) -> bool:
        return type(split) is TensorDataset and not self._collate

    def _collated(self, split: Any, rows: Sequence[int]) -> object:
        if self._is_in_memory(split):
            chosen = torch.tensor(rows)
            return [tensor[chosen] for tensor in split.tensors]
        examples = split.__getitems__(rows) if getattr(split, "__getitems__", None) else [split[row] for row in rows]
        return (self._collate or default_collate)(examples)

    def _digest(self) -> str:
        digest, start = hashlib.sha256(repr([self._lengths, self._version]).encode()), 0
        for name, length in self._lengths.items():
            if isinstance(split := self._splits[name], TensorDataset):
                digest.update(portrait.digest(split.tensors).encode())
            rows, size = random.Random(0).sample(range(start, start + length), min(length, _DIGEST_EXAMPLES)), 0
            for first in range(0, len(rows), _DIGEST_BATCH):
                batch = self.read(first, rows[first : first + _DIGEST_BATCH])
                digest.update(_hash(batch))
                size += len(batch.structure) + sum(x.numel() * x.itemsize for x in batch.tensors)
                if size >= _DIGEST_BYTES:
                    break
            start += length
        return digest.hexdigest()


def _hash(batch: Batch) -> bytes:
    return batch.structure + portrait.digest(x.to_dense() for x in batch.tensors).encode()
