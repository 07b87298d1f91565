"""Writes optzoo/_sdk/wire from the protocol's definition, or with --check, fails if it is stale.

Needs grpcio-tools 1.78 built on protobuf 6.33: another protoc may write other text for the same messages.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
# This check refuses every protobuf older than protoc, though the code needs only the builder of 3.20.
VERSION_CHECK = re.compile(
    r"^from google\.protobuf import runtime_version .*?\n|^_runtime_version\.Validate.*?^\)\n|"
    r"^# Protobuf Python Version: .*?\n",
    re.MULTILINE | re.DOTALL,
)


def generate() -> dict[Path, str]:
    with tempfile.TemporaryDirectory() as out:
        protoc = [sys.executable, "-m", "grpc_tools.protoc", "--proto_path=optzoo/_sdk/wire=../proto"]
        outputs = [f"--python_out={out}", f"--pyi_out={out}"]
        subprocess.run([*protoc, *outputs, "optzoo/_sdk/wire/optimizer.proto"], cwd=HERE, check=True)
        return {
            HERE / file.relative_to(out): VERSION_CHECK.sub("", file.read_text("utf-8"))
            for file in Path(out).rglob("*_pb2.*")
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing")
    check = parser.parse_args().check
    for file, text in generate().items():
        if not check:
            file.write_text(text, "utf-8")
        elif not file.exists() or file.read_text("utf-8") != text:
            sys.exit(f"{file} is stale; run {Path(__file__)}")


if __name__ == "__main__":
    main()
