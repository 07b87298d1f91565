"""Any optimizer of the zoo, in a user's own training loop."""

import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, NamedTuple, TypeVar, overload

import torch
from torch import Tensor, nn

from optzoo._engine import blocks, seeds, targets
from optzoo._engine.batches import Batch
from optzoo._engine.casts import autocast_type, uncast
from optzoo._engine.losses import LOSSES
from optzoo._engine.network import Inlet, Network, copy_all
from optzoo._engine.objective import LossNetwork, Objective
from optzoo._engine.user import Mistake
from optzoo.torch._loop import groups, released
from optzoo.torch._loop.batches import Extra, Pair, Samples, moved_pair, packed
from optzoo.torch._loop.by_class import forms_by_class
from optzoo.torch._loop.checks import Trained, changed, is_in_process_group, outline, refuse_distributed
from optzoo.torch._loop.guest import Guest, Host, find_bench
from optzoo.torch._loop.on_batches import BatchGuest, LossGuest, PairGuest
from optzoo.torch._loop.on_gradients import GradientGuest, needs_more
from optzoo.torch._loop.statistics import Statistics

_SNAPSHOT_KEYS = {1: "state", 2: "snapshot"}
"""Where each version of a state has bench's bytes. Version 2 leaves "state" to PyTorch."""
_NO_STATISTICS = (
    "there are no batch-norm statistics for the evaluated weights; run some batches through the model in training mode "
    "inside evaluated(), or with a built-in loss take some steps with step(x, y) first"
)
_Loss = TypeVar("_Loss")
_Guest = TypeVar("_Guest", bound=Guest)
_Start = Callable[[Tensor, int, blocks.EncodedForms | None], _Guest]
"""Takes bench's bytes, the seed and the forms of a state."""
LossFunction = Callable[[Any, Any], object]


class _Settings(NamedTuple):
    model: nn.Module
    spec: str
    loss: str | LossFunction | None
    likelihood: str
    steps: int | None
    extra: Extra
    roles: dict[str, str]
    plugins: list[str]
    has_seed: bool
    has_needs: bool
    """Whether the optimizer says that it needs more than losses and gradients."""
    rate: float
    """The spec's learning rate. That of param_groups reaches the optimizer as a multiple of it."""


