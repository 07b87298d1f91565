"""A forward pass, and its derivatives in both directions."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from enum import Flag, auto

import torch
from torch import Tensor, nn
from torch.autograd import forward_ad
from torch.nn.attention import SDPBackend, sdpa_kernel

from . import scaling, taps
from .blocks import Block
from .calls import Call
from .link import fetch
from .network import Network, Span, on_copies
from .user import is_out_of_memory


class Extra(Flag):
    """What a pass can give only if it ran for that, at some cost."""

    LAYERS = auto()
    TANGENTS = auto()
    INPUT_DERIVATIVE = auto()


class Pass:
    def __init__(
        self, network: Network, span: Span, weights: Sequence[Tensor], x: Tensor, seed: int, holder: object = None
    ) -> None:
        self.network, self.span, self.examples = network, span, len(x)
        self._weights, self._input, self._seed = weights, x, seed
        self._holder = holder or object()
        self.batch, self.observed = 0, False
        """The host's index of its batch, and whether the host takes it to have signals."""

    @torch.enable_grad()
    def run(self, extras: Extra, track: bool = False) -> None:
        """Running again gives the same output, since the seed is the same."""
        network, self.extras = self.network, extras
        network.load(self.span, self._weights, self._holder)
        differentiable = Extra.INPUT_DERIVATIVE in extras and self._input.is_floating_point()
        self.input = self._input.detach().requires_grad_(differentiable)
        self.calls: dict[Tensor, list[Call]] = {}
        self._signals: dict[Tensor, list[Tensor]] = {}
        self._transposed: tuple[Tensor, list[Tensor | None]] | None = None
        with self._surroundings(track) as context:
            if Extra.LAYERS in extras:
                blocks = [block for stage in self.span.stages for block in network.stages[stage].blocks]
                self.calls = context.enter_context(taps.Tap({b.weight for b in blocks if b.batch_axes})).calls
            self.output = self._forward(self.input)

    def _forward(self, x: Tensor) -> Tensor:
        return self.network.run(self.span, x, self._seed)

    def _differentiated(self, gradient: Tensor) -> Tensor:
        """Returns what a backward pass from that gradient starts at."""
        return self.output

    def _surroundings(self, track: bool) -> ExitStack:
        context = ExitStack()
        if not track and self.span.slots:
            context.enter_context(on_copies(self.span.slots))
        if Extra.LAYERS in self.extras or Extra.TANGENTS in self.extras:
            context.enter_context(taps.uncompiled())
        if Extra.TANGENTS in self.extras:
            context.enter_context(_twice_differentiable(self.network.recurrent))
        return context

    def _parameters(self) -> list[Tensor]:
        return [place.tensor for place in self.span.places]

    def _pull(self, ys: Sequence[Tensor], xs: Sequence[Tensor], dys: Sequence[Tensor], **how: bool) -> list[Tensor]:
        """Returns a gradient for each x. That of one which no y depends on is 0."""
        if xs and dys and not how.get("create_graph") and self.network.uses_float16(self.span, self.output):
            return scaling.scaled(lambda dys: self._gradients(ys, xs, dys, retain_graph=True), dys)
        return self._gradients(ys, xs, dys, **how)

    def _gradients(
        self, ys: Sequence[Tensor], xs: Sequence[Tensor], dys: Sequence[Tensor], **how: bool
    ) -> list[Tensor]:
        self.network.load(self.span, self._weights, self._holder)
        leaves = [x for x in xs if x.requires_grad]
        found: dict[Tensor, Tensor | None] = {}
        if leaves and any(y.requires_grad for y in ys):
            # A user's module may run forward again from a checkpoint.
            with self._surroundings(track=False) if self.network.users else nullcontext():
                gradients = self.network.call(torch.autograd.grad, ys, leaves, dys, allow_unused=True, **how)
            found = dict(zip(leaves, gradients, strict=True))
        return [torch.zeros_like(x) if (g := found.get(x)) is None else g.to_dense() for x in xs]

    def backward(
        self, d_output: Tensor, of_weights: bool, of_input: bool, of_layers: bool, last: bool
    ) -> tuple[list[Tensor], list[Tensor]]:
        """Returns the gradients of the weights and of the input, if they are wanted, and keeps those of the layers."""
        weights, inputs = self._parameters() if of_weights else [], [self.input] if of_input else []
        outputs = [call.output for calls in self.calls.values() for call in calls] if of_layers else []
        root = self._differentiated(d_output)
        found = iter(self._pull([root], [*outputs, *inputs, *weights], [d_output], retain_graph=not last))
        self._signals = {weight: [next(found) for _ in calls] for weight, calls in self.calls.items() if of_layers}
        d_inputs = [next(found) for _ in inputs]
        return list(found), d_inputs

    def tangent_by_transposing(self, d_weights: Sequence[Tensor], d_input: Tensor | None) -> Tensor:
        """Jᵀu is linear in u, so that its gradient in u, for v, is Jv.

        Unlike forward mode, this needs no new forward pass for each v, and every common layer has it.
        """
        if self._transposed is None:
            u = torch.zeros_like(self.output, requires_grad=True)
            with torch.enable_grad():
                pulled = self._pull([self.output], [self.input, *self._parameters()], [u], create_graph=True)
            self._transposed = u, [g if g.requires_grad else None for g in pulled]
        u, transposed = self._transposed
        given = zip(transposed, [d_input, *d_weights], strict=False)
        pairs = [(g, v) for g, v in given if g is not None and v is not None]
        return self._pull([g for g, _ in pairs], [u], [v for _, v in pairs], retain_graph=True)[0]

    def tangent_by_forward_mode(self, d_weights: Sequence[Tensor], d_input: Tensor | None) -> Tensor:
        """Is for a module with an operation that has no second derivative, such as Hardsigmoid."""
        if not self.network.uses_float16(self.span, self.output):
            return self._push(d_weights, d_input)
        count, given = len(d_weights), [*d_weights] if d_input is None else [*d_weights, d_input]
        return scaling.scaled(lambda v: [self._push(v[:count], None if d_input is None else v[count])], given)[0]

    def _push(self, d_weights: Sequence[Tensor], d_input: Tensor | None) -> Tensor:
        self.network.load(self.span, self._weights, self._holder)
        with forward_ad.dual_level(), self._surroundings(track=False):
            pairs = zip(self.span.places, d_weights, strict=False)
            duals = {f"module.{place.name}": _dual(place.tensor, v) for place, v in pairs}
            x = self._input if d_input is None else _dual(self._input, d_input)
            output = torch.func.functional_call(_Running(self.network.module, self._forward), duals, (x,))
            tangent: Tensor | None = forward_ad.unpack_dual(output).tangent  # type: ignore[no-untyped-call]
        return torch.zeros_like(self.output) if tangent is None else tangent

    def layer_inputs(self, blocks: Sequence[Block], chosen: slice) -> taps.Rows:
        return taps.inputs(blocks[0], self.calls.get(blocks[0].weight, []), self.examples, chosen)

    def layer_signals(self, blocks: Sequence[Block], chosen: slice) -> taps.Rows:
        """There are several blocks where the host has one only in the pendulum, which has a layer for each torque."""
        parts = [
            taps.signals(b, self.calls.get(b.weight, []), self._signals.get(b.weight, []), self.examples, chosen)
            for b in blocks
        ]
        return taps.Rows(torch.cat([part.values for part in parts], 1)) if len(parts) > 1 else parts[0]


