"""A user's own loop gives the right result or an error, whatever happens around its steps."""

import copy
import io

import pytest
import torch
import torch.distributed as dist
import torch.nn.functional as F
from test_loop import DEVICE, Around, setting, train  # noqa: F401
from torch import nn
from torch.distributed._composable import replicate
from torch.nn.parallel import DistributedDataParallel
from torch.nn.utils import parameters_to_vector, prune
from torch.overrides import TorchFunctionMode

from optzoo.torch import Optimizer
from optzoo.torch._loop.batches import Extra, moved_pair


def regression(*middle):
    model = nn.Sequential(nn.Linear(4, 8), *middle or [nn.Tanh()], nn.Linear(8, 1)).to(DEVICE)
    return model, [(x, x[:, :1] ** 2) for x in torch.randn(12, 16, 4, device=DEVICE)]


@pytest.fixture
def process_group(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    dist.init_process_group("gloo", init_method=f"file://{tmp_path}/store", rank=0, world_size=1)
    yield
    dist.destroy_process_group()


def test_a_distributed_model_is_refused(process_group):
    (model, batches), (replicated, _), (plain, _) = regression(), regression(), regression()
    wrapped = DistributedDataParallel(model)
    for each in wrapped, wrapped.module, nn.Sequential(wrapped), replicate(replicated):
        with pytest.raises(ValueError, match="would drift apart"):
            train(Optimizer(each, "sgd", loss="mse", steps=12), batches)
    assert len(train(Optimizer(plain, "sgd", loss="mse", steps=12), batches)) == 12


def swap_hidden_layers(model):
    model[2], model[3] = model[3], model[2]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda m: m.__setitem__(4, nn.Linear(8, 1)), "4.weight was replaced or removed"),
        (lambda m: m.load_state_dict(copy.deepcopy(m.state_dict()), assign=True), "2.weight was replaced"),
        (lambda m: setattr(m[3], "weight", m[2].weight), "3.weight was replaced"),
        (lambda m: m[2].requires_grad_(False), "2.weight was frozen"),
        (lambda m: m[0].requires_grad_(True), "0.weight was unfrozen"),
        (lambda m: m.append(nn.Linear(1, 1)), "5.weight was unfrozen or added"),
        (lambda m: m.double(), "2.weight went from .*float32.* to .*float64"),
        (swap_hidden_layers, "changed their order|does not fit"),
    ],
)
def test_a_change_of_the_trained_parameters_is_refused(change, complaint):
    model, batches = regression(nn.Tanh(), nn.Linear(8, 8), nn.Linear(8, 8))
    model[0].requires_grad_(False)
    opt = Optimizer(model, "adam", loss="mse", steps=12)
    train(opt, batches[:1])
    change(model)
    with pytest.raises(ValueError, match=complaint):
        train(opt, batches[1:])
    assert opt.state_dict()["steps_taken"] == 1


@pytest.mark.parametrize(
    "change",
    [
        lambda m: m.__setitem__(1, nn.Softplus()),
        lambda m: m.insert(1, nn.BatchNorm1d(8, affine=False, device=DEVICE)),
        lambda m: m.register_forward_hook(lambda _, __, output: 2 * output),
        lambda m: m.requires_grad_(False).requires_grad_(True),
    ],
)
def test_any_other_change_is_followed_with_the_state_kept(change):
    model, batches = regression()
    twin = copy.deepcopy(model)
    opt, plain = Optimizer(model, "sgdm:lr=0.05", loss="mse", steps=4), torch.optim.SGD(twin.parameters(), 0.05, 0.9)
    for t, (x, y) in enumerate(batches[:4]):
        for each in (model, twin) if t == 2 else ():
            change(each)
        plain.zero_grad()
        (loss := F.mse_loss(twin(x), y)).backward()
        plain.step()
        torch.testing.assert_close(opt.step(x, y), loss.detach())
    torch.testing.assert_close(model.state_dict(), twin.state_dict())


