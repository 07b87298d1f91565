"""The pieces that many optimizers share: SGD, momentum, RMSprop and Adam as directions, schedules, clipping, decay.

`Recipe` has all of an optimizer but its direction, and `AdamWRest` has that for one that trains only weight matrices.
Both can add the modifiers `Cautious` and `Hyperball`.

A piece that is an attribute of an optimizer adds its hyperparameters to that optimizer's. One that is made in
`setup` keeps the values that it was given.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby

from optzoo._sdk.host import Setup, Step
from optzoo._sdk.hyperparameters import Range, Tunable, choice, integer, real, switch
from optzoo._sdk.layout import Block, Role
from optzoo._sdk.oracles import Batch
from optzoo._sdk.scalar import Number, Scalar
from optzoo._sdk.tensor import Shape, Tensor

__all__ = [
    "SGD",
    "Adam",
    "AdamWRest",
    "Cautious",
    "Clip",
    "Decay",
    "Hyperball",
    "Matrix",
    "Momentum",
    "RMSprop",
    "Rate",
    "Recipe",
    "Roles",
    "Rule",
    "Schedule",
    "debias",
]

# A much smaller ε is 0 in float32, and a zero gradient would then give NaN.
_LEAST_EPS = 1e-36
# As in torch.nn.utils.clip_grad_norm_.
_CLIP_EPS = 1e-6
_LEAST_NORM = 1e-10


class Rule(Tunable, ABC):
    """Turns gradients into directions d, for steps θ ← θ − ηd."""

    def setup(self, s: Setup, name: str, shape: Shape) -> None:
        """Makes state, under the given name, for gradients of that shape."""

    @abstractmethod
    def direction(self, t: int, g: Tensor) -> Tensor:
        """Takes in the gradient number t, from 0. It may overwrite g, and its result must be left as it is."""


class SGD(Rule):
    """Follows the gradient itself: d = g."""

    def direction(self, t: int, g: Tensor) -> Tensor:
        return g


class Momentum(Rule):
    """Follows a velocity.

    v ← μv + g
    d = v, or g + μv with Nesterov
    """

    def __init__(self, momentum: float = 0.9, nesterov: bool = False) -> None:
        self.momentum = real(momentum, "μ, the share of the velocity that is kept", at_least=0, below=1)
        self.nesterov = switch(nesterov, "look ahead along the velocity")

    def setup(self, s: Setup, name: str, shape: Shape) -> None:
        self.velocity = s.state(f"{name}.velocity", shape)

    def direction(self, t: int, g: Tensor) -> Tensor:
        v, mu = self.velocity, self.momentum
        v.assign(lambda: mu * v + g)
        return g.assign(lambda: g + mu * v) if self.nesterov else v


class RMSprop(Rule):
    """Divides the gradient by its recent size.

    v ← αv + (1 − α)g²
    d = g / (√v + ε)
    """

    def __init__(self, alpha: float = 0.99, eps: float = 1e-8) -> None:
        self.alpha = real(alpha, "α, the decay of the mean square", at_least=0, below=1)
        self.eps = real(eps, "ε, added to the root mean square", at_least=_LEAST_EPS)

    def setup(self, s: Setup, name: str, shape: Shape) -> None:
        self.square = s.state(f"{name}.square", shape, full_precision=True)

    def direction(self, t: int, g: Tensor) -> Tensor:
        v, alpha = self.square, self.alpha
        v.assign(lambda: alpha * v + (1 - alpha) * (g * g))
        return g.assign(lambda: g / (v.sqrt() + self.eps))


class Adam(Rule):
    """Divides the gradient's recent mean by its recent size.

    m ← β₁m + (1 − β₁)g
    v ← β₂v + (1 − β₂)g²
    d = m̂ / (√v̂ + ε),  where m̂ = m / (1 − β₁ᵗ⁺¹) and v̂ = v / (1 − β₂ᵗ⁺¹)

    With full precision, m stays float32 in a 16-bit task, as v always does.
    """

    def __init__(
        self, beta1: float = 0.9, beta2: float = 0.999, eps: float = 1e-8, *, full_precision: bool = False
    ) -> None:
        self.beta1 = real(beta1, "β₁, the decay of the mean", at_least=0, below=1)
        self.beta2 = real(beta2, "β₂, the decay of the mean square", at_least=0, below=1)
        self.eps = real(eps, "ε, added to the root mean square", at_least=_LEAST_EPS)
        self.full_precision = full_precision

    def setup(self, s: Setup, name: str, shape: Shape) -> None:
        self.mean = s.state(f"{name}.mean", shape, full_precision=self.full_precision)
        self.square = s.state(f"{name}.square", shape, full_precision=True)

    def direction(self, t: int, g: Tensor) -> Tensor:
        m, v, beta1, beta2 = self.mean, self.square, self.beta1, self.beta2
        m.assign(lambda: beta1 * m + (1 - beta1) * g)
        v.assign(lambda: beta2 * v + (1 - beta2) * (g * g))
        m_hat = g.assign(lambda: debias(beta1, t) * m)
        return g.assign(lambda: m_hat / ((debias(beta2, t) * v).sqrt() + self.eps))


def debias(beta: float, t: int) -> float:
    """Returns 1 / (1 − βᵗ⁺¹), which makes a true mean of a moving average that began at zero and took in term t."""
    return 1 / (1 - beta ** (t + 1))


class Schedule(Tunable):
    """How a step size climbs and falls over the trial. Of warmup and warmup_share, the longer counts."""

    def __init__(
        self,
        schedule: str = "constant",
        drop: float = 0.2,
        warmup: int = 0,
        *,
        decay_share: float = 0.2,
        min_lr: float = 0,
        warmup_share: float = 0,
    ) -> None:
        schedules = ["constant", "step", "cosine", "linear", "wsd"]
        self.schedule = choice(schedule, "how η falls over the trial", schedules)
        self.drop = real(drop, "the step schedule's factor, at 30%, 60% and 80% of the trial", above=0, at_most=1)
        self.decay_share = real(
            decay_share, "the last share of the trial, over which the wsd schedule falls", above=0, at_most=1
        )
        self.min_lr = real(min_lr, "the η that a schedule falls to", at_least=0)
        self.warmup_share = real(
            warmup_share, "the first share of the trial, over which η climbs to lr", at_least=0, at_most=1
        )
        self.warmup = integer(warmup, "steps over which η first climbs to lr", at_least=0)

    def apply(self, peak: float, s: Step) -> float:
        """Returns this step's share of the peak rate, times `s.rate_factor`."""
        # A user's own loop has to state the total only if it is asked for.
        total = s.total if self.warmup_share or self.schedule != "constant" else 0
        return s.rate_factor * self._at(peak, s.t, total)

    def _at(self, peak: float, t: int, total: int) -> float:
        warmup = max(self.warmup, math.floor(self.warmup_share * total + 0.5))
        if t < warmup:
            return peak * (t + 1) / warmup
        if self.schedule == "constant":
            return peak
        floor = min(self.min_lr, peak)
        if self.schedule == "step":
            return max(peak * self.drop ** sum(100 * t >= percent * total for percent in (30, 60, 80)), floor)
        progress = (t - warmup) / (total - warmup)
        left = {  # of the way from the peak to the floor
            "cosine": (1 + math.cos(math.pi * progress)) / 2,
            "linear": 1 - progress,
            "wsd": min(1, (total - t) / min(self.decay_share * total, total - warmup)),
        }[self.schedule]
        return floor + (peak - floor) * left


