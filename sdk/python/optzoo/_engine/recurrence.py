"""Takes the dropout between a recurrent module's layers out of cuDNN.

cuDNN draws it from a state of its own. PyTorch builds that state again after each seeding, and waits for the device
to do so. Without a seeding, two passes over one batch would have different masks.
"""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from .user import Caller

_KERNELS: tuple[Caller, ...] = (torch.lstm, torch.gru, torch.rnn_tanh, torch.rnn_relu)


def with_own_dropout(call: Caller, module: nn.Module) -> Caller:
    """Returns a caller under which the module's recurrent parts run layer by layer, if they have dropout."""
    parts = [each for each in module.modules() if isinstance(each, nn.RNNBase) and each.dropout]

    def layered_call(*args: Any, **kwargs: Any) -> Any:
        # A mode around the whole call would not last into a checkpoint's second forward pass.
        before = [vars(part).get("forward") for part in parts]
        for part in parts:
            vars(part)["forward"] = _layered(part.forward)
        try:
            return call(*args, **kwargs)
        finally:
            for part, own in zip(parts, before, strict=True):
                del vars(part)["forward"]
                if own:
                    vars(part)["forward"] = own

    return layered_call if parts else call


def _layered(forward: Caller) -> Caller:
    def run(*args: Any, **kwargs: Any) -> Any:
        with _LayerByLayer(), warnings.catch_warnings():
            # One layer's weights don't lie as cuDNN wants them, so PyTorch copies them.
            warnings.filterwarnings("ignore", "RNN module weights are not part of single contiguous chunk")
            return forward(*args, **kwargs)

    return run


class _LayerByLayer(TorchFunctionMode):
    def __torch_function__(self, func: Caller, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        if func not in _KERNELS:
            return func(*args, **(kwargs or {}))
        if isinstance(args[3], bool):
            x, hidden, weights, bias, layers, p, training, both_ways, batch_first = args

            def layer(x: Tensor, h: Any, w: Sequence[Tensor]) -> Any:
                return func(x, h, w, bias, 1, 0.0, training, both_ways, batch_first)

        else:  # a packed sequence
            x, sizes, hidden, weights, bias, layers, p, training, both_ways = args

            def layer(x: Tensor, h: Any, w: Sequence[Tensor]) -> Any:
                return func(x, sizes, h, w, bias, 1, 0.0, training, both_ways)

        return _stack(layer, x, hidden, weights, layers, p) if training else func(*args)


def _stack(
    layer: Callable[..., Any], x: Tensor, hidden: Any, weights: Sequence[Tensor], layers: int, p: float
) -> tuple[Tensor, ...]:
    """Returns the output and the last states. An LSTM has two states, and the others have one."""
    if isinstance(hidden, Tensor):
        states: Sequence[Any] = hidden.chunk(layers)
    else:
        states = list(zip(*(each.chunk(layers) for each in hidden), strict=True))
    per_layer, last_states = len(weights) // layers, []
    for i, first in enumerate(states):
        x, *last = layer(F.dropout(x, p) if i else x, first, weights[i * per_layer : (i + 1) * per_layer])
        last_states.append(last)
    return x, *map(torch.cat, zip(*last_states, strict=True))
