"""A suite's recipe means the same in the Python SDK, in `adapt`, and in the bundled optimizers."""

import json
import re
import sys

import pytest
import torch
from conftest import CONFORMANCE, PLUGINS, stored
from test_torch import assert_same_training, in_pytorch_alone

from optzoo import Tunable, rule
from optzoo._sdk.hyperparameters import describe
from optzoo.torch import adapt

sys.path.append(str(PLUGINS))
import adapted

pytestmark = pytest.mark.usefixtures("warm")

ADAPTED, ASSORTED = PLUGINS / "adapted.py", PLUGINS / "assorted.py"
ROLES = "embedding_mult=10,vector_mult=3,output_mult=0.5"
RECIPE = f"schedule=wsd,warmup_share=0.1,clip_grad=1,weight_decay=0.1,weight_decay_on=matrices,{ROLES}"
# Here the decay reaches blocks whose rate is multiplied, and is a large part of their steps.
DECAY_ALL = f"schedule=linear,min_lr=0.002,weight_decay=1,{ROLES}"
MULTIPLIERS = {"embedding_mult", "vector_mult", "output_mult"}
MODIFIED = "cautious=true,hyperball=true"
# An adapted class has no modifiers.
MODIFIERS = {"cautious", "hyperball"}
# Attention's key bias has no gradient but rounding noise, which Adam would magnify at its usual ε.
ADAM = "lr=0.01,eps=1e-4"


def keys(tunable):
    return {h.name for h in describe(tunable)}


@pytest.mark.parametrize("settings", ["weight_decay=0.1", RECIPE, DECAY_ALL, f"{RECIPE},{MODIFIED}"])
@pytest.mark.parametrize("name", ["adam", "adamw"])
def test_the_recipe_gives_the_bits_of_the_go_one(bench, name, settings):
    spec = f"{name}:lr=0.01,{settings}"
    assert bench.train("text", f"recipe-{spec}", plugin=ASSORTED)["weights"] == bench.train("text", spec)["weights"]


def test_the_modifiers_of_a_split_are_those_of_the_go_one(weights):
    """In a first step, split's hidden matrix moves as under sgdm, and the rest as under muon."""
    got = weights("dense-classes", f"split:lr=0.05,{MODIFIED}", "--steps=1", plugin=ASSORTED)
    want = weights("dense-classes", f"muon:{MODIFIED}", "--steps=1")
    want["0.weight"] = weights("dense-classes", "sgdm:lr=0.05,hyperball=true", "--steps=1")["0.weight"]
    assert_same_training("dense-classes", got, want, share=1e-4)


def test_scaling_a_direction_multiplies_its_rate(weights):
    got = weights("text", f"recipe-sgd:lr=0.01,{ROLES}", plugin=ASSORTED)
    assert_same_training("text", got, weights("text", f"sgd:lr=0.01,{ROLES}"), share=1e-4)


def test_a_rate_alone_declares_no_multipliers():
    class Mine(Tunable):
        rate = rule.Rate(0.1)

    assert keys(Mine()).isdisjoint(MULTIPLIERS)


@pytest.mark.parametrize(
    ("theirs", "bundled", "settings"),
    [
        (f"torch-adamw:{ADAM}", f"adamw:{ADAM}", RECIPE),
        (f"torch-adamw:{ADAM}", f"adamw:{ADAM}", DECAY_ALL),
        (f"torch-adam:{ADAM},decoupled_weight_decay=true", f"adamw:{ADAM}", DECAY_ALL),
        (f"torch-adam:{ADAM}", f"adam:{ADAM}", DECAY_ALL),
        ("torch-sgd:lr=0.01,momentum=0.9", "sgdm:lr=0.01", DECAY_ALL),
        # These two have no weight decay of their own. For plain descent at one rate, the two kinds are the same.
        ("greek:eta=0.05", "sgd:lr=0.05", "schedule=cosine,weight_decay=1,weight_decay_on=matrices"),
        ("forgetful:lr=0.05", "sgd:lr=0.05", "schedule=cosine,weight_decay=1"),
    ],
)
def test_an_adapted_class_matches_the_bundled_one(weights, theirs, bundled, settings):
    got = weights("text", f"{theirs},{settings}", "--steps=20", plugin=ADAPTED)
    assert_same_training("text", got, weights("text", f"{bundled},{settings}", "--steps=20"), share=1e-4)


