"""Print Markdown tables of time and peak memory, on synthetic inputs."""

import argparse
import os
import platform
import sys
import tempfile
import time
from importlib import import_module, metadata
from pathlib import Path

import psutil
import torch

from benchmarks.measure import METHOD, Bench

SECTIONS = [
    "models",
    "epochs",
    "dataset",
    "readers",
    "transforms",
    "cycles",
    "scoring",
    "gallery",
    "latency",
    "stream",
    "video",
    "commands",
]
PACKAGES = "tgait torch torch-geometric pytorch-lightning numba numpy onnxruntime mediapipe"
PEERS = "pybvh bvhio gaitkit"


def processor() -> str:
    """Name the processor; on Linux, ``platform`` knows only its architecture."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or platform.machine())


def print_machine() -> None:
    """Print the hardware and the versions."""
    memory = psutil.virtual_memory().total / 2**30
    gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU"
    print(f"- {processor()}, {os.cpu_count()} logical cores, {memory:.0f} GiB, {gpu}")
    print(f"- {platform.system()}, Python {platform.python_version()}")
    print(f"- PyTorch's threads: {torch.get_num_threads()}")
    versions = [
        f"{name} {found.version}"
        for name in f"{PACKAGES} {PEERS}".split()
        if (found := next(iter(metadata.distributions(name=name)), None))
    ]
    print(f"- {', '.join(versions)}")


def main() -> None:
    """Run the sections that are asked for, in a folder and a cache of their own."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)} (default: all)"
    )
    parser.add_argument(
        "--quick", action="store_true", help="time each job once, and skip the larger inputs"
    )
    parser.add_argument(
        "--peers",
        type=Path,
        metavar="FOLDER",
        help="also run and time the models in its checkouts: st-gcn, STEP and OpenGait",
    )
    args = parser.parse_args()
    if unknown := [name for name in args.sections if name not in SECTIONS]:
        parser.error(f"there is no section {unknown[0]!r}; there are {', '.join(SECTIONS)}")

    print("# Benchmarks\n")
    print_machine()
    print(f"\n{METHOD}")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ["TGAIT_CACHE"] = str(Path(folder, "cache"))
        bench = Bench(Path(folder), args.quick, args.peers)
        for name in args.sections or SECTIONS:
            start, section = time.perf_counter(), import_module(f"benchmarks.{name}")
            print(f"\n## {name.capitalize()}\n\n{section.__doc__.strip()}", flush=True)
            torch.manual_seed(0)
            section.run(bench)
            print(f"{name} took {time.perf_counter() - start:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
