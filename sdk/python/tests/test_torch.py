import math
import signal
import sys
from collections.abc import Callable
from functools import partial
from typing import Optional

import pytest
import tomllib
import torch
from conftest import CONFORMANCE, EXAMPLES, PLUGINS, stored
from safetensors.torch import load_file

import optzoo
from optzoo._sdk.hyperparameters import configured, describe
from optzoo.torch import adapt
from optzoo.torch._adapt.signature import Arguments, keywords

sys.path.append(str(CONFORMANCE / "reference"))
import train as reference

pytestmark = pytest.mark.usefixtures("warm")

PYTORCH, ADAPTED = EXAMPLES / "pytorch.py", PLUGINS / "adapted.py"
TASKS = sorted(tomllib.loads((CONFORMANCE / "cases.toml").read_text()))


def assert_same_training(task, got, want, share=2e-3):
    """By default, the tolerance of the conformance cases: a share of how far each tensor moved."""
    first = load_file(CONFORMANCE / f"{task}.init.safetensors")
    assert any(not torch.equal(want[name], first[name]) for name in first)
    for name in first:
        assert (got[name] - want[name]).norm() <= share * (want[name] - first[name]).norm() + 1e-5, name


def in_pytorch_alone(
    name, make_optimizer, steps, clip=math.inf, take=lambda optimizer, closure, t: optimizer.step(closure)
):
    path = CONFORMANCE / f"{name}.toml"
    task = tomllib.loads(path.read_text())
    x, y = reference.read_data(path, task)
    model = reference.build_model(task, x)
    model.load_state_dict(load_file(CONFORMANCE / f"{name}.init.safetensors"), strict=False)
    problem, optimizer = reference.Problem(model, task["loss"], None), make_optimizer(model.parameters())
    batches = list(zip(x.split(task["batch"]), y.split(task["batch"]), strict=True))

    def closure(x, y):
        model.zero_grad()
        loss = problem.loss(model(x), y)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), clip)
        return loss

    for t in range(steps):
        take(optimizer, partial(closure, *batches[t % len(batches)]), t)
    return reference.state(model)


@pytest.mark.parametrize("task", TASKS)
def test_adam_matches_the_bundled_one(weights, task):
    settings = "lr=0.01,beta1=0.9,beta2=0.999,eps=1e-4"
    if task == "conv-batchnorm":
        # A bias before batch-norm has no gradient but rounding noise, which Adam magnifies. Decay gives it a real one.
        settings += ",weight_decay=0.01"
    got = weights(task, f"torch-adam:{settings}", plugin=PYTORCH)
    assert_same_training(task, got, weights(task, f"adam:{settings}"))


def test_the_rate_follows_the_schedule(weights):
    schedule = "schedule=wsd,decay_share=0.5,min_lr=0.003,warmup_share=0.2"
    settings = f"lr=0.01,beta1=0.5,eps=1e-4,weight_decay=0.1,clip_grad=0.1,{schedule}"
    got = weights("dense-mse", f"torch-adam:{settings}", plugin=PYTORCH)
    assert_same_training("dense-mse", got, weights("dense-mse", f"adam:{settings}"))


def test_lbfgs_searches_by_its_closure(weights):
    lbfgs = partial(torch.optim.LBFGS, max_iter=4, history_size=10, line_search_fn="strong_wolfe")
    got = weights("dense-mse", "torch-lbfgs:max_iter=4", "--steps=4", plugin=PYTORCH)
    assert_same_training("dense-mse", got, in_pytorch_alone("dense-mse", lbfgs, 4))


def test_each_step_gets_clipped_gradients_wherever_it_moves(weights):
    def twice(optimizer, closure, t):
        optimizer.step(closure)
        optimizer.step(closure)

    got = weights("dense-mse", "twice:lr=0.05,clip_grad=0.1", "--steps=4", plugin=ADAPTED)
    assert_same_training(
        "dense-mse", got, in_pytorch_alone("dense-mse", partial(torch.optim.SGD, lr=0.05), 4, 0.1, twice)
    )


def test_a_curvature_gets_sampled_gradients_or_else_a_warning(bench):
    curved, stiff, uncurved = (
        bench.train("dense-classes", spec, plugin=ADAPTED) for spec in ("curved", "curved:rho=100", "uncurved:rho=100")
    )
    assert uncurved["train_loss"] < stiff["train_loss"] > curved["train_loss"]
    assert curved["gradients"] == uncurved["gradients"] + math.ceil(curved["steps"] / 2)
    assert "warnings" not in curved
    assert uncurved["warnings"] == ["nothing calls Curved.update_hessian; if training needs it, give adapt each_step"]


