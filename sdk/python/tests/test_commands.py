import pytest
from conftest import EXAMPLES, PLUGINS

import optzoo
from optzoo._sdk.hyperparameters import describe
from optzoo._sdk.wire import optimizer_pb2 as wire

ASSORTED = PLUGINS / "assorted.py"


@pytest.mark.parametrize(
    ("probe", "task"),
    [
        *((probe, "dense-mse") for probe in ("elementwise", "scalars", "matrices", "views", "control_flow")),
        *((probe, "dense-mse") for probe in ("long_step", "derivatives", "stages", "mistakes", "formulas")),
        ("layers", "conv-batchnorm"),
    ],
)
def test_probe(bench, probe, task):
    result = bench.train(task, probe, "--steps=1", plugin=PLUGINS / "probes.py")
    assert result["warnings"][0] == f"{probe} held"


def test_the_probes_send_every_operation(bench):
    sent = set()
    for probe in ("elementwise", "scalars", "matrices", "views", "control_flow", "derivatives", "layers"):
        task = "conv-batchnorm" if probe == "layers" else "dense-mse"
        _, ops = bench.train(task, probe, "--steps=1", plugin=PLUGINS / "probes.py")["warnings"]
        sent |= {wire.Op.Name(int(op)) for op in ops.split()}
    # Those of a setup or a report have tests of their own, below.
    assert set(wire.Op.keys()) - sent == {
        "OP_UNSPECIFIED",
        "OP_STATE",
        "OP_STATE_SCALAR",
        "OP_RECORD",
        "OP_EVALUATE_AT",
    }


def test_roles_and_needs_are_the_protocols():
    class Mine(optzoo.Tunable):
        eta = optzoo.real(0.1, "a step size", rate=True)
        pause = optzoo.integer(5, "a period", period=True)
        other = optzoo.real(1, "neither")

    assert [h.role for h in describe(Mine())] == [wire.HYPERPARAMETER_ROLE_RATE, wire.HYPERPARAMETER_ROLE_PERIOD, 0]
    assert {f"NEED_{need.name}": need.value for need in optzoo.Need} == {k: v for k, v in wire.Need.items() if v}


@pytest.mark.parametrize(
    "spec",
    [
        "sgd:lr=0.05,schedule=step,weight_decay=0.01",
        "sgdm:lr=0.02,momentum=0.8,nesterov=true,schedule=cosine,warmup=3",
        "rmsprop:lr=0.003,alpha=0.9",
        "adam:lr=0.01,beta1=0.8,eps=1e-4",
        "adamw:lr=0.01,weight_decay=0.1",
        "adamw:lr=0.01,weight_decay=0.1,weight_decay_on=matrices",
        "sgd:lr=0.05,weight_decay=0.1,weight_decay_on=matrices",
        "adamw:lr=0.01,weight_decay=0.1,schedule=linear,min_lr=0.002,clip_grad=0.1",
        "sgd:lr=0.05,schedule=wsd,decay_share=0.5,warmup_share=0.2",
    ],
)
def test_rules_give_the_bits_of_the_go_ones(bench, half_task, spec):
    for task in ("conv-batchnorm", half_task):
        ours, bundled = bench.train(task, f"my-{spec}", plugin=ASSORTED), bench.train(task, spec)
        assert ours["weights"] == bundled["weights"]
        assert ours["memory"]["kept"] == bundled["memory"]["kept"]


def test_the_description_is_that_of_the_go_sdk(bench):
    def table(name):
        listing = bench.run("list", name, "--plugin", EXAMPLES / "adam.py").stdout
        return sorted(listing[listing.index("  key") :].strip().split("\n\n")[0].splitlines())

    assert table("python-adam") == table("adam")


def test_the_total_follows_a_time_budget(bench):
    result = bench.train("dense-mse", "clocked", "--time-budget=1h", "--steps=40", plugin=ASSORTED)
    assert result["warnings"] == ["of 12", "of 40"]  # the task's own steps, and then the cap


def test_writes_to_arrays_reach_the_host_and_are_rounded(bench, half_task):
    for task in ("dense-mse", half_task):
        assert bench.train(task, "direct", plugin=ASSORTED)["weights"] == bench.train(task, "sgd:lr=0.0625")["weights"]


def test_curves_and_evaluated_weights(bench):
    result = bench.train("dense-mse", "reporter", "--steps=3", plugin=ASSORTED)
    assert result["curves"]["count"]["values"] == [11, 12, 13]
    assert result["train_loss"] == bench.train("dense-mse", "sgd", "--steps=0")["train_loss"]
