"""Builds the C parts: each folder of `_native/` becomes one shared library."""

import importlib.util
import os
import shutil
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

NATIVE = Path("src/adbc_datafusion/_native")
LIMITED_API = ("Py_LIMITED_API", "0x030B0000")
# What driver managers load. It is no Python module, so its name has no ABI tag.
LOADER = "libadbc_datafusion"
# A driver manager may close it, but the interpreter that it started lives on.
LOADER_LINK_ARGS = ["-Wl,-z,nodelete", "-pthread", "-ldl"]


def adbc_include_folder() -> str:
    spec = importlib.util.find_spec("adbc_driver_manager")
    if spec is None or spec.origin is None:
        raise SystemExit("adbc-driver-manager is needed to build: it ships adbc.h")
    return str(Path(spec.origin).parent)


def extension(folder: Path) -> Extension:
    is_loader = folder.name == "loader"
    name = LOADER if is_loader else f"_{folder.name}"
    # The JSON lexer compiles the variant encoder in.
    folders = [folder, NATIVE / "variant"] if folder.name == "json" else [folder]
    return Extension(
        f"adbc_datafusion._native.{name}",
        sources=sorted(map(str, folder.glob("*.c"))),
        depends=sorted(str(file) for each in folders for file in each.glob("*.[ch]")),
        include_dirs=[adbc_include_folder()],
        define_macros=[LIMITED_API],
        extra_compile_args=["-std=c11", "-O3", "-Wall", "-Wextra", "-fvisibility=hidden"],
        extra_link_args=LOADER_LINK_ARGS if is_loader else [],
        py_limited_api=True,
    )


class BuildNative(build_ext):
    def build_extensions(self) -> None:
        if shutil.which(compiler := self.compiler.compiler_so[0]) is None:
            raise SystemExit(
                f"adbc-datafusion needs a C compiler to build, and {compiler} was not found: "
                "install gcc (apt install build-essential, dnf install gcc), or name one in CC"
            )
        if not any(Path(folder, "Python.h").exists() for folder in self.include_dirs):
            raise SystemExit(
                "adbc-datafusion needs Python.h to build: install the headers of this Python "
                "(apt install python3-dev, dnf install python3-devel)"
            )
        super().build_extensions()

    def get_ext_filename(self, fullname: str) -> str:
        # Newer Pythons would name the platform too, in a way that older ones do not load.
        stem = Path(*fullname.split("."))
        return f"{stem}.so" if stem.name == LOADER else f"{stem}.abi3.so"


setup(
    ext_modules=[extension(folder) for folder in sorted({c.parent for c in NATIVE.glob("*/*.c")})],
    cmdclass={"build_ext": BuildNative},
    options={"bdist_wheel": {"py_limited_api": "cp311"}, "build_ext": {"parallel": os.cpu_count()}},
)