def test_each_group_has_its_own_rate_under_the_schedule(weights):
    def grouped(params):
        params = list(params)
        return torch.optim.SGD([{"params": [p for p in params if p.ndim == n]} for n in (2, 1)])

    def linear(optimizer, closure, t):
        for group, peak in zip(optimizer.param_groups, (0.1, 0.03), strict=True):
            group["lr"] = 0.02 + (peak - 0.02) * (1 - t / 4)
        optimizer.step(closure)

    got = weights("dense-mse", "grouped:lr=0.1,bias_lr=0.03,schedule=linear,min_lr=0.02", "--steps=4", plugin=ADAPTED)
    assert_same_training("dense-mse", got, in_pytorch_alone("dense-mse", grouped, 4, take=linear))


def test_a_class_keeps_its_names_and_gets_ours_beside_them(weights):
    theirs = "eta=0.1,warmup=9,clip_grad=1e-9"
    got = weights("dense-mse", f"greek:{theirs},schedule=cosine,bench_warmup=3,bench_clip_grad=0.1", plugin=ADAPTED)
    assert_same_training("dense-mse", got, weights("dense-mse", "sgd:lr=0.1,schedule=cosine,warmup=3,clip_grad=0.1"))


def test_a_killed_trial_resumes_to_the_same_bits(bench, tmp_path):
    suite = tmp_path / "s.toml"
    task = f"task = [{{ task = '{CONFORMANCE}/dense-mse.toml', steps = 12 }}]"
    suite.write_text(f"seeds = 1\ntrials = 0\npoints = 6\n{task}\noptimizer = [{{ spec = 'hoarder' }}]")

    def run(out, **options):
        flags = ("--plugin", ADAPTED, "--out", tmp_path / out, "--threads=1", "--checkpoint-every=1ns")
        bench.run("run", suite, *flags, OPTZOO_PYTHON="", **options)  # the plugin kills its parent
        return stored(tmp_path / out)

    assert run("broken", code=-signal.SIGKILL, KILL_AT="8") == []
    [resumed], [unbroken] = run("broken"), run("unbroken")
    assert resumed["resumed_at"] > 0
    assert resumed["weights"] == unbroken["weights"]


def test_adafactor_sees_the_shapes_of_matrices_and_kernels(weights):
    got = weights("conv", "torch-adafactor", "--steps=6", plugin=PYTORCH)
    assert_same_training("conv", got, in_pytorch_alone("conv", torch.optim.Adafactor, 6))


def test_muon_trains_the_matrices_that_it_is_given(bench, tmp_path):
    def muon(params):
        return torch.optim.Muon([p for p in params if p.ndim == 2], lr=0.02)

    saved = tmp_path / "w.safetensors"
    result = bench.train("dense-mse", "torch-muon:lr=0.02", "--steps=3", "--save", saved, plugin=ADAPTED)
    assert_same_training("dense-mse", load_file(saved), in_pytorch_alone("dense-mse", muon, 3))
    assert result["warnings"] == ["3 of 6 tensors are not trained, such as 0.bias"]
    assert result["memory"]["uncounted"]


def test_a_model_with_nothing_to_train_is_refused(bench):
    call = bench.run("train", "rosenbrock", "--plugin", ADAPTED, "--opt=torch-muon", code=1)
    assert "none of this model's parameters" in call.stderr


def test_eval_gives_the_weights_that_are_saved(weights):
    doubled = {name: 2 * w for name, w in weights("dense-mse", "averaged:lr=0.05", plugin=ADAPTED).items()}
    assert_same_training("dense-mse", doubled, weights("dense-mse", "sgd:lr=0.05"))


def test_batch_norm_is_scored_with_the_statistics_of_the_eval_weights(weights):
    got = weights("conv-batchnorm", "averaged:lr=1e-9", plugin=ADAPTED)
    plain = weights("conv-batchnorm", "sgd:lr=1e-9", "--steps=200")
    # The weights before the first batch-norm are halved, and so are its inputs.
    first = min(name for name in got if name.endswith("running_mean"))
    assert (2 * got[first] - plain[first]).norm() < 0.1 * plain[first].norm()


def test_draws_follow_the_seed(bench):
    first, again, other = (bench.train("dense-mse", "noisy", f"--seed={seed}", plugin=ADAPTED) for seed in (1, 1, 2))
    assert first["weights"] == again["weights"] != other["weights"]