def test_a_new_part_deep_in_a_module_may_need_another_way_to_curvature():
    class Wrapper(nn.Sequential):
        def forward(self, x):
            return super().forward(x)

    model, ((x, y), *_) = regression()
    opt = Optimizer(Wrapper(model), "hessian-free:iters=2", loss="mse", steps=2)
    opt.step(x, y)
    model[1] = nn.Hardsigmoid()  # which has no second derivative
    before = F.mse_loss(model(x), y).detach()
    torch.testing.assert_close(opt.step(x, y), before)
    assert F.mse_loss(model(x), y) < before


@pytest.mark.parametrize("spec", ["adam", "muon:layers=all"])
def test_a_layer_may_be_pruned_between_steps_and_the_state_still_opens(spec):
    model, batches = regression()
    twin = copy.deepcopy(model)
    opt, unbroken = (Optimizer(each, spec, loss="mse", steps=12) for each in (model, twin))
    train(opt, batches[:2])
    prune.identity(model[0], "weight")
    train(opt, batches[2:4])
    resumed = Optimizer(model, spec, loss="mse", steps=12)
    resumed.load_state_dict(opt.state_dict())
    train(resumed, batches[4:])
    train(unbroken, batches)
    torch.testing.assert_close(model[0].weight_orig, twin[0].weight)


def test_what_the_end_of_evaluated_would_undo_is_refused():
    model, batches = regression()
    opt = Optimizer(model, "schedule-free-adamw", loss="mse", steps=12)
    train(opt, batches[:3])
    with opt.evaluated():
        with opt.evaluated():
            state = opt.state_dict()
        for call in lambda: opt.step(*batches[3]), lambda: opt.load_state_dict(state):
            with pytest.raises(RuntimeError, match="inside `with evaluated"):
                call()
    assert len(train(opt, batches[3:])) == 9
    model[2] = nn.Linear(8, 1)
    with pytest.raises(ValueError, match=r"2\.weight was replaced"), opt.evaluated():
        pass


def schedule_free_with_norms():
    """The second norm is frozen."""
    model, batches = regression(nn.BatchNorm1d(8), nn.BatchNorm1d(8).eval(), nn.Dropout())
    opt = Optimizer(model, "schedule-free-adamw:lr=0.3", loss="mse", steps=12)
    reused = torch.empty_like(batches[0][0])
    for x, y in batches:
        opt.step(reused.copy_(x), y)
    return model, opt, batches


def test_evaluated_has_the_statistics_of_its_own_weights():
    model, opt, batches = schedule_free_with_norms()
    trained, draws = copy.deepcopy(model.eval().state_dict()), torch.get_rng_state()
    with torch.inference_mode(), opt.evaluated():
        hidden = torch.stack([model[0](x) for x, _ in batches])
        torch.testing.assert_close(model[1].running_mean, hidden.mean((0, 1)))
        torch.testing.assert_close(model[1].running_var, hidden.var(1).mean(0))
        assert not model[1].running_var.allclose(trained["1.running_var"], rtol=0.1)
        assert model[2].running_var.eq(1).all() and not any(each.training for each in model.modules())
    torch.testing.assert_close(model.state_dict(), trained, rtol=0, atol=0)
    assert model[1].momentum == 0.1 and torch.get_rng_state().equal(draws)


def test_a_saved_state_has_the_evaluated_statistics():
    model, opt, _ = schedule_free_with_norms()
    torch.save(opt.state_dict(), file := io.BytesIO())
    state, twin = torch.load(io.BytesIO(file.getvalue()), weights_only=True), copy.deepcopy(model)
    resumed = Optimizer(twin, "schedule-free-adamw:lr=0.3", loss="mse", steps=12)
    resumed.load_state_dict(state)
    with opt.evaluated(), resumed.evaluated():
        torch.testing.assert_close(twin.state_dict(), model.state_dict(), rtol=0, atol=0)

    del state["evaluated_buffers"]
    resumed.load_state_dict(state)
    with pytest.warns(UserWarning, match="no batch-norm statistics"), resumed.evaluated(), opt.evaluated():
        assert twin[0].weight.equal(model[0].weight)


