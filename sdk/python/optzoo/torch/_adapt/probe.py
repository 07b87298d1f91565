"""Finds out how a PyTorch class uses its learning rates and weight decay, by a few steps on small tensors.

No signature tells whether a class reads the rate of each parameter group, or whether its weight decay is decoupled.
"""

import contextlib
import io
import multiprocessing
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from operator import mul
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from optzoo._engine import seeds
from optzoo._sdk.forks import holds_threads_or_gpu
from optzoo.torch._adapt.groups import ParamGroups, Treatment
from optzoo.torch._adapt.model import Turn, averages

Named = dict[str, torch.nn.Parameter]

SHAPES = {"0.weight": (6, 4), "0.bias": (6,), "1.weight": (6, 6), "1.bias": (6,), "2.weight": (4, 6), "2.bias": (4,)}
STEPS = 4
# Of the weights and gradients.
SCALE = 0.1
# These make a step and its decay far larger than float32's rounding.
LEAST_RATE = 0.03
DECAY = 0.5
# Steps that scale with the weights, as Adafactor's do, are not quite linear in the rate.
TOLERANCE = 0.1
# A penalty is the same whoever adds it, but for rounding.
PENALTY_TOLERANCE = 0.02


@dataclass(frozen=True)
class Traits:
    """The defaults are for a class that fails on the probe's tensors: it gets a schedule, and no more."""

    rereads_rate: bool = True
    """A change of the rate between steps has an effect."""
    rate_in_attributes: bool = False
    """It reads the rate from an attribute, whatever its groups hold."""
    rate_by_group: bool = False
    decay_by_group: bool = False
    keeps_changes: bool = False
    """It steps from the weights as it finds them, and not from a copy of its own."""


