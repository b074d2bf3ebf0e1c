"""Fuzzes the parsers: `python -m fuzz [TARGET ...] [--seconds N] [--jobs N]`.

It needs clang and `pip install atheris`. Corpora, logs and findings stay in `build/fuzz/`.
To run one finding again: `python -m fuzz TARGET --replay FILE`.
"""

import argparse
import importlib.util
import os
import re
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WORK = ROOT / "build" / "fuzz"
NATIVE = ROOT / "src" / "adbc_datafusion" / "_native"
TARGETS = [
    "archive",
    "csv",
    "json",
    "variant",
    "parquet",
    "avro",
    "index",
    "sql",
    "substrait",
    "protobuf",
    "descriptor",
]
FLAGS = [
    *("-std=c11", "-O1", "-g1", "-shared", "-fPIC", "-DPy_LIMITED_API=0x030B0000"),
    *("-fsanitize=address,undefined,fuzzer-no-link", "-fno-sanitize-recover=all"),
]


def package_folder(name: str) -> Path:
    if (spec := importlib.util.find_spec(name)) is None or spec.origin is None:
        sys.exit(f"{name} is not installed")
    return Path(spec.origin).parent


def build_kernels() -> None:
    includes = [
        f"-I{sysconfig.get_paths()['include']}",
        f"-I{package_folder('adbc_driver_manager')}",
    ]
    for folder in {source.parent for source in NATIVE.glob("*/*.c")}:
        library = WORK / f"_{folder.name}.so"
        # The JSON lexer compiles the variant encoder in.
        sources = [*folder.iterdir(), *(NATIVE.glob("variant/*") if folder.name == "json" else ())]
        changed = max(path.stat().st_mtime for path in sources)
        is_current = library.exists() and library.stat().st_mtime > changed
        if folder.name not in ("entry", "loader") and not is_current:
            subprocess.run(
                ["clang", *FLAGS, *includes, *folder.glob("*.c"), "-o", library], check=True
            )


def run_target(target: str, arguments: list[str], log: int | None) -> int:
    # The runtime must be loaded first, and must find the C++ library to intercept its exceptions.
    runtime = package_folder("atheris").parent / "asan_with_fuzzer.so"
    # The runtime looks for a custom mutator only as it is loaded.
    (mutator,) = package_folder("atheris").glob("custom_mutator.*.so")
    environment = {
        **os.environ,
        "LD_PRELOAD": f"{runtime} libstdc++.so.6 {mutator}",
        "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1:quarantine_size_mb=32"
        ":malloc_context_size=0",
        "ARROW_DEFAULT_MEMORY_POOL": "system",
    }
    options = ["-timeout=120", "-rss_limit_mb=4096", f"-artifact_prefix={WORK / target}-"]
    command = [sys.executable, "-m", "fuzz.worker", target, str(WORK), *options, *arguments]
    return subprocess.run(command, cwd=ROOT, env=environment, stdout=log, stderr=log).returncode


def fuzz(target: str, seconds: int) -> bool:
    corpus, path = WORK / f"{target}-corpus", WORK / f"{target}.log"
    corpus.mkdir(exist_ok=True)
    with path.open("w") as log:
        arguments = [
            f"-max_total_time={seconds}",
            "-print_final_stats=1",
            "-mutate_depth=2",
            "-print_funcs=0",
        ]
        status = run_target(target, [*arguments, str(corpus)], log.fileno())
    text = path.read_text(errors="replace")
    runs = re.findall(r"number_of_executed_units: (\d+)", text) or ["?"]
    is_clean = status == 0 and "FINDING" not in text and "accepted inputs" in text
    print(
        f"{target}: {runs[-1]} inputs, {'no findings' if is_clean else f'see {path}'}", flush=True
    )
    return is_clean


def main() -> None:
    parser = argparse.ArgumentParser("python -m fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--replay", metavar="FILE")
    arguments = parser.parse_args()
    if unknown := set(arguments.targets) - set(TARGETS):
        parser.error(f"no target is named {unknown.pop()}")
    WORK.mkdir(parents=True, exist_ok=True)
    build_kernels()
    if arguments.replay:
        sys.exit(run_target(arguments.targets[0], [str(Path(arguments.replay).resolve())], None))
    with ThreadPoolExecutor(arguments.jobs) as pool:
        clean = list(pool.map(lambda t: fuzz(t, arguments.seconds), arguments.targets or TARGETS))
    sys.exit(not all(clean))


if __name__ == "__main__":
    main()
