"""Serves a `torch.optim.Optimizer` class as it is.

from optzoo.torch import adapt

optzoo.serve(adapt(torch.optim.NAdam, "nadam"))
"""

import inspect
import os
import random
import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import torch

from optzoo._host import Setup, Step
from optzoo._optimizer import Optimizer
from optzoo._signature import Arguments, keywords
from optzoo._tensor import Array, arrays
from optzoo.rule import Schedule

__all__ = ["Groups", "adapt"]

Groups = Callable[[dict[str, torch.nn.Parameter]], Iterable[Any]]


def adapt(
    cls: type[torch.optim.Optimizer],
    name: str,
    /,
    *,
    closure: bool | None = None,
    groups: Groups | None = None,
    **arguments: object,
) -> Optimizer:
    """Returns an optimizer to pass to `optzoo.serve`, which runs cls on copies of the host's parameters.

    Each argument of cls whose default is a number or a flag is a hyperparameter, and a tuple is several: betas gives
    beta1 and beta2. lr is tuned from a hundredth of its default to a hundred times it, and follows the usual schedule.

    Args:
        closure: whether `step` is given a closure. By default, it is if it requires one. `.grad` is set either way.
        groups: makes the constructor's first argument, such as parameter groups, from the parameters by name.
        arguments: for the constructor. A number or flag is a new default, `optzoo.real` and its kin declare the
            hyperparameter in full, and anything else is passed as it is.
    """
    if not isinstance(cls, type):
        raise TypeError(f'adapt takes a class, as in adapt(torch.optim.Adam, "mine"), not a {type(cls).__name__}')
    if closure is None:
        declared = inspect.signature(cls.step).parameters.get("closure")
        closure = declared is not None and declared.default is declared.empty
    return _Adapter(cls, name, closure, groups or (lambda named: list(named.values())), Arguments(cls, arguments))


class _Adapter(Optimizer):
    external_state = True

    def __init__(
        self, cls: type[torch.optim.Optimizer], name: str, closure: bool, groups: Groups, arguments: Arguments
    ) -> None:
        self.name = name
        self.summary = f"{cls.__qualname__}, run by PyTorch"
        self.numerics = zlib.crc32(torch.__version__.encode())
        self._class, self._takes_closure, self._groups, self._arguments = cls, closure, groups, arguments
        # A class with a warm-up or schedule of its own keeps the names.
        schedule, own = Schedule(), vars(arguments).keys()
        self._schedule = schedule if "lr" in own and own.isdisjoint(vars(schedule)) else None

    def _classes(self) -> Sequence[type]:
        return (*super()._classes(), *self._class.__mro__)

    def setup(self, s: Setup) -> None:
        _behave_like_the_host(s)
        self._model = _Copies(s)
        groups = list(self._groups(self._model.named))
        if not groups:
            s.refuse("it takes none of this model's parameters")
            return
        self._optimizer: Any = self._class(groups, **keywords(self._arguments))  # type: ignore[arg-type]
        self._peaks: list[Any] = [group.get("lr") for group in self._optimizer.param_groups]

        trained = {p for group in self._optimizer.param_groups for p in group["params"]}
        if left_out := [name for name, p in self._model.named.items() if p not in trained]:
            s.warn(f"{len(left_out)} of {len(self._model.named)} tensors are not trained, such as {left_out[0]}")

        # Schedule-free optimizers swap the parameters for an average in eval(), and back in train().
        self._average = None
        if hasattr(self._optimizer, "train") and hasattr(self._optimizer, "eval"):
            self._optimizer.train()
            self._average = s.state("average", s.params.shape).set(s.params)
            s.evaluate_at(self._average)

    def step(self, s: Step) -> None:
        if self._schedule and (self._schedule.warmup or self._schedule.schedule != "constant"):
            for group, peak in zip(self._optimizer.param_groups, self._peaks, strict=True):
                group["lr"] = self._schedule.apply(peak, s)

        loss, gradient = s.batch.gradient(s.params)
        g, _ = arrays(gradient, s.params)
        self._model.pull()
        self._model.set_gradients(g)

        def closure() -> torch.Tensor:
            # Most optimizers first ask at the point whose gradient is known, and shouldn't pay for it twice.
            if self._model.differs():
                self._model.push()
                with s.scope():
                    new_loss, new_gradient = s.batch.gradient(s.params)
                    loss.set(new_loss)
                    gradient.set(new_gradient)
            value = loss.read()
            self._model.set_gradients(g)
            return torch.tensor(value)

        if self._takes_closure:
            self._optimizer.step(closure)
        else:
            self._optimizer.step()
        self._model.push()

        if self._average is not None and s._ends_grant:
            self._optimizer.eval()
            self._model.write_to(self._average.numpy())
            self._optimizer.train()


class _Copies:
    """Contiguous parameters that PyTorch owns. The host's are strided, so `.view(-1)` and `p.data = x` would fail."""

    def __init__(self, s: Setup) -> None:
        self._layout = s.parameters
        self._theta = self._views(s.params.numpy())
        self._params = [torch.nn.Parameter(_dense_copy(view)) for view in self._theta]
        self.named = {parameter.name: p for parameter, p in zip(self._layout, self._params, strict=True)}

    def pull(self) -> None:
        """Takes the host's values, which a 16-bit task has rounded."""
        for p, view in zip(self._params, self._theta, strict=True):
            p.data.copy_(view)

    def push(self) -> None:
        self._write(self._theta)

    def write_to(self, column: Array) -> None:
        self._write(self._views(column))

    def differs(self) -> bool:
        return not all(torch.equal(p, view) for p, view in zip(self._params, self._theta, strict=True))

    def set_gradients(self, column: Array) -> None:
        # Each is a new tensor, as after zero_grad(): an optimizer may have kept the last one.
        for p, view in zip(self._params, self._views(column), strict=True):
            p.grad = _dense_copy(view)

    def _write(self, views: Sequence[torch.Tensor]) -> None:
        for p, view in zip(self._params, views, strict=True):
            view.copy_(p.data)

    def _views(self, column: Array) -> list[torch.Tensor]:
        return [torch.from_numpy(parameter.of(column)) for parameter in self._layout]


def _dense_copy(view: torch.Tensor) -> torch.Tensor:
    return view.clone(memory_format=torch.contiguous_format)


def _behave_like_the_host(s: Setup) -> None:
    # OpenMP's idle threads spin, on the cores that the host needs for the next gradient.
    if "OMP_NUM_THREADS" not in os.environ:
        torch.set_num_threads(1)
    torch.set_flush_denormal(True)

    # A plugin is not told the trial's seed, but the host's draws follow it.
    with s.scope():
        seed = zlib.crc32(s.normal((2, 1)).numpy().tobytes())
    torch.manual_seed(seed)
    np.random.seed(seed)
    random.seed(seed)
