"""One libFuzzer process. Any error but a clear refusal is a finding; fuzzing then goes on."""

import hashlib
import importlib.util
import os
import pkgutil
import random
import sys
import tempfile
import traceback
from pathlib import Path

import atheris

TARGET, WORK = sys.argv[1], Path(sys.argv[2])
INSTRUMENTED = {
    "archive": "_archive",
    "csv": "_csv",
    "json": "_json",
    "variant": "_variant",
    "parquet": "_parquet",
    "avro": "_avro",
    "index": "_index",
    "sql": "_frontends _planning _commands",
    "substrait": "_frontends _planning",
    "protobuf": "_frontends _planning _engine",
    "descriptor": "_partitions _sources",
}


class SanitizedKernels:
    def find_spec(self, name, path, target=None):
        package, _, module = name.rpartition(".")
        if package == "adbc_datafusion._native" and (WORK / f"{module}.so").exists():
            return importlib.util.spec_from_file_location(name, WORK / f"{module}.so")
        return None


def main():
    del os.environ[
        "LD_PRELOAD"
    ]  # or the symbolizer, which names a report's functions, cannot start
    sys.meta_path.insert(0, SanitizedKernels())
    import adbc_datafusion

    packages = [f"adbc_datafusion.{name}" for name in INSTRUMENTED[TARGET].split()]
    with atheris.instrument_imports(include=packages, enable_loader_override=False):
        for package in map(importlib.import_module, packages):
            for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
                importlib.import_module(module.name)
    from adbc_datafusion._errors import DriverError, Internal

    from . import mutators, targets

    folder = tempfile.TemporaryDirectory(prefix=f"{adbc_datafusion.__name__}-", dir=WORK)
    os.chdir(folder.name)
    seeds, run = getattr(targets, TARGET)()
    for number, seed in enumerate(seeds if (WORK / f"{TARGET}-corpus").exists() else ()):
        (WORK / f"{TARGET}-corpus" / f"seed-{number}").write_bytes(seed)
    seen, accepted = set(), []

    def is_accepted(data):
        try:
            run(data)
        except Exception as error:
            if isinstance(error, DriverError) and not isinstance(error, Internal):
                if data in seeds:
                    print(f"seed {seeds.index(data)} is refused: {error}", flush=True)
                return False
            where = traceback.extract_tb((error.__cause__ or error).__traceback__)[-1:]
            if (kind := (str(where), str(error)[:30])) not in seen:
                seen.add(kind)
                path = WORK / f"{TARGET}-error-{hashlib.sha1(data).hexdigest()[:10]}"
                path.write_bytes(data)
                print(f"FINDING {path}\n{''.join(traceback.format_exception(error))}", flush=True)
            return False
        return True

    def test_one_input(data):
        if is_accepted(data):
            accepted.append(data)
            if len(accepted).bit_count() == 1:
                print(f"accepted inputs: {len(accepted)}", flush=True)

    def mutate(data, max_size, seed):
        rng = random.Random(seed)
        # Most of a corpus is refused early, and so is whatever is made from that part.
        if accepted and rng.random() < 0.7:
            data = rng.choice(accepted)
        choices = [mutators.anywhere, *mutators.MUTATORS[TARGET] * 4]
        return rng.choice(choices)(data, rng)[:max_size]

    atheris.Setup([sys.argv[0], *sys.argv[3:]], test_one_input, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
