"""Reading and writing CSV, and the spacing of wells."""

import importlib.util
import os
import subprocess
import tempfile
from collections.abc import Iterator

import numpy as np
from harness import Ours, Row, check, median_time
from peers import Peers

WRITE = """
local kk, columns = require "kokkos", {}
for i = 1, 8 do
  local v = kk.random(%d, {seed = i}) * 1000
  columns["c" .. i] = %s
end
kk.write_csv("%s", columns)
"""
KINDS = (
    ("every digit", 6_900_000, "v"),
    ("three decimals", 16_000_000, "kk.floor(v * 1000) / 1000"),
)


def csv(ours: Ours, _: Peers) -> Iterator[Row]:
    if ours.space == "cuda":
        return
    if not importlib.util.find_spec("pyarrow"):
        print("The CSV jobs are left out: pyarrow is not installed")
        return
    import pyarrow.csv

    pyarrow.set_cpu_count(len(os.sched_getaffinity(0)))
    for title, rows, values in KINDS:
        with tempfile.NamedTemporaryFile(suffix=".csv") as file:
            subprocess.check_call([*ours.command, "-e", WRITE % (rows, values, file.name)])
            mine = ours.time(f"kernels.read_column('{file.name}', 'c8')")
            seconds, table = median_time(lambda: pyarrow.csv.read_csv(file.name))
            check(title, np.array_equal(mine.results[0], table["c8"].to_numpy()))
            job = f"Numeric CSV, {os.path.getsize(file.name) / 1e9:.1f} GB, {title}"
        yield Row(job, mine.seconds, "pyarrow", seconds, 1, 2)


def wells(ours: Ours, _: Peers) -> Iterator[Row]:
    """A million laterals of up to 3 km in a basin, drilled eight to a pad."""
    random = np.random.default_rng(9)
    pads = np.repeat(random.uniform((28, -104), (36, -96), (125_000, 2)), 8, axis=0)
    tops = pads + random.normal(0, 1e-4, pads.shape)
    segments = np.stack([tops, tops + random.uniform(-0.02, 0.02, pads.shape)], axis=1)
    mine = ours.time("kk.nearest(s, {metric = 'latlon', k = 3})", s=segments)
    among_tops = ours.time("kk.nearest(p, {metric = 'latlon', k = 3})", p=tops)
    check("wells", (mine.results[0] <= among_tops.results[0] + 1e-6).all())
    yield Row("3 nearest of 1M wells, as arcs", mine.seconds, "the limit", 10, 1)


def slanted(ours: Ours, _: Peers) -> Iterator[Row]:
    """Long parallel segments, side by side. Turning them all changes no distance."""
    across = np.random.default_rng(11).random(10_000)
    upright = np.stack([np.stack([across, across * 0 + y], axis=1) for y in (0, 1)], axis=1)
    turned = upright @ (np.array([[1, -1], [1, 1]]) / np.sqrt(2))
    north, mine = (ours.time("kk.nearest(s)", s=segments) for segments in (upright, turned))
    check("slanted", np.allclose(mine.results[0], north.results[0], rtol=0, atol=1e-14))
    job = "Nearest of 10,000 segments at 45 degrees"
    yield Row(job, mine.seconds, "north-south", north.seconds, 0.1)


def wide_csv(ours: Ours, _: Peers) -> Iterator[Row]:
    if ours.space == "cuda":
        return
    values = np.random.default_rng(12).random((65_000, 3))
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        mine = ours.time(f"kernels.write_and_read_rows('{file.name}', v)", v=values)
    check("wide CSV", np.array_equal(mine.results[0], values[-1]))
    yield Row("65,000 columns, written and read by name", mine.seconds, "the limit", 2, 1)
