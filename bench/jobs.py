"""The jobs. Each checks our result against an independent one, and yields rows."""

import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator

import numpy as np
from harness import Array, Ours, Row, check, median_time
from peers import Peers

EARTH_RADIUS = 6371008.8
MILLION = 1_000_000

# The floor and the goal, as ratios to the peer, for the CPU and then the GPU.
TARGETS: dict[str, tuple[tuple[float, ...], tuple[float, ...]]] = {
    "shepard float32": ((1.1, 1.6), (2, 2.7)),
    "shepard float64": ((1.1, 1.6), (1.4, 2)),
    "nearest 1": ((3, 12), (20, 60)),
    "nearest 10": ((), (15, 40)),
    "line endings": ((3, 8), (4, 7)),
}


def targets(ours: Ours, name: str) -> tuple[float, ...]:
    return TARGETS[name][ours.space == "cuda"]


def shepard_reference(points: Array, values: Array, queries: Array, power: float) -> Array:
    apart = queries.astype(np.longdouble)[:, None] - points.astype(np.longdouble)
    weights = (apart**2).sum(axis=2) ** np.longdouble(-power / 2)
    return np.asarray(weights @ values.astype(np.longdouble) / weights.sum(axis=1))


def shepard_rows(
    ours: Ours, peers: Peers, power: float, fraction: int, dimensions: int = 2
) -> Iterator[Row]:
    n, m = (16384, 1 << 21) if ours.space == "cuda" else (4096, 1 << 18)
    for dtype, tolerance in (("float32", 1e-4), ("float64", 1e-12)):
        random = np.random.default_rng(1)
        shapes = (n, dimensions), n, (m // fraction, dimensions)
        p, v, q = (random.random(shape).astype(dtype) for shape in shapes)
        job = f"Shepard p={power}, {n} x {len(q)}, {dimensions}D, {dtype}"
        mine = ours.time(f"kk.shepard(p, v, q, {{power = {power}}})", p=p, v=v, q=q)
        theirs = peers.shepard(p, v, q, power)
        exact = shepard_reference(p, v, q[:64], power)
        check(job, np.abs(mine.results[0][:64] - exact).max() < tolerance)
        # The peers divide by zero on a sample.
        check(job, np.nanmax(np.abs(mine.results[0] - theirs.results[0])) < 20 * tolerance)
        limits = targets(ours, f"shepard {dtype}") if (power, dimensions) == (2, 2) else ()
        yield Row(job, mine.seconds, peers.shepard_name, theirs.seconds, *limits)


def shepard(ours: Ours, peers: Peers) -> Iterator[Row]:
    for dimensions in (2, 3):
        yield from shepard_rows(ours, peers, 2, 1, dimensions)


def powers(ours: Ours, peers: Peers) -> Iterator[Row]:
    for power in (1, 2.5, 3):
        yield from shepard_rows(ours, peers, power, 16)


def to_latlon(vectors: Array) -> Array:
    x, y, z = vectors.T
    radians = [np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]
    return np.column_stack([np.degrees(angle) for angle in radians])


def normalized(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def on_sphere(seed: int) -> Array:
    return normalized(np.random.default_rng(seed).normal(size=(MILLION, 3)))


def nearest(ours: Ours, peers: Peers) -> Iterator[Row]:
    vectors = on_sphere(2)
    for k in (1, 10):
        theirs = peers.nearest(vectors, None, k)
        chords, indices = theirs.results
        for form, points, metric, expected in (
            ("unit vectors", vectors, "euclidean", chords),
            ("latlon", to_latlon(vectors), "latlon", 2 * EARTH_RADIUS * np.arcsin(chords / 2)),
        ):
            job = f"Nearest k={k}, 1M on a sphere, {form}"
            mine = ours.time(f"kk.nearest(p, {{k = {k}, metric = '{metric}'}})", p=points)
            check(job, np.allclose(mine.results[0], expected, rtol=1e-8, atol=0))
            check(job, np.array_equal(mine.results[1] - 1, indices))
            limits = targets(ours, f"nearest {k}")
            yield Row(job, mine.seconds, peers.tree_name, theirs.seconds, *limits)


def queries(ours: Ours, peers: Peers) -> Iterator[Row]:
    random = np.random.default_rng(3)
    p, v, q = random.random((MILLION, 2)), random.random(MILLION), random.random((MILLION, 2))
    job = "Shepard k=12, 1M x 1M (the peer only searches)"
    theirs = peers.nearest(p, q, 12)
    mine = ours.time("kk.shepard(p, v, q, {k = 12})", p=p, v=v, q=q)
    weights = theirs.results[0] ** -2.0
    expected = (weights * v[theirs.results[1]]).sum(axis=1) / weights.sum(axis=1)
    check(job, np.abs(mine.results[0] - expected).max() < 1e-12)
    yield Row(job, mine.seconds, peers.tree_name, theirs.seconds)


def clusters(ours: Ours, _: Peers) -> Iterator[Row]:
    random = np.random.default_rng(4)
    uniform = on_sphere(2)
    baseline = ours.time("kk.nearest(p)", p=uniform).seconds
    for width in (1e-3, 1e-9):
        job = f"Nearest, 1M in 100 clusters {width:g} wide"
        centres = uniform[random.integers(100, size=MILLION)]
        points = normalized(centres + random.normal(scale=width, size=(MILLION, 3)))
        mine = ours.time("kk.nearest(p)", p=points)
        for row in range(8):
            exact = np.partition(np.linalg.norm(points - points[row], axis=1), 1)[1]
            check(job, np.isclose(mine.results[0][row], exact, rtol=1e-12, atol=0))
        yield Row(job, mine.seconds, "uniform points", baseline, 0.5)

    job = "Nearest, 300,000 equal points"
    mine = ours.time("kk.nearest(p)", p=np.full((300_000, 2), 0.25))
    check(job, not mine.results[0].any() and (mine.results[1][1:] == 1).all())
    distinct = ours.time("kk.nearest(p)", p=random.random((300_000, 2)))
    yield Row(job, mine.seconds, "distinct points", distinct.seconds, 0.5)

    job = "Nearest in a radius, 300 places x 1000 readings"
    mine = ours.time(
        "kk.nearest(p, {radius = 0.01})", p=np.tile(random.random((300, 2)), (1000, 1))
    )
    check(job, not mine.results[0].any())
    yield Row(job, mine.seconds, "distinct points", distinct.seconds, 0.5)


def lines(ours: Ours, peers: Peers) -> Iterator[Row]:
    text = np.random.default_rng(5).integers(64, size=1 << 30, dtype=np.uint8)
    job = "Line endings, 1 GiB, one byte in 64"
    mine, theirs = ours.time("kk.line_endings(text)", text=text), peers.line_endings(text)
    check(job, np.array_equal(mine.results[0] - 1, theirs.results[0]))
    yield Row(job, mine.seconds, peers.lines_name, theirs.seconds, *targets(ours, "line endings"))
    if ours.space == "cuda":
        return
    with tempfile.NamedTemporaryFile() as file:
        text.tofile(file.name)
        job = "Line count of a cached 1 GiB file"
        mine = ours.time(f"kk.count_lines [==[{file.name}]==]")
        seconds, output = median_time(lambda: subprocess.check_output(["wc", "-l", file.name]))
        check(job, mine.results[0][0] == int(output.split()[0]))
        yield Row(job, mine.seconds, "wc -l", seconds, 1, 2)


LONG_KERNEL = """
local kk = require "kokkos"
local p = kk.view("float64", {1 << 22, 2})
local v, q = p:subview(kk.ALL, 1), p:clone():fill(1)
print "ready"
io.flush()
kk.shepard(p, v, q, {power = 2.5})
"""


def latency(ours: Ours, _: Peers) -> Iterator[Row]:
    job = "Ctrl-C in a long kernel"
    pipe = subprocess.PIPE
    with subprocess.Popen([*ours.command, "-e", LONG_KERNEL], stdout=pipe, stderr=pipe) as child:
        assert child.stdout and child.stderr
        child.stdout.readline()
        time.sleep(0.5)
        started = time.perf_counter()
        child.send_signal(signal.SIGINT)
        check(job, b"interrupted" in child.stderr.readline())
        yield Row(job, time.perf_counter() - started, "the limit", 1, 1)

    timer = "local t = os.clock(); require 'kokkos'; print(os.clock() - t)"
    times = [float(subprocess.check_output([ours.kkrun, "-e", timer])) for _ in range(9)]
    yield Row('require "kokkos"', statistics.median(times), "the limit", 0.01, 1)


BUILT_IN = (shepard, powers, nearest, queries, clusters, lines, latency)
