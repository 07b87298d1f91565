"""optzoo.torch.Optimizer as a torch.optim.Optimizer: loss.backward(), and then step()."""

import copy
import functools
import io
import os
import pickle
import subprocess
import sys

import pytest
import torch
import torch.distributed as dist
import torch.nn.functional as F
from conftest import EXAMPLES, PLUGINS, SDK
from torch import nn
from torch.optim import lr_scheduler

from optzoo.torch import Optimizer
from optzoo.torch._loop.by_class import forms_by_class

pytestmark = pytest.mark.usefixtures("own_loop")

SOAP = "soap:lr=0.02,basis_every=3"


def problem():
    """Its gradients have full rank, without which rounding would choose SOAP's first bases."""
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(4, 4), nn.Tanh(), nn.Linear(4, 4), nn.Tanh(), nn.Linear(4, 4))
    return model, [(x, x.flip(1).sin()) for x in torch.randn(8, 32, 4)]


def train(model, opt, batches, scheduler=None):
    for x, y in batches:
        opt.zero_grad()
        F.mse_loss(model(x), y).backward()
        opt.step()
        if scheduler:
            scheduler.step()
    return model.state_dict()


@functools.cache
def given_batches(spec):
    """Returns the weights after step(x, y), which the conformance cases tie to the authors' code."""
    model, batches = problem()
    opt = Optimizer(model, spec, loss="mse", steps=len(batches))
    for batch in batches:
        opt.step(*batch)
    return model.state_dict()


@pytest.mark.parametrize("spec", [SOAP, "muon:adam_lr=0.01,output_mult=2"])
def test_a_scheduler_and_clipping_do_what_the_specs_own_do(spec):
    model, batches = problem()
    opt = Optimizer(model, spec)
    opt.register_step_pre_hook(lambda *_: nn.utils.clip_grad_norm_(model.parameters(), 0.1) and None)
    got = train(model, opt, batches, lr_scheduler.CosineAnnealingLR(opt, len(batches)))
    torch.testing.assert_close(got, given_batches(f"{spec},schedule=cosine,clip_grad=0.1"))


def test_gradient_accumulation_ends_where_whole_batches_do():
    model, batches = problem()
    opt = Optimizer(model, SOAP)

    def closure(x, y):
        opt.zero_grad(set_to_none=False)
        for part in zip(x.chunk(4), y.chunk(4), strict=True):
            (F.mse_loss(model(part[0]), part[1]) / 4).backward()
        return "the loss"

    with torch.no_grad():
        assert all(opt.step(lambda batch=batch: closure(*batch)) == "the loss" for batch in batches)
    torch.testing.assert_close(model.state_dict(), given_batches(SOAP))


def test_a_grad_scaler_changes_nothing_and_skips_an_overflow():
    model, batches = problem()
    opt, scaler = Optimizer(model, SOAP), torch.amp.GradScaler("cpu", 1024)
    for x, y in [*batches[:3], (batches[0][0], torch.full((32, 4), torch.inf)), *batches[3:]]:
        opt.zero_grad()
        scaler.scale(F.mse_loss(model(x), y)).backward()
        scaler.step(opt)
        scaler.update()
    assert scaler.get_scale() == 512
    torch.testing.assert_close(model.state_dict(), given_batches(SOAP))


def run_rank(rank, folder):
    dist.init_process_group("gloo", init_method=f"file://{folder}/store", rank=rank, world_size=2)
    results = {}
    for spec in SOAP, "psgd-kron":
        model, batches = problem()
        torch.manual_seed(rank)
        wrapped = nn.parallel.DistributedDataParallel(model)
        train(wrapped, Optimizer(wrapped, spec), [(x[rank::2], y[rank::2]) for x, y in batches])
        results[spec] = model.state_dict()
    torch.save(results, f"{folder}/{rank}.pt")
    dist.destroy_process_group()


