"""Decides the roles of parameters without a forward pass, and so alike in all processes of a distributed run."""

import torch
from torch import nn

from optzoo._engine.blocks import EMBEDDING, HIDDEN, INPUT, OUTPUT, VECTOR, Form, Forms, trainable
from optzoo._engine.calls import Axes
from optzoo._engine.flow import Flow, long_sides
from optzoo._engine.forms import Layer, find_forms, is_embedding, owners_of


def forms_by_class(model: nn.Module) -> Forms:
    """Goes by each parameter's module and shape, and takes the layers to run in the order that they were added."""
    names, owners = trainable(model), owners_of(model)
    forms = find_forms(model, Flow(model, ()), torch.empty(0))
    # Frozen layers and tables count too, and a tied one at each of its places.
    layers = []
    for module in model.modules():
        for p in module.parameters(recurse=False):
            if isinstance(module, nn.LayerNorm | nn.RMSNorm):
                form = Form(VECTOR, Axes(tuple(range(p.ndim)), ()))
            elif p.ndim == 3 and len(p) == 1 and not isinstance(module, Layer):  # it is broadcast over the examples
                form = Form(EMBEDDING, Axes((0, 1), (2,)))
            else:
                if long_sides(p) > 1 or (p.ndim > 1 and isinstance(module, Layer)) or is_embedding(p, owners):
                    layers.append((forms.get(names.get(p, "")), isinstance(module, Layer)))
                continue
            if p in names:
                forms[names[p]] = form
    if layers:
        (first, _), (last, may_be_last) = layers[0], layers[-1]
        if last and may_be_last and last.role == HIDDEN:
            last.role = OUTPUT
        if first and first.role == HIDDEN:
            first.role = INPUT
    return forms
