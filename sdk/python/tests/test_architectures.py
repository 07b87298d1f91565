"""Small models of common kinds: the role of every parameter, what optimizers make of it, and weights that come back."""

import json
from collections import defaultdict

import pytest
import torch
import torch.nn.functional as F
from architectures import ARCHITECTURES
from conftest import ROOT
from safetensors.torch import load_file
from torch import nn

from optzoo._engine.network import Inlet, Network
from optzoo.torch import Optimizer

pytestmark = pytest.mark.usefixtures("own_loop", "warm")

GPT = {"embedding": "table position", "hidden": "up up_bias qkv proj down", "vector": "norm"}
LSTM_BIASES = "lstm.bias_ih_l0 lstm.bias_hh_l0 lstm.bias_ih_l1 lstm.bias_hh_l1"
ATTENTION = "{0}.in_proj_weight {0}.in_proj_bias {0}.out_proj"
# A module's name stands for its weight and its bias.
ROLES = {
    "vit": {
        "embedding": "token position",
        "input": "patches",
        "hidden": ATTENTION.format("encoder.self_attn") + " encoder.linear1 encoder.linear2",
        "vector": "encoder.norm1 encoder.norm2",
        "output": "head",
    },
    "unet": {"input": "stem", "vector": "norm", "hidden": "down depthwise up", "output": "out"},
    "wave-net": {
        "input": "0",
        "hidden": "2 4.parametrizations.weight.original1",
        "vector": "4 4.parametrizations.weight.original0",
        "output": "6",
    },
    "video-net": {"input": "0", "vector": "1", "hidden": "2", "output": "5"},
    "tied-gpt": GPT,
    "untied-gpt": GPT | {"output": "head"},
    "stacked-experts": {"embedding": "table", "hidden": "router up down", "vector": "up_bias"},
    "routed-experts": {"embedding": "table", "hidden": "router experts.0 experts.1 experts.2", "output": "head"},
    "lstm": {
        "embedding": "start",
        "input": "lstm.weight_ih_l0",
        "hidden": "lstm.weight_hh_l0 lstm.weight_ih_l1 lstm.weight_hh_l1",
        "vector": LSTM_BIASES,
        "output": "head",
    },
    "perceiver": {
        "embedding": "queries",
        "input": "reader",
        "hidden": ATTENTION.format("attention") + " narrow widen",
        "output": "left right",
    },
}
OPAQUE = {
    "wave-net": {"4.parametrizations.weight.original1"},
    "routed-experts": {"experts.0", "experts.1", "experts.2"},
    "lstm": {f"lstm.weight_{kind}_l{layer}" for kind in ("ih", "hh") for layer in (0, 1)},
}


def built(name):
    torch.manual_seed(0)
    x, y = ARCHITECTURES[name].load()["train"]
    return ARCHITECTURES[name].build(), x, y


def surveyed(model, x):
    return Network(model, Inlet(x.shape[1:], x.dtype), x[:3], users=True)


def roles_of(model, x):
    found = defaultdict(set)
    for block in surveyed(model, x).blocks:
        for place in block.places:
            role = ["hidden", "input", "output", "embedding", "vector"][block.form.role]
            found[role].add(place.name.removesuffix(".weight").removesuffix(".bias"))
    return found


@pytest.fixture
def task(tmp_path):
    def write(name, more=""):
        (path := tmp_path / f"{name}.toml").write_text(ARCHITECTURES[name].task() + more)
        return path

    return write


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_every_parameter_has_its_role(name):
    model, x, _ = built(name)
    assert roles_of(model, x) == {role: set(names.split()) for role, names in ROLES[name].items()}
    assert {b.name for b in surveyed(model, x).blocks if b.describe()["Opaque"]} == OPAQUE.get(name, set())


def test_the_layer_before_a_frozen_head_is_hidden():
    model, x, _ = built("untied-gpt")
    model.head.requires_grad_(False)
    assert "output" not in roles_of(model, x)


def test_a_scale_that_einsum_applies_is_a_vector():
    class Decaying(nn.Linear):
        """Has Mamba's rates of decay."""

        def forward(self, x):
            return torch.einsum("bd,dn->bdn", super().forward(x), -self.log_rates.exp()).exp().sum(2)

    model = Decaying(4, 6, bias=False)
    model.log_rates = nn.Parameter(torch.randn(6, 3))
    assert roles_of(model, torch.randn(3, 4)) == {"output": {"weight"}, "vector": {"log_rates"}}


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
def test_torchscript_has_roles_too():
    layers = nn.Embedding(5, 4), nn.Linear(4, 4), nn.Tanh(), nn.Linear(4, 4), nn.Tanh(), nn.Linear(4, 5, bias=False)
    roles = roles_of(torch.jit.script(nn.Sequential(*layers)), torch.randint(5, (3, 2)))
    assert roles == {"embedding": {"0"}, "hidden": {"1", "3"}, "vector": {"1", "3"}, "output": {"5"}}


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_saved_weights_load_strictly_and_give_the_same_loss(bench, task, tmp_path, name):
    result = bench.train(task(name), "ekfac:max_plain=1", "--steps=4", "--points=1", "--save", tmp_path / "w")
    model, x, y = built(name)
    is_mse = ARCHITECTURES[name].loss == "mse"

    def loss():
        output = model.eval()(x).detach()
        return float(F.mse_loss(output, y) if is_mse else F.cross_entropy(output.flatten(0, -2), y.flatten()))

    model.load_state_dict(load_file(tmp_path / "w"), strict=True)
    assert loss() == pytest.approx(result["train_loss"], rel=1e-5)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_only_the_weights_of_layers_decay_as_matrices(name):
    (model, x, y), (twin, _, _) = built(name), built(name)
    for each, decay in (model, 0), (twin, 1):
        spec = f"sgd:lr=0.1,weight_decay={decay},weight_decay_on=matrices"
        Optimizer(each, spec, loss=ARCHITECTURES[name].loss, steps=1).step(x, y)
    decayed = {key for key, p in model.named_parameters() if not p.allclose(twin.get_parameter(key))}
    layers = {layer for role in ("input", "hidden", "output") for layer in ROLES[name].get(role, "").split()}
    assert {key.removesuffix(".weight") for key in decayed} == {layer for layer in layers if "bias" not in layer}


