"""Any optimizer of the zoo, in a user's own training loop."""

import copy
import os
import signal
import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader

from optzoo._engine import blocks, released, seeds, targets
from optzoo._engine.casts import autocast_type, uncast
from optzoo._engine.losses import LOSSES
from optzoo._engine.network import Inlet, Network
from optzoo.torch._loop.checks import Trained, changed, outline, refuse_distributed
from optzoo.torch._loop.guest import Batch, Guest, find_bench
from optzoo.torch._loop.statistics import Statistics, with_buffers

_STATE_VERSION = 1


class Optimizer:
    """Trains a module with one of bench's optimizers, which runs the forward and backward passes itself.

        opt = optzoo.torch.Optimizer(model, "apo-precond:lr=0.05", loss="cross_entropy", steps=70200, extra=loader)
        for x, y in loader:
            loss = opt.step(x, y)

    Args:
        model: maps a tensor of examples to a tensor of outputs. The parameters that require a gradient at the first
            step are trained, on the device where they are. To train others later, make a new Optimizer.
        spec: NAME or NAME:key=value,key=value, as in `bench list`.
        loss: "cross_entropy", "mse" or "bce".
        steps: the length of the run, which a schedule follows.
        extra: batches (x, y) for a method that draws some of its own, as APO does. It is gone through again and again.
        seed: of dropout and of the optimizer's own draws. By default, it is `torch.initial_seed()`.
        plugins: paths of plugins that have further optimizers.
    """

    def __init__(
        self,
        model: nn.Module,
        spec: str,
        *,
        loss: str,
        steps: int,
        extra: Iterable[Sequence[Tensor]] | None = None,
        seed: int | None = None,
        plugins: Iterable[str | os.PathLike[str]] = (),
    ) -> None:
        if not isinstance(model, nn.Module):
            raise TypeError(f"it takes the nn.Module itself, since it runs the passes; found a {type(model).__name__}")
        if loss not in LOSSES:
            raise ValueError(f"loss is {loss!r}; it must be one of {', '.join(LOSSES)}")
        if not (isinstance(steps, int) and steps >= 1):
            raise ValueError(f"steps is {steps!r}; it must be a whole number from 1")
        self._model, self._spec, self._loss, self._steps = model, spec, loss, steps
        self._seed = (torch.initial_seed() if seed is None else seed) % (1 << 64)
        self._command = [find_bench(), *(f"--plugin={os.fspath(path)}" for path in plugins)]
        self._extra = _Extra(spec, extra)
        self._guest: Guest | None = None
        self._outline: list[object] | None = None
        """The model's, when it was last found to fit the guest."""
        self._taken = 0
        self._evaluating = False
        self._shapes: dict[str, Any] = {}
        """Of one example, once one has been seen."""

    def step(self, x: Tensor, y: Tensor) -> Tensor:
        """Takes a step, and returns the batch's loss before it, as a tensor on the device."""
        if self._taken >= self._steps:
            raise ValueError(f"all {self._steps} steps are taken, and a schedule has ended; give a larger `steps`")
        self._refuse_inside_evaluated("a step")
        now = outline(self._model) if self._guest else None
        if is_altered := now != self._outline:
            self._trained.check_same()
        device = self._guest.device if self._guest else self._device()
        x, y = _moved(self._checked(x, y), device)
        cast_to = autocast_type(device)
        with self._undisturbed(device):
            guest = self._guest or self._take_on(self._start(x, y, torch.empty(0, dtype=torch.uint8)))
            if is_altered and not guest.network.is_current():
                guest = self._take_on(self._restart(guest, x, y))
            self._outline = now
            guest.network.cast_to = cast_to
            loss = guest.step((x, y))
            self._taken += 1
            if guest.averages:
                self._statistics.remember(x)
        return loss

    def state_dict(self) -> dict[str, Any]:
        """Returns what `torch.save` can write. The model's own state_dict must be saved beside it."""
        state = {"version": _STATE_VERSION, "name": self._name(), "seed": self._seed, "steps_taken": self._taken}
        if not self._guest:
            return state
        with self._undisturbed(self._device()):
            state |= self._shapes | {"numerics": self._guest.numerics, "state": self._guest.ask("save")}
            state["forms"] = blocks.encode(self._guest.network.forms)
            if self._guest.averages and self._guest.network.whole.slots and not self._statistics.are_unknown():
                with _at_evaluated_weights(self._guest):
                    state["evaluated_buffers"] = dict(self._statistics.measure())
        return state

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Goes on from a saved state, under this optimizer's settings. It leaves the model's weights as they are."""
        self._refuse_inside_evaluated("load_state_dict")
        if state.get("version") != _STATE_VERSION:
            raise ValueError(f"the state has version {state.get('version')}, and this optzoo reads {_STATE_VERSION}")
        if state["name"] != self._name():
            raise ValueError(f"the state is that of {state['name']}, and this optimizer is {self._name()}")
        if "state" in state:
            x, y = (
                torch.zeros(state[f"{side}_shape"], dtype=state[f"{side}_type"], device=self._device()) for side in "xy"
            )
            with self._undisturbed(self._device()):
                guest = self._start(x, y, state["state"].cpu(), state["seed"], state.get("forms"))
            if guest.numerics != state["numerics"]:
                note = f"{self._name()} has changed since the state was saved, and may read it differently"
                warnings.warn(note, stacklevel=2)
            self._take_on(guest, state.get("evaluated_buffers"))
        else:
            self.close()
            self._guest, self._shapes, self._outline = None, {}, None
        self._seed, self._taken = state["seed"], state["steps_taken"]

    @contextmanager
    def evaluated(self) -> Iterator[None]:
        """Gives the model the weights to test and to ship, and batch-norm's statistics at those weights.

        They differ from those in training only under a method such as Schedule-Free.
        """
        with ExitStack() as undo:
            undo.callback(setattr, self, "_evaluating", self._evaluating)
            self._evaluating = True
            if self._guest:
                if self._guest.averages:
                    self._trained.check_present()
                    if self._taken and self._statistics.are_unknown():
                        note = "the state has no batch-norm statistics for the evaluated weights; take some steps first"
                        warnings.warn(note, stacklevel=3)
                with self._undisturbed(self._device()):
                    undo.enter_context(_at_evaluated_weights(self._guest))
                    undo.enter_context(with_buffers(self._model, self._statistics.measure()))
            yield

    def close(self) -> None:
        """Ends the optimizer's processes now, and not when it is collected."""
        if self._guest:
            self._guest.dismiss()

    def _name(self) -> str:
        return self._spec.partition(":")[0].strip()

    def _device(self) -> torch.device:
        return next((p.device for p in self._model.parameters() if p.requires_grad), torch.device("cpu"))

    def _refuse_inside_evaluated(self, what: str) -> None:
        if self._evaluating:
            raise RuntimeError(f"{what} can't be inside `with evaluated()`, whose end puts the earlier weights back")

    def _checked(self, x: Tensor, y: Tensor) -> Batch:
        if torch.is_inference_mode_enabled():
            raise RuntimeError("a step needs gradients, and can't be taken under torch.inference_mode")
        if not (isinstance(x, Tensor) and isinstance(y, Tensor)):
            raise TypeError(f"a batch is two tensors; found a {type(x).__name__} and a {type(y).__name__}")
        if not (x.ndim and y.ndim and len(x) == len(y) > 0):
            raise ValueError(f"x is {list(x.shape)} and y is {list(y.shape)}; each needs a row for every example")
        if self._loss == "cross_entropy" and y.is_floating_point():
            raise ValueError(f"y is {y.dtype}, and cross_entropy takes the index of each class, as an integer")
        if (first := self._shapes.get("y_shape")) and list(y.shape[1:]) != first[1:]:
            raise ValueError(f"y is {list(y.shape)}, and was {first} at first; only the number of examples may change")
        if y.is_cpu or (y.is_cuda and not self._guest):  # to look at a GPU's in every step would be to wait
            targets.check_values("y", y, self._loss)
        return x, y

    def _start(
        self, x: Tensor, y: Tensor, saved: Tensor, seed: int | None = None, forms: blocks.EncodedForms | None = None
    ) -> Guest:
        if x.device.type not in ("cpu", "cuda", "meta"):
            raise ValueError(f"the model is on {x.device.type}, and it must be on the CPU or on CUDA")
        refuse_distributed(self._model)
        inlet = Inlet(x.shape[1:], x.dtype, memory_format=torch.preserve_format)
        network = Network(self._model, inlet, torch.cat([x[:3]] * 3)[:3], users=True, forms=forms)
        if len(saved) and not forms:
            forms = blocks.encode(released.forms_by_class(network))
            network = Network(self._model, inlet, network.sample, users=True, forms=forms)
        has_classes = self._loss == "cross_entropy"
        findings = network.describe(y[0].numel() if has_classes and y[0].numel() > 1 else 0)
        layout = findings["Layout"]
        if not has_classes and layout["Outputs"] != y[0].numel():
            raise ValueError(f"the model gives {layout['Outputs']} outputs for an example, and y has {y[0].numel()}")
        targets.check_shape(network.output_shape, len(network.sample), y.shape[1:], self._loss)
        layout |= {"BufferSize": 0, "Buffers": []}  # they stay the model's own business
        spec = released.resumable(self._spec) if len(saved) else self._spec
        order = {"Optimizer": spec, "Loss": self._loss, "Steps": self._steps, "Rows": len(x)}
        order |= findings | {"Seed": self._seed if seed is None else seed}
        extra, device = self._extra, network.device
        guest = Guest(network, order, saved, self._command, lambda rows: _moved(extra.take(rows), device))
        self._shapes = {"x_shape": list(x.shape), "x_type": x.dtype, "y_shape": list(y.shape), "y_type": y.dtype}
        return guest

    def _restart(self, old: Guest, x: Tensor, y: Tensor) -> Guest:
        """Carries the state over to a model in which something else than the trained parameters has changed."""
        forms = blocks.renamed(old.network.forms, old.network.whole.places, self._model)
        new = self._start(x, y, old.ask("save"), forms=blocks.encode(forms))
        if _arrangement(new.network) != _arrangement(old.network):
            new.dismiss()
            raise changed("the parameters changed their order")
        return new

    def _take_on(self, guest: Guest, evaluated_buffers: Mapping[str, Tensor] | None = None) -> Guest:
        self.close()
        self._guest, self._trained, self._outline = guest, Trained(self._model), None
        self._statistics = Statistics(guest.network, evaluated_buffers)
        return guest

    @contextmanager
    def _undisturbed(self, device: torch.device) -> Iterator[None]:
        """Keeps the user's random numbers, and puts a first Ctrl-C off: half a step would be the optimizer's end."""
        heard: list[int] = []

        def hear(number: int, _: object) -> None:
            heard.append(number)
            signal.signal(signal.SIGINT, usual)

        usual = signal.getsignal(signal.SIGINT)
        if listens := callable(usual) and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, hear)
        try:
            with seeds.kept(device), uncast(device):
                yield
        finally:
            if listens:
                signal.signal(signal.SIGINT, usual)
        if heard:
            signal.raise_signal(signal.SIGINT)


