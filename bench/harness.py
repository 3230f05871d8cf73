"""Times our side and a peer's side in the same way, and holds the rows of the table."""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# For a job with no floor of its own: as fast as the peer, less the noise of a shared machine.
USUAL_FLOOR = 0.8


@dataclass
class Timed:
    seconds: float
    results: list[Array]


@dataclass
class Row:
    job: str
    ours: float
    peer_name: str
    peer: float
    floor: float = USUAL_FLOOR
    goal: float | None = None

    @property
    def ratio(self) -> float:
        return self.peer / self.ours

    @property
    def below_floor(self) -> bool:
        return self.ratio < self.floor


def mean_row(job: str, rows: list[Row], floor: float, goal: float | None) -> Row:
    ours = statistics.geometric_mean(row.ours for row in rows)
    peer = statistics.geometric_mean(row.peer for row in rows)
    return Row(job, ours, "the best of each", peer, floor, goal)


def median_time(job: Callable[[], Any]) -> tuple[float, Any]:
    """Follows worker.lua: warm, then 5 to 25 runs, or fewer that take 5 s. The job must fence."""
    times: list[float] = []
    result = job()
    while len(times) < 25 and sum(times) < (5 if len(times) < 5 else 1):
        del result
        started = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - started)
    return statistics.median_low(times), result


@dataclass
class Ours:
    kkrun: Path
    space: str
    threads: int = 0

    @property
    def command(self) -> list[str]:
        return [str(self.kkrun), "--space", self.space, "--threads", str(self.threads)]

    def time(self, expression: str, **inputs: Array) -> Timed:
        """Times a Lua expression in which each input is a view on this space."""
        with tempfile.TemporaryDirectory() as folder:
            described = []
            for name, array in inputs.items():
                array.tofile(Path(folder, name))
                described.append(f"{name}:{array.dtype}:{','.join(map(str, array.shape))}")
            worker = str(Path(__file__).with_name("worker.lua"))
            seconds, *lines = subprocess.check_output(
                [*self.command, worker, folder, expression, *described], text=True
            ).splitlines()
            results = []
            for number, line in enumerate(lines, start=1):
                dtype, shape = line.split()
                flat = np.fromfile(Path(folder, f"result{number}"), dtype=dtype)
                results.append(flat.reshape([int(extent) for extent in shape.split(",")]))
        return Timed(float(seconds), results)


def check(job: str, agrees: object) -> None:
    if not agrees:
        raise SystemExit(f"bench: wrong result in: {job}")
