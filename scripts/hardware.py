"""What the scripts that check a machine's GPUs share."""

import argparse
import json
import pathlib
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

ROOT = pathlib.Path(__file__).resolve().parent.parent
FENCELINE = ROOT / "build/bin/fenceline"


class Checks:
    def __init__(self) -> None:
        self.failed = False

    def expect(self, what: str, exceptions: list[str]) -> None:
        self.failed |= bool(exceptions)
        lines = (f"          {line}" for line in exceptions)
        print(f"{'FAILED' if exceptions else 'ok':8}{what}", *lines, sep="\n", flush=True)

    def remark(self, text: str) -> None:
        print(f"        {text}", flush=True)


def command_line(description: str | None, parts: list[str], on_request: Sequence[str] = ()) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("output", type=pathlib.Path, help="the folder for the reports")
    parser.add_argument("--only", nargs="+", choices=[*parts, *on_request], default=parts)
    parser.add_argument("--on", nargs="+", metavar="TARGET", help="as in cuda:0; by default, every GPU")
    return parser


def start(parser: argparse.ArgumentParser) -> tuple[argparse.Namespace, list[Json]]:
    """Returns the arguments and the targets, of which there is at least one."""
    arguments = parser.parse_args()
    if not FENCELINE.exists():
        parser.error("build first, with scripts/test")
    listed = subprocess.run([FENCELINE, "devices", "--json"], stdout=subprocess.PIPE, text=True, check=False).stdout
    targets = json.loads(listed)["targets"]
    targets = [each for each in targets if (each["id"] in arguments.on if arguments.on else not each["software"])]
    missing = set(arguments.on or []) - {each["id"] for each in targets}
    if missing or not targets:
        raise SystemExit(f"there is no {', '.join(sorted(missing)) or 'GPU'}; see `fenceline devices`")
    arguments.output = arguments.output.resolve()
    arguments.output.mkdir(parents=True, exist_ok=True)
    print(", ".join(f"{each['id']} is {each['device']}" for each in targets), flush=True)
    return arguments, targets


def is_hopper(target: Json) -> bool:
    return re.search("H[12]00", target["device"]) is not None


def report_path(folder: pathlib.Path, target: Json, name: str) -> pathlib.Path:
    card = re.sub("[^a-z0-9]+", "-", target["device"].lower()).strip("-")
    return folder / f"{card}-{target['id'].removesuffix(':0').replace(':', '')}-{name}.json"


@dataclass
class Run:
    status: int
    printed: str
    report: Json

    @property
    def complaints(self) -> list[str]:
        return [f"status {self.status}: {self.printed}"] if self.status else []

    @property
    def by_case(self) -> dict[str, Json]:
        return {result["case"]: result for result in self.report["results"]}


def run(target: Json, words: list[str], path: pathlib.Path, command: str = "run") -> Run:
    path.unlink(missing_ok=True)
    line = [str(FENCELINE), command, *words, "--on", target["id"], "-o", str(path)]
    # In the user's folder a file could hide a suite of its name, as the baseline `publication` would.
    done = subprocess.run(line, cwd=FENCELINE.parent, capture_output=True, text=True, check=False)
    report = json.loads(path.read_text()) if path.exists() else {"targets": [], "results": [], "costs": []}
    return Run(done.returncode, done.stdout + done.stderr, report)


def write_tests(folder: pathlib.Path, tests: list[Json]) -> str:
    """Returns the word that names them to fenceline."""
    folder.mkdir(exist_ok=True)
    for test in tests:
        (folder / f"{test['name']}.json").write_text(json.dumps(test))
    return str(folder)
