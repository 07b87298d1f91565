"""What an optimizer is handed in its setup and in each step."""

from __future__ import annotations

import enum
from collections.abc import Callable
from contextlib import AbstractContextManager

from optzoo._sdk.commands import Commands
from optzoo._sdk.layout import Block, Parameter, Stage, read_blocks, read_parameters, read_stages
from optzoo._sdk.oracles import Batch
from optzoo._sdk.scalar import Number, Scalar, calculate, make_scalar, operand
from optzoo._sdk.tensor import Shape, Tensor, empty
from optzoo._sdk.wire import optimizer_pb2 as wire

EXTRA_BATCHES = 7


class Need(enum.Enum):
    """Something that an optimizer asks of a task. Where a task lacks it, the optimizer shows as "n/a"."""

    DISCREPANCY = wire.NEED_DISCREPANCY
    LAYER_STATISTICS = wire.NEED_LAYER_STATISTICS
    GAUSS_NEWTON = wire.NEED_GAUSS_NEWTON
    STAGES = wire.NEED_STAGES
    FULL_BATCH = wire.NEED_FULL_BATCH


class Host:
    """What `Setup` and `Step` have in common: the model's layout, temporaries, control flow and reporting."""

    def __init__(self, out: Commands, problem: wire.Problem, params: Tensor) -> None:
        self.blocks: tuple[Block, ...] = read_blocks(problem)
        """The layers and vector parameters, which tile θ in order."""
        self.stages: tuple[Stage, ...] = read_stages(problem, self.blocks)
        """The chain of functions that makes the model. They tile θ in order."""
        self.parameters: tuple[Parameter, ...] = read_parameters(problem)
        """θ under PyTorch's names and shapes."""
        self.loss_name: str = problem.loss
        """One of mse, cross_entropy and bce."""
        self.output_scales: tuple[float, ...] = tuple(problem.output_scales)
        """The factor of each output, where a model scales them only so that mse gives a weighted cost."""
        self.predictions: int = max(1, problem.context)
        """How many predictions an example has, of which its loss is the mean: one for each token of a text."""
        self._asked_total = False
        out.matrices = [(b.offset, b.rows, b.cols, b.fan_in) for b in self.blocks if b.is_layer]
        self._out = out
        self._problem = problem
        self._params = params

    @property
    def total(self) -> int:
        """The number of steps in the trial.

        Under a time budget it is an estimate that changes, such that `t` over it is the share of the time spent.
        """
        self._asked_total = True
        return self._problem.total_steps

    @property
    def params(self) -> Tensor:
        """θ, all parameters as one column. A step's job is to change it."""
        return self._params

    @params.setter
    def params(self, params: Tensor) -> None:
        # `s.params -= x` assigns the tensor that it has changed.
        if params is not self._params:
            raise AttributeError("the parameters can't be replaced; change them in place, by -= or .set()")

    def zeros(self, shape: Shape) -> Tensor:
        """Returns a temporary matrix of zeros."""
        return empty(self._out, shape).set(0)

    def normal(self, shape: Shape) -> Tensor:
        """Returns temporary standard normal draws. The trial's seed and the step fix them."""
        return empty(self._out, shape)._write(wire.OP_NORMAL)

    def scalar(self, n: Number) -> Scalar:
        """Returns a temporary scalar that starts at n."""
        return calculate(self._out, wire.FUNCTION_COPY, n)

    def scope(self) -> AbstractContextManager[None]:
        """Frees the values made in a `with` block at its end, which keeps scratch memory small."""
        return self._out.block(wire.OP_SCOPE)

    def scope_scalar(self, body: Callable[[], Number]) -> Scalar:
        """Is `scope` for a function whose result outlives it."""
        result = self.scalar(0)
        with self.scope():
            return result.set(body())

    def scope_tensor(self, body: Callable[[], Tensor]) -> Tensor:
        """Is `scope` for a function whose result outlives it. Nothing can be read inside."""
        out = self._out
        # The result is made before the scope, and gets its shape afterwards.
        with out.held():
            result, end = empty(out, (1, 1)), len(out.code)
            with self.scope():
                x = body()
                out.code[end - 2 : end] = x.shape
                return result._take_shape(x.shape).set(x)

    def when(self, condition: Scalar) -> AbstractContextManager[None]:
        """Has the host run the commands of a `with` block unless condition is 0.

        The block is a scope. Python runs it once whatever the condition, so it should change no Python variable.
        """
        return self._out.block(wire.OP_IF, operand(self._out, condition))

    def branches(self, condition: Scalar) -> tuple[AbstractContextManager[None], AbstractContextManager[None]]:
        """Returns a `when` for the condition and one for its opposite, as it stands now.

        then, otherwise = s.branches(ok)
        """
        return self.when(self.scalar(condition)), self.when(~condition)

    def repeat(self, limit: Number) -> AbstractContextManager[None]:
        """Has the host run the commands of a `with` block up to limit times, or until an `until` in them holds.

        The block is a scope, and Python runs it once: what passes from round to round is written in place, into
        tensors and scalars made before the loop.
        """
        return self._out.block(wire.OP_REPEAT, operand(self._out, limit))

    def until(self, done: Scalar) -> None:
        """Leaves the innermost `repeat` at this point, unless done is 0."""
        self._out.emit(wire.OP_UNTIL, operand(self._out, done))

    def record(self, curve: str, n: Number) -> None:
        """Adds a point to the named curve of the trial. Reports plot "lr" as the learned rate."""
        self._out.emit(wire.OP_RECORD, self._out.name(curve), operand(self._out, n))

    def warn(self, text: str) -> None:
        """Attaches text to the trial's result, once."""
        self._out.emit(wire.OP_WARN, self._out.name(text))


