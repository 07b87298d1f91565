"""The host's model as a PyTorch optimizer sees it: parameters, and a way to fill their `.grad`."""

from collections.abc import Collection, Sequence

import torch

from optzoo._sdk.host import Setup, Step
from optzoo._sdk.tensor import Array, arrays
from optzoo.rule import Clip


class Copies:
    """Contiguous parameters that PyTorch owns. The host's are strided, so `.view(-1)` and `p.data = x` would fail."""

    def __init__(self, s: Setup, matrices: Collection[int] | None = None) -> None:
        """Given the offsets of some weights, it copies only those, each as a matrix of out × fan-in."""
        self._layout = [p for p in s.parameters if matrices is None or p.offset in matrices]
        self._theta = self._views(s.params.numpy())
        copies = map(_dense_copy, self._theta)
        self._params = [torch.nn.Parameter(copy if matrices is None else copy.flatten(1)) for copy in copies]
        self.named = {parameter.name: p for parameter, p in zip(self._layout, self._params, strict=True)}

    def pull(self) -> None:
        """Takes the host's values, which a 16-bit task has rounded."""
        for p, view in zip(self._params, self._theta, strict=True):
            p.data.copy_(view.reshape(p.shape))

    def push(self) -> None:
        self._write(self._theta)

    def write_to(self, column: Array) -> None:
        self._write(self._views(column))

    def differs(self) -> bool:
        pairs = zip(self._params, self._theta, strict=True)
        return not all(torch.equal(p.reshape(view.shape), view) for p, view in pairs)

    def set_gradients(self, column: Array) -> None:
        # Each is a new tensor, as after zero_grad(): an optimizer may have kept the last one.
        for p, view in zip(self._params, self._views(column), strict=True):
            p.grad = _dense_copy(view).view(p.shape)

    def _write(self, views: Sequence[torch.Tensor]) -> None:
        for p, view in zip(self._params, views, strict=True):
            view.copy_(p.data.reshape(view.shape))

    def _views(self, column: Array) -> list[torch.Tensor]:
        return [torch.from_numpy(parameter.of(column)) for parameter in self._layout]


def averages(optimizer: torch.optim.Optimizer) -> bool:
    """Schedule-free optimizers swap the parameters for an average in eval(), and back in train()."""
    return hasattr(optimizer, "train") and hasattr(optimizer, "eval")


def _dense_copy(view: torch.Tensor) -> torch.Tensor:
    return view.clone(memory_format=torch.contiguous_format)


class Turn:
    """One step of training, as `each_step` is given it. The parameters' `.grad` already holds its batch's gradient."""

    def __init__(self, s: Step, model: Copies, clip: Clip) -> None:
        self.t = s.t
        """The number of the step, from 0."""
        self.batch_size = s.batch.size
        """The number of examples in its batch."""
        self._step, self._model, self._clip = s, model, clip
        self._loss, self._gradient = s.batch.gradient(s.params)
        self._g, _ = arrays(clip.apply(self._gradient), s.params)
        self._outdated = False
        model.pull()
        model.set_gradients(self._g)

    def backward(self) -> torch.Tensor:
        """Sets `.grad` to the batch's gradient at the parameters as they are now, and returns the loss: a closure."""
        s = self._step
        self._catch_up()
        # Most optimizers first ask at the point whose gradient is known, and shouldn't pay for it twice.
        if self._outdated:
            with s.scope():
                loss, gradient = s.batch.gradient(s.params)
                self._loss.set(loss)
                self._gradient.set(self._clip.apply(gradient))
            self._outdated = False
        value = self._loss.read()
        self._model.set_gradients(self._g)
        return torch.tensor(value)

    def sampled_backward(self) -> torch.Tensor:
        """Is `backward` under labels drawn from the model's own predictions. It measures curvature, unclipped."""
        s = self._step
        self._catch_up()
        with s.scope():
            forward = s.batch.forward(s.params)
            loss, d_output = s.batch.sampled_loss_at(forward.output)
            self._model.set_gradients(forward.backward(d_output).numpy())
            return torch.tensor(loss.read())

    def _catch_up(self) -> None:
        if self._model.differs():
            self._model.push()
            self._outdated = True
