"""What the host can tell of the model: losses, gradients, curvature and each layer's statistics."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from optzoo._sdk.commands import Commands, Value
from optzoo._sdk.layout import Block, Stage
from optzoo._sdk.scalar import Scalar, calculate, make_scalar
from optzoo._sdk.tensor import Tensor, empty
from optzoo._sdk.wire import optimizer_pb2 as wire


class Batch:
    """A set of training examples. All passes on it run in training mode, and share one dropout mask."""

    def __init__(self, out: Commands, stages: Sequence[Stage], index: int, size: int) -> None:
        self.size = size
        """The number of examples."""
        self._out = out
        self._stages = stages
        self._index = index

    def labeled_share(self) -> Scalar:
        """Returns the share of the predictions whose label is not −100. Losses and curvatures are means over those."""
        return make_scalar(self._out, wire.OP_LABELED_SHARE, self._index)

    def loss(self, params: Tensor) -> Scalar:
        """Returns the mean loss at params."""
        loss = calculate(self._out, wire.FUNCTION_COPY, 0)
        with self._out.block(wire.OP_SCOPE):
            return loss.set(self._loss(self.forward(params).output, None, sampled=False))

    def gradient(self, params: Tensor) -> tuple[Scalar, Tensor]:
        """Returns the mean loss at params, and its gradient."""
        return self._differentiate(params, self.loss_at)

    def discrepancy(self, params: Tensor, old: Tensor) -> tuple[Scalar, Tensor]:
        """Returns how far the predictions at params are from old ones on this batch, and its gradient in params.

        That is KL(old ‖ new) for classification, and the mean squared distance for regression.
        """
        return self._differentiate(params, lambda output: self.discrepancy_at(output, old))

    def predict(self, params: Tensor) -> Tensor:
        """Returns the model's output at params, a row for each example."""
        output = empty(self._out, (self.size, self._stages[-1].outputs))
        with self._out.block(wire.OP_SCOPE):
            return output.set(self.forward(params).output)

    def loss_at(self, output: Tensor) -> tuple[Scalar, Tensor]:
        """Returns the mean loss of any output, and its gradient in that output."""
        gradient = output._blank()
        return self._loss(output, gradient, sampled=False), gradient

    def sampled_loss_at(self, output: Tensor) -> tuple[Scalar, Tensor]:
        """Is `loss_at` under labels drawn from the predictions themselves, as the Fisher matrix needs."""
        gradient = output._blank()
        return self._loss(output, gradient, sampled=True), gradient

    def discrepancy_at(self, output: Tensor, old: Tensor) -> tuple[Scalar, Tensor]:
        """Is `discrepancy` between two outputs, with its gradient in the first."""
        gradient = output._blank()
        operands = (output._handle, old._handle, gradient._handle, self._index)
        return make_scalar(self._out, wire.OP_DISCREPANCY, *operands), gradient

    def forward(self, params: Tensor) -> Pass:
        """Runs the whole model on the batch, at params."""
        return self._forward(self._stages[0], self._stages[-1], params, None)

    def forward_stage(self, stage: Stage, w: Tensor, x: Tensor | None = None) -> Pass:
        """Runs one stage at weights w, in the shape of `Stage.of`, and input x. The first stage needs no x."""
        return self._forward(stage, stage, w, x)

    def _forward(self, first: Stage, last: Stage, params: Tensor, x: Tensor | None) -> Pass:
        size = last.offset + last.size - first.offset
        params._must_be("the column of parameters", (size, 1))
        output = empty(self._out, (self.size, last.outputs))
        stages = (first.index, last.index + 1)
        self._out.emit(wire.OP_FORWARD, self._index, *stages, params._handle, _optional(x), output._handle)
        return Pass(output, size, first.inputs)

    def _loss(self, output: Tensor, gradient: Tensor | None, sampled: bool) -> Scalar:
        return make_scalar(self._out, wire.OP_LOSS, self._index, int(sampled), output._handle, _optional(gradient))

    def _differentiate(
        self, params: Tensor, objective: Callable[[Tensor], tuple[Scalar, Tensor]]
    ) -> tuple[Scalar, Tensor]:
        result, gradient = calculate(self._out, wire.FUNCTION_COPY, 0), params._blank()
        # The scope frees the pass, so that the next one reuses its memory.
        with self._out.block(wire.OP_SCOPE):
            forward = self.forward(params)
            value, d_output = objective(forward.output)
            result.set(value)
            forward._backward(d_output, d_params=gradient)
        return result, gradient