class Setup(Host):
    """Where an optimizer makes its state, under names that are unique within the trial.

    Views made here last; other temporaries need a `scope`.
    """

    _refusal = ""

    def state(self, name: str, shape: Shape, *, full_precision: bool = False) -> Tensor:
        """Returns a matrix of zeros that lasts through the trial.

        In a 16-bit task it is rounded whenever it is written, unless it has full precision, as second moments do in
        mixed-precision training.
        """
        rows, cols = shape
        self._out.emit(wire.OP_STATE, self._out.name(name), rows, cols, int(full_precision))
        return Tensor(self._out, (rows, cols))

    def state_scalar(self, name: str, first: Number = 0) -> Scalar:
        """Returns a scalar that starts at first and lasts through the trial."""
        return make_scalar(self._out, wire.OP_STATE_SCALAR, self._out.name(name)).set(first)

    def evaluate_at(self, weights: Tensor) -> None:
        """Has the host evaluate and save weights, state in the shape of the parameters, in their place."""
        self._out.emit(wire.OP_EVALUATE_AT, weights._handle)

    def require(self, *needs: Need) -> None:
        """Adds to `Optimizer.needs` what only some settings need. It comes before any state is made."""
        self._out.needs += [need.value for need in needs]

    def refuse(self, reason: str) -> None:
        """Says why the optimizer does not apply to this task or these settings. It then shows as "n/a"."""
        self._refusal = reason


class Step(Host):
    """One update of the parameters.

    The first loss that it takes on its own batch is the step's training loss. The first forward pass on that batch
    updates batch-norm's running statistics, and later ones leave them alone.
    """

    t = 0
    """The number of the step, from 0."""
    _ends_grant = False
    _rate_factor = 1.0
    _asked_rate_factor = False

    @property
    def rate_factor(self) -> float:
        """What a scheduler in a user's own training loop multiplies the learning rates by, which may be 0.

        In a trial it is 1. `rule.Schedule` applies it. An optimizer that has not read it by the end of a step is
        refused any other factor.
        """
        self._asked_rate_factor = True
        return self._rate_factor

    def every(self, interval: int) -> bool:
        """Tells whether this step is a multiple of interval, as the first one is."""
        return self.t % interval == 0

    def gradient(self) -> Tensor:
        """Returns the gradient of the mean loss on this step's batch, as a temporary in the shape of the parameters."""
        return self.batch.gradient(self.params)[1]

    @property
    def batch(self) -> Batch:
        """This step's batch. Every optimizer gets the same one."""
        return self._batch(0)

    def extra_batch(self, k: int) -> Batch:
        """Returns another batch, for k from 1 to 7. Using it changes no later batch."""
        if not 1 <= k <= EXTRA_BATCHES:
            raise ValueError(f"extra batches are numbered 1 to {EXTRA_BATCHES}, not {k}")
        return self._batch(k)

    def _batch(self, k: int) -> Batch:
        problem = self._problem
        ends_epoch = (self.t + k + 1) % problem.batches_per_epoch == 0
        return Batch(self._out, self.stages, k, problem.last_batch_rows if ends_epoch else problem.batch_rows)
