"""Follows the examples and the parameters through a forward pass, to learn what each parameter does where they meet."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.graph import Node

from . import products
from .products import Contraction, Product
from .taps import Tap

_LOOKUPS = {"embedding", "embedding_bag"}
_INDEXINGS = {"getitem", "index_select", "gather", "take_along_dim"}
_SCATTERS = {"setitem", "index_put", "index_add", "index_copy", "masked_scatter", "scatter", "scatter_add"}
_CONCATENATIONS = {"cat", "concat", "concatenate"}
_CHAINS = {*_CONCATENATIONS, "vstack", "repeat", "tile"}
_JOINS = {*_CONCATENATIONS, "stack", "where", "scaled_dot_product_attention", *_SCATTERS}
_ADDITIONS = {"add", "radd", "iadd", "sub", "rsub", "isub", "subtract"}
_ELEMENTWISE = re.compile(r"[ri]?(mul|multiply|div|truediv|divide|pow)|addc(mul|div)|lerp|masked_fill|\w+_norm")
_RECURRENCES = re.compile(r"(lstm|gru|rnn_tanh|rnn_relu)(_cell)?")
_LAYER_NODES = re.compile("Embedding|Addmm|Mm|Convolution")
_FIRST_RECURRENT_WEIGHT = re.compile(r"weight_ih(_l0(_reverse)?)?$")


class Kind(Enum):
    LOOKED_UP = auto()
    MULTIPLIED = auto()
    JOINED = auto()
    """It stands beside the examples, as a class token does."""
    ADDED = auto()
    ELEMENTWISE = auto()
    """It is a layer's bias, or a scale."""


@dataclass
class Use:
    """One meeting of the examples with a parameter, or with something that is computed from parameters alone."""

    kind: Kind
    product: Product | None = None
    reads_examples: bool = False
    """No layer or table comes before it."""
    results: Sequence[Tensor | Node] = ()
    """A tensor inside a custom autograd.Function gets its node only later."""
    may_be_last: bool = True

    def nodes(self) -> list[Node | None]:
        return [each.grad_fn if isinstance(each, Tensor) else each for each in self.results]


def long_sides(x: Tensor) -> int:
    return sum(size > 1 for size in x.shape)


def _tensors(values: Iterable[Any]) -> Iterator[Tensor]:
    for value in values:
        if isinstance(value, Tensor):
            yield value
        elif isinstance(value, list | tuple):
            yield from _tensors(value)


def _batches_in(chain: Tensor, parts: Sequence[Tensor]) -> int:
    """Returns how many parts of one length follow each other along the first axis, or 0."""
    is_even = all(part.ndim == chain.ndim > 0 and len(part) == len(parts[0]) > 0 for part in parts)
    return len(chain) // len(parts[0]) if is_even else 0


def _inputs(node: Node) -> list[Node]:
    return [earlier for earlier, _ in node.next_functions if earlier]


def _leaf(node: Node) -> Tensor | None:
    return getattr(_inputs(node)[0] if node.name() == "TBackward0" else node, "variable", None)


def upstream(nodes: Iterable[Node | None]) -> set[Node]:
    """Returns these nodes of autograd's graph, and all that they depend on."""
    waiting, seen = list(nodes), set()
    while waiting:
        if (node := waiting.pop()) and node not in seen:
            seen.add(node)
            waiting += _inputs(node)
    return seen