class Pass(Value):
    """A forward pass that can be differentiated, any number of times, until its scope ends.

    The parameters and input that it was given must not change meanwhile.
    """

    def __init__(self, output: Tensor, size: int, inputs: int) -> None:
        super().__init__(output._out)
        self.output = output
        """A row for each example."""
        self._params_shape = (size, 1)
        self._input_shape = (output.rows, inputs)

    def backward(self, d_output: Tensor, *, observe: bool = False) -> Tensor:
        """Returns Jᵀ·d_output, where J is the Jacobian of the output in the parameters. It can `observe` on its way."""
        gradient = empty(self._out, self._params_shape)
        self._backward(d_output, d_params=gradient, keep_signals=observe)
        return gradient

    def backward_input(self, d_output: Tensor) -> Tensor:
        """Returns Jᵀ·d_output, where J is the Jacobian of the output in the input."""
        gradient = empty(self._out, self._input_shape)
        self._backward(d_output, d_input=gradient)
        return gradient

    def tangent(self, v: Tensor) -> Tensor:
        """Returns Jv, the change of the output along v in the parameters."""
        return self._jvp(v, None)

    def tangent_input(self, v: Tensor) -> Tensor:
        """Returns Jv, the change of the output along v in the input."""
        return self._jvp(None, v)

    def gauss_newton(self, v: Tensor) -> Tensor:
        """Returns JᵀHJv for a pass of the whole model, where H is the Hessian of the loss in the output."""
        change = self.tangent(v)
        return self.backward(self.output._blank()._write(wire.OP_CURVATURE, self.output, change))

    def observe(self, d_output: Tensor) -> None:
        """Carries d_output back, and keeps each layer's signals until the pass is next differentiated."""
        self._backward(d_output, keep_signals=True)

    def layer_inputs(self, layer: Block, first: int, count: int) -> Tensor:
        """Returns a layer's inputs a for some examples: a row for each position, ending in 1 if there is a bias."""
        return self._ask(wire.OP_LAYER_INPUTS, (count * layer.positions, layer.cols), layer.index, first, count)

    def layer_signals(self, layer: Block, first: int, count: int) -> Tensor:
        """Returns the observed gradients s at a layer's output, in rows such that sᵀa is the layer's gradient."""
        return self._ask(wire.OP_LAYER_SIGNALS, (count * layer.positions, layer.rows), layer.index, first, count)

    def input_moment(self, layer: Block) -> Tensor:
        """Returns the mean of aaᵀ over a layer's examples and positions. After `observe`, padding is left out."""
        return self._ask(wire.OP_INPUT_MOMENT, (layer.cols, layer.cols), layer.index)

    def signal_moment(self, layer: Block) -> Tensor:
        """Returns the mean of ssᵀ over a layer's examples and positions."""
        return self._ask(wire.OP_SIGNAL_MOMENT, (layer.rows, layer.rows), layer.index)

    def _backward(
        self,
        d_output: Tensor,
        d_params: Tensor | None = None,
        d_input: Tensor | None = None,
        keep_signals: bool = False,
    ) -> None:
        d_output._must_be("the gradient at the output", self.output.shape)
        wanted = (_optional(d_params), _optional(d_input), int(keep_signals))
        self._out.emit(wire.OP_BACKWARD, self._handle, d_output._handle, *wanted)

    def _jvp(self, d_params: Tensor | None, d_input: Tensor | None) -> Tensor:
        return self._ask(wire.OP_JVP, self.output.shape, _optional(d_params), _optional(d_input))

    def _ask(self, op: int, shape: tuple[int, int], *operands: int) -> Tensor:
        answer = empty(self._out, shape)
        self._out.emit(op, self._handle, *operands, answer._handle)
        return answer


def _optional(x: Tensor | None) -> int:
    return -1 if x is None else x._handle
