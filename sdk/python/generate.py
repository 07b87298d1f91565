"""Regenerates optzoo/_wire from the protocol's definition. Needs grpcio-tools 1.78."""

import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
VERSION_CHECK = re.compile(
    r"^from google\.protobuf import runtime_version .*?\n|^_runtime_version\.Validate.*?^\)\n", re.MULTILINE | re.DOTALL
)


def main() -> None:
    protoc = [sys.executable, "-m", "grpc_tools.protoc", "--proto_path=optzoo/_wire=../proto"]
    subprocess.run([*protoc, "--python_out=.", "--pyi_out=.", "optzoo/_wire/optimizer.proto"], cwd=HERE, check=True)

    # The check refuses every protobuf older than protoc, though the code needs only the builder of 3.20.
    module = HERE / "optzoo" / "_wire" / "optimizer_pb2.py"
    module.write_text(VERSION_CHECK.sub("", module.read_text()))


if __name__ == "__main__":
    main()