def test_adapted_adamw_has_the_keys_defaults_and_ranges_of_the_bundled_one(bench):
    def table(name):
        listing = bench.run("list", name, "--plugin", ADAPTED).stdout
        rows = listing[listing.index("  key") :].strip().split("\n\n")[0].splitlines()[1:]
        cells = [re.split(r"\s{2,}", row.strip()) for row in rows]
        return {key: (default, tuned_over) for key, default, _, tuned_over, _ in cells if key not in MODIFIERS}

    assert table("torch-adamw") == table("adamw") | {"amsgrad": ("false", "-")}


def test_adapted_adamw_joins_the_language_suite_on_the_terms_of_the_bundled_one(bench, tmp_path):
    task, out = tmp_path / "text.toml", tmp_path / "out"
    text = (CONFORMANCE / "text.toml").read_text()
    task.write_text(text.replace('"text.txt"', f"'{CONFORMANCE}/text.txt'\nvalidation = 0.3"))
    rows = ("--plugin", ADAPTED, "--opt=torch-adamw:beta2=0.99", "--opt=adamw")
    bench.run(
        "run", "language", "--task", task, *rows, "--out", out, "--trials=2", "--seeds=1", "--steps=4", "--jobs=1"
    )

    [table] = json.loads((out / "manifest.json").read_text())["record"]["tasks"]
    spaces = {row["label"]: {axis["name"]: axis for axis in row["space"]} for row in table["rows"]}
    assert spaces["torch-adamw"] == spaces["adamw"]
    assert set(spaces["adamw"]) >= {"lr", "warmup_share", "weight_decay", *MULTIPLIERS}
    finals = {trial["row"]: trial["key"]["settings"] for trial in stored(out) if trial["key"]["phase"] != "tuning"}
    fixed = {row: {key: value for key, value in finals[row].items() if key not in spaces[row]} for row in finals}
    assert fixed["torch-adamw"] | dict.fromkeys(MODIFIERS, "false") == fixed["adamw"] | {"amsgrad": "false"}
    assert fixed["adamw"]["schedule"] == "wsd"


def test_a_rate_that_the_class_adapts_is_scheduled_and_multiplied(weights):
    def by_hand(params):
        params = list(params)
        return torch.optim.SGD([{"params": params[:-2]}, {"params": params[-2:]}])

    def take(optimizer, closure, t):
        for group, k in zip(optimizer.param_groups, (1, 0.5), strict=True):
            group["lr"] = 0.01 * 2**t * (1 - t / 4) * k
        optimizer.step(closure)

    got = weights("dense-mse", "doubling:lr=0.01,schedule=linear,output_mult=0.5", "--steps=4", plugin=ADAPTED)
    assert_same_training("dense-mse", got, in_pytorch_alone("dense-mse", by_hand, 4, take=take), share=1e-4)


class OneRate(torch.optim.SGD):
    """Refuses groups whose rates differ, as Prodigy does."""

    def step(self, closure=None):
        if len({group["lr"] for group in self.param_groups}) > 1:
            raise RuntimeError("one rate only")
        super().step()


class DualAveraging(torch.optim.Optimizer):
    """Keeps the weights itself, and so would undo a decay from outside."""

    def __init__(self, params, lr=0.05):
        print("chatter")
        super().__init__(params, {"lr": lr})

    def step(self, closure=None):
        for group in self.param_groups:
            for p in group["params"]:
                p.data.copy_(self.state[p].setdefault("z", p.data.clone()).sub_(group["lr"] * p.grad))


@pytest.mark.parametrize(
    ("cls", "lacks"),
    [
        (torch.optim.Adafactor, set()),
        (adapted.Noisy, set()),
        (torch.optim.LBFGS, MULTIPLIERS),
        (OneRate, MULTIPLIERS),
        (adapted.Forgetful, MULTIPLIERS),
        (adapted.Averaged, MULTIPLIERS | {"weight_decay_on"}),
        (DualAveraging, {"weight_decay", "weight_decay_on"}),
        (torch.optim.Rprop, keys(rule.Schedule())),  # it reads lr only in its first step
    ],
)
def test_a_class_lacks_the_keys_that_it_cannot_follow(cls, lacks, capsys):
    draws = torch.get_rng_state()
    assert keys(rule.Recipe(1)) - keys(adapt(cls, "mine")) == lacks
    assert torch.equal(torch.get_rng_state(), draws) and not capsys.readouterr().out


