"""Refuses the models that a user's own loop would train wrongly."""

import gc

import torch
from torch import Tensor, nn

from optzoo._engine.survey import is_chain

# By name, since a build of PyTorch may lack them. The second of each is mixed in, by fully_shard and by replicate.
_SHARDING = frozenset({"FullyShardedDataParallel", "FSDPModule"})
_REPLICATING = frozenset({"DistributedDataParallel", "DDP"})


def is_in_process_group() -> bool:
    return torch.distributed.is_available() and torch.distributed.is_initialized()


def refuse_distributed(model: nn.Module, has_gradients: bool) -> None:
    """The optimizer's own passes go around the hooks that average the ranks' gradients. The user's don't."""
    if sharding := _wrapper(model, _SHARDING):
        raise ValueError(f"the model is under {sharding}, but the optimizer needs whole weights in each process")
    if not has_gradients and (replicating := _wrapper(model, _REPLICATING)):
        raise ValueError(
            f"the model is under {replicating}, but a step that is given its batch does not average gradients between "
            "processes, so their weights would drift apart; call loss.backward() and step(), or train in one process"
        )


def _wrapper(model: nn.Module, names: frozenset[str]) -> str | None:
    """Returns the name of the class that wraps the model or a part of it, if one of these does."""

    def is_named(cls: type) -> bool:
        return issubclass(cls, nn.Module) and any(
            base.__name__ in names and base.__module__.startswith("torch.") for base in cls.__mro__
        )

    wrappers = [each for each in model.modules() if is_named(type(each))]
    if not wrappers and is_in_process_group():
        # The model may be a wrapper's .module, which has no sign of that.
        own, objects = set(model.parameters()), gc.get_objects()
        classes = set(filter(is_named, set(map(type, objects))))
        wrappers = [each for each in objects if type(each) in classes and not own.isdisjoint(each.parameters())]
    return type(wrappers[0]).__name__ if wrappers else None


def _form(parameter: Tensor) -> str:
    return f"{list(parameter.shape)} of {parameter.dtype} on {parameter.device}"


def changed(what: str) -> ValueError:
    return ValueError(f"{what} after the optimizer's state was made; make a new Optimizer for the model as it is now")


def outline(model: nn.Module) -> list[object]:
    """Returns all that Trained.check_same and Network.is_current go by, in a fraction of their time."""
    found: list[object] = []
    for module in model.modules():
        found += module, type(module), is_chain(module), *module._modules.values()
        for name, p in module._parameters.items():
            found += () if p is None else (name, id(p), p.requires_grad, p.size(), p.dtype, p.device)
        for name, buffer in module._buffers.items():
            found += name, id(buffer)
    return found


class Trained:
    """The parameters that an optimizer's state belongs to."""

    def __init__(self, model: nn.Module) -> None:
        self._model = model
        self._first = {p: (name, _form(p)) for name, p in model.named_parameters() if p.requires_grad}

    def check_present(self) -> None:
        """Raises unless the model still has each of them."""
        present = set(self._model.parameters())
        for p, (name, _) in self._first.items():
            if p not in present:
                raise changed(f"the parameter {name} was replaced or removed")

    def check_same(self, may_freeze: bool) -> None:
        """Raises unless they are as they were, and still the only ones to train."""
        self.check_present()
        for name, p in self._model.named_parameters():
            if p not in self._first:
                if p.requires_grad:
                    raise changed(f"the parameter {name} was unfrozen or added")
            elif not (p.requires_grad or may_freeze):
                raise changed(f"the parameter {name} was frozen")
            elif (now := _form(p)) != (first := self._first[p][1]):
                raise changed(f"the parameter {name} went from {first} to {now}")
