"""optzoo.torch.Optimizer, on the CPU or on the device of $OPTZOO_TEST_DEVICE."""

import copy
import io
import os
import random
import signal
import sys

import pytest
import torch
import torch.nn.functional as F
from conftest import EXAMPLES
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from torch.utils.checkpoint import checkpoint

from optzoo.torch import Optimizer

DEVICE = os.environ.get("OPTZOO_TEST_DEVICE", "cpu")


@pytest.fixture(autouse=True)
def setting(own_loop, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    monkeypatch.setattr(torch.backends.cudnn, "deterministic", True)


class Tangle(nn.Module):
    """Has tied, frozen and unused parameters, buffers, dropout, attention and an LSTM."""

    def __init__(self, dropout=0.0):
        super().__init__()
        self.table, self.frozen, self.unused = nn.Embedding(7, 8), nn.Linear(8, 8), nn.Linear(2, 2)
        self.lstm, self.norm = nn.LSTM(8, 8, batch_first=True), nn.BatchNorm1d(8)
        self.attention = nn.TransformerEncoderLayer(8, 2, 16, dropout, activation="gelu", batch_first=True)
        self.head = nn.Linear(8, 7)
        self.head.weight = self.table.weight
        self.frozen.requires_grad_(False)

    def forward(self, x):
        x = self.attention(self.lstm(self.frozen(self.table(x)))[0])
        return self.head(self.norm(x.mT).mT) / 4


def sequences(sizes=(6, 6, 3, 6, 1, 6)):
    return [tuple(torch.randint(7, (2, size, 5)).to(DEVICE)) for size in sizes]


def convolutional(device=DEVICE):
    layers = nn.Conv2d(2, 3, 3), nn.BatchNorm2d(3), nn.ReLU(True), nn.Dropout(), nn.Flatten(), nn.Linear(12, 4)
    batches = [(torch.randn(5, 2, 4, 4).to(device), torch.randint(4, (5,)).to(device)) for _ in range(12)]
    return nn.Sequential(*layers).to(device), batches


def train(opt, batches):
    return [opt.step(x, y) for x, y in batches]


@pytest.mark.parametrize(
    ("spec", "theirs"),
    [
        ("sgdm:lr=0.1", lambda parameters: torch.optim.SGD(parameters, 0.1, 0.9)),
        ("adam:lr=0.01,eps=1e-3", lambda parameters: torch.optim.Adam(parameters, 0.01, eps=1e-3)),
    ],
)
def test_it_takes_the_steps_of_pytorchs_own_optimizer(spec, theirs):
    model, batches = Tangle().to(DEVICE), sequences()
    # Batch-norm cancels this bias. Adam would scale up the rounding errors in its gradient, which depend on the CPU.
    model.attention.norm2.bias.requires_grad_(False)
    twin = copy.deepcopy(model)
    opt, plain = Optimizer(model, spec, loss="cross_entropy", steps=6), theirs(twin.parameters())
    for x, y in batches:
        plain.zero_grad()
        loss = F.cross_entropy(twin(x).mT, y)
        loss.backward()
        plain.step()
        torch.testing.assert_close(opt.step(x, y), loss.detach())
        for each in model, twin:  # a change between steps counts
            each.head.bias.data.mul_(0.5)
    torch.testing.assert_close(model.state_dict(), twin.state_dict(), rtol=1e-4, atol=1e-5)


def test_gauss_newton_products_are_those_of_the_whole_jacobian():
    model, [(x, y)], damping = Tangle().to(DEVICE), sequences([4]), 0.5
    twin = copy.deepcopy(model).double().cpu()
    weights = [p for p in twin.parameters() if p.requires_grad]
    logits = twin(x.cpu()).flatten(0, 1)

    def gradient(value):
        found = torch.autograd.grad(value, weights, retain_graph=True, materialize_grads=True)
        return nn.utils.parameters_to_vector([g.contiguous() for g in found])

    J, g = torch.stack(list(map(gradient, logits.flatten()))), gradient(F.cross_entropy(logits, y.cpu().flatten()))
    H = torch.block_diag(*(p.diag() - p.outer(p) for p in logits.detach().softmax(1))) / len(logits)
    want = torch.linalg.solve(J.T @ H @ J + damping * torch.eye(len(g)), g)

    spec = f"hessian-free:lr=1,damping={damping},iters=60,tolerance=1e-6"
    Optimizer(model, spec, loss="cross_entropy", steps=1).step(x, y)
    after = [p.detach().cpu() for p in model.parameters() if p.requires_grad]
    got = nn.utils.parameters_to_vector(weights).detach() - nn.utils.parameters_to_vector(after)
    assert torch.dist(got, want) < 1e-3 * want.norm()


@pytest.mark.filterwarnings("ignore:.*plain gradient")
@pytest.mark.parametrize("spec", ["adam", "kfac", "apo-precond", "soap", "schedule-free-adamw", "hessian-free:iters=2"])
def test_a_saved_state_goes_on_with_the_same_bits(spec):
    first, batches = Tangle(dropout=0.2).to(DEVICE), sequences([6] * 14)
    second = copy.deepcopy(first)
    how = {"loss": "cross_entropy", "steps": 14, "extra": batches[:1]}
    unbroken = Optimizer(first, spec, **how, seed=3)
    train(unbroken, batches[:7])
    file = io.BytesIO()
    torch.save([first.state_dict(), unbroken.state_dict()], file)
    train(unbroken, batches[7:])

    file.seek(0)
    resumed, (weights, state) = Optimizer(second, spec, **how, seed=4), torch.load(file, weights_only=True)
    resumed.load_state_dict(state)
    second.load_state_dict(weights)
    train(resumed, batches[7:])
    torch.testing.assert_close(second.state_dict(), first.state_dict(), rtol=0, atol=0)
    with unbroken.evaluated(), resumed.evaluated():
        torch.testing.assert_close(list(second.parameters()), list(first.parameters()), rtol=0, atol=0)


def test_schedule_free_is_evaluated_at_its_average():
    model, batches = convolutional()
    opt = Optimizer(model, "schedule-free-adamw", loss="cross_entropy", steps=12)
    train(opt, batches)
    trained = model[0].weight.clone()
    with opt.evaluated():
        assert not model[0].weight.equal(trained)
    assert model[0].weight.equal(trained)


def test_a_plugin_that_maps_the_weights_sees_the_users_changes():
    (model, batches), results = convolutional(), []
    for spec, plugins in ("torch-nadam:lr=1e-6", [EXAMPLES / "pytorch.py"]), ("sgd:lr=1e-6", []):
        twin = copy.deepcopy(model)
        opt = Optimizer(twin, spec, loss="cross_entropy", steps=3, plugins=plugins)
        for x, y in batches[:3]:
            twin[0].weight.data.add_(1)
            opt.step(x, y)
        results.append(twin[0].weight)
    torch.testing.assert_close(*results, rtol=0, atol=1e-4)


class Strays(TorchDispatchMode):
    """Notes each operation that takes tensors from two devices."""

    def __init__(self):
        super().__init__()
        self.found = []

    def __torch_dispatch__(self, operation, _types, args=(), kwargs=None):
        if len({x.device for x in tree_leaves([args, kwargs]) if isinstance(x, torch.Tensor)}) > 1:
            self.found.append(operation)
        return operation(*args, **kwargs or {})


NEVER_WAITING = ["sgdm", "adam", "adam:clip_grad=1", "apo-precond:interval=2"]


@pytest.mark.parametrize("spec", NEVER_WAITING)
def test_a_step_neither_reads_the_device_nor_leaves_it(spec, monkeypatch):
    model, batches = convolutional("meta")  # where reading a tensor is an error
    opt = Optimizer(model, spec, loss="cross_entropy", steps=12, extra=batches)
    train(opt, batches[:1])
    link, reads = sys.modules["optzoo._engine.link"], []
    fetch = link.fetch
    monkeypatch.setattr(link, "fetch", lambda x: reads.append(x.device.type) or fetch(x))
    with Strays() as strays:
        assert all(loss.is_meta for loss in train(opt, batches[1:]))
    assert strays.found == [] and reads == []


@pytest.mark.skipif(DEVICE == "cpu", reason="it needs a GPU")
@pytest.mark.parametrize("spec", NEVER_WAITING)
def test_a_step_never_waits_for_a_gpu(spec):
    model, batches = convolutional()
    opt = Optimizer(model, spec, loss="cross_entropy", steps=12, extra=batches)
    train(opt, batches[:1])
    torch.cuda.set_sync_debug_mode("error")
    try:
        losses = train(opt, batches[1:])
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert torch.stack(losses).isfinite().all()


def test_the_users_random_numbers_and_modes_are_left_alone():
    model, batches = convolutional()
    model[1].eval()
    before = torch.get_rng_state(), random.getstate(), model[1].running_mean.clone()
    train(Optimizer(model, "kfac", loss="cross_entropy", steps=12), batches)
    assert torch.get_rng_state().equal(before[0]) and random.getstate() == before[1]
    assert model[1].running_mean.equal(before[2]) and model.training and not model[1].training


@pytest.fixture
def interruptible():
    """A shell's background job starts with SIGINT ignored."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


def test_ctrl_c_waits_for_the_end_of_the_step(interruptible):
    model, batches = convolutional()
    opt = Optimizer(model, "sgdm", loss="cross_entropy", steps=12)
    train(opt, batches[:1])
    with (
        model[0].register_forward_hook(lambda *_: signal.raise_signal(signal.SIGINT)),
        pytest.raises(KeyboardInterrupt),
    ):
        opt.step(*batches[1])
    train(opt, batches[2:3])
    assert opt.state_dict()["steps_taken"] == 3


def test_an_error_inside_a_step_leaves_the_model_its_weights():
    model, batches = convolutional()
    opt = Optimizer(model, "apo-lr:interval=1", loss="cross_entropy", steps=12)
    before = model[0].weight.clone()
    with pytest.raises(ValueError, match="extra=loader"):
        train(opt, batches)
    assert model[0].weight.equal(before)
    with pytest.raises(RuntimeError, match="closed, or has failed"):
        opt.step(*batches[0])


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"spec": "adamm"}, 'did you mean "adam"'),
        ({"spec": "adam:lr=-1"}, "lr"),
        ({"spec": "moreau"}, "Tangle is no plain nn.Sequential"),
        ({"loss": "hinge"}, "mse, cross_entropy, bce"),
        ({"loss": "mse"}, "35 outputs for an example, and y has 5"),
        ({"steps": 2}, "all 2 steps are taken"),
        ({"spec": "apo-lr:interval=1", "extra": iter([])}, "can start again"),
    ],
)
def test_a_mistake_is_named(change, complaint):
    with pytest.raises(ValueError, match=complaint):
        train(
            Optimizer(Tangle().to(DEVICE), **{"spec": "sgd", "loss": "cross_entropy", "steps": 6} | change), sequences()
        )


def test_a_state_that_does_not_fit_is_refused_and_nothing_is_lost():
    (model, batches), how = convolutional(), {"loss": "cross_entropy", "steps": 12}
    opt, wider = Optimizer(model, "adam", **how), copy.deepcopy(model).append(nn.Linear(4, 4).to(DEVICE))
    other = Optimizer(wider, "adam", **how)
    for each in opt, other:
        train(each, batches[:2])
    with pytest.raises(ValueError, match="that of adam"):
        Optimizer(model, "sgdm", **how).load_state_dict(opt.state_dict())
    with pytest.raises(ValueError, match="does not fit"):
        opt.load_state_dict(other.state_dict())
    assert len(train(opt, batches[2:])) == 10
    with pytest.warns(UserWarning, match="adam has changed"):
        opt.load_state_dict(opt.state_dict() | {"numerics": "0"})


def test_without_bench_it_says_what_to_install(monkeypatch):
    monkeypatch.setenv("OPTZOO_BENCH", "no-such-bench")
    with pytest.raises(FileNotFoundError, match="go install"):
        Optimizer(Tangle(), "sgd", loss="mse", steps=1)


class Hidden(torch.autograd.Function):
    @staticmethod
    def forward(_, x):
        return 2 * x

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(_, gradient):
        return 2 * gradient


class Around(nn.Module):
    """Has a function of the module and a value between two layers."""

    def __init__(self, between):
        super().__init__()
        self.first, self.norm, self.last, self.between = nn.Linear(3, 3), nn.BatchNorm1d(3), nn.Linear(3, 2), between

    def forward(self, x):
        return self.last(self.between(self, self.first(x)))


def around(between, spec, steps=2):
    torch.manual_seed(1)
    model, batches = Around(between).to(DEVICE), [(torch.randn(4, 3, device=DEVICE), torch.randn(4, 2, device=DEVICE))]
    train(Optimizer(model, spec, loss="mse", steps=steps), batches * steps)
    return model.state_dict()


@pytest.mark.parametrize(
    ("odd", "plain"),
    [
        (lambda _, x: F.hardsigmoid(x), lambda _, x: (x / 6 + 0.5).clamp(0, 1)),
        (lambda m, x: checkpoint(m.norm, x, use_reentrant=False), lambda m, x: m.norm(x)),
    ],
)
def test_gauss_newton_products_bear_other_forms_of_one_function(odd, plain):
    torch.testing.assert_close(around(odd, "hessian-free:iters=2"), around(plain, "hessian-free:iters=2"))


@pytest.mark.parametrize(
    ("between", "spec", "complaint"),
    [
        (lambda _, x: Hidden.apply(x), "hessian-free", "no derivative in the forward direction"),
        (lambda m, x: checkpoint(m.norm, x, use_reentrant=True), "sgd", "use_reentrant=False"),
        (lambda m, x: x + m.norm.bias.data.add_(1), "sgd", "writes to the parameter norm.bias"),
        (lambda m, x: m.first(x) if len(x) > 3 else x, "kfac", "inputs and signals of first"),
    ],
)
def test_what_would_be_silently_wrong_is_refused(between, spec, complaint):
    with pytest.raises(ValueError, match=complaint):
        around(between, spec)


@pytest.mark.parametrize("spec", ["sgd:lr=0.1", "kfac:fisher=empirical", "lbfgs"])
def test_autocast_changes_only_the_rounding(spec):
    want = around(lambda _, x: x.tanh(), spec, 3)
    with torch.autocast(torch.device(DEVICE).type, torch.float16):
        got = around(lambda _, x: x.tanh(), spec, 3)
    torch.testing.assert_close(got, want, rtol=0, atol=3e-3)
    assert not got["first.weight"].equal(want["first.weight"])


def test_extra_batches_take_nothing_from_the_users_epoch():
    data = torch.utils.data.TensorDataset(torch.randn(20, 3), torch.randn(20, 2))
    loader = torch.utils.data.DataLoader(data, 4, num_workers=1, persistent_workers=True)
    opt = Optimizer(nn.Linear(3, 2).to(DEVICE), "apo-lr:interval=2", loss="mse", steps=10, extra=loader)
    assert [len(train(opt, loader)) for _ in range(2)] == [5, 5]


def test_sequences_may_differ_in_length():
    model = Around(lambda _, x: x.mean(1)).to(DEVICE)
    batches = [
        (torch.randn(rows, length, 3), torch.randn(rows, 2)) for rows, length in [(4, 5), (3, 2), (5, 7), (2, 3)]
    ]
    losses = train(Optimizer(model, "apo-precond:interval=1", loss="mse", steps=8, extra=batches[1:]), batches * 2)
    assert torch.stack(losses).isfinite().all()


def labels_loss(model, batch):
    logits = model(batch["tokens"])
    assert len(batch.get("names", logits)) == len(logits)
    return {"loss": F.cross_entropy(logits.mT, batch["labels"]), "output": logits, "target": batch["labels"]}


@pytest.mark.filterwarnings("ignore:.*plain gradient")
@pytest.mark.parametrize(
    ("spec", "beside"), [("apo-precond:interval=1", {"names": list("abcd")}), ("kfac:fisher=empirical", {})]
)
def test_a_loss_function_takes_the_steps_of_the_named_loss_also_after_loading(spec, beside):
    model = nn.Sequential(nn.Embedding(7, 4), nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 7)).to(DEVICE)
    twin, pairs = copy.deepcopy(model), sequences([4] * 4)
    for _, y in pairs:
        y[0, 2:] = -100
    want = train(Optimizer(twin, spec, loss="cross_entropy", extra=pairs[:1]), pairs)

    batches = [{"tokens": x, "labels": y} | beside for x, y in pairs]
    opt = Optimizer(model, spec, loss=labels_loss, likelihood="cross_entropy", extra=batches[:1])
    got = [opt.step(batch) for batch in batches[:2]]
    for _ in range(2):  # the second time, from a state that waits for a batch
        opt.load_state_dict(opt.state_dict())
    got += [opt.step(batch) for batch in batches[2:]]
    torch.testing.assert_close(got, want)
    torch.testing.assert_close(model.state_dict(), twin.state_dict())
