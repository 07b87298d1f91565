"""The losses, as package nn defines them. Outputs are a row for each prediction, and each value is a mean over rows."""

from abc import ABC, abstractmethod

import torch
import torch.nn.functional as F
from torch import Tensor

from .padding import NO_LABEL

# Gradients are written out, since starting autograd costs more than a small model's whole loss.
_aten = torch.ops.aten
_SUM = 2  # a reduction


class Loss(ABC):
    @abstractmethod
    def value(self, output: Tensor, targets: Tensor, gradient: Tensor | None = None) -> Tensor:
        """Also writes its gradient in the output, if it is given a place, which may be the output's own."""

    @abstractmethod
    def discrepancy(self, moved: Tensor, old: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the distance of moved from old, and its gradient in moved."""

    @abstractmethod
    def curvature(self, output: Tensor, v: Tensor) -> Tensor:
        """Returns the Hessian of value, times v."""

    @abstractmethod
    def sample(self, output: Tensor) -> Tensor:
        """Draws targets from the distribution whose negative log-likelihood is the loss."""


class SquaredError(Loss):
    def value(self, output: Tensor, targets: Tensor, gradient: Tensor | None = None) -> Tensor:
        targets = targets.reshape_as(output).float()
        value = F.mse_loss(output, targets)
        if gradient is not None:
            gradient.copy_(self.curvature(output, output - targets))
        return value

    def discrepancy(self, moved: Tensor, old: Tensor) -> tuple[Tensor, Tensor]:
        move = moved - old
        return move.double().square().mean(), self.curvature(old, move)

    def curvature(self, output: Tensor, v: Tensor) -> Tensor:
        return v * (2 / output.numel())

    def sample(self, output: Tensor) -> Tensor:
        return output.add(torch.randn_like(output), alpha=(output.shape[1] / 2) ** 0.5)


class CrossEntropy(Loss):
    def value(self, output: Tensor, targets: Tensor, gradient: Tensor | None = None) -> Tensor:
        log_p = output.log_softmax(1)
        arguments = log_p, targets.flatten().long(), None, _SUM, NO_LABEL
        total: Tensor
        labeled: Tensor
        total, labeled = _aten.nll_loss_forward.default(*arguments)
        # PyTorch's own mean is NaN for a batch without labels, which would count as a divergence.
        labeled = labeled.clamp(min=1)
        if gradient is not None:
            of_log_p = _aten.nll_loss_backward.default(labeled.reciprocal(), *arguments, labeled)
            gradient.copy_(_aten._log_softmax_backward_data.default(of_log_p, log_p, 1, log_p.dtype))
        return total / labeled

    def discrepancy(self, moved: Tensor, old: Tensor) -> tuple[Tensor, Tensor]:
        # In float64, as the result is of second order in a move that is often tiny.
        log_q, log_p = moved.double().log_softmax(1), old.double().log_softmax(1)
        p = log_p.exp()
        terms = (p * (log_p - log_q)).masked_fill_(p == 0, 0)  # a module may rule a class out with −∞
        return terms.sum() / len(p), (log_q.exp() - p) / len(p)

    def curvature(self, output: Tensor, v: Tensor) -> Tensor:
        p = output.softmax(1)
        return p * (v - (p * v).sum(1, keepdim=True)) / len(p)

    def sample(self, output: Tensor) -> Tensor:
        # Gumbel's trick. torch.multinomial waits for the device, and raises after a divergence.
        return (output - torch.empty_like(output).exponential_().log_()).argmax(1)


class BinaryCrossEntropy(Loss):
    def value(self, output: Tensor, targets: Tensor, gradient: Tensor | None = None) -> Tensor:
        targets = targets.reshape_as(output).float()
        value = F.binary_cross_entropy_with_logits(output, targets, reduction="sum") / len(output)
        if gradient is not None:
            gradient.copy_(output.sigmoid().sub_(targets).mul_(1 / len(output)))
        return value

    def discrepancy(self, moved: Tensor, old: Tensor) -> tuple[Tensor, Tensor]:
        moved, old = moved.double(), old.double()
        p = old.sigmoid()
        terms = F.logsigmoid(-old) - F.logsigmoid(-moved) - p * (moved - old)
        return terms.sum() / len(p), (moved.sigmoid() - p) / len(p)

    def curvature(self, output: Tensor, v: Tensor) -> Tensor:
        p = output.sigmoid()
        return p * (1 - p) * v / len(p)

    def sample(self, output: Tensor) -> Tensor:
        return output.sigmoid() > torch.rand_like(output)


LOSSES: dict[str, Loss] = {"mse": SquaredError(), "cross_entropy": CrossEntropy(), "bce": BinaryCrossEntropy()}