class Rate(Tunable):
    """A step size η, tuned in its logarithm, with its schedule."""

    def __init__(self, lr: float, search_log: Range | None = None, schedule: Schedule | None = None) -> None:
        self.lr = real(lr, "η, the step size", above=0, search_log=search_log, rate=True)
        self.schedule = schedule or Schedule()

    def at(self, s: Step) -> float:
        """Returns η for a step."""
        return self.schedule.apply(self.lr, s)

    def share(self, s: Step) -> float:
        """Returns a step's η as a share of the peak, for another rate that follows the same schedule."""
        return self.at(s) / self.lr


class Clip(Tunable):
    """Limits the norm of the whole gradient, before any weight decay is added to it.

    g ← g·min(1, clip_grad / (‖g‖ + 10⁻⁶))
    """

    def __init__(self, clip_grad: float = 0) -> None:
        self.clip_grad = real(clip_grad, "the most that the whole gradient's norm may be; 0 for no limit", at_least=0)

    def gradient(self, s: Step) -> Tensor:
        """Returns the clipped gradient on this step's batch."""
        return self.apply(s.gradient())

    def apply(self, g: Tensor) -> Tensor:
        """Clips g in place, and returns it."""
        if self.clip_grad:
            g *= ((g.norm() + _CLIP_EPS) ** -1 * self.clip_grad).min(1)
        return g