@pytest.mark.parametrize("name", sorted(set(torch.optim.__all__) - {"Optimizer", "lr_scheduler", "swa_utils"}))
def test_each_class_gets_back_its_own_defaults(name):
    cls, params = getattr(torch.optim, name), [torch.nn.Parameter(torch.ones(2, 2))]
    arguments = Arguments(cls, {})
    defaults = {h.name: h.default for h in describe(arguments)}
    assert "lr" in defaults
    assert cls(params, **keywords(configured(arguments, defaults))).defaults == cls(params).defaults


def test_an_argument_is_a_default_a_declaration_or_fixed():
    eps = optzoo.real(1e-6, "ε", search_log=(1e-9, 1e-3))
    described = {h.name: h for h in describe(adapt(torch.optim.Adam, "a", lr=0.5, eps=eps, foreach=True))}
    assert (described["lr"].default, described["lr"].search.high) == ("0.5", 50)
    assert described["eps"].search.low == 1e-9
    assert "foreach" not in described


def test_the_functions_arguments_are_hyperparameters_too():
    def groups(named, weight_decay, lr=0.5, share=0.1):
        return []

    def each_step(optimizer, turn, share=0.2, every: int = 10):
        pass

    described = {h.name: h for h in describe(adapt(torch.optim.Adam, "a", groups=groups, each_step=each_step, every=3))}
    defaults = {"lr": "0.001", "groups_lr": "0.5", "share": "0.1", "step_share": "0.2", "every": "3"}
    assert {name: described[name].default for name in defaults} == defaults
    assert [name for name, h in described.items() if h.HasField("search")] == ["lr"]


class Optionals(torch.optim.SGD):
    def __init__(
        self,
        params,
        lr=0.1,
        alpha_warmup=None,
        period: int | None = None,
        floor: "Optional[float]" = None,  # noqa: UP045
        flag: bool | None = None,
        limit=math.inf,
        bounds=(None, 2.0),
        warmup=None,
        name: str | None = None,
        sizes: Optional[tuple[int, int]] = None,  # noqa: UP045
        hook: Callable[[float], float] | None = None,
    ):
        super().__init__(params, lr)


def test_an_argument_that_is_unset_by_default_can_be_set():
    def passed(**settings):
        adapter = adapt(Optionals, "a")
        defaults = {h.name: h.default for h in describe(adapter)}
        assert settings.keys() <= defaults.keys()
        return keywords(configured(adapter, defaults | settings)._arguments)

    unset = dict.fromkeys(["alpha_warmup", "period", "floor", "flag", "warmup"])
    assert passed(warmup="5") == unset | {"lr": 0.1, "limit": math.inf, "bounds": (None, 2)}
    got = passed(alpha_warmup="100", period="0", floor="1", flag="false", limit="3", bound1="0.5", class_warmup="7")
    want = {"alpha_warmup": 100, "period": 0, "floor": 1.0, "flag": False, "limit": 3.0, "bounds": (0.5, 2.0)}
    assert repr(got) == repr({"lr": 0.1} | want | {"warmup": 7})
    assert "period" not in {h.name for h in describe(adapt(Optionals, "a", period=None))}


def test_an_unset_argument_reaches_the_class(weights):
    got = weights("conv", "torch-adafactor:ep1=0.1", "--steps=3", plugin=PYTORCH)
    assert_same_training("conv", got, in_pytorch_alone("conv", partial(torch.optim.Adafactor, eps=(0.1, 1e-3)), 3))


def test_a_rate_that_is_unset_by_default_can_be_set_and_has_no_schedule(weights, bench):
    got = weights("dense-mse", "rateless:lr=0.02", plugin=ADAPTED)
    assert_same_training("dense-mse", got, weights("dense-mse", "sgd:lr=0.02"))
    assert "schedule" not in bench.run("list", "rateless", "--plugin", ADAPTED).stdout


def test_wrong_calls_are_explained():
    with pytest.raises(TypeError, match=r"Adam: .*'bettas'"):
        adapt(torch.optim.Adam, "a", bettas=(0.9, 0.9))
    with pytest.raises(TypeError, match="lr_name has 'eta'"):
        adapt(torch.optim.Adam, "a", lr_name="eta")
    with pytest.raises(TypeError, match="takes a class"):
        adapt(torch.optim.Adam([torch.ones(1)]), "a")