def test_two_ranks_end_where_one_process_does_and_draw_alike(tmp_path):
    env = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "PYTHONPATH": str(SDK), "OMP_NUM_THREADS": "1"}
    ranks = [subprocess.Popen([sys.executable, __file__, rank, tmp_path], env=env) for rank in "01"]
    try:
        assert [rank.wait(300) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()
    first, second = (torch.load(tmp_path / f"{rank}.pt") for rank in "01")
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    torch.testing.assert_close(first[SOAP], given_batches(SOAP))


class Branches(nn.Module):
    def __init__(self):
        super().__init__()
        self.table, self.frozen, self.unused = nn.Embedding(5, 4), nn.Linear(4, 4), nn.Linear(2, 2)
        self.convolution, self.head = nn.Conv1d(4, 4, 3), nn.Linear(4, 5)
        self.head.weight = self.table.weight
        self.frozen.requires_grad_(False)

    def forward(self, x):
        return self.head(self.convolution(self.frozen(self.table(x)).mT).mean(2))


@pytest.mark.parametrize(
    ("spec", "theirs", "schedule"),
    [
        ("adamw", torch.optim.AdamW, lambda opt: lr_scheduler.OneCycleLR(opt, 0.1, 6, cycle_momentum=False)),
        ("torch-nadam", torch.optim.NAdam, lambda opt: lr_scheduler.LambdaLR(opt, lambda t: 10 * t)),
    ],
)
def test_it_takes_pytorchs_steps_with_tied_frozen_and_unused_parameters(spec, theirs, schedule):
    model, batches = Branches(), [(torch.randint(5, (8, 6)), torch.randn(8, 5)) for _ in range(6)]
    twin, plugins = copy.deepcopy(model), [EXAMPLES / "pytorch.py"] * spec.startswith("torch")
    for each, opt in (model, Optimizer(model, spec, plugins=plugins)), (twin, theirs(twin.parameters())):
        scheduler = schedule(opt)
        opt.step()  # with no gradient at all
        train(each, opt, batches[:3], scheduler)
        each.convolution.requires_grad_(False)
        train(each, opt, batches[3:], scheduler)
    torch.testing.assert_close(model.state_dict(), twin.state_dict())
    torch.testing.assert_close(model.table.weight.grad, twin.table.weight.grad)


def test_a_run_goes_on_with_the_same_bits_from_a_file_and_from_a_pickle():
    spec, (model, batches), (twin, _) = "schedule-free-adamw:lr=0.05", problem(), problem()
    opt, resumed = Optimizer(model, spec), Optimizer(twin, spec)
    scheduler, theirs = (lr_scheduler.LambdaLR(each, lambda t: t / 4) for each in (opt, resumed))
    train(model, opt, batches[:3], scheduler)
    torch.save([each.state_dict() for each in (model, opt, scheduler)], file := io.BytesIO())
    for each, state in zip((twin, resumed, theirs), torch.load(io.BytesIO(file.getvalue())), strict=True):
        each.load_state_dict(state)
    model.opt = opt  # a cycle
    unpickled = pickle.loads(pickle.dumps(model))

    results = []
    for each, its in (model, opt), (twin, resumed), (unpickled, unpickled.opt):
        assert its.param_groups[0]["lr"] == 0.05 * 0.75
        train(each, its, batches[3:])
        with its.evaluated():
            results.append(copy.deepcopy(each.state_dict()))
    torch.testing.assert_close(results[1:], results[:1] * 2, rtol=0, atol=0)
    assert not results[0]["0.weight"].equal(model[0].weight)


def test_the_two_kinds_of_step_share_a_state_and_a_scheduler():
    model, batches = problem()
    opt = Optimizer(model, "soap:lr=0.5,basis_every=3", loss="mse")
    opt.param_groups[0]["lr"] = 0.02
    train(model, opt, batches[:2])
    for batch in batches[2:5]:
        opt.step(*batch)
    torch.testing.assert_close(train(model, opt, batches[5:]), given_batches(SOAP))


def test_a_state_takes_the_learning_rate_of_the_spec_that_loads_it():
    model, _ = problem()
    opt, slower = Optimizer(model, "sgd:lr=1"), Optimizer(model, "sgd:lr=0.25")
    lr_scheduler.ConstantLR(opt, 0.5)
    slower.load_state_dict(opt.state_dict())
    assert [slower.param_groups[0][key] for key in ("lr", "initial_lr")] == [0.125, 0.25]


def test_a_change_in_param_groups_that_would_be_lost_is_refused():
    model, batches = problem()
    model[0].requires_grad_(False)
    opt = Optimizer(model, "sgdm")
    before, group = copy.deepcopy(train(model, opt, batches[:1])), opt.param_groups[0]
    for groups, complaint in [
        ([group | {"weight_decay": 0.1}], "has 'weight_decay', but only lr"),
        ([group | {"lr": -1}], "finite number from 0"),
        ([group | {"params": group["params"][:-1]}], "must stay one group"),
        ([group, group], "must stay one group"),
    ]:
        opt.param_groups = groups
        with pytest.raises(ValueError, match=complaint):
            opt.step()
    opt.param_groups = [group]
    with pytest.raises(ValueError, match="must stay one group"):
        opt.add_param_group({"params": [nn.Parameter(torch.ones(1))]})
    with pytest.raises(ValueError, match="cycle_momentum"):
        lr_scheduler.OneCycleLR(opt, 0.1, 10)
    model[0].requires_grad_(True)
    with pytest.raises(ValueError, match="was unfrozen"):
        opt.step()
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("spec", "complaint"),
    [
        ("apo-precond", r"(?s)needs more than the gradients.*opt\.step\(x, y\)"),
        ("lbfgs", "needs more than the gradients"),
        ("sgd:schedule=cosine", "steps=10000"),
        ("my-ascends-first", "needs more than the gradients"),
        ("my-looks-ahead", "needs more than the gradients"),
        ("my-reads-the-loss", "needs more than the gradients"),
        ("my-fixed-rate", "lr in param_groups has changed"),
    ],
)
def test_what_a_method_lacks_is_said_at_the_first_step_which_moves_nothing(spec, complaint):
    model, batches = problem()
    opt = Optimizer(model, spec, plugins=[PLUGINS / "beyond.py"] if spec.startswith("my-") else [])
    opt.param_groups[0]["lr"] /= 2
    with pytest.raises(ValueError, match=complaint):
        train(model, opt, batches[:1])
    torch.testing.assert_close(model.state_dict(), problem()[0].state_dict(), rtol=0, atol=0)