class Optimizer(torch.optim.Optimizer):
    """Trains a module with one of bench's optimizers.

    A method that needs only gradients is used as any other optimizer is:

        opt = optzoo.torch.Optimizer(model, "soap:lr=3e-3")
        loss.backward()
        opt.step()

    Any method can instead be given the batch, and run the forward and backward passes itself:

        opt = optzoo.torch.Optimizer(model, "apo-precond:lr=0.05", loss="cross_entropy", extra=loader)
        loss = opt.step(x, y)

    Args:
        model: its parameters that require a gradient at the first step are trained, on the device where they are.
            To train others later, make a new Optimizer.
        spec: NAME or NAME:key=value,key=value, as in `bench list`.
        loss: "cross_entropy", "mse" or "bce" for `step(x, y)`, or a function of the model and a batch of any structure
            for `step(batch)`. That returns the loss, or a dict with "loss", "output" and "target".
        likelihood: "cross_entropy", "mse" or "bce": what the function's output means to a method such as APO.
        steps: the length of the run, for a schedule in the spec.
        extra: batches for a method that draws some of its own, as APO does. It is gone through again and again.
        seed: of dropout and of the optimizer's own draws. By default, it is `torch.initial_seed()`, or 0 for a plain
            step in a distributed run, whose processes must all draw the same.
        roles: "input", "hidden", "output", "embedding" or "vector", by patterns of names, in place of those found.
        plugins: paths of plugins that have further optimizers.
    """

    _guest: Guest | None = None
    _idle_host: Host | None = None
    _outline: list[object] | None = None
    """The model's, when it was last found to fit the guest."""
    _pending: Mapping[str, Any] | None = None
    """A state that waits: for the model to be unpickled too, or for a batch on which to run the loss function."""
    _evaluating = False

    def __init__(
        self,
        model: nn.Module,
        spec: str,
        *,
        loss: str | LossFunction | None = None,
        likelihood: str | None = None,
        steps: int | None = None,
        extra: Iterable[Any] | None = None,
        seed: int | None = None,
        roles: Mapping[str, str] | None = None,
        plugins: Iterable[str | os.PathLike[str]] = (),
    ) -> None:
        if not isinstance(model, nn.Module):
            found = f"it takes the nn.Module itself, to know its layers; found a {type(model).__name__}"
            raise TypeError(f"{found}. In place of parameter groups, {groups.SPEC_INSTEAD}")
        if not (loss is None or callable(loss) or loss in LOSSES):
            raise ValueError(f"loss is {loss!r}; it must be a function, or one of {', '.join(LOSSES)}")
        if str(getattr(loss, "__module__", "")).startswith("torch.nn."):
            raise ValueError(
                "loss is one of PyTorch's, which takes outputs and targets; "
                f"it must be a function of the model and a batch, or one of {', '.join(LOSSES)}"
            )
        if likelihood is not None and not (callable(loss) and likelihood in LOSSES):
            raise ValueError(f"likelihood is {likelihood!r}; it takes a loss function, and one of {', '.join(LOSSES)}")
        if steps is not None and not (isinstance(steps, int) and steps >= 1):
            raise ValueError(f"steps is {steps!r}; it must be a whole number from 1")
        flags = [f"--plugin={os.fspath(path)}" for path in plugins]
        self._idle_host = host = Host([find_bench(), *flags], spec)
        options = loss, likelihood or "", steps, Extra(spec, extra), dict(roles or {}), flags, seed is not None
        self._given = _Settings(model, spec, *options, host.has_needs, host.rate)
        self._seed = (torch.initial_seed() if seed is None else seed) % (1 << 64)
        self._taken = 0
        self._shapes: dict[str, Any] = {}
        """Of one example, once one has been seen."""
        self._parameters = list(model.parameters())
        super().__init__(self._parameters, {"lr": host.rate})

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        if self.param_groups:
            raise ValueError(groups.ONE_GROUP)
        super().add_param_group(param_group)

    @overload  # type: ignore[override]
    def step(self, x: Tensor, y: Tensor) -> Tensor: ...
    @overload
    def step(self, closure: Callable[[], _Loss]) -> _Loss: ...  # type: ignore[overload-overlap]
    @overload
    def step(self, closure: None = None) -> None: ...
    @overload
    def step(self, batch: object, /) -> Tensor: ...

    def step(self, x: Any = None, y: Any = None, *, closure: Callable[[], Any] | None = None) -> Any:  # type: ignore[misc]
        """Takes a step.

        With a batch, it returns the batch's loss before the step, as a tensor on the device, and leaves `.grad` alone.
        Without one it reads `.grad`, after calling the closure if there is one, whose result it returns.
        """
        self._refuse_inside_evaluated("a step")
        self._load_pending()
        if (steps := self._given.steps) and self._taken >= steps:
            raise ValueError(f"all {steps} steps are taken, and a schedule has ended; give a larger `steps`")
        if y is not None or not (x is None or callable(x)):
            return self._step_on_batch(x, y)
        with torch.enable_grad():
            loss = evaluate() if (evaluate := closure or x) else None
        self._step_on_gradients()
        return loss

    def _step_on_gradients(self) -> None:
        factor, now = self._rate_factor(), self._checked_outline(may_freeze=True)
        if self._given.has_needs:
            raise needs_more(self._given.spec)
        if not self._guest and not self._given.has_seed and is_in_process_group():
            self._seed = 0
        with _uninterrupted(), uncast(self._step_device()):
            if not isinstance(guest := self._guest, GradientGuest):
                guest = self._replace_guest(self._start_on_gradients)
            self._outline = now
            self._taken += guest.step(factor)

    def _step_on_batch(self, x: Any, y: Any) -> Tensor:
        factor, now = self._rate_factor(), self._checked_outline(may_freeze=False)
        device = self._step_device()
        batch, start = self._admit(x, y, device)
        cast_to = autocast_type(device)
        with _undisturbed(device):
            guest = self._guest
            if not (isinstance(guest, BatchGuest) and (now == self._outline or guest.network.is_current())):
                guest = self._replace_guest(start)
            self._outline = now
            guest.network.cast_to = cast_to
            loss = guest.step(batch, factor)
            self._taken += 1
            if guest.averages and isinstance(guest, PairGuest):
                self._statistics.remember(guest.network, batch[0])
        return loss

    def state_dict(self) -> dict[str, Any]:
        """Returns what `torch.save` can write. The model's own state_dict must be saved beside it."""
        self._load_pending()
        state = super().state_dict() | {"version": max(_SNAPSHOT_KEYS), "name": self._name(), "lr": self._given.rate}
        state |= {"seed": self._seed, "steps_taken": self._taken}
        if not (guest := self._guest):
            return state | self._pending_without_groups()
        with _undisturbed(self._device()):
            state |= self._shapes | {"numerics": guest.host.numerics, "snapshot": guest.ask("save")}
            state |= {"forms": blocks.encode(guest.forms), "averages": guest.averages}
            if guest.averages and self._statistics.are_known():
                with _holding(guest.evaluated_weights()):
                    state["evaluated_buffers"] = dict(self._statistics.measure())
        return state

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Goes on from a saved state, under this optimizer's spec. It leaves the model's weights as they are."""
        state = state_dict
        self._refuse_inside_evaluated("load_state_dict")
        if "version" not in state:
            raise ValueError("the state was not saved by an optzoo.torch.Optimizer, and no other can be loaded")
        if state["version"] not in _SNAPSHOT_KEYS:
            raise ValueError(f"the state has version {state['version']}, and this optzoo reads 1 and 2")
        if state["name"] != self._name():
            raise ValueError(f"the state is that of {state['name']}, and this optimizer is {self._name()}")
        has_begun = _SNAPSHOT_KEYS[state["version"]] in state
        if has_begun and (start := self._way_to_resume(state)):
            with _undisturbed(self._device()):
                self._resume(state, start)
        else:
            if self._guest:
                self._guest.host.dismiss()
            self._guest, self._shapes, self._outline = None, {}, None
            self._pending = state if has_begun else None
        self._seed, self._taken = state["seed"], state["steps_taken"]
        if "param_groups" in state:
            # Whether the parameters fit is for bench to say. The group also lists frozen ones, which may differ.
            group = groups.rescaled(state["param_groups"][0], state["lr"], self._given.rate)
            group["params"] = list(range(len(self.param_groups[0]["params"])))
            super().load_state_dict({"state": {}, "param_groups": [group]})

    def __getstate__(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("_given", "_seed", "_taken", "_shapes", "_parameters")}
        return super().__getstate__() | own | {"_pending": self.state_dict()}

    @contextmanager
    def evaluated(self) -> Iterator[None]:
        """Gives the model the weights to test and to ship, and batch-norm's statistics at those weights.

        They differ from those in training only under a method such as Schedule-Free.
        """
        self._load_pending()
        if self._pending and self._pending.get("averages"):
            raise RuntimeError("the state is read at the next step, and the evaluated weights are not known until then")
        with ExitStack() as undo:
            undo.callback(setattr, self, "_evaluating", self._evaluating)
            self._evaluating = True
            if self._guest and self._guest.averages:
                self._trained.check_present()
                if self._taken and self._statistics.are_missing():
                    warnings.warn(_NO_STATISTICS, stacklevel=3)
                with _undisturbed(self._device()):
                    undo.enter_context(_holding(self._guest.evaluated_weights()))
                    measured, buffers = self._statistics.measure(), self._given.model.named_buffers()
                    undo.enter_context(_holding({x: measured[name] for name, x in buffers if name in measured}))
            yield

    def close(self) -> None:
        """Ends the optimizer's processes now, and not when it is collected."""
        if self._idle_host:
            self._idle_host.dismiss()
            self._idle_host = None
        if self._guest:
            self._guest.host.dismiss()

    def _name(self) -> str:
        return self._given.spec.partition(":")[0].strip()

    def _device(self) -> torch.device:
        return next((p.device for p in self._given.model.parameters() if p.requires_grad), torch.device("cpu"))

    def _step_device(self) -> torch.device:
        return self._guest.device if self._guest else self._device()

    def _rate_factor(self) -> float:
        return groups.learning_rate(self.param_groups, self._parameters) / self._given.rate

    def _load_pending(self) -> None:
        if self._pending:
            self.load_state_dict(self._pending_without_groups())

    def _pending_without_groups(self) -> dict[str, Any]:
        """The groups have been loaded, and a scheduler may have changed them since."""
        return {key: x for key, x in (self._pending or {}).items() if key not in ("param_groups", "lr")}

    def _refuse_inside_evaluated(self, what: str) -> None:
        if self._evaluating:
            raise RuntimeError(f"{what} can't be inside `with evaluated()`, whose end puts the earlier weights back")

    def _checked_outline(self, may_freeze: bool) -> list[object]:
        if (now := outline(self._given.model)) != self._outline:
            if self._guest:
                self._trained.check_same(may_freeze)
            self._parameters = list(self._given.model.parameters())
            self.param_groups[0]["params"] = list(self._parameters)
        return now

    def _admit(self, x: Any, y: Any, device: torch.device) -> tuple[Any, _Start[BatchGuest]]:
        """Returns the batch on the device, and what starts a guest on it."""
        if not (loss := self._given.loss):
            raise ValueError('a step that is given its batch needs the loss: give Optimizer one, as in loss="mse"')
        if torch.is_inference_mode_enabled():
            raise RuntimeError("a step needs gradients, and can't be taken under torch.inference_mode")
        if callable(loss):
            batch = packed(x if y is None else (x, y), device)
            return batch, partial(self._start_on_function, loss, batch)
        pair = moved_pair(self._checked(loss, x, y), device)
        return pair, partial(self._start_on_pair, loss, pair)

    def _checked(self, loss: str, x: Tensor, y: Tensor) -> Pair:
        if not (isinstance(x, Tensor) and isinstance(y, Tensor)):
            found = f"found a {type(x).__name__} and a {type(y).__name__}"
            raise TypeError(f"a batch is two tensors, unless loss is a function; {found}")
        if not (x.ndim and y.ndim and len(x) == len(y) > 0):
            raise ValueError(f"x is {list(x.shape)} and y is {list(y.shape)}; each needs a row for every example")
        if loss == "cross_entropy" and y.is_floating_point():
            raise ValueError(f"y is {y.dtype}, and cross_entropy takes the index of each class, as an integer")
        if (first := self._shapes.get("y_shape")) and list(y.shape[1:]) != first[1:]:
            raise ValueError(f"y is {list(y.shape)}, and was {first} at first; only the number of examples may change")
        if y.is_cpu or (y.is_cuda and not self._guest):  # to look at a GPU's in every step would be to wait
            targets.check_values("y", y, loss)
        return x, y

    def _new_host(self) -> Host:
        if (kind := self._device().type) not in ("cpu", "cuda", "meta"):
            raise ValueError(f"the model is on {kind}, and it must be on the CPU or on CUDA")
        idle, self._idle_host = self._idle_host, None
        return idle or Host([find_bench(), *self._given.plugins], self._given.spec)

    def _order(self, saved: Tensor, seed: int) -> dict[str, Any]:
        spec = released.resumable(self._given.spec) if len(saved) else self._given.spec
        return {"Optimizer": spec, "Steps": self._given.steps or 0, "Seed": seed, "Roles": self._given.roles}

    def _start_on_gradients(self, saved: Tensor, seed: int, forms: blocks.EncodedForms | None) -> GradientGuest:
        model = self._given.model
        refuse_distributed(model, has_gradients=True)
        found = blocks.decode(forms, model) if forms else forms_by_class(model)
        guest = GradientGuest(self._new_host(), model, found, self._order(saved, seed), saved)
        self._shapes = {}
        return guest

    def _network(self, x: Tensor, forms: blocks.EncodedForms | None) -> Network:
        inlet = Inlet(x.shape[1:], x.dtype, memory_format=torch.preserve_format)
        return Network(self._given.model, inlet, torch.cat([x[:3]] * 3)[:3], users=True, forms=forms)

    def _start_on_pair(
        self, loss: str, pair: Pair, saved: Tensor, seed: int, forms: blocks.EncodedForms | None
    ) -> BatchGuest:
        (x, y), host = pair, self._new_host()
        refuse_distributed(self._given.model, has_gradients=False)
        network, has_classes = self._network(x, forms), loss == "cross_entropy"
        findings = _described(network, y[0].numel() if has_classes and y[0].numel() > 1 else 0)
        if not has_classes and (outputs := findings["Layout"]["Outputs"]) != y[0].numel():
            raise ValueError(f"the model gives {outputs} outputs for an example, and y has {y[0].numel()}")
        targets.check_shape(network.output_shape, len(network.sample), y.shape[1:], loss)
        order = self._order(saved, seed) | findings | {"Loss": loss, "Rows": len(x)}
        guest = PairGuest(host, network, order, saved, self._given.extra)
        self._shapes = {"x_shape": list(x.shape), "x_type": x.dtype, "y_shape": list(y.shape), "y_type": y.dtype}
        return guest

    def _start_on_function(
        self, loss: LossFunction, batch: Batch, saved: Tensor, seed: int, forms: blocks.EncodedForms | None
    ) -> BatchGuest:
        model, host, objective = self._given.model, self._new_host(), Objective("loss", loss, self._given.likelihood)
        refuse_distributed(model, has_gradients=False)
        try:
            network = LossNetwork(model, objective, Samples(batch, cuts=True), self._device(), forms)
        except Mistake:  # the batch may have lists beside its tensors
            network = LossNetwork(model, objective, Samples(batch, cuts=False), self._device(), forms)
        order = self._order(saved, seed) | _described(network, 0)
        order |= {"Loss": objective.likelihood, "HasLossFunction": True, "Rows": batch.examples}
        return LossGuest(host, network, order, saved, self._given.extra)

    def _way_to_resume(self, state: Mapping[str, Any]) -> _Start[Guest] | None:
        """Returns None if that takes a batch."""
        loss = self._given.loss
        if isinstance(loss, str) and "x_shape" in state:
            return partial(self._start_on_pair, loss, (self._zeros(state, "x"), self._zeros(state, "y")))
        return None if loss and self._given.has_needs else self._start_on_gradients

    def _zeros(self, state: Mapping[str, Any], side: str) -> Tensor:
        return torch.zeros(state[f"{side}_shape"], dtype=state[f"{side}_type"], device=self._device())

    def _resume(self, state: Mapping[str, Any], start: _Start[_Guest]) -> _Guest:
        forms = state.get("forms") or blocks.encode(released.forms_of(self._network(self._zeros(state, "x"), None)))
        guest = start(state[_SNAPSHOT_KEYS[state["version"]]].cpu(), state["seed"], forms)
        if guest.host.numerics != state["numerics"]:
            note = f"{self._name()} has changed since the state was saved, and may read it differently"
            warnings.warn(note, stacklevel=3)
        self._take_on(guest, state.get("evaluated_buffers"))
        return guest

    def _replace_guest(self, start: _Start[_Guest]) -> _Guest:
        """Carries any state over to the other kind of step, or to a model that has changed around its parameters."""
        if self._pending:
            return self._resume(self._pending, start)
        if old := self._guest:
            forms = blocks.renamed(old.forms, old.places, self._given.model)
            new = start(old.ask("save"), self._seed, blocks.encode(forms))
            if _arrangement(new) != _arrangement(old):
                new.host.dismiss()
                raise changed("the parameters changed their order")
        else:
            new = start(torch.empty(0, dtype=torch.uint8), self._seed, None)
        self._take_on(new)
        return new

    def _take_on(self, guest: Guest, evaluated_buffers: Mapping[str, Tensor] | None = None) -> None:
        self.close()
        self._guest, self._trained, self._outline = guest, Trained(self._given.model), None
        self._statistics, self._pending = Statistics(self._given.model, evaluated_buffers), None


