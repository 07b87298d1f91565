"""Serves a plain step(), which has only what the user's own backward pass left in `.grad`."""

from typing import Any, NoReturn

import torch
from torch import Tensor, nn

from optzoo._engine import blocks, seeds
from optzoo._engine.arithmetic import Number
from optzoo._engine.link import fetch
from optzoo.torch._loop.guest import Guest, Host


def needs_more(spec: str) -> ValueError:
    return ValueError(
        f"{spec} needs more than the gradients in .grad, so it must run the model itself. "
        "In place of loss.backward() and opt.step(), give it the loss and each batch:\n"
        f'    opt = optzoo.torch.Optimizer(model, "{spec}", loss="cross_entropy", extra=loader)\n'
        "    for x, y in loader:\n"
        "        loss = opt.step(x, y)\n"
        "For batches of another structure, loss is a function of the model and the batch: see docs/own-loop.md."
    )


class GradientGuest(Guest):
    """Answers one forward pass at the weights, its loss and its backward pass, and refuses all else about a model.

    To the host, a batch is one example with one output. A scalar that depends on the loss is left without a value.
    """

    def __init__(self, host: Host, model: nn.Module, forms: blocks.Forms, order: dict[str, Any], saved: Tensor) -> None:
        arranged = blocks.arrange(model, forms)
        places = [place for block in arranged for place in block.places]
        super().__init__(host.link, places[0].tensor.device, torch.float32, places)
        self._spec = order["Optimizer"]
        self._unanswered: list[str] = []
        self._loss_gradient: object = None
        whole = {"Size": arranged[-1].end, "Inputs": 1, "Outputs": 1}
        layout = whole | {
            "Parameters": [place.describe(place.name) for place in places],
            "Blocks": [block.describe() for block in arranged],
            "Stages": [whole],
        }
        self._begin_run(host, forms, order | {"Layout": layout, "Loss": "mse", "Rows": 1}, saved)

    def step(self, rate_factor: float) -> bool:
        """As in torch.optim, a parameter without a gradient stays as it is. Reports whether any had one."""
        idle = [place.tensor for place in self.places if place.tensor.grad is None]
        if has_gradients := len(idle) < len(self.places):
            self._unanswered = ["forward", "loss", "backward"]
            self._step(1, rate_factor, idle)
        return has_gradients

    def _refuse(self, *_: object) -> NoReturn:
        raise needs_more(self._spec)

    expect = lacks_tangents = jvp = sampled_loss = discrepancy = curvature = labeled_share = _refuse
    layer_rows = moment = take_extra = _refuse

    def _answer(self, oracle: str, is_usual: bool) -> None:
        if not (is_usual and self._unanswered[:1] == [oracle]):
            self._refuse()
        del self._unanswered[0]

    def prepare(self, name: str, arguments: list[Any]) -> None:
        if name == "forward":
            arguments = arguments[6:]
        elif name == "chain" and self._unanswered:  # so that forward can tell if the weights were moved
            self.arena.bring_in(z for _, z, _, _ in arguments[0])
        super().prepare(name, arguments)

    def forward(self, _index: int, _batch: int, _seed: int, _track: bool, _stages: object, *places: str) -> None:
        weights, given, output = places
        self._answer("forward", not given and self._are_the_models(weights))
        self.arena[output].fill_(torch.nan)

    def _are_the_models(self, weights: str) -> bool:
        if weights == self.arena.weights and weights in self.arena.outside:
            return True
        self.arena.bring_in([weights])
        pairs = zip(self.arena.parts(weights), self.places, strict=True)
        return bool(fetch(torch.stack([x.isclose(place.tensor, 0, 0, True).all() for x, place in pairs]).all()))

    def loss(self, dst: int, _batch: int, _output: str, gradient: str) -> None:
        self._answer("loss", bool(gradient))
        self.scalars.pop(dst, None)
        self._loss_gradient = gradient, self.arena.version()

    def backward(self, _index: int, d_output: str, d_weights: str, d_input: str, signals: bool, _last: bool) -> None:
        is_of_loss = (d_output, self.arena.version()) == self._loss_gradient
        self._answer("backward", is_of_loss and bool(d_weights) and not (d_input or signals))
        self.arena.keep_gradient(d_weights, self.places, [_gradient(place.tensor) for place in self.places])

    def free(self, _index: int) -> None: ...

    def calculate(self, dst: int, function: str, *operands: Number) -> None:
        if all(isinstance(each, str) or each in self.scalars for each in operands):
            super().calculate(dst, function, *operands)
        else:
            self.scalars.pop(dst, None)

    def _scalar(self, x: Number) -> Tensor:
        return super()._scalar(x) if isinstance(x, str) or x in self.scalars else self._refuse()

    def normal(self, z: str, seed: int) -> None:
        with seeds.kept(self.device):
            super().normal(z, seed)


def _gradient(parameter: Tensor) -> Tensor:
    if (gradient := parameter.grad) is None:
        return parameter.new_zeros(()).expand_as(parameter)
    return gradient.to_dense() if gradient.is_sparse else gradient
