"""The two pipes to the host. A message is a line of JSON, and then the bytes of any arrays that it speaks of."""

import json
from collections.abc import Iterable
from io import BufferedIOBase
from typing import Any

import torch
from torch import Tensor


class Link:
    def __init__(self, reader: BufferedIOBase, writer: BufferedIOBase) -> None:
        self._reader, self._writer = reader, writer

    def receive(self) -> Any:
        line = self._reader.readline()
        if not line:
            raise EOFError
        return json.loads(line)

    def array(self, count: int, device: torch.device, dtype: torch.dtype = torch.float32) -> Tensor:
        """Reads the next array. A small one goes to a GPU from pinned memory, which takes no waiting."""
        pinned = device.type == "cuda" and count * dtype.itemsize <= 1 << 20
        array = torch.empty(count, dtype=dtype, device="cpu", pin_memory=pinned)
        if self._reader.readinto(array.numpy().data) < array.nbytes:
            raise EOFError
        return array.to(device, non_blocking=pinned)

    def send(self, message: object, arrays: Iterable[Tensor] = ()) -> None:
        fetched = [fetch(array).contiguous().numpy() for array in arrays]  # which may fail, before anything is sent
        self._writer.write(json.dumps(message).encode() + b"\n")
        for array in fetched:
            self._writer.write(array.ravel().data)
        self._writer.flush()

    def answer(self, result: Any) -> None:
        """Sends what a command returned: a value, a tensor, or a value with tensors."""
        if isinstance(result, Tensor):
            result = None, [result]
        value, arrays = result if isinstance(result, tuple) else (result, [])
        self.send({"Value": value, "Bytes": sum(array.nbytes for array in arrays)}, arrays)


def fetch(tensor: Tensor) -> Tensor:
    """Waits for a tensor. This is the engine's only read from its device, and the meta device's tensors are all 1."""
    return torch.ones_like(tensor, device="cpu") if tensor.is_meta else tensor.detach().cpu()
