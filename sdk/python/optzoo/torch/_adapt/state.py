"""Saves a PyTorch optimizer so that it goes on to the same bits.

`state_dict` alone falls short of that. It leaves out attributes and wrapped optimizers, and `load_state_dict` casts
each tensor to its parameter's type. So the attributes are saved with it, and put back after it.
"""

import collections
import contextlib
import inspect
import io
import pickle
import random
import sys
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

import numpy as np
import torch

# What state may be made of, beside tensors, plain values and whatever the constructor has used.
_SAMPLES: tuple[object, ...] = (
    *(collections.OrderedDict(), collections.defaultdict(dict), collections.deque(), list, int, float, 0j, range(1)),
    *(np.zeros(1), np.zeros(4)[::2], np.float64(), torch.Size([1]), torch.device("cpu")),
)


class Keeper:
    """Is made right after its optimizer, whose constructor runs on resume too.

    Classes, functions, parameters and optimizers are saved as their place among those that the constructor left.
    So a checkpoint names no code to run, and a lambda is no obstacle.
    """

    def __init__(self, optimizer: torch.optim.Optimizer, parameters: Iterable[torch.Tensor]) -> None:
        self._optimizer = optimizer
        self._owners: list[object] = [optimizer, *parameters]
        self._lasting = [*self._owners, *_classes_beside(optimizer), *filter(_is_dtype, vars(torch).values())]
        self._places = {id(thing): place for place, thing in enumerate(self._lasting)}
        self._survey(_SAMPLES)
        for owner in self._owners:  # it grows by each wrapped optimizer
            for value in list(vars(owner).values()):
                self._survey(value)

    def dump(self) -> bytes:
        tensors: dict[int, torch.Tensor] = {}

        def refer(value: object) -> object:
            if id(value) in self._places:
                return self._places[id(value)]
            if isinstance(value, torch.Tensor):
                tensors[id(value)] = value
                return (id(value),)
            if _is_code(value) or isinstance(value, torch.optim.Optimizer):
                raise TypeError(f"a checkpoint holds only data, and the state has come to hold {value!r}")
            return None

        draws = (torch.get_rng_state(), np.random.get_state(), random.getstate())
        layout = _pickle((self._optimizer.state_dict(), [vars(owner) for owner in self._owners], draws), refer)
        saved = io.BytesIO()
        torch.save({"layout": layout, "tensors": tensors}, saved)
        return saved.getvalue()

    def load(self, state: bytes) -> None:
        saved, lasting = torch.load(io.BytesIO(state), weights_only=True), self._lasting

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, reference: Any) -> object:
                return lasting[reference] if isinstance(reference, int) else saved["tensors"][reference[0]]

            def find_class(self, module: str, name: str) -> NoReturn:
                raise pickle.UnpicklingError(f"a checkpoint may not name {module}.{name}")

        state_dict, attributes, draws = Unpickler(io.BytesIO(saved["layout"])).load()
        self._optimizer.load_state_dict(state_dict)
        for owner, values in zip(self._owners, attributes, strict=True):
            vars(owner).update(values)
        torch.set_rng_state(draws[0])
        np.random.set_state(draws[1])
        random.setstate(draws[2])

    def _survey(self, value: object) -> None:
        def note(part: object) -> object:
            wrapped = isinstance(part, torch.optim.Optimizer)
            if id(part) not in self._places and (wrapped or _is_code(part)):
                self._places[id(part)] = len(self._lasting)
                self._lasting.append(part)
                if wrapped:
                    self._owners.append(part)
            return 0 if id(part) in self._places or isinstance(part, torch.Tensor) else None

        with contextlib.suppress(Exception):  # dump reports it, if a checkpoint is ever due
            _pickle(value, note)


def _pickle(value: object, refer: Callable[[object], object]) -> bytes:
    class Pickler(pickle.Pickler):
        def persistent_id(self, part: object) -> object:
            return refer(part)

    out = io.BytesIO()
    Pickler(out, protocol=4).dump(value)
    return out.getvalue()


def _is_code(value: object) -> bool:
    return isinstance(value, type) or inspect.isroutine(value)


def _is_dtype(value: object) -> bool:
    return isinstance(value, torch.dtype)


def _classes_beside(optimizer: torch.optim.Optimizer) -> list[type]:
    """Returns the classes that its modules define, of which a first step may make a preconditioner or the like."""
    modules = [cls.__module__ for cls in type(optimizer).__mro__[:-1]]
    packages = {name.partition(".")[0] for name in modules} - {"torch"}
    return [
        value
        for name in modules
        for value in vars(sys.modules.get(name, object)).values()
        if isinstance(value, type) and value.__module__.partition(".")[0] in packages
    ]
