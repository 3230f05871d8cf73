"""Checks the structure of src. usage: layers.py OBJECTS_FOLDER

Includes are read from the sources, and calls from the symbols of the compiled objects.
"""

import graphlib
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# Each may use itself and those before it.
LAYERS = (
    "include base sys device backends runtime launch array linalg fusion spatial io ipc mpi "
    "bind kkrun"
).split()

SOURCE = Path("src")


def backend_of(file: Path) -> str | None:
    return file.parts[1] if file.parts[0] == "backends" else None


def belongs_to(file: Path, backend: str) -> bool:
    """Whether the file may know which device it has: a back end, its own API, or their list."""
    return file.parts[:2] in (("backends", backend), ("bind", backend), ("runtime", "backends.c"))


def check_use(user: Path, used: Path, how: str) -> Iterator[str]:
    backend = backend_of(used)
    if LAYERS.index(used.parts[0]) > LAYERS.index(user.parts[0]):
        yield f"{user} {how} {used}, which is in a higher layer"
    elif backend and not belongs_to(user, backend):
        yield f"{user} {how} {used}, and must go through device/device.h"


def check_text(file: Path) -> Iterator[str]:
    text = (SOURCE / file).read_text()
    for header in re.findall(r'^#include "(.+)"', text, re.MULTILINE):
        yield from check_use(file, Path(header), "includes")
    if re.search(r"^#include <(lua|lauxlib|lualib)\.h>", text, re.MULTILINE):
        if file.parts[0] not in ("bind", "kkrun", "include"):
            yield f"{file} includes Lua's headers"
    for backend in set(re.findall(r"\bKK_(CUDA|OPENCL)(?:_MEMORY)?\b", text)):
        if not belongs_to(file, backend.lower()) and file != Path("base/space.h"):
            yield f"{file} names KK_{backend}, and must go through device/device.h"


def symbols(compiled: Path, kind: str) -> list[str]:
    command = ["nm", "--extern-only", "--format=posix", kind, str(compiled)]
    return [line.split()[0] for line in subprocess.check_output(command, text=True).splitlines()]


def find_calls(files: list[Path], folder: Path) -> dict[Path, set[Path]]:
    objects = {file: folder / SOURCE / f"{file}.o" for file in files}
    objects = {file: compiled for file, compiled in objects.items() if compiled.exists()}
    if not objects:
        sys.exit(f"there are no objects in {folder}")
    homes = {
        name: file
        for file, compiled in objects.items()
        for name in symbols(compiled, "--defined-only")
    }
    return {
        file: {homes[name] for name in symbols(compiled, "--undefined-only") if name in homes}
        for file, compiled in objects.items()
    }


def find_faults(folder: Path) -> Iterator[str]:
    files = sorted(path.relative_to(SOURCE) for path in SOURCE.rglob("*.*"))
    for file in files:
        yield from check_text(file)
    calls = find_calls(files, folder)
    for caller, called in calls.items():
        for file in sorted(called):
            yield from check_use(caller, file, "calls")
    try:
        graphlib.TopologicalSorter(calls).prepare()
    except graphlib.CycleError as error:
        yield "these call each other in a circle: " + ", ".join(map(str, error.args[1][1:]))


if __name__ == "__main__":
    sys.exit("\n".join(find_faults(Path(sys.argv[1]))) or None)
