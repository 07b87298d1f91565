"""Serves one trial after another. A command is a method's name and its arguments."""

import gc
import os
import sys
import traceback
from io import BufferedIOBase
from typing import Any, NoReturn

import torch
from torch import Tensor, nn

from . import layers, seeds, targets, tensors, user
from .datasets import Datasets, has_datasets
from .determinism import ask_for_determinism
from .examples import Examples
from .link import Link
from .loss_trial import LossTrial
from .network import Inlet, Network, evaluating, shaped
from .objective import LossNetwork, Objective, named_loss
from .portrait import Sketch, portray
from .taps import uncompiled
from .trial import Trial

Answer = tuple[object, list[Tensor]]


class Worker:
    def __init__(self, link: Link) -> None:
        self._link, self._files = link, user.Files()
        self._device, self._memory_format = torch.device("cpu"), torch.channels_last
        self._threads, self._tf32 = 1, False
        self._sets: dict[int, Examples] = {}
        self._datasets: Datasets | None = None
        """The last that were loaded, which later trials share."""
        self._trial: Trial | None = None

    def serve(self) -> NoReturn:
        while True:
            self._execute(self._link.receive())

    @torch.no_grad()
    def _execute(self, frame: dict[str, Any]) -> None:
        if self._trial:
            self._trial.arena.reserve(frame["Floats"])
        for name, *arguments in frame["Commands"]:
            if self._trial:
                self._trial.prepare(name, arguments)
            result = (getattr(self._trial, name, None) or getattr(self, name))(*arguments)
        if frame["Asks"]:
            self._link.answer(result)

    def describe(self, with_devices: bool) -> dict[str, object]:
        count = torch.cuda.device_count() if with_devices and torch.cuda.is_available() else 0
        names = [torch.cuda.get_device_name(index) for index in range(count)]
        return {
            "Version": torch.__version__,
            "HasCUDA": bool(torch.version.cuda or torch.version.hip),
            "Devices": names,
        }

    def use(self, device: str, tf32: bool) -> None:
        self._device, self._tf32 = torch.device(device), tf32
        if self._device.type == "cuda":
            os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # without which cuBLAS is not deterministic
            torch.cuda.set_device(self._device)
            # Channels last is meant for tensor cores, which float32 uses only under TF32.
            self._memory_format = torch.channels_last if tf32 else torch.contiguous_format

    def _settle(self) -> None:
        """Sets what a trial's key stands for. A user's file may have set it otherwise."""
        torch.set_num_threads(self._threads)
        torch.set_default_dtype(torch.float32)
        set_tf32(self._tf32)
        torch.backends.cudnn.benchmark = False
        ask_for_determinism(self._device)

    def load_tensors(self, function: str, loss: str, most_values: int, on_demand: bool) -> Answer:
        given = self._load(function)
        if not (on_demand or has_datasets(given)):
            return tensors.gather(given, loss, most_values)
        self._datasets = Datasets(function, given, self._files)
        return self._datasets.describe(), []

    def _load(self, function: str) -> Any:
        self._datasets = None
        self._threads = 1  # so that the bits, and with them the key, don't depend on --threads
        self._settle()
        seeds.seed_all(0, self._device)
        with torch.enable_grad():
            return self._files.run(function)

    def _data(self, wanted: dict[str, Any]) -> Datasets:
        """Loads the Datasets that the host knows, unless this worker has them."""
        function, threads, data = wanted["Load"], self._threads, self._datasets
        if not (data and data.function == function and (data.digest == wanted["Digest"] or not wanted["Repeats"])):
            del data
            with user.blaming(function):
                self._datasets = data = Datasets(function, self._load(function), self._files)
                if wanted["Repeats"] and data.digest != wanted["Digest"]:
                    raise user.Mistake("its data was edited while bench ran, or is not the same in every process")
            self._threads = threads
        return data

    def keep(self, wanted: list[int]) -> None:
        self._sets = {key: examples for key, examples in self._sets.items() if key in wanted}

    def store(self, key: int, stored: dict[str, Any]) -> None:
        self._sets[key] = Examples(self._link, self._device, stored)

    def survey(self, module: dict[str, Any]) -> dict[str, Any]:
        self._threads, sample = 1, self._sample(module)
        network = self._network(module, sample, 0)
        if module["TargetShape"] is not None:
            targets.check_shape(network.output_shape, len(network.sample), module["TargetShape"], module["Loss"])
        findings = network.describe(module["Context"]) | {"Files": self._files.sources()}
        if isinstance(network, LossNetwork):
            findings["Scores"] = network.score_names()
            # An edit to a score need not show on three examples. This second run imports nothing, whatever ran before.
            with uncompiled():
                findings["Files"] += user.files_run_by(network.score_names)
        else:
            with evaluating(network.module):
                network.run(network.whole, network.sample)
        plan = {"Loss": "mse", "Context": 0, "Precision": "float32", "Module": module}
        self._new_trial(network, {}, plan).warm_up(len(network.sample))
        del network
        (digest, sketch), (again, _) = (self._portray(module, sample, with_gradient=True) for _ in range(2))
        repeats = digest == again
        return findings | {"Behaviour": digest, "Repeats": repeats, "Sketch": sketch if repeats else []}

    def sketch(self, module: dict[str, Any]) -> Sketch:
        return self._portray(module, self._sample(module), with_gradient=False)[1]

    def _portray(self, module: dict[str, Any], sample: Tensor, with_gradient: bool) -> tuple[str, Sketch]:
        """Prefers the CPU, which a cluster's login node has too, and on which every operation repeats."""

        def on(device: torch.device) -> tuple[str, Sketch]:
            if module["Datasets"]:
                batch = self._data(module["Datasets"]).triple.to(device)
                built, objective = self._build(module, 0), self._objective(module)
                return portray(built, lambda: objective(built, batch.copy()).loss, device, with_gradient)
            built, x = self._build(module, 0), sample.to(device, getattr(torch, module["Type"]))
            return portray(built, lambda: user.call(built, x.clone()), device, with_gradient)

        try:
            return on(torch.device("cpu"))
        except Exception:
            if self._device.type != "cuda":
                raise
        return on(self._device)

    def _sample(self, module: dict[str, Any]) -> Tensor:
        values = self._link.array(module["Sample"], torch.device("cpu"))
        return values if module["Datasets"] else shaped(values.view(3, -1), module["Shape"], False)

    def _build(self, module: dict[str, Any], seed: int) -> nn.Module:
        self._settle()
        seeds.seed_all(seed, self._device)
        with torch.enable_grad():
            built = self._files.run(module["Build"], **module["Args"] or {})
        self._settle()
        if not isinstance(built, nn.Module):
            raise user.Mistake(f"it returns a {type(built).__name__}, and must return an nn.Module")
        if not built.training:
            built.train()
        return built

    def _objective(self, module: dict[str, Any]) -> Objective:
        """Is for the module that was last built."""
        if not (name := module["LossFunction"]):
            return Objective(module["Build"], named_loss(module["Loss"]), module["Loss"])
        with user.blaming(name):
            function = self._files.find(name)
        self._settle()
        return Objective(name, function, module["Loss"])

    def _network(self, module: dict[str, Any], sample: Tensor, seed: int) -> Network:
        if module["Datasets"]:
            data, built = self._data(module["Datasets"]), self._build(module, seed)
            return LossNetwork(built.to(self._device), self._objective(module), data, self._device, module["Forms"])
        inlet = Inlet(module["Shape"], getattr(torch, module["Type"]), module["Interleaved"])
        built, sample = self._build(module, seed), sample.to(self._device)
        return Network(built.to(self._device), inlet, sample, users=True, forms=module["Forms"])

    def _layers(self, plan: dict[str, Any]) -> Network:
        inlet = Inlet(plan["Input"], interleaved=True, memory_format=self._memory_format)
        model = layers.build(plan["Layers"], inlet.shape, plan["Vocabulary"])
        model.to(self._device, memory_format=self._memory_format)  # type: ignore[call-overload]
        return Network(model, inlet, torch.zeros(3, *inlet.shape, device=self._device), users=False)

    def open(self, plan: dict[str, Any]) -> Answer:
        """Begins a trial. Returns what a pass keeps for an example in each stage, and a module's first weights."""
        self._threads = plan["Threads"]
        self._settle()
        if module := plan["Module"]:
            network = self._network(module, self._sample(module), plan["Seed"])
            layout = network.describe(module["Context"])["Layout"]
            if [layout["Size"], layout["BufferSize"], layout["Outputs"]] != plan["Sizes"]:
                raise user.Mistake("the sizes of its parameters, buffers or outputs depend on the seed")
        else:
            network = self._layers(plan["Layers"])
        self._trial = self._new_trial(network, self._sets, plan)
        return [stage.kept_bytes for stage in network.stages], [network.weights()] if module else []

    def _new_trial(self, network: Network, sets: dict[int, Examples], plan: dict[str, Any]) -> Trial:
        if isinstance(network, LossNetwork):
            return LossTrial(self._link, network, plan, plan["Module"]["Datasets"]["Workers"])
        return Trial(self._link, network, sets, plan)

    def close(self) -> None:
        self._trial = None
        gc.collect()
        if not gc.get_freeze_count():
            gc.freeze()  # so that later collections need not visit all of PyTorch


