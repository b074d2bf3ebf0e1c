"""The fuzzers run outside CI and call private code, so this keeps their targets working."""

import subprocess
import sys
from pathlib import Path

# The targets change the driver's constants, so they get a process of their own.
TRY_EACH = """
import os, sys
from fuzz import __main__, limits, queries, staged, stress, targets

os.chdir(sys.argv[1])
for name in __main__.TARGETS:
    seeds, run = getattr(targets, name)()
    run(seeds[0])
"""


def test_every_target_accepts_its_first_seed(tmp_path):
    root = Path(__file__).resolve().parents[1]
    subprocess.run([sys.executable, "-c", TRY_EACH, tmp_path], cwd=root, check=True)