class Decay(Tunable):
    """Weight decay λ: either a penalty (λ/2)‖θ‖² on the loss, or decoupled, a shrinking of θ at each step."""

    def __init__(self, weight_decay: float = 0, weight_decay_on: str = "all") -> None:
        self.weight_decay = real(weight_decay, "λ, the weight decay", at_least=0)
        about = "what decays; matrices leaves out biases, norms and embeddings"
        self.weight_decay_on = choice(weight_decay_on, about, ["all", "matrices"])

    def _parts(self, x: Tensor) -> list[Tensor]:
        if not self.weight_decay:
            return []
        return x.matrices() if self.weight_decay_on == "matrices" else [x]

    def gradient(self, s: Step) -> Tensor:
        """Returns the gradient of the penalized loss on this step's batch."""
        return self.penalize(s.gradient(), s.params)

    def penalize(self, g: Tensor, theta: Tensor) -> Tensor:
        """Does g ← g + λθ."""
        for part, w in zip(self._parts(g), self._parts(theta), strict=True):
            part.assign(lambda: part + self.weight_decay * w)
        return g

    def objective(self, batch: Batch, theta: Tensor) -> tuple[Scalar, Tensor]:
        """Returns the penalized loss on a batch at theta, and its gradient."""
        loss, g = batch.gradient(theta)
        for w in self._parts(theta):
            loss += w.dot(w) * (self.weight_decay / 2)
        return loss, self.penalize(g, theta)

    def descend(self, theta: Tensor, eta: float, direction: Tensor) -> None:
        """Takes a step with decoupled decay: θ ← (1 − ηλ)θ − ηd."""
        kept = self._shrink_matrices(theta, eta)
        theta.assign(lambda: kept * theta - eta * direction)

    def _shrink_matrices(self, theta: Tensor, eta: float) -> float:
        """Shrinks the matrices if only they decay. Returns the factor that is left to apply to all of θ."""
        kept = 1 - eta * self.weight_decay
        if self.weight_decay_on != "matrices":
            return kept
        for w in self._parts(theta):
            w *= kept
        return 1


