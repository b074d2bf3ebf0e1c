"""Fails unless the installed package is whole, and works away from the checkout."""

import ctypes
import importlib
import subprocess
import sys
import zipfile
from pathlib import Path

import adbc_datafusion.spark

ROOT = Path(__file__).resolve().parents[1]

assert not Path(adbc_datafusion.__file__).is_relative_to(ROOT / "src"), "this is the checkout"

folders = {file.parent.name for file in ROOT.glob("src/adbc_datafusion/_native/*/*.c")}
folders.remove("loader")
for folder in folders:
    importlib.import_module(f"adbc_datafusion._native._{folder}")
assert ctypes.CDLL(adbc_datafusion.driver_path()).AdbcDriverInit

with zipfile.ZipFile(adbc_datafusion.spark.jar_path()) as jar:
    assert "adbc_datafusion/spark/DataFusionSource.class" in jar.namelist()

# Without pandas, Python has no type for a time with nanoseconds.
assert adbc_datafusion.sql("SELECT now()").fetchall()[0][0].tzinfo

quickstart = [sys.executable, "-I", ROOT / "examples" / "quickstart.py"]
subprocess.run(quickstart, stdout=subprocess.DEVNULL, check=True)
