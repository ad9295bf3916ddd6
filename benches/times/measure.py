#!/usr/bin/env python3
"""Times every `// launch:` line of a folder's kernels on an NVIDIA GPU, and writes a table of them.

    measure.py FOLDER OUT.csv

It needs CuPy and Nsight Compute. Each launch is built by NVRTC and run alone, with caches flushed and clocks left
free. Its time is the median of three runs, and its counters come from a fourth.
"""

import csv
import io
import re
import statistics
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

RUNS = 3
TIME = "gpu__time_duration.sum"
COUNTERS = {
    "registers": "launch__registers_per_thread",
    "instructions": "smsp__inst_executed.sum",
    "global_load_sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "global_store_sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
    "shared_load_wavefronts": "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum",
    "l1_hit_percent": "l1tex__t_sector_hit_rate.pct",
    "dram_read_bytes": "dram__bytes_read.sum",
    "dram_write_bytes": "dram__bytes_write.sum",
    "l2_hit_percent": "lts__t_sector_hit_rate.pct",
}
# Each type's scalar, and how many of them an element holds.
TYPES = {
    "int": (np.int32, 1),
    "unsigned": (np.uint32, 1),
    "unsigned char": (np.uint8, 1),
    "float": (np.float32, 1),
    "float4": (np.float32, 4),
    "double": (np.float64, 1),
}


@dataclass
class Launch:
    file: Path
    index: int
    kernel: str
    shape: str
    arguments: dict[str, str]


def launches(folder: Path) -> Iterator[Launch]:
    for file in sorted(folder.glob("*.cu")):
        lines = re.findall(r"^// launch: (.*?)<<<(.*)>>>\((.*)\)$", file.read_text(), re.M)
        for index, (kernel, shape, text) in enumerate(lines):
            arguments = dict(re.findall(r"(\w+) = (\w+\([^)]*\)|[^,]+)", text))
            yield Launch(file, index, kernel, shape, arguments)


def numbers(text: str) -> list[int]:
    return [int(each) for each in re.findall(r"-?\d+", text)]


def buffer(text: str, element: str) -> np.ndarray:
    scalar, components = TYPES[element]
    count, *bounds = numbers(text)
    count *= components
    if text.startswith("zeros"):
        return np.zeros(count, scalar)
    if text.startswith("iota"):
        return np.arange(count, dtype=scalar)
    low, high = bounds
    return (np.random.default_rng().random(count) * (high - low) + low).astype(scalar)


def run(launch: Launch, runs: int) -> None:
    import cupy

    source = launch.file.read_text()
    module = cupy.RawModule(code=source, name_expressions=[launch.kernel])
    function = module.get_function(launch.kernel)
    name = launch.kernel.split("<")[0]
    parameters = re.findall(rf"void {name}\((.*?)\)", source)[0]
    parameters = re.sub(r"const | __restrict__", "", parameters)
    grid, block = (tuple(numbers(each)) for each in re.findall(r"\([^)]*\)|\d+", launch.shape))
    on_host = []
    for element, star, parameter in re.findall(r"(\w[\w ]*?)(\*?) (\w+)(?:,|$)", parameters):
        text = launch.arguments[parameter]
        on_host.append(buffer(text, element) if star else TYPES[element][0](text))
    for _ in range(runs):
        # A kernel may change its input, so each run gets a fresh copy.
        on_device = [cupy.asarray(each) if each.ndim else each for each in on_host]
        function(grid, block, on_device)
        cupy.cuda.Device().synchronize()


def profile(folder: Path, metrics: list[str], runs: int) -> dict[str, list[float]]:
    """Each metric's value for every run, in order."""
    flags = ["--csv", "--print-units", "base", "--clock-control", "none", "--cache-control", "all"]
    child = [sys.executable, __file__, "--run", str(folder), str(runs)]
    command = ["ncu", *flags, "--metrics", ",".join(metrics), *child]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    values: dict[str, list[float]] = {metric: [] for metric in metrics}
    for row in csv.DictReader(io.StringIO(output[output.index('"ID"') :])):
        values[row["Metric Name"]].append(float(row["Metric Value"].replace(",", "")))
    return values


def measure(folder: Path, out: Path) -> None:
    nanoseconds = profile(folder, [TIME], RUNS)[TIME]
    counters = profile(folder, list(COUNTERS.values()), 1)
    with out.open("w") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["file", "launch", "kernel", "microseconds", *COUNTERS])
        for row, launch in enumerate(launches(folder)):
            microseconds = statistics.median(nanoseconds[row * RUNS : (row + 1) * RUNS]) / 1000
            counts = [round(counters[metric][row]) for metric in COUNTERS.values()]
            table.writerow([launch.file.name, launch.index, launch.kernel, f"{microseconds:.1f}", *counts])


if __name__ == "__main__":
    if sys.argv[1] == "--run":
        for each in launches(Path(sys.argv[2])):
            run(each, int(sys.argv[3]))
    else:
        measure(Path(sys.argv[1]), Path(sys.argv[2]))
