"""The package has three parts: the SDK and the engine's worker, which stand alone, and optzoo.torch on top of both."""

import graphlib

from conftest import SDK

from optzoo._sdk.imports import imported, within

# A module's own packages are left out, since Python imports those for it.
IMPORTS = {
    module.name: {other.name for other in imported(module) if not f"{module.name}.".startswith(f"{other.name}.")}
    for module in within("optzoo", SDK / "optzoo")
    if module.name != "optzoo"
}


def imports_of(*parts):
    return {name for module, names in IMPORTS.items() if module.startswith(parts) for name in names}


def test_no_import_is_circular():
    assert "optzoo._sdk.tensor" in graphlib.TopologicalSorter(IMPORTS).static_order()


def test_the_sdk_needs_no_pytorch():
    assert not {"torch", "optzoo.torch", "optzoo._engine"} & imports_of("optzoo._sdk", "optzoo.rule")


def test_the_worker_needs_only_itself():
    assert not {"grpc", "optzoo._sdk", "optzoo.rule", "optzoo.torch"} & imports_of("optzoo._engine")