class Roles(Tunable):
    """Multiplies the learning rate of each block by a factor k, which its `Role` decides.

    Input and hidden layers have k = 1, and a bias has its layer's k. An optimizer that has this piece must step through
    `descend`, `scale` or `of`.
    """

    def __init__(self, embedding_mult: float = 1, vector_mult: float = 1, output_mult: float = 1) -> None:
        about = "multiplies the learning rate of"
        self.embedding_mult = real(embedding_mult, f"{about} embedding tables", above=0)
        self.vector_mult = real(vector_mult, f"{about} vectors, such as a norm's scale", above=0)
        self.output_mult = real(output_mult, f"{about} the output layer", above=0)

    def of(self, block: Block) -> float:
        """Returns a block's k."""
        factors = {Role.EMBEDDING: self.embedding_mult, Role.VECTOR: self.vector_mult, Role.OUTPUT: self.output_mult}
        return factors.get(block.role, 1)

    def descend(self, s: Step, eta: Number, d: Tensor, keep: float = 1) -> None:
        """Does θ ← keep·θ − ηkd, in one pass over memory. It leaves d as it is."""
        for k, (w, part) in self._runs(s, s.params, d):
            w.assign(lambda: keep * w - (eta if k == 1 else eta * k) * part)

    def scale(self, s: Step, x: Tensor) -> Tensor:
        """Does x ← kx, for a tensor in the shape of θ, and returns x."""
        for k, (part,) in self._runs(s, x):
            if k != 1:
                part *= k
        return x

    def _runs(self, s: Step, *columns: Tensor) -> Iterator[tuple[float, list[Tensor]]]:
        """Yields the k of adjacent blocks, with their part of each column. A whole column needs no view."""
        for k, run in groupby(s.blocks, self.of):
            blocks = list(run)
            start, size = blocks[0].offset, sum(block.rows * block.cols for block in blocks)
            yield k, [x if size == x.size else x[start : start + size] for x in columns]


class Cautious(Tunable):
    """Leaves out the elements of an update u in which the momentum m disagrees with the gradient g.

    φ = 1 where mg > 0, and else 0
    u ← uφ / max(mean φ, 10⁻³)

    The mean is over one tensor: a layer's weights, its bias, a table or a vector. Unless it is offered, it stays off.
    """

    def __init__(self, *, offered: bool = True) -> None:
        self.cautious = offered and switch(False, "move only the weights whose momentum agrees with the gradient")

    def mask(self, u: Tensor, m: Tensor, g: Tensor) -> Tensor:
        """Returns the cautious u of one tensor, in the place of g. When off, it returns u and changes nothing."""
        if not self.cautious:
            return u
        phi = g.assign(lambda: g * m > 0)
        scale = phi.mean().max(1e-3) ** -1
        return g.assign(lambda: scale * (phi * u))

    def _keep(self, g: Tensor) -> Tensor:
        """Saves g from a rule that overwrites it, if a mask will need it."""
        return g.clone() if self.cautious else g

    def _mask_layer(self, d: Tensor, g: Tensor, bias_at: int) -> Tensor:
        """Is `mask` for a direction d that is its own m, and whose columns from bias_at on are a bias."""
        if not self.cautious:
            return d
        for start, end in (0, bias_at), (bias_at, d.cols):
            if start < end:
                self.mask(d[:, start:end], d[:, start:end], g[:, start:end])
        return g


class Hyperball(Tunable):
    """Keeps a weight matrix W at its first norm, in place of weight decay. Unless it is offered, it stays off.

    V = W − η‖W‖·D / ‖D‖
    W ← ‖W‖·V / ‖V‖
    """

    def __init__(self, *, offered: bool = True) -> None:
        about = "keep each hidden matrix at its first norm, with no weight decay; a step's length is η times that norm"
        self.hyperball = offered and switch(False, about)

    def _move(self, s: Step, place: Tensor, W: Tensor, eta: float, D: Tensor) -> None:
        """Sets the place to W after a step against D."""
        radius = W.norm()
        if s.t < 2:  # some rules first move in their second step, and a branch makes a GPU wait
            with s.when(~radius):
                s.warn("a matrix starts at zero, and hyperball keeps it there")
        length = radius * eta / D.norm().max(_LEAST_NORM)
        V = s.zeros(W.shape).assign(lambda: W - length * D)
        scale = radius / V.norm().max(_LEAST_NORM)
        place.assign(lambda: scale * V)


def _is_hidden(block: Block) -> bool:
    """Tells whether a block is a layer with weights, other than the output layer and a first convolution."""
    return block.fan_in > 0 and (block.role is Role.HIDDEN or (block.role is Role.INPUT and not block.is_convolution))


