"""Gives the forms behind a saved state that holds none. Its vectors are in the order that these give."""

from contextlib import ExitStack

from torch import Tensor, nn

from optzoo._engine.blocks import EMBEDDING, HIDDEN, INPUT, OUTPUT, VECTOR, Form, Forms, trainable
from optzoo._engine.calls import Axes
from optzoo._engine.forms import is_embedding, layer_of, own_bias, owners_of
from optzoo._engine.network import Network, on_copies
from optzoo._engine.taps import uncompiled

_LAYERS = nn.Linear, nn.Conv2d


def forms_of(network: Network) -> Forms:
    """Only a Linear and a Conv2d are layers, and any other matrix has its first side as its rows."""
    names, owners, forms = trainable(network.module), owners_of(network.module), {}
    called = _called_layers(network)
    for parameter, name in names.items():
        layer, ndim = layer_of(parameter, owners), parameter.ndim
        axes = Axes.of_convolution(4, transposed=False) if ndim == 4 else Axes((0,), tuple(range(1, ndim)))
        if isinstance(layer, _LAYERS) and not is_embedding(parameter, owners):
            is_plain = layer in called and len(owners[parameter]) == 1 and _is_plain(layer)
            bias = own_bias(layer, owners)
            bias_name = "" if bias is None else names.get(bias, "")
            forms[name] = Form(HIDDEN, axes, bias_name, is_plain and network.forms[name].watched)
        elif _is_column(parameter):
            forms[name] = Form(VECTOR, Axes(tuple(range(ndim)), ()))
        else:
            forms[name] = Form(EMBEDDING if is_embedding(parameter, owners) else HIDDEN, axes)
    matrices = {parameter: forms[name] for parameter, name in names.items() if forms[name].role == HIDDEN}
    _mark_ends(matrices, called, has_table=any(form.role == EMBEDDING for form in forms.values()))
    return forms


def resumable(spec: str) -> str:
    """KFAC can't precondition most layers in such forms, which is no reason to refuse a run that has begun."""
    name, _, settings = (part.strip() for part in spec.partition(":"))
    if name not in ("kfac", "ekfac") or "max_plain" in settings:
        return spec
    return f"{name}:{','.join(filter(None, [settings, 'max_plain=1']))}"


def _called_layers(network: Network) -> list[nn.Module]:
    """Returns them in the order of their last calls."""
    calls: list[nn.Module] = []
    with ExitStack() as hooks, on_copies(network.whole.slots), uncompiled():
        for layer in network.module.modules():
            if isinstance(layer, _LAYERS):
                hooks.enter_context(layer.register_forward_hook(lambda called, *_: calls.append(called)))
        network.run(network.whole, network.sample)
    return list(dict.fromkeys(reversed(calls)))[::-1]


def _mark_ends(matrices: dict[Tensor, Form], called: list[nn.Module], has_table: bool) -> None:
    """Goes by the order of the calls. A matrix that no layer applies comes first if its parameter does."""
    applied = [next((matrices[p] for p in layer.parameters() if p in matrices), None) for layer in called]
    first = next(iter(matrices.values()), None)
    if any(form is first for form in applied):
        first = applied[0]
    if first and not has_table:
        first.role = INPUT
    if applied and applied[-1]:
        applied[-1].role = OUTPUT


def _is_plain(layer: nn.Module) -> bool:
    return type(layer).forward in (nn.Linear.forward, nn.Conv2d.forward) and getattr(layer, "groups", 1) == 1


def _is_column(parameter: Tensor) -> bool:
    return parameter.ndim < 2 or min(len(parameter), parameter.shape[1:].numel()) < 2
