"""Decides the role of each parameter, and how it is seen as matrices, from what a forward pass does with it."""

from collections import defaultdict

from torch import Tensor, nn

from .blocks import EMBEDDING, HIDDEN, INPUT, OUTPUT, VECTOR, Form, Forms, trainable
from .calls import Axes, Call, source
from .flow import Flow, Kind, Use, long_sides
from .products import Contraction, Convolution

Layer = nn.Linear | nn.modules.conv._ConvNd
Owners = dict[Tensor, list[nn.Module]]


def find_forms(module: nn.Module, flow: Flow, output: Tensor) -> Forms:
    """A parameter that the pass did not reach, such as an idle expert's, goes by its module's class and its shape."""
    flow.add_scripted_uses(output)
    names, owners, last = trainable(module), owners_of(module), flow.last_layers(output)
    forms = {}
    for parameter, name in names.items():
        uses, calls, layer = flow.uses[parameter], flow.calls[parameter], layer_of(parameter, owners)
        if _is_table(parameter, uses, owners):
            forms[name] = Form(EMBEDDING, Axes(tuple(range(parameter.ndim - 1)), (parameter.ndim - 1,)))
        elif calls or layer or _is_matrix(parameter, uses):
            role = OUTPUT if parameter in last else INPUT if any(use.reads_examples for use in uses) else HIDDEN
            axes = calls[0].axes if calls else _likely_axes(parameter, uses, layer)
            bias = _common_bias(calls, flow) if calls else own_bias(layer, owners)
            alike = len(calls) == len(uses) and len({(call.axes, call.groups) for call in calls}) == 1
            watched = alike and not any(call.product.input in flow.ragged for call in calls)
            forms[name] = Form(role, axes, watched=watched)
            if bias is not None and not axes.stack and bias.shape == (axes.shape(parameter)[1],):
                forms[name].bias = names.get(bias, "")
        else:
            forms[name] = Form(VECTOR, Axes(tuple(range(parameter.ndim)), ()))
    return forms


def owners_of(module: nn.Module) -> Owners:
    owners: Owners = defaultdict(list)
    for owner in module.modules():
        for parameter in owner.parameters(recurse=False):
            owners[parameter].append(owner)
    return owners


def layer_of(parameter: Tensor, owners: Owners) -> Layer | None:
    owner = owners[parameter][0]
    return owner if isinstance(owner, Layer) and owner._parameters.get("weight") is parameter else None


def is_embedding(parameter: Tensor, owners: Owners) -> bool:
    return any(isinstance(each, nn.Embedding | nn.EmbeddingBag) for each in owners[parameter])


def _is_table(parameter: Tensor, uses: list[Use], owners: Owners) -> bool:
    """A table that is also the head stays a table, as it does for Muon's authors."""
    kinds = {use.kind for use in uses}
    if parameter.ndim < 2:
        return False
    if Kind.LOOKED_UP in kinds or is_embedding(parameter, owners):
        return True
    return Kind.MULTIPLIED not in kinds and (
        Kind.JOINED in kinds or (Kind.ADDED in kinds and long_sides(parameter) > 1)
    )


def _is_matrix(parameter: Tensor, uses: list[Use]) -> bool:
    if any(use.product and use.product.weight.shape == parameter.shape and parameter.ndim > 1 for use in uses):
        return True
    return long_sides(parameter) > 1 and (not uses or any(use.kind is Kind.MULTIPLIED for use in uses))


def _likely_axes(parameter: Tensor, uses: list[Use], layer: Layer | None) -> Axes:
    """Is for a parameter that is not itself the weight of a product, though that may be computed from it."""
    ndim, product = parameter.ndim, next((use.product for use in uses if use.product), None)
    if isinstance(layer, nn.modules.conv._ConvNd):
        return Axes.of_convolution(ndim, layer.transposed)
    if isinstance(product, Convolution) and product.weight.ndim == ndim:
        return Axes.of_convolution(ndim, product.transposed)
    if ndim > 3:
        return Axes((0,), tuple(range(1, ndim)))
    rows, cols = ndim - 2, ndim - 1
    if isinstance(product, Contraction) and product.weight.shape[-2:] == parameter.shape[-2:]:
        rows, cols = (cols, rows) if product.weight_labels[-1] in product.output_labels else (rows, cols)
    return Axes((rows,), (cols,), (0,) * (ndim == 3))


def _common_bias(calls: list[Call], flow: Flow) -> Tensor | None:
    """Returns the parameter that every call adds, row for row, if nothing else uses it."""
    if calls[0].product.bias is None:
        return None
    bias = source(calls[0].product.bias)
    return bias if len(flow.uses[bias]) == len(calls) and all(call.adds(bias) for call in calls) else None


def own_bias(layer: Layer | None, owners: Owners) -> Tensor | None:
    bias = layer._parameters.get("bias") if layer else None
    return bias if bias is not None and owners[bias] == [layer] else None