def set_tf32(allowed: bool) -> None:
    """Sets PyTorch's older switches, and then each of the newer, which would otherwise inherit a user's setting."""
    backends: Any = torch.backends
    torch.set_float32_matmul_precision("high" if allowed else "highest")
    backends.cudnn.allow_tf32 = allowed
    if hasattr(backends, "fp32_precision"):  # from PyTorch 2.9 on
        for wider in backends, backends.cudnn, backends.mkldnn:
            wider.fp32_precision = "none"
        for on_gpu in backends.cuda.matmul, backends.cudnn.conv, backends.cudnn.rnn:
            on_gpu.fp32_precision = "tf32" if allowed else "ieee"
        for on_cpu in backends.mkldnn.conv, backends.mkldnn.rnn:
            on_cpu.fp32_precision = "ieee"


def serve(commands: BufferedIOBase, answers: BufferedIOBase) -> NoReturn:
    """Ends when the host does, or at the first failure, after which nothing can be trusted."""
    torch.set_flush_denormal(True)
    link = Link(commands, answers)
    try:
        Worker(link).serve()
    except BaseException as error:
        summary = str(error).strip().partition("\n")[0][:300]
        if user.is_out_of_memory(error):
            link.send({"Failure": f"it ran out of memory: {summary}"})
        elif isinstance(error, user.Unfit):
            link.send({"Unfit": str(error)})
        elif mistake := user.blame(error):
            link.send({"Mistake": mistake, "Named": isinstance(error, user.NamedMistake)})
        elif not isinstance(error, EOFError):
            traceback.print_exc()
            link.send({"Failure": f"it failed with {type(error).__name__}: {summary}"})
    sys.stderr.flush()
    os._exit(0)
