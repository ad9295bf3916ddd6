#!/usr/bin/env python3
"""Measures `warpscope check` on kernels that have no launch line.

    benches/verdicts.py alarms BINARY FILE...    counts the kernels that get an error or a warning
    benches/verdicts.py planted BINARY FILE...   plants one fault at a time in those that get no finding

Each prints a line for every kernel or fault, and then the totals.
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SECONDS = 40
KERNEL = re.compile(r"\b(?:__global__|__kernel|kernel)\b[^;{}#]*?\bvoid\b[^;{}#]*?\b(\w+)\s*\((?:[^;{}()]|\([^;{}()]*\))*\)\s*\{")
COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.S)
POSITION = re.compile(r"\b(\w+)\s*=[^;,]*(?:blockIdx|get_global_id)")


@dataclass
class Fault:
    name: str
    pattern: str
    replacement: str
    # The kinds of finding that name its cause.
    kinds: tuple[str, ...]


# `POS` stands for a variable that holds a thread's position in the grid, `SIZE` for a parameter, and `TILE` for a
# shared array.
FAULTS = [
    Fault("drop a barrier", r"__syncthreads\s*\(\s*\)|\bbarrier\s*\([^()]*\)", "(void)0", ("race", "uninitialized")),
    Fault("drop a guard", r"(\bif\s*\(\s*)(?:POS)\s*<\s*(?:SIZE)\b(\s*(?:\)|&&))", r"\g<1>1\2", ("out-of-bounds", "race")),
    Fault("drop a guard", r"(\bif\s*\(\s*)(?:POS)\s*>=\s*(?:SIZE)\b(\s*(?:\)\s*\{?\s*return|\|\|))", r"\g<1>0\2", ("out-of-bounds", "race")),
    Fault("swap an index", r"\b(POS)(\s*\*\s*\w+\s*\+\s*)(POS)\b(?!\s*\*)", r"\3\2\1", ("out-of-bounds", "race", "unwritten", "wrong-result")),
    Fault("swap an index", r"(\*\s*blockDim\.y\s*\+\s*threadIdx)\.y", r"\1.x", ("race", "unwritten", "uninitialized")),
    Fault("leave a cell unset", r"\b((?:float|double|int)\s+\w+)\s*=\s*0(?:\.0*)?f?\s*;(?![^\n]*\))", r"\1;", ("uninitialized",)),
    Fault("leave a cell unset", r"(?<=[;{}])(\s*)((?:TILE)(?:\[[^;=]*\])+\s*=[^=])", r"\1if (THREAD != 1) \2", ("uninitialized",)),
]


@dataclass
class Kernel:
    path: Path
    text: str
    name: str
    parameters: list[str]
    start: int
    end: int


def kernels(path: Path) -> Iterator[Kernel]:
    text = path.read_text(errors="replace")
    text = COMMENT.sub(lambda comment: re.sub(r"[^\n]", " ", comment[0]), text)
    seen: set[str] = set()
    for head in KERNEL.finditer(text):
        depth, end = 1, head.end()
        while depth and end < len(text):
            depth += {"{": 1, "}": -1}.get(text[end], 0)
            end += 1
        if head[1] not in seen:
            seen.add(head[1])
            yield Kernel(path, text, head[1], re.findall(r"(\w+)\s*[,)]", head[0]), head.end() - 1, end)


def distinct_kernels(paths: list[Path]) -> Iterator[Kernel]:
    """Courses repeat a kernel from file to file, and it counts once."""
    bodies: set[str] = set()
    for kernel in (kernel for path in paths for kernel in kernels(path)):
        body = "".join(kernel.text[kernel.start : kernel.end].split())
        if body not in bodies:
            bodies.add(body)
            yield kernel


def check(binary: str, kernel: Kernel, path: Path) -> list[dict] | None:
    """The findings, or None if the kernel does not compile or takes too long."""
    command = [binary, "check", str(path), "--json", "--kernel", kernel.name, "-I", str(kernel.path.parent)]
    try:
        done = subprocess.run(command, capture_output=True, timeout=SECONDS)
    except subprocess.TimeoutExpired:
        print("slow", kernel.path, kernel.name, flush=True)
        return None
    if done.returncode not in (0, 1):
        print("refused", kernel.path, kernel.name, done.stderr.decode().partition("\n")[0], flush=True)
        return None
    return json.loads(done.stdout)["findings"]


def cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def alarms(binary: str, paths: list[Path]) -> None:
    totals: Counter[str] = Counter()
    for kernel in distinct_kernels(paths):
        start = cpu_seconds()
        findings = check(binary, kernel, kernel.path)
        if findings is not None:
            worst = min((finding["severity"] for finding in findings), default="clean")
            totals[worst] += 1
            first = f"{findings[0]['kind']} {findings[0]['lines']} {findings[0]['message']}" if findings else ""
            print(worst, kernel.path, kernel.name, f"{cpu_seconds() - start:.1f}s", first, flush=True)
    print(dict(totals))


def mutants(kernel: Kernel) -> Iterator[tuple[Fault, int, str]]:
    """For each way to plant a fault, the file with it at one place that is chosen at random, and that line."""
    body = kernel.text[kernel.start : kernel.end]
    positions = "|".join(POSITION.findall(body)) or "(?!)"
    tiles = "|".join(re.findall(r"\b(?:__shared__|__local|local)\s[\w ]*?(\w+)\s*\[", body)) or "(?!)"
    thread = "get_local_id(0)" if kernel.path.suffix == ".cl" else "threadIdx.x"
    for fault in FAULTS:
        pattern = fault.pattern.replace("SIZE", "|".join(kernel.parameters) or "(?!)")
        places = list(re.finditer(pattern.replace("POS", positions).replace("TILE", tiles), body))
        if "TILE" in fault.pattern:
            # A later write leaves the cell set.
            places = places[:1]
        if places:
            place = random.Random(kernel.name).choice(places)
            changed = place.expand(fault.replacement.replace("THREAD", thread))
            before = kernel.text[: kernel.start + place.start()]
            line = (before + place[0].rstrip()).count("\n") + 1
            if changed != place[0]:
                yield fault, line, before + changed + kernel.text[kernel.start + place.end() :]


def planted(binary: str, paths: list[Path]) -> None:
    totals: Counter[tuple[str, str]] = Counter()
    for kernel in distinct_kernels(paths):
        faults = list(mutants(kernel))
        if not faults or check(binary, kernel, kernel.path) != []:
            continue
        for fault, line, text in faults:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, kernel.path.name)
                path.write_text(text)
                findings = check(binary, kernel, path)
            if findings is not None:
                outcome = "caught" if any(finding["kind"] in fault.kinds for finding in findings) else "missed"
                totals[fault.name, outcome] += 1
                print(outcome, f"{kernel.path}:{line}", kernel.name, fault.name, [each["kind"] for each in findings], flush=True)
    print(dict(sorted(totals.items())))


if __name__ == "__main__":
    if len(sys.argv) < 4 or sys.argv[1] not in ("alarms", "planted"):
        sys.exit(__doc__)
    measure = alarms if sys.argv[1] == "alarms" else planted
    measure(sys.argv[2], [Path(name) for name in sys.argv[3:]])