@contextmanager
def _at_evaluated_weights(guest: Guest) -> Iterator[None]:
    network = guest.network
    own, evaluated = network.weights(), guest.ask("evaluate").view(torch.float32).to(network.device)
    network.load(network.whole, network.whole.views(evaluated))
    try:
        yield
    finally:
        network.load(network.whole, network.whole.views(own))


def _arrangement(network: Network) -> list[object]:
    return [(id(place.tensor), place.offset, place.strides) for place in network.whole.places]


def _moved(batch: Batch, device: torch.device) -> Batch:
    """Returns a copy, since the user may refill a batch's memory as soon as the step returns."""

    def moved(x: Tensor) -> Tensor:
        if x.is_cpu and device.type == "cuda":
            # The GPU reads it later. PyTorch keeps pinned memory that nobody holds until then.
            return torch.empty_like(x, pin_memory=True).copy_(x).to(device, non_blocking=True)
        return x.to(device, copy=True)

    return moved(batch[0].detach()), moved(batch[1].detach())


class _Extra:
    """Cuts batches of any size from a loader's."""

    def __init__(self, spec: str, loader: Iterable[Sequence[Tensor]] | None) -> None:
        self._batches = self._endlessly(spec, loader)
        self._left: list[Sequence[Tensor]] = []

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
