"""Timing and reporting that all benchmarks share."""

import os
import shutil
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path

DATA = Path(os.environ.get("ADF_BENCH_DATA", Path(tempfile.gettempdir()) / "adbc-datafusion-bench"))


def dataset(name: str, make: Callable[[Path], object]) -> Path:
    """The folder that `make` fills, made once and kept for later runs."""
    folder = DATA / name
    if not folder.exists():
        DATA.mkdir(parents=True, exist_ok=True)
        partial = Path(tempfile.mkdtemp(prefix=f".{name}-", dir=DATA))
        try:
            make(partial)
            partial.rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
    return folder


def race(
    contenders: Mapping[str, Callable[[], object]],
    repeats: int = 5,
    clock: Callable[[], float] = time.perf_counter,
) -> dict[str, float]:
    """The best time of each. They take turns, so a busy moment hurts all of them alike."""
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(repeats):
        for name, run in contenders.items():
            start = clock()
            run()
            best[name] = min(best[name], clock() - start)
    return best


def report(
    what: str,
    numerator: float,
    denominator: float,
    *,
    at_most: float | None = None,
    at_least: float | None = None,
    unit: str = "s",
) -> None:
    """Print one ratio, and whether it meets its target."""
    ratio = numerator / denominator
    verdict = ""
    if at_most is not None:
        verdict = f"target <= {at_most}: {'met' if ratio <= at_most else 'MISSED'}"
    if at_least is not None:
        verdict = f"target >= {at_least}: {'met' if ratio >= at_least else 'MISSED'}"
    figures = f"({numerator:.4g} {unit} / {denominator:.4g} {unit})"
    print(f"{what:<72} {ratio:7.3g}x  {figures:<28} {verdict}", flush=True)