class Recipe(Tunable):
    """All of an optimizer but its direction: `Rate`, `Clip`, `Decay` and `Roles`, with each key of a suite's recipe.

    A step begins with `gradient` and ends with `descend`. With penalty, the weight decay is added to the gradient, as
    in torch.optim.SGD. Otherwise it is decoupled, as in AdamW. With modifiers it offers `Cautious`, and `Hyperball`
    for the hidden layers' weights.
    """

    def __init__(
        self,
        lr: float,
        search_log: Range | None = None,
        *,
        weight_decay: float = 0,
        penalty: bool = False,
        modifiers: bool = False,
    ) -> None:
        self.rate = Rate(lr, search_log)
        self.clip = Clip()
        self.decay = Decay(weight_decay)
        self.roles = Roles()
        self.penalty = penalty
        self._cautious, self._hyperball = Cautious(offered=modifiers), Hyperball(offered=modifiers)

    def gradient(self, s: Step) -> Tensor:
        """Returns the clipped gradient on this step's batch, plus λθ with penalty."""
        g = self.clip.gradient(s)
        if self.penalty:
            self.decay.penalize(g, s.params)
        self._gradient = self._cautious._keep(g)
        return g

    def descend(self, s: Step, d: Tensor) -> None:
        """Moves θ against the direction d, which it leaves as it is. Each block has the k of its role.

        θ ← (1 − ηλ)θ − ηkd,  or θ ← θ − ηkd with penalty
        """
        if self._cautious.cautious:
            for block in s.blocks:
                with s.scope():
                    self._cautious._mask_layer(block.of(d), block.of(self._gradient), block.fan_in)
            d = self._gradient
        eta = self.rate.at(s)
        on_spheres = [Matrix(0, block) for block in s.blocks if _is_hidden(block)] if self._hyperball.hyperball else []
        before = s.params.clone() if on_spheres else s.params
        self.roles.descend(s, eta, d, keep=1 if self.penalty else self.decay._shrink_matrices(s.params, eta))
        for m in on_spheres:
            with s.scope():
                self._hyperball._move(s, m.of(s.params), m.of(before), eta, m.of(d))


@dataclass(frozen=True)
class Matrix:
    """A layer's weights without its bias."""

    index: int
    """Counts the optimizer's matrices, from 0."""
    block: Block

    @property
    def shape(self) -> Shape:
        """Out × fan-in."""
        return self.block.rows, self.block.fan_in

    def of(self, x: Tensor) -> Tensor:
        """Returns the matrix's part of x, a tensor in the shape of the parameters."""
        return self.block.of(x)[:, : self.block.fan_in]


