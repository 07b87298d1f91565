"""Gives the forms behind a saved state that holds none. Its vectors are in the order that these give."""

from torch import Tensor, nn

from .blocks import EMBEDDING, HIDDEN, VECTOR, Form, Forms, trainable
from .calls import Axes
from .forms import is_embedding, layer_of, own_bias, owners_of


def forms_by_class(module: nn.Module, found: Forms) -> Forms:
    """Only a Linear and a Conv2d are layers, and any other matrix has its first side as its rows."""
    names, owners, forms = trainable(module), owners_of(module), {}
    for parameter, name in names.items():
        layer, role, ndim = layer_of(parameter, owners), found[name].role, parameter.ndim
        axes = Axes.of_convolution(4, transposed=False) if ndim == 4 else Axes((0,), tuple(range(1, ndim)))
        if isinstance(layer, nn.Linear | nn.Conv2d) and not is_embedding(parameter, owners):
            is_projection = isinstance(layer, nn.modules.linear.NonDynamicallyQuantizableLinear)
            is_plain = len(owners[parameter]) == 1 and getattr(layer, "groups", 1) == 1 and not is_projection
            bias = own_bias(layer, owners)
            bias_name = "" if bias is None else names.get(bias, "")
            forms[name] = Form(role, axes, bias_name, is_plain and found[name].watched)
        elif _is_column(parameter):
            forms[name] = Form(VECTOR, Axes(tuple(range(ndim)), ()))
        else:
            forms[name] = Form(EMBEDDING if is_embedding(parameter, owners) else HIDDEN, axes)
    return forms


def _is_column(parameter: Tensor) -> bool:
    return parameter.ndim < 2 or min(len(parameter), parameter.shape[1:].numel()) < 2