class Flow(Tap):
    """Frozen parameters are followed too: the layer before a frozen head is not the last."""

    def __init__(self, module: nn.Module, examples: Iterable[Tensor]) -> None:
        self._names: dict[Tensor, str] = {parameter: name for name, parameter in module.named_parameters()}
        super().__init__({parameter for parameter in self._names if parameter.requires_grad})
        self.uses: dict[Tensor, list[Use]] = defaultdict(list)
        self.ragged: set[Tensor] = set()
        """Tensors whose length depends on the examples' values, such as the tokens that choose one expert."""
        self.unflattened: dict[Tensor, torch.Size] = {}
        """The shape that a tensor's first axis was flattened from."""
        self._made_of = {parameter: {parameter} for parameter in self._names}
        self._raw = set(examples)
        self._processed: set[Tensor] = set()
        """What a layer or a table has had a part in."""
        self._from_stacks: set[Tensor] = set()

    def add_scripted_uses(self, output: Tensor) -> None:
        """Reads off autograd's graph what TorchScript, whose calls no mode sees, has done with its parameters."""
        unseen = {parameter for parameter in self._names if not self.uses[parameter]}
        for node in upstream([output.grad_fn]):
            parameters = [x for x in map(_leaf, _inputs(node)) if x is not None and x in unseen]
            if parameters and (layer := _LAYER_NODES.match(node.name())):
                is_first = not any(_LAYER_NODES.match(each.name()) for each in upstream(_inputs(node)))
                kind = Kind.LOOKED_UP if layer[0] == "Embedding" else Kind.MULTIPLIED
                for parameter in parameters:
                    self.uses[parameter].append(Use(kind, None, is_first, [node]))

    def last_layers(self, output: Tensor) -> set[Tensor]:
        """Returns the parameters of the products that lead to the output, and to no other product."""
        live = upstream([output.grad_fn])
        multiplied = [(p, use) for p, uses in self.uses.items() for use in uses if use.kind is Kind.MULTIPLIED]
        ends = [(p, use, node) for p, use in multiplied for node in use.nodes() if node in live]
        earlier = upstream(before for _, _, node in ends if node for before in _inputs(node))
        return {parameter for parameter, use, node in ends if use.may_be_last and node not in earlier}

    def _is_processed(self, x: Tensor) -> bool:
        # One that has a graph and was never seen comes from code that can't be watched, such as TorchScript.
        return x in self._processed or (x.requires_grad and x not in self._made_of and x not in self._raw)

    def _is_data(self, x: Tensor) -> bool:
        return x in self._raw or self._is_processed(x)

    def _see(self, name: str, args: Sequence[Any], kwargs: dict[str, Any], output: Any) -> Any:
        given = list(_tensors([*args, *kwargs.values()]))
        results = given[:1] if name == "setitem" else list(_tensors([output]))
        if name == "to" or name.endswith("_as"):
            given = given[:1]  # the other gives only a type or a shape
        if not results or name.startswith("new") or name.endswith("_like"):
            return output

        weights, data = [x for x in given if x in self._made_of], list(filter(self._is_data, given))
        product = products.read(name, args, kwargs, self._made_of.__contains__)
        if isinstance(product, Contraction) and product.only_scales():
            name, product = "mul", None
        if product and not self._makes_a_weight(product):
            output = self._multiply(product, output)
            results, processed = [output], True
        elif weights and (name in _LOOKUPS or (name in _INDEXINGS and data and weights[0].ndim == 2)):
            self._note(weights[0], Use(Kind.LOOKED_UP))
            processed = True
        elif weights and (not data or (name in _INDEXINGS and weights[0] is given[0])):
            sources = set().union(*(self._made_of[x] for x in weights))
            self._made_of.update(dict.fromkeys(results, sources))
            return output
        elif data:
            processed = self._meet(name, weights, data, results) or any(map(self._is_processed, data))
        else:
            return output
        for result in results:
            self._made_of.pop(result, None)
        (self._processed if processed else self._raw).update(results)
        self._follow_first_axis(name, given, results)
        return output

    def _makes_a_weight(self, product: Product) -> bool:
        """Reports whether a product is one of two matrices of parameters, as in a weight of low rank."""
        is_bare = isinstance(product, Contraction) and not product.is_layer
        return is_bare and product.input in self._made_of and product.input.ndim <= product.weight.ndim

    def _note(self, x: Tensor | None, use: Use) -> None:
        for parameter in self._made_of.get(x, ()) if x is not None else ():
            self.uses[parameter].append(use)

    def _multiply(self, product: Product, output: Tensor) -> Tensor:
        reads = product.input in self._raw and product.input not in self._processed
        self._note(product.weight, Use(Kind.MULTIPLIED, product, reads, [output]))
        self._note(product.input, Use(Kind.JOINED))
        self._note(product.bias, Use(Kind.ELEMENTWISE))
        output = self._keep(product, output)
        if isinstance(product, Contraction) and any(long_sides(p) > 2 for p in self._made_of[product.weight]):
            self._from_stacks.add(output)
        return output

    def _meet(self, name: str, weights: list[Tensor], data: list[Tensor], results: list[Tensor]) -> bool:
        """Notes the uses in a function that is not read as a product, and reports whether that is a layer even so."""
        is_recurrent, is_layer = bool(_RECURRENCES.fullmatch(name)), False
        for x in weights:
            if name in _JOINS or (is_recurrent and x.ndim == 3):  # the latter is a first state
                self._note(x, Use(Kind.JOINED))
            elif name in _ADDITIONS:
                self._note(x, Use(Kind.ADDED if self._from_stacks.isdisjoint(data) else Kind.ELEMENTWISE))
            elif x.ndim < 2 or _ELEMENTWISE.fullmatch(name):
                self._note(x, Use(Kind.ELEMENTWISE))
            else:
                is_layer, reads = True, not self._is_processed(data[0])
                if is_recurrent:
                    reads = reads and bool(_FIRST_RECURRENT_WEIGHT.search(self._names.get(x, "")))
                self._note(x, Use(Kind.MULTIPLIED, None, reads, results, may_be_last=not is_recurrent))
        return is_layer

    def _follow_first_axis(self, name: str, given: list[Tensor], results: list[Tensor]) -> None:
        by_mask = name == "getitem" and any(x.dtype == torch.bool and self._is_data(x) for x in given[1:])
        if by_mask or name in ("nonzero", "masked_select") or (name == "where" and len(given) == 1):
            self.ragged.update(results)
        if name in ("view", "reshape", "flatten") and results[0].shape[:1] > given[0].shape[:1]:
            self.unflattened[results[0]] = self.unflattened.get(given[0], given[0].shape)
        if name in _CHAINS and (copies := _batches_in(results[0], given)) > 1:  # such as two views of each image
            self.unflattened[results[0]] = torch.Size([copies, *self.unflattened.get(given[0], given[0].shape)])
        for x, result in itertools.product(given, results):
            if x.shape[:1] == result.shape[:1] and name not in _SCATTERS:
                if x in self.ragged:
                    self.ragged.add(result)
                if x in self.unflattened:
                    self.unflattened[result] = self.unflattened[x]