def _dual(x: Tensor, v: Tensor) -> Tensor:
    dual: Tensor = forward_ad.make_dual(x.detach(), v.clone())  # type: ignore[no-untyped-call]
    return dual


class _Running(nn.Module):
    def __init__(self, module: nn.Module, forward: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.module, self.forward = module, forward


Tangent = Callable[[Pass, Sequence[Tensor], Tensor | None], Tensor]


def find_tangent(trial: Pass, tolerance: float) -> Tangent | str:
    """Returns a way to Jv that works for a user's module, or else why none does.

    A backward pass that autograd can't see into raises nothing, but fails ⟨u, J Jᵀu⟩ = ‖Jᵀu‖².
    """
    trial.run(Extra.TANGENTS)
    u = torch.randn_like(trial.output)
    v, _ = trial.backward(u, of_weights=True, of_input=False, of_layers=False, last=False)
    square = torch.stack([part.double().square().sum() for part in v]).sum()
    why = "autograd can't differentiate one of its backward passes"
    for way in Pass.tangent_by_transposing, Pass.tangent_by_forward_mode:
        try:
            if fetch(((way(trial, v, None).double() * u).sum() - square).abs() <= tolerance * square):
                return way
        except RuntimeError as error:
            if is_out_of_memory(error):
                raise
            why = str(error).partition("\n")[0][:200]
    return f"the module has no derivative in the forward direction: {why}"


@contextmanager
def _twice_differentiable(recurrent: bool) -> Iterator[None]:
    """Keeps a module from the fused kernels for attention and recurrence, which have no second derivative."""
    before = torch.backends.cudnn.enabled, torch.backends.mkldnn.enabled
    if recurrent:
        torch.backends.cudnn.enabled = torch.backends.mkldnn.enabled = False  # type: ignore[assignment]
    try:
        with sdpa_kernel(SDPBackend.MATH):
            yield
    finally:
        torch.backends.cudnn.enabled, torch.backends.mkldnn.enabled = before