def test_kfac_names_what_it_cannot_precondition(bench, task):
    result = bench.train(task("tied-gpt"), "kfac", "--steps=1")
    # The tables have 56 + 40 of 680 weights.
    assert result["warnings"] == [
        "it gives the plain gradient to 14.1% of the weights, since it can't precondition table, position"
    ]


@pytest.mark.parametrize("spec", ["kfac", "ekfac"])
def test_kfac_does_not_apply_where_it_would_be_mostly_sgd(spec):
    model, x, y = built("lstm")  # whose matrices and first state have 224 + 8 of 306 weights
    with pytest.raises(ValueError, match=r"does not apply.*plain gradient to 75.8% of the weights.*lstm.weight_hh_l0"):
        Optimizer(model, spec, loss="mse", steps=1).step(x, y)


def test_a_task_lists_its_blocks_and_overrides_their_roles(bench, task):
    path = task("stacked-experts", 'roles = { router = "output", "d*" = "embedding", "up[1]" = "vector" }')
    (listed,) = json.loads(bench.run("list", path, "--json").stdout)["tasks"]
    assert {block["name"]: block["role"] for block in listed["blocks"]} == {
        **{"table": "embedding", "router": "output", "up_bias": "vector"},
        **{"up[0]": "hidden", "up[1]": "vector", "up[2]": "hidden"},
        **{f"down[{expert}]": "embedding" for expert in range(3)},
    }
    assert listed["blocks"][1]["shape"] == [3, 8]


def test_an_overridden_role_reaches_the_optimizer_and_the_key(bench, task, tmp_path):
    def train(roles):
        result = bench.train(task("unet", roles), "muon:adam_lr=1e-6", "--steps=1", "--save", tmp_path / "w")
        saved = load_file(tmp_path / "w")
        return result["key"]["problem"], saved["up.weight"].clone(), saved["up.bias"].clone()

    (key, weight, bias), (other_key, other_weight, other_bias) = train(""), train('roles = { up = "output" }')
    assert key != other_key and bias.equal(other_bias) and (weight - other_weight).abs().max() > 1e-3


def test_a_pattern_that_matches_nothing_is_an_error(bench, task):
    error = bench.run("train", task("unet", 'roles = { "upp" = "output" }'), "--opt=sgd", code=2).stderr
    assert "matches nothing" in error and 'did you mean "up"' in error


def test_a_state_keeps_its_layout_where_other_weights_take_other_paths():
    class Switch(nn.Module):
        def __init__(self):
            super().__init__()
            self.first, self.second = nn.Parameter(torch.randn(3, 2)), nn.Parameter(torch.randn(3, 2))

        def forward(self, x):
            return x @ (self.first if x.any() else self.second)

    x, y, model, twin = torch.randn(4, 3), torch.randn(4, 2), Switch(), Switch()
    unbroken, resumed = (Optimizer(each, "adam", loss="mse", steps=2) for each in (model, twin))
    unbroken.step(x, y)
    twin.load_state_dict(model.state_dict())
    resumed.load_state_dict(unbroken.state_dict())
    unbroken.step(x, y)
    resumed.step(x, y)
    assert twin.first.equal(model.first)


RELEASED = torch.load(ROOT / "testdata" / "modules" / "released-states.pt")


@pytest.mark.filterwarnings("ignore:.*plain gradient", "ignore:.* has changed since the state")
@pytest.mark.parametrize("case", RELEASED)
def test_a_state_without_a_layout_goes_on_as_it_did(case):
    """The file has the states of commit 7cfd3ce after three steps, and the weights after its fourth."""
    saved, name = RELEASED[case], case.split()[0]
    model, _, _ = built(name)
    opt = Optimizer(model, saved["spec"], loss=ARCHITECTURES[name].loss, steps=4, extra=[saved["batch"]])
    model.load_state_dict(saved["before"])
    opt.load_state_dict(saved["optimizer"])
    opt.step(*saved["batch"])
    got, want = model.state_dict(), dict(saved["after"])
    if name == "unet":
        # Batch-norm cancels this bias. Adam scales up the rounding errors in its gradient, which depend on the CPU.
        del got["stem.bias"], want["stem.bias"]
    torch.testing.assert_close(got, want)