def test_what_belongs_to_pytorchs_own_optimizers_is_refused_with_the_cause():
    model, _ = problem()
    with pytest.raises(TypeError, match="In place of parameter groups, set embedding_mult"):
        Optimizer([{"params": model.parameters(), "lr": 0.1}], "adamw")
    for criterion in nn.MSELoss(), F.mse_loss:
        with pytest.raises(ValueError, match="a function of the model and a batch"):
            Optimizer(model, "adamw", loss=criterion)
    with pytest.raises(ValueError, match="not saved by an optzoo"):
        Optimizer(model, "adamw").load_state_dict(torch.optim.AdamW(model.parameters()).state_dict())


def test_roles_go_by_class_and_order():
    def roles(model):
        names = "hidden", "input", "output", "embedding", "vector"
        return {name: names[form.role] for name, form in forms_by_class(model).items() if "bias" not in name}

    vision = nn.Sequential(nn.Conv2d(3, 4, 2), nn.LayerNorm([4, 2]), nn.Linear(4, 4), nn.Linear(4, 1))
    vision.positions = nn.Parameter(torch.zeros(1, 5, 4))
    assert list(roles(vision).values()) == ["embedding", "input", "vector", "hidden", "output"]
    vision[3].requires_grad_(False)
    assert roles(vision)["2.weight"] == "hidden"
    assert roles(Branches()) == {"table.weight": "embedding", "unused.weight": "hidden", "convolution.weight": "hidden"}


def test_roles_can_be_given():
    (model, batches), (before, _) = problem(), problem()
    train(model, Optimizer(model, "sgd:lr=1,output_mult=3", roles={"2": "output", "4": "hidden"}), batches[:1])
    for layer, rate in (2, 3), (4, 1):
        torch.testing.assert_close(model[layer].weight, before[layer].weight - rate * model[layer].weight.grad)


if __name__ == "__main__":
    run_rank(int(sys.argv[1]), sys.argv[2])
