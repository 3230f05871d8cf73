"""Local kriging, and all the neighbours in a periodic box. Both sides build their own index."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from harness import Array, Ours, Row, check, median_time
from peers import Peers

MILLION = 1_000_000
NUGGET, PARTIAL_SILL, RANGE = 0.05, 0.59, 0.01
MODEL = f"{{nugget = {NUGGET}, partial_sill = {PARTIAL_SILL}, range = {RANGE}}}"

# Its time for one query is taken from this many, less its time to start and to build its tree.
GSTAT_QUERIES = 100_000
GSTAT = f"""
library(gstat)
given <- commandArgs(TRUE)
column <- function(name) readBin(file.path(given[1], name), "double", {MILLION})
samples <- data.frame(x = column("x"), y = column("y"), z = column("z"))
queries <- data.frame(x = column("qx"), y = column("qy"))
model <- vgm({PARTIAL_SILL}, "Sph", {RANGE}, {NUGGET})
k <- as.integer(given[2])
run <- function(at) krige(z ~ 1, ~x + y, samples, at, model, nmax = k, debug.level = 0)
start <- system.time(run(queries[1:2, ]))[["elapsed"]]
whole <- system.time(found <- run(queries))[["elapsed"]]
writeBin(c(whole - start, found$var1.pred, found$var1.var), file.path(given[1], "found"))
"""


def krige_with_gstat(p: Array, v: Array, q: Array, k: int) -> tuple[float, Array] | None:
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        for name, column in zip(
            ("x", "y", "z", "qx", "qy"), (*p.T, v, *q[:GSTAT_QUERIES].T), strict=True
        ):
            column.tofile(Path(folder, name))
        Path(folder, "job.R").write_text(GSTAT)
        if subprocess.run(["Rscript", f"{folder}/job.R", folder, str(k)], check=False).returncode:
            return None
        found = np.fromfile(Path(folder, "found"))
    return found[0] * len(q) / GSTAT_QUERIES, found[1:].reshape(2, -1)


def krige_with_torch(p: Array, v: Array, q: Array, k: int) -> tuple[float, Array]:
    import cupy
    import torch
    from cupyx.scipy.spatial import KDTree
    from gpu_peers import fenced_time

    points, values, queries = (torch.tensor(each, device="cuda") for each in (p, v, q))

    def covariance(distances: Any) -> Any:
        h = (distances / RANGE).clamp(max=1)
        return PARTIAL_SILL * (1 - h * (1.5 - 0.5 * h * h)) + NUGGET * (distances == 0)

    def job() -> Any:
        found = KDTree(cupy.asarray(points)).query(cupy.asarray(queries), k=k)
        distances, rows = (torch.as_tensor(each, device="cuda") for each in found)
        x, y = points[rows].unbind(2)
        matrices = torch.ones((len(q), k + 1, k + 1), dtype=torch.float64, device="cuda")
        matrices[:, :k, :k] = covariance(
            torch.hypot(x[:, None] - x[..., None], y[:, None] - y[..., None])
        )
        matrices[:, k, k] = 0
        sides = torch.nn.functional.pad(covariance(distances), (0, 1), value=1)
        weights = torch.linalg.solve(matrices, sides)
        variances = NUGGET + PARTIAL_SILL - (weights * sides).sum(1)
        return torch.stack([(weights[:, :k] * values[rows]).sum(1), variances])

    seconds, result = fenced_time(job)
    result = result.cpu().numpy()
    torch.cuda.empty_cache()
    return seconds, result


def kriging(ours: Ours, _: Peers) -> Iterator[Row]:
    random, gpu = np.random.default_rng(20), ours.space == "cuda"
    p, v, q = random.random((MILLION, 2)), random.random(MILLION), random.random((MILLION, 2))
    for k, limits in ((16, (15, 30)), (32, (8, 20))) if gpu else ((16, (15, 50)), (32, ())):
        job = f"Kriging k={k}, 1M x 1M"
        theirs = (krige_with_torch if gpu else krige_with_gstat)(p, v, q, k)
        if theirs is None:
            print("bench: kriging's peer on the CPU needs r-cran-gstat", file=sys.stderr)
            return
        call = f"kk.krige(p, v, q, {{k = {k}, model = {MODEL}}})"
        lua = f"function two(a, b) return a, b end; two({call})"
        mine = ours.time(lua, p=p, v=v, q=q)
        check(
            job, np.allclose(np.array(mine.results)[:, : theirs[1].shape[1]], theirs[1], atol=1e-9)
        )
        yield Row(job, mine.seconds, "CuPy and PyTorch" if gpu else "gstat", theirs[0], *limits)


def within(ours: Ours, _: Peers) -> Iterator[Row]:
    from scipy.spatial import KDTree

    p = np.random.default_rng(21).random((MILLION, 3))
    radius, job = (
        (50 / MILLION / (4 / 3 * np.pi)) ** (1 / 3),
        "Within a radius, 1M in a periodic box",
    )
    lua = f"kk.within(p, {radius!r}, {{period = {{1, 1, 1}}}})"
    mine = ours.time(f"function first(a, b, c) b:close() c:close() return a end; first({lua})", p=p)
    if ours.space == "openmp":
        seconds, pairs = median_time(
            lambda: KDTree(p, boxsize=1).query_pairs(radius, output_type="ndarray")
        )
        check(
            job,
            np.array_equal(np.diff(mine.results[0]), np.bincount(pairs.ravel(), minlength=MILLION)),
        )
        yield Row(job, mine.seconds, "SciPy", seconds, 5, 12)
        return
    import cupy
    from cupyx.scipy.spatial import KDTree as GpuTree
    from gpu_peers import fenced_time

    # Its query_pairs and query_ball_point make room for n x n, and its periodic search takes over a
    # minute. So its best is a bounded search, among the points and their images near the faces.
    def search() -> Any:
        images = there
        for axis, step in enumerate(cupy.eye(3)):
            low, high = images[images[:, axis] <= radius], images[images[:, axis] >= 1 - radius]
            images = cupy.concatenate([images, low + step, high - step])
        return GpuTree(images).query(there, k=96, distance_upper_bound=radius)

    there = cupy.asarray(p)
    seconds, (distances, _rows) = fenced_time(search)
    check(job, np.array_equal(np.diff(mine.results[0]), (distances <= radius).sum(1).get() - 1))
    yield Row(job, mine.seconds, "CuPy", seconds, 20, 60)