@pytest.mark.parametrize("cls", [torch.optim.Adam, torch.optim.NAdam, torch.optim.RAdam])
@pytest.mark.parametrize("decoupled", [False, True])
def test_the_kind_of_decay_is_found(cls, decoupled):
    adapter = adapt(cls, "mine", decoupled_weight_decay=decoupled)
    probe = adapter._probe(adapter._arguments, adapter._group_arguments, adapter._step_arguments)
    assert probe.decay_follows_rate() is decoupled


@pytest.mark.parametrize(("on", "layers"), [("own", "hidden"), ("matrices", "all-but-output"), ("all", "all")])
@pytest.mark.parametrize("name", ["split", "torch-sgd-and-adamw"])
def test_adamw_trains_the_rest(weights, name, on, layers):
    """The model is two convolutions and a dense output layer, with biases."""
    eta, adam_eta, decay, adam_decay = 0.05, 0.01, 0.5, 0.2

    def by_hand(params):
        params = list(params)
        own = {"hidden": [2], "all-but-output": [0, 2], "all": [0, 2, 4]}[layers]
        groups = []
        for i, p in enumerate(params):
            k = 0.5 if i >= 4 else 1
            decays = on == "all" or (on == "matrices" and p.ndim > 1)
            lr, weight_decay = (eta, decay) if i in own else (adam_eta, adam_decay + decay * decays)
            groups.append({"params": [p], "peak": lr * k, "weight_decay": weight_decay / k, "own": i in own})
        return torch.optim.AdamW(groups, betas=(0.9, 0.95), eps=1e-10)

    def take(optimizer, closure, t):
        closure()
        for group in optimizer.param_groups:
            group["lr"], [p] = group["peak"] * (1 - t / 4), group["params"]
            if group["own"]:
                p.data -= group["lr"] * (group["weight_decay"] * p.data + p.grad)
                p.grad = None
        optimizer.step()

    spec = (
        f"{name}:lr={eta},adam_lr={adam_eta},weight_decay={decay},adam_weight_decay={adam_decay},"
        f"weight_decay_on={on},layers={layers},output_mult=0.5,schedule=linear,clip_grad=0.1"
    )
    got = weights("conv", spec, "--steps=4", plugin=ASSORTED if name == "split" else ADAPTED)
    assert_same_training("conv", got, in_pytorch_alone("conv", by_hand, 4, clip=0.1, take=take), share=1e-4)


@pytest.mark.parametrize("name", ["split", "muon-and-adamw"])
def test_the_rest_of_a_transformer_moves_as_under_the_bundled_muon(weights, name):
    """Only the first step has the same gradient, since the hidden matrices then differ."""
    settings = f"lr=0.02,adam_lr=0.003,adam_weight_decay=1,{RECIPE}"
    got = weights("text", f"{name}:{settings}", "--steps=1", plugin=ASSORTED if name == "split" else ADAPTED)
    want = weights("text", f"muon:{settings}", "--steps=1")
    hidden = {f"{block}.{layer}.weight" for block in (1, 2) for layer in ("qkv", "proj", "up", "down")}
    assert {name for name in want if not torch.equal(got[name], want[name])} == hidden


def test_muon_with_adamw_for_the_rest_matches_a_pytorch_loop(weights):
    def both(params):
        first, first_bias, second, *others = params
        adamw = torch.optim.AdamW([first_bias, *others], lr=0.003, betas=(0.9, 0.95), eps=1e-10, weight_decay=0)
        return torch.optim.Muon([first, second], lr=0.02), adamw

    def take(optimizers, closure, t):
        closure()
        for optimizer in optimizers:
            optimizer.step()

    got = weights("dense-mse", "muon-and-adamw:lr=0.02,adam_lr=0.003", "--steps=3", plugin=ADAPTED)
    assert_same_training("dense-mse", got, in_pytorch_alone("dense-mse", both, 3, take=take))


def test_an_unknown_rest_is_explained():
    with pytest.raises(ValueError, match="rest is 'sgd'"):
        adapt(torch.optim.Muon, "mine", rest="sgd")
