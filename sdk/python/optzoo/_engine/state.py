"""The rest of a module's state_dict, beside the weights that are trained, as a second vector of the host's."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from .blocks import Place, dense_strides

WIDE_TYPES = {
    torch.float64: "F64",
    torch.int32: "I32",
    torch.int64: "I64",
    torch.complex64: "C64",
    torch.complex128: "C128",
}
"""Those that float32 can't hold, by the host's names. The vector has their bits, and the values of any other."""


class Entry(Place):
    """A persistent buffer, or a frozen parameter."""

    @property
    def wide(self) -> str:
        return WIDE_TYPES.get(self.tensor.dtype, "")

    @property
    def size(self) -> int:
        return self.tensor.nbytes // 4 if self.wide else self.tensor.numel()

    def describe(self, name: str) -> dict[str, Any]:
        whole = not (self.tensor.is_floating_point() or self.tensor.is_complex())
        return super().describe(name) | {"Whole": whole, "Wide": self.wide}

    def read(self) -> Tensor:
        flat = self.tensor.new_empty(self.tensor.shape).copy_(self.tensor.detach()).flatten()
        return flat.view(torch.float32) if self.wide and self.size else flat.real.float()

    def write(self, module: nn.Module, vector: Tensor) -> None:
        if not self.size:
            return
        part = vector[self.offset : self.offset + self.size]
        # The clone is aligned for the wider type.
        self.tensor.data.copy_((part.clone().view(self.tensor.dtype) if self.wide else part).view(self.tensor.shape))
        owner, _, name = self.name.rpartition(".")
        if name == "_extra_state":
            module.get_submodule(owner).set_extra_state(self.tensor)


def is_dense(value: object) -> bool:
    return isinstance(value, Tensor) and value.layout == torch.strided and not value.is_quantized


def entries(module: nn.Module, trained: Iterable[Tensor]) -> list[Entry]:
    """Returns a tied tensor once."""
    found, seen, offset = [], set(trained), 0
    for name, tensor in module.state_dict(keep_vars=True).items():
        if is_dense(tensor) and tensor not in seen:
            seen.add(tensor)
            found.append(Entry(name, tensor, offset, dense_strides(tensor.shape)))
            offset += found[-1].size
    return found
