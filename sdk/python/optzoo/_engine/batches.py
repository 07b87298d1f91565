"""A user's batch, of any structure. Pickling finds its tensors, so that they can be moved, copied and hashed."""

import io
import pickle
from typing import Any, NamedTuple

import torch
from torch import Tensor


class Batch(NamedTuple):
    examples: int
    structure: bytes
    """The pickled batch, with each tensor's index in its place."""
    tensors: list[Tensor]
    target: Tensor | None = None
    predictions: int | None = None
    """Their number. A forward pass finds it, and the target if there is a likelihood."""

    def to(self, device: torch.device) -> "Batch":
        return self._replace(tensors=[tensor.to(device, non_blocking=True) for tensor in self.tensors])

    def copy(self) -> "Batch":
        """Is for each pass, as the user's code may change a tensor in place."""
        return self._replace(tensors=[tensor.clone() for tensor in self.tensors])

    def unpack(self) -> Any:
        return _Unpacker(self).load()


def pack(collated: object, examples: int) -> Batch:
    structure = io.BytesIO()
    packer = _Packer(structure)
    packer.dump(collated)
    return Batch(examples, structure.getvalue(), packer.tensors)


class _Packer(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.tensors: list[Tensor] = []

    def persistent_id(self, value: object) -> int | None:
        if not isinstance(value, Tensor):
            return None
        self.tensors.append(value.detach())
        return len(self.tensors) - 1


class _Unpacker(pickle.Unpickler):
    def __init__(self, batch: Batch) -> None:
        super().__init__(io.BytesIO(batch.structure))
        self._tensors = batch.tensors

    def persistent_load(self, index: int) -> Tensor:
        return self._tensors[index]
