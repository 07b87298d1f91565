import collections
import io
import pickle
import random
import threading
from functools import partial

import numpy as np
import pytest
import torch

from optzoo.torch._adapt.state import Keeper


class Preconditioner:
    def __init__(self):
        self.total = torch.zeros((), dtype=torch.float64)


class Wayward(torch.optim.Optimizer):
    """Keeps state in each way that `state_dict` and `load_state_dict` lose."""

    def __init__(self, params):
        params = list(params)
        super().__init__(params, {"shrink": lambda t: 1 / t})
        self.inner = torch.optim.Adam(params)
        self.inner.param_groups = self.param_groups
        self.param_groups[0].update(self.inner.defaults)
        self.calls, self.recent, self.generator = 0, collections.deque(maxlen=2), torch.Generator().manual_seed(1)
        self.by_parameter = {p: np.zeros(2) for p in params}

    def step(self, closure):
        closure()
        self.calls += 1
        self.recent.append(np.sqrt(self.calls) + random.random() + np.random.rand() + torch.rand(()))
        self.param_groups[0]["lr"] = self.param_groups[0]["shrink"](self.calls)
        self.inner.step()
        for p in self.param_groups[0]["params"]:
            total = self.state[p].setdefault("preconditioner", Preconditioner()).total
            total += torch.rand((), generator=self.generator) / 3
            exact = self.state[p].setdefault("exact", torch.tensor(2**24 + 1))
            self.by_parameter[p] += 1
            p.data += (total + sum(self.recent) + self.by_parameter[p][0] + exact % 2) / 100


def start(cls):
    torch.manual_seed(0)
    np.random.seed(0)
    random.seed(0)
    p = torch.nn.Parameter(torch.randn(3, 2))
    optimizer = cls([p])

    def train(steps):
        def closure():
            p.grad = p.data**3
            return (p.data**4).sum() / 4

        for _ in range(steps):
            optimizer.step(closure)

    return p, optimizer, train


@pytest.mark.parametrize(
    "cls", [Wayward, partial(torch.optim.LBFGS, max_iter=2), torch.optim.NAdam, torch.optim.ASGD, torch.optim.Muon]
)
def test_an_optimizer_goes_on_to_the_same_bits(cls):
    p, optimizer, train = start(cls)
    keeper = Keeper(optimizer, [p])
    train(2)
    state, then = keeper.dump(), p.data.clone()
    train(3)

    resumed, optimizer, train = start(cls)
    Keeper(optimizer, [resumed]).load(state)
    resumed.data.copy_(then)
    train(3)
    assert torch.equal(resumed, p)
    assert not torch.equal(p, then)


@pytest.mark.parametrize("value", [threading.Lock(), lambda: 0, print])
def test_what_is_no_data_is_not_saved(value):
    p, optimizer, _ = start(torch.optim.SGD)
    keeper = Keeper(optimizer, [p])
    optimizer.extra = value
    with pytest.raises(TypeError):
        keeper.dump()


def test_a_checkpoint_names_no_code():
    p, optimizer, _ = start(torch.optim.SGD)
    state = io.BytesIO()
    torch.save({"layout": pickle.dumps(print), "tensors": {}}, state)
    with pytest.raises(pickle.UnpicklingError, match="print"):
        Keeper(optimizer, [p]).load(state.getvalue())