def test_without_an_average_evaluated_changes_nothing():
    model, batches = regression(nn.BatchNorm1d(8))
    opt = Optimizer(model, "adam", loss="mse", steps=12)
    train(opt, batches)
    trained = copy.deepcopy(model.state_dict())
    with opt.evaluated():
        torch.testing.assert_close(model.state_dict(), trained, rtol=0, atol=0)


def in_float16(enabled=True):
    return torch.autocast(torch.device(DEVICE).type, torch.float16, enabled=enabled)


class OwnAutocast(nn.Sequential):
    def forward(self, x):
        with in_float16():
            return super().forward(x).float()


def first_step(model, spec, x, y, autocast=False):
    model = copy.deepcopy(model)
    before = parameters_to_vector(model.parameters()).detach()
    with in_float16(autocast):
        Optimizer(model, spec, loss="mse", steps=1).step(x, y)
    return parameters_to_vector(model.parameters()).detach() - before


@pytest.mark.parametrize(
    ("spec", "between"),
    [
        ("adam:lr=0.1,eps=1e-6", torch.tanh),
        ("kfac:fisher=empirical,lr=1", torch.tanh),
        ("hessian-free:iters=20,damping=1e-3,tolerance=0", torch.tanh),
        ("hessian-free:iters=20,damping=1e-3,tolerance=0", F.hardsigmoid),  # by forward mode
    ],
)
def test_small_derivatives_survive_float16(spec, between):
    """Each output's derivative is 10⁻⁸, which is 0 in float16."""
    model, x = Around(lambda _, x: between(x)).to(DEVICE), torch.randn(1000, 3, device=DEVICE)
    for p in model.last.parameters():
        p.data.zero_()  # so that float16 has the outputs exactly
    y = 1e-5 * x[:, :2].sign()
    want, got = first_step(model, spec, x, y), first_step(model, spec, x, y, autocast=True)
    assert want.any() and torch.dist(got, want) < 0.01 * want.norm()


@pytest.mark.parametrize("inputs", [1, 1000])
def test_a_modules_own_float16_neither_underflows_nor_overflows(inputs):
    layer, x = nn.Linear(3, 1, device=DEVICE), inputs * torch.rand(1000, 3, device=DEVICE)
    for p in layer.parameters():
        p.data.zero_()
    y = torch.full((1000, 1), 1e-5, device=DEVICE)
    got, want = first_step(OwnAutocast(layer), "sgd:lr=1", x, y), first_step(layer, "sgd:lr=1", x, y)
    torch.testing.assert_close(got, want, rtol=0.01, atol=0)


class LateGPU(TorchFunctionMode):
    """Stands for a GPU that carries out a non-blocking copy only when it is asked for the result."""

    def __torch_function__(self, function, _types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        kwargs.pop("pin_memory", None)
        if function is torch.Tensor.to and args[1] == torch.device("cuda"):
            return args[0] if kwargs.get("non_blocking") else args[0].clone()
        return function(*args, **kwargs)


def test_a_batch_may_be_refilled_while_it_goes_to_a_gpu():
    batch = torch.ones(2, 3), torch.ones(2)
    with LateGPU():
        moved = moved_pair(batch, torch.device("cuda"))
    for side in batch:
        side.zero_()
    assert all(side.eq(1).all() for side in moved)


def test_a_loader_of_extra_batches_may_refill_its_tensors():
    x = torch.empty(2)
    extra = Extra("apo", ((x.fill_(i), x) for i in range(3)))
    assert [extra.take(3)[0].tolist() for _ in range(2)] == [[0, 0, 1], [1, 2, 2]]
