"""What users bring beyond the headline cases; more threads; and ten times the size."""

import os
import subprocess
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from harness import Array, Ours, Row, Timed, check
from jobs import MILLION, shepard_reference
from peers import Peers


def nearest_row(ours: Ours, peers: Peers, job: str, points: Array, set_up: str = "") -> Row:
    theirs = peers.nearest(points, None, 1)
    mine = ours.time(f"{set_up}; kk.nearest(p)", p=points)
    rtol = 1e-5 if points.dtype == np.float32 else 1e-12
    check(job, np.allclose(mine.results[0], theirs.results[0][:, 0], rtol=rtol, atol=0))
    return Row(f"Nearest, {job}", mine.seconds, peers.tree_name, theirs.seconds)


def inputs(ours: Ours, peers: Peers) -> Iterator[Row]:
    random = np.random.default_rng(10)
    plane = random.random((MILLION, 2))
    towns = plane[random.zipf(1.5, MILLION) % 1000] + random.normal(0, 2e-3, plane.shape)
    spaced = "p = kk.deep_copy(kk.view('float64', {#p, 9}):subview(kk.ALL, {1, 5, 4}), p)"
    yield nearest_row(ours, peers, "1M in a plane, shuffled", plane)
    yield nearest_row(ours, peers, "the same, sorted by x", plane[np.argsort(plane[:, 0])])
    yield nearest_row(ours, peers, "the same, float32", plane.astype(np.float32))
    yield nearest_row(ours, peers, "the same, strided", plane, spaced)
    yield nearest_row(ours, peers, "1M in towns of all sizes", towns)
    yield nearest_row(ours, peers, "1000 points", plane[:1000])

    p, v, q = plane[:100], plane[100:200, 0].copy(), plane[-1024:]
    mine, theirs = ours.time("kk.shepard(p, v, q)", p=p, v=v, q=q), peers.shepard(p, v, q, 2)
    check("small Shepard", np.allclose(mine.results[0], theirs.results[0], rtol=1e-11))
    yield Row("Shepard, 100 x 1024", mine.seconds, peers.shepard_name, theirs.seconds, 0.3)

    v, q, radius = random.random(MILLION), random.random((MILLION, 2)), 0.002
    by_count = ours.time("kk.shepard(p, v, q, {k = 12})", p=plane, v=v, q=q)
    mine = ours.time(f"kk.shepard(p, v, q, {{radius = {radius}}})", p=plane, v=v, q=q)
    near = np.linalg.norm(plane - q[0], axis=1) <= radius
    check(
        "radius",
        np.isclose(mine.results[0][0], shepard_reference(plane[near], v[near], q[:1], 2)[0]),
    )
    yield Row(
        "Shepard, 1M x 1M, a radius that holds 12", mine.seconds, "ours, k=12", by_count.seconds
    )

    # So close to the equator, degrees are nearly flat.
    p, v, q = plane[:4096] / 100, v[:4096], q[: 1 << (17 if ours.space == "cuda" else 14)] / 100
    flat = ours.time("kk.shepard(p, v, q)", p=p, v=v, q=q)
    mine = ours.time("kk.shepard(p, v, q, {metric = 'latlon'})", p=p, v=v, q=q)
    check("latlon", np.allclose(mine.results[0], flat.results[0], rtol=1e-6))
    yield Row(f"Shepard, 4096 x {len(q)}, latlon", mine.seconds, "ours, flat", flat.seconds, 0.2)
    if ours.space == "cuda":
        yield with_transfers(ours, plane)


def with_transfers(ours: Ours, points: Array) -> Row:
    import cupy as cp
    from cupyx.scipy.spatial import KDTree
    from gpu_peers import fenced_time

    def whole_job() -> list[Array]:
        there = cp.asarray(points)
        return [part[:, 1].get() for part in KDTree(there).query(there, k=2)]

    job = "Nearest, 1M, from the host and back"
    seconds, theirs = fenced_time(whole_job)
    mine = ours.time("p = p:to 'openmp'; kernels.nearest_on_gpu(p)", p=points)
    check(job, np.array_equal(mine.results[1] - 1, theirs[1]))
    return Row(job, mine.seconds, "CuPy KDTree", seconds)


# Each makes its input for `n`, and gives a number that does not depend on the threads.
POINTS = "p = kk.random({n, 2}, {seed = 1}); kernels.sum_of_neighbours(p)"
TEXT = "t = kk.view('uint8', 1000 * n):fill(1); t:subview{1, #t, 64}:fill(10); kernels.lines_in(t)"
SHEPARD = (
    "q = kk.random({n // 4, 2}, {seed = 1}); p = kk.random({4096, 2}, {seed = 2}); "
    "kk.shepard(p, p:subview(kk.ALL, 1), q):sum()"
)
KERNEL = "c = kk.view('int32', {2048, 2048}); kernels.mandelbrot(c) or c:sum()"
SHORT_LOOPS = "x = kk.random({n}, {seed = 1}); kernels.hundred_sums(x)"


def beside_a_busy_program(ours: Ours, one_thread: Timed) -> Row:
    job = f"The same on {ours.threads}, beside a busy program"
    with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as neighbour:
        try:
            timed = ours.time(f"n = {MILLION}; {SHORT_LOOPS}")
        finally:
            neighbour.kill()
    check(job, timed.results[0] == one_thread.results[0])
    return Row(job, timed.seconds, "one thread", one_thread.seconds, 1)


def threads(ours: Ours, _: Peers) -> Iterator[Row]:
    counts = [count for count in (1, 4, 16) if count <= len(os.sched_getaffinity(0))]
    jobs = {
        "Shepard": SHEPARD,
        "Nearest": POINTS,
        "Line endings": TEXT,
        "Lua Mandelbrot": KERNEL,
        "Short loops": SHORT_LOOPS,
    }
    for name, job in jobs.items() if ours.space == "openmp" and counts[1:] else ():
        one, *more = (
            replace(ours, threads=count).time(f"n = {MILLION}; {job}") for count in counts
        )
        for count, timed in zip(counts[1:], more, strict=True):
            check(name, timed.results[0] == one.results[0])
            yield Row(f"{name} on {count} threads", timed.seconds, "one thread", one.seconds, 1)
        if job == SHORT_LOOPS:
            yield beside_a_busy_program(replace(ours, threads=counts[-1]), one)


def growth(ours: Ours, _: Peers) -> Iterator[Row]:
    for name, job in (("Nearest, 10M points", POINTS), ("Line endings, 10 GB", TEXT)):
        small, large = (
            ours.time(f"n = {n}; {job} and kk.memory().peak") for n in (MILLION, 10 * MILLION)
        )
        ratio = large.results[0][0] / small.results[0][0]
        check(name, ratio < 11)
        yield Row(
            f"{name}, in {ratio:.1f}x the memory",
            large.seconds,
            "10x a tenth",
            10 * small.seconds,
            0.5,
        )
