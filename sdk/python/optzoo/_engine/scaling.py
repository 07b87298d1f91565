"""Keeps derivatives within the range of float16, as GradScaler does, but with no state and no skipped step."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from .flow import upstream
from .link import fetch

# The sums of magnitudes that are tried in turn, as powers of two. The largest float16 is just under 2¹⁶.
_EXPONENTS = (14, 10, 6, 2, -2, -6, -10)
# So that a scale is a float32, even for vectors of zeros.
_MOST_EXPONENT = 100


def has_float16(output: Tensor) -> bool:
    """Reports whether a gradient from output is a float16 anywhere on its way."""
    return any(each.dtype == torch.float16 for node in upstream([output.grad_fn]) for each in node._input_metadata)


def scaled(linear: Callable[[Sequence[Tensor]], list[Tensor]], vectors: Sequence[Tensor]) -> list[Tensor]:
    """Applies a linear function at the largest scale that does not overflow. It waits for the device to find out."""
    vectors = [v.float() for v in vectors]
    size = _magnitude(vectors).log2().ceil()
    for exponent in _EXPONENTS:
        scale = (exponent - size).clamp(-_MOST_EXPONENT, _MOST_EXPONENT).exp2()
        results = [x.float() / scale for x in linear([v * scale for v in vectors])]
        if fetch(_magnitude(results).isfinite()):
            break
    return results


def _magnitude(tensors: Sequence[Tensor]) -> Tensor:
    return torch.stack(torch._foreach_norm(list(tensors), 1)).sum()