class _Split(Tunable):
    """The half of `AdamWRest` that `adapt` shares: which matrices are the optimizer's, and AdamW for all else."""

    def __init__(self, adam_lr: float = 3e-4, *, modifiers: bool = False) -> None:
        about = "AdamW's learning rate, which follows the same schedule"
        self.adam_lr = real(adam_lr, about, above=0, search_log=(1e-5, 3e-2))
        about = "whose weights are not AdamW's; hidden leaves it the output layer and a first convolution"
        self.layers = choice("hidden", about, ["hidden", "all-but-output", "all"])
        about = "what decays; own leaves out all that AdamW trains, and matrices only biases, norms and embeddings"
        self.weight_decay_on = choice("own", about, ["own", "matrices", "all"])
        self.adam_weight_decay = real(0, "a further λ, for all that AdamW trains", at_least=0)
        self.cautious = Cautious(offered=modifiers)

    def setup(self, s: Setup) -> list[Matrix]:
        matrices: list[Matrix] = []
        # Each is a block, the first of its columns that AdamW trains, and their Adam.
        self._rest: list[tuple[Block, int, Adam]] = []
        for block in s.blocks:
            first = block.fan_in if self._owns(block) else 0
            if first:
                matrices.append(Matrix(len(matrices), block))
            if first < block.cols:
                adam = Adam(beta1=0.9, beta2=0.95, eps=1e-10)
                adam.setup(s, block.name, (block.rows, block.cols - first))
                self._rest.append((block, first, adam))
        return matrices

    def _owns(self, block: Block) -> bool:
        if self.layers == "hidden":
            return _is_hidden(block)
        return block.is_layer and (block.role is not Role.OUTPUT or self.layers == "all")

    def step(self, s: Step, g: Tensor, share: float, weight_decay: float, roles: Roles) -> None:
        """Takes AdamW's step at that share of adam_lr. It overwrites AdamW's part of g."""
        eta = self.adam_lr * share
        for block, first, adam in self._rest:
            w, own = block.of(s.params)[:, first:], block.of(g)[:, first:]
            kept = self.cautious._keep(own)
            d = self.cautious._mask_layer(adam.direction(s.t, own), kept, block.fan_in - first)
            decaying = max(self._decaying(block) - first, 0) if weight_decay else 0
            for start, end, more in ((0, decaying, weight_decay), (decaying, w.cols, 0)):
                if start < end:
                    _descend(w[:, start:end], eta, self.adam_weight_decay + more, roles.of(block), d[:, start:end])

    def _decaying(self, block: Block) -> int:
        """Returns how many of a block's first columns weight_decay_on takes in."""
        if self.weight_decay_on == "all":
            return block.cols
        return block.fan_in if self.weight_decay_on == "matrices" and block.is_layer else 0


def _descend(w: Tensor, eta: float, weight_decay: float, k: float, d: Tensor) -> None:
    w.assign(lambda: (1 - eta * weight_decay) * w - (eta * k) * d)


class AdamWRest(Tunable):
    """Splits θ as Muon does: the optimizer gives the hidden matrices' directions, and AdamW trains the rest.

    It has the keys of `Recipe`, with a decoupled decay, and adam_lr, adam_weight_decay and layers.
    With modifiers it offers `Hyperball` for the matrices, but for the output layer's, and `Cautious` for AdamW's steps.
    The optimizer then calls `cautious.mask` for each matrix.
    """

    def __init__(
        self,
        lr: float,
        search_log: Range | None = None,
        *,
        adam_lr: float = 3e-4,
        weight_decay: float = 0,
        modifiers: bool = False,
    ) -> None:
        self.rate = Rate(lr, search_log)
        self.clip = Clip()
        self.weight_decay = Decay(weight_decay).weight_decay
        self._split = _Split(adam_lr, modifiers=modifiers)
        self.roles = Roles()
        self._hyperball = Hyperball(offered=modifiers)

    @property
    def cautious(self) -> Cautious:
        """The modifier that masks AdamW's steps."""
        return self._split.cautious

    def setup(self, s: Setup) -> list[Matrix]:
        """Makes AdamW's state, and returns the optimizer's matrices."""
        self._matrices = self._split.setup(s)
        return self._matrices

    def step(self, s: Step, direction: Callable[[Matrix, Tensor], Tensor]) -> None:
        """Takes a whole step.

        It calls direction for each matrix W, in a scope, with the clipped gradient G, which that may overwrite. With
        the direction D that comes back, and the k of the block's role:

        W ← (1 − ηλ)W − ηkD

        The rest takes the same step with Adam's direction, and with adam_lr as its peak η.
        """
        eta, g = self.rate.at(s), self.clip.gradient(s)
        for m in self._matrices:
            with s.scope():
                W, D = m.of(s.params), direction(m, m.of(g))
                if self._hyperball.hyperball and m.block.role is not Role.OUTPUT:
                    self._hyperball._move(s, W, W, eta, D)
                else:
                    _descend(W, eta, self.weight_decay, self.roles.of(m.block), D)
        self._split.step(s, g, self.rate.share(s), self.weight_decay, self.roles)