def _described(network: Network, context: int) -> dict[str, Any]:
    findings = network.describe(context)
    findings["Layout"] |= {"BufferSize": 0, "Buffers": []}  # they stay the model's own business
    return findings


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Puts a first Ctrl-C off: half a step would be the optimizer's end."""
    heard: list[int] = []

    def hear(number: int, _: object) -> None:
        heard.append(number)
        signal.signal(signal.SIGINT, usual)

    usual = signal.getsignal(signal.SIGINT)
    if listens := callable(usual) and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, hear)
    try:
        yield
    finally:
        if listens:
            signal.signal(signal.SIGINT, usual)
    if heard:
        signal.raise_signal(signal.SIGINT)


@contextmanager
def _undisturbed(device: torch.device) -> Iterator[None]:
    """Is for work that may run the model. It keeps the user's random numbers."""
    with _uninterrupted(), seeds.kept(device), uncast(device):
        yield


@contextmanager
def _holding(values: Mapping[Tensor, Tensor]) -> Iterator[None]:
    """Gives a model's tensors other values for a while."""

    def load(sources: Iterable[Tensor]) -> None:
        copy_all([x.data for x in values], list(sources))
        torch.clear_autocast_cache()

    own = [x.data.clone() for x in values]
    try:
        load(values.values())
        yield
    finally:
        load(own)


def _arrangement(guest: Guest) -> list[object]:
    return [(id(place.tensor), place.offset, place.strides) for place in guest.places]
