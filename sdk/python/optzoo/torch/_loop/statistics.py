"""Finds the buffers, such as batch-norm's statistics, that go with other weights than those in training."""

from collections import deque
from collections.abc import Mapping
from contextlib import ExitStack

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _NormBase

from optzoo._engine import seeds
from optzoo._engine.network import Network, evaluating, on_copies, slots_of

# As many as a trial takes, and as Schedule-Free's authors advise.
_BATCHES = 50
_MOST_BYTES = 256 << 20


class Statistics:
    """Keeps the latest inputs. A saved state has what was measured on them, and none of the user's data."""

    def __init__(self, model: nn.Module, saved: Mapping[str, Tensor] | None = None) -> None:
        self._model, self._saved = model, saved
        self._inputs: deque[Tensor] = deque(maxlen=_BATCHES)
        self._modes: dict[nn.Module, bool] = {}

    def remember(self, network: Network, x: Tensor) -> None:
        if not network.whole.slots:
            return
        self._network = network
        self._inputs.append(x.clone())
        while len(self._inputs) > 1 and sum(each.nbytes for each in self._inputs) > _MOST_BYTES:
            self._inputs.popleft()
        self._modes = {each: each.training for each in self._model.modules()}

    def are_known(self) -> bool:
        return bool(self._inputs) or self._saved is not None

    def are_missing(self) -> bool:
        """Reports whether the model has running statistics, and there is nothing to measure them on."""
        return not self.are_known() and bool(_norms(self._model))

    @torch.no_grad()
    def measure(self) -> Mapping[str, Tensor]:
        """Returns the buffers that training passes change, as they would be at the weights that the model has now."""
        if not self._inputs:
            return self._saved or {}
        model, norms = self._model, _norms(self._model)
        before = dict(model.named_buffers())

        def changed() -> dict[str, Tensor]:
            pairs = [(name, x, before.get(name, x)) for name, x in model.named_buffers() if x.is_floating_point()]
            return {name: x for name, x, old in pairs if x.shape == old.shape and not x.equal(old)}

        with on_copies(slots_of([model])), evaluating(model), ExitStack() as undo:
            for each, training in self._modes.items():  # the user may have called eval() since
                each.training = training
            for norm in norms:
                undo.callback(setattr, norm, "momentum", norm.momentum)
            examples = 0
            for i, x in enumerate(self._inputs):
                examples += len(x)
                for norm in norms:
                    norm.momentum = len(x) / examples  # a plain mean, with nothing left of the old statistics
                seeds.seed_all(i, x.device)
                with self._network.casting():
                    model(x.to(next(model.parameters()).device, copy=True))
                if i == 0 and not changed():  # they are constants, such as a mask
                    break
            return changed()


def _norms(model: nn.Module) -> list[_NormBase]:
    return [each for each in model.modules() if isinstance(each, _NormBase) and each.track_running_stats]