class Probe:
    def __init__(
        self,
        make: Callable[[Named], Any],
        step: Callable[[torch.optim.Optimizer, Turn], object],
        rate_names: Sequence[str],
        only_matrices: bool,
    ) -> None:
        self._make, self._step, self._rate_names = make, step, rate_names
        self._shapes = {name: shape for name, shape in SHAPES.items() if len(shape) == 2 or not only_matrices}

    def traits(self) -> Traits:
        """Runs the class in a child process, since it may count its instances or fill a cache that trials would see."""
        if "fork" not in multiprocessing.get_all_start_methods() or holds_threads_or_gpu():
            return self._traits()
        # Any optimizer imports this, and it would take each child a second.
        from torch import _dynamo  # noqa: F401

        receiver, sender = multiprocessing.Pipe(duplex=False)

        def find() -> None:
            torch.set_num_threads(1)  # OpenMP's threads don't survive a fork
            sender.send(self._traits())

        child = multiprocessing.get_context("fork").Process(target=find)
        with sender:
            child.start()
        try:
            with receiver:
                found: Traits = receiver.recv()
        except EOFError:
            found = Traits()
        child.join()
        return found

    def _traits(self) -> Traits:
        plain = self._moves()
        if plain is None or not plain.any():
            return Traits()

        def rereads_rate(in_attributes: bool) -> bool:
            slowed = self._moves(later_share=0.5, in_attributes=in_attributes)
            return slowed is None or not torch.equal(slowed, plain)

        in_groups = rereads_rate(in_attributes=False)
        in_attributes = not in_groups and rereads_rate(in_attributes=True)
        halved = self._moves(last=Treatment(rate_factor=0.5))
        spared, decayed = self._moves(decay=DECAY, last=Treatment(decays=False)), self._moves(decay=DECAY)
        nudged = self._moves(nudge=SCALE * TOLERANCE)

        decay_by_group = False
        if spared is not None and decayed is not None and (effect := decayed - plain).any():
            decay_by_group = _near(spared - plain, effect, last_share=0)
        return Traits(
            rereads_rate=in_groups or in_attributes,
            rate_in_attributes=in_attributes,
            rate_by_group=halved is not None and _near(halved, plain, last_share=0.5),
            decay_by_group=decay_by_group,
            keeps_changes=nudged is not None and _near(nudged - plain, SCALE * TOLERANCE * (plain != 0)),
        )

    def decay_follows_rate(self) -> bool | None:
        """Tells whether the decay is decoupled and grows with a group's rate, as AdamW's does. None on a failure."""
        # Momentum delays a penalty and not a decoupled decay, which shows only if the weights change.
        moves = partial(self._moves, nudge=3 * SCALE)
        plain, decayed, penalized = moves(), moves(decay=DECAY), moves(penalty=DECAY)
        slow, slow_decayed = moves(first_share=0.5), moves(first_share=0.5, decay=DECAY)
        if plain is None or decayed is None or penalized is None or slow is None or slow_decayed is None:
            return None
        effect = decayed - plain
        is_penalty = _near(penalized - plain, effect, tolerance=PENALTY_TOLERANCE)
        return not is_penalty and bool((slow_decayed - slow).norm() < 0.75 * effect.norm())

    def _moves(
        self,
        *,
        last: Treatment | None = None,
        decay: float = 0,
        penalty: float = 0,
        first_share: float = 1,
        later_share: float = 1,
        nudge: float = 0,
        in_attributes: bool = False,
    ) -> torch.Tensor | None:
        """Returns how far the weights move, or None if the class fails.

        Row 1 has the last tensor of each group, and row 0 the others. So a split keeps the order of random draws.

        Args:
            last: the treatment of those in row 1.
            decay: each group's weight_decay.
            penalty: adds this multiple of the weights to the gradients.
            first_share: multiplies the rates from the first step on, and later_share does from the second.
            nudge: is added to the weights after the first step.
        """
        with _isolated(), contextlib.suppress(Exception):
            named = {name: torch.nn.Parameter(SCALE * torch.randn(shape)) for name, shape in self._shapes.items()}
            slopes = [[SCALE * torch.randn_like(p) for p in named.values()] for _ in range(STEPS)]
            optimizer = self._make(named)
            trained = [p for group in optimizer.param_groups for p in group["params"]]
            lasts = {group["params"][-1] for group in optimizer.param_groups if group["params"]}
            start = {p: p.detach().clone() for p in trained}
            for group in optimizer.param_groups:
                if "weight_decay" in group:
                    group["weight_decay"] = decay
            for where in False, True:
                for holder, key, _ in ParamGroups(optimizer, self._rate_names, where).rates():
                    holder[key] = max(holder[key], LEAST_RATE)

            groups = ParamGroups(optimizer, self._rate_names, in_attributes)
            if last:
                groups.split(lambda p: last if p in lasts else Treatment())
            for t, slope in enumerate(slopes):
                with groups.step(partial(mul, first_share * (later_share if t else 1))):
                    self._step(optimizer, _LinearLoss(t, list(named.values()), slope, penalty))
                for p in trained if t == 0 else ():
                    p.data.add_(nudge)

            if averages(optimizer):
                optimizer.eval()
            rows = [[(p.detach() - start[p]).flatten() for p in trained if (p in lasts) == row] for row in (0, 1)]
            return pad_sequence([torch.cat(row) for row in rows], batch_first=True)
        return None


class _LinearLoss(Turn):
    """Without a penalty its gradient is the same everywhere, so a step's length changes no later gradient."""

    def __init__(self, t: int, params: Sequence[torch.Tensor], slopes: Sequence[torch.Tensor], penalty: float) -> None:
        self.t, self.batch_size = t, 1
        self._pairs, self._penalty = list(zip(params, slopes, strict=True)), penalty
        self.backward()

    def backward(self) -> torch.Tensor:
        loss = torch.zeros(())
        for p, slope in self._pairs:
            p.grad = slope + self._penalty * p.data
            loss += (p.data * (slope + self._penalty / 2 * p.data)).sum()
        return loss

    def sampled_backward(self) -> torch.Tensor:
        return self.backward()


def _near(got: torch.Tensor, want: torch.Tensor, *, last_share: float = 1, tolerance: float = TOLERANCE) -> bool:
    """Compares row by row, with only that share of want in row 1."""
    errors = got - torch.tensor([[1], [last_share]]) * want
    return bool((errors.norm(dim=1) <= tolerance * want.norm(dim=1)).all())


@contextlib.contextmanager
def _isolated() -> Iterator[None]:
    """Gives every run the same random draws, and leaves no trace in the generators or the output."""
    # A step under torch.compile would take seconds to compile for these shapes. Before PyTorch 2.6 it must.
    eager = getattr(torch.compiler, "set_stance", contextlib.nullcontext)
    cpu = torch.device("cpu")
    with seeds.kept(cpu), eager("force_eager"), contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        seeds.seed_all(0, cpu)
        yield
