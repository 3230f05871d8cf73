"""programs.lua for the peers. program_peers.py runs this file once for each, with its own `xp`.

An argument may be a box around a JAX array, so each is read through a subscript.
`repeat(first, beyond, step, body, ...)` is a loop over body(index, ...), which a peer may compile.
"""

from typing import Any

import numpy as xp
from program_peers import compiled, copy, repeat, window

A = Any  # an array of whichever library


@compiled
def smooth(_: int, a: A, b: A) -> None:
    b[1:-1] = 0.33333 * (a[:-2] + a[1:-1] + a[2:])
    a[1:-1] = 0.33333 * (b[:-2] + b[1:-1] + b[2:])


def jacobi_1d(steps: int, a: A, b: A) -> tuple[A, ...]:
    repeat(0, steps, 1, smooth, a, b)
    return a[:], b[:]


@compiled
def average(_: int, a: A, b: A) -> None:
    b[1:-1, 1:-1] = 0.2 * (a[1:-1, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:] + a[2:, 1:-1] + a[:-2, 1:-1])
    a[1:-1, 1:-1] = 0.2 * (b[1:-1, 1:-1] + b[1:-1, :-2] + b[1:-1, 2:] + b[2:, 1:-1] + b[:-2, 1:-1])


def jacobi_2d(steps: int, a: A, b: A) -> tuple[A, ...]:
    repeat(0, steps, 1, average, a, b)
    return a[:], b[:]


@compiled
def diffused(a: A) -> A:
    middle = a[1:-1, 1:-1, 1:-1]
    return (
        0.125 * (a[2:, 1:-1, 1:-1] - 2.0 * middle + a[:-2, 1:-1, 1:-1])
        + 0.125 * (a[1:-1, 2:, 1:-1] - 2.0 * middle + a[1:-1, :-2, 1:-1])
        + 0.125 * (a[1:-1, 1:-1, 2:] - 2.0 * middle + a[1:-1, 1:-1, :-2])
        + middle
    )


@compiled
def diffuse(_: int, a: A, b: A) -> None:
    b[1:-1, 1:-1, 1:-1] = diffused(a)
    a[1:-1, 1:-1, 1:-1] = diffused(b)


def heat_3d(steps: int, a: A, b: A) -> tuple[A, ...]:
    repeat(0, steps, 1, diffuse, a, b)
    return a[:], b[:]


@compiled
def propagate(t: int, ex: A, ey: A, hz: A, source: A) -> None:
    ey[0] = source[t]
    ey[1:] -= 0.5 * (hz[1:] - hz[:-1])
    ex[:, 1:] -= 0.5 * (hz[:, 1:] - hz[:, :-1])
    hz[:-1, :-1] -= 0.7 * (ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1])


def fdtd_2d(steps: int, ex: A, ey: A, hz: A, source: A) -> tuple[A, ...]:
    repeat(0, steps, 1, propagate, ex, ey, hz, source)
    return ex[:], ey[:], hz[:]


@compiled
def arc_distance(_: int, theta1: A, phi1: A, theta2: A, phi2: A) -> tuple[A, ...]:
    h = (
        xp.sin((theta2[:] - theta1[:]) / 2) ** 2
        + xp.cos(theta1[:]) * xp.cos(theta2[:]) * xp.sin((phi2[:] - phi1[:]) / 2) ** 2
    )
    return (2 * xp.arctan2(xp.sqrt(h), xp.sqrt(1 - h)),)


@compiled
def softmax(_: int, x: A) -> tuple[A, ...]:
    e = xp.exp(x[:] - xp.amax(x[:], axis=-1, keepdims=True))
    return (e / xp.sum(e, axis=-1, keepdims=True),)


@compiled
def leap(_: int, position: A, velocity: A, acceleration: A, mass: A) -> None:
    dt = 0.01
    velocity[:] += acceleration[:] * dt / 2
    position[:] += velocity[:] * dt
    x, y, z = position[:, 0:1], position[:, 1:2], position[:, 2:3]
    dx, dy, dz = x.T - x, y.T - y, z.T - z
    squared = dx**2 + dy**2 + dz**2 + 0.01
    weight = xp.where(squared > 0, squared**-1.5, squared)
    m = mass[:]
    acceleration[:] = xp.stack(((dx * weight) @ m, (dy * weight) @ m, (dz * weight) @ m), 1)
    velocity[:] += acceleration[:] * dt / 2


def nbody(steps: int, position: A, velocity: A, acceleration: A, mass: A) -> tuple[A, ...]:
    repeat(0, steps, 1, leap, position, velocity, acceleration, mass)
    return position[:], velocity[:]


DT, DX, NU = 1e-4, 0.02, 0.1


@compiled
def relax(_: int, p: A, b: A) -> None:
    n = copy(p[:])
    p[1:-1, 1:-1] = (
        (n[1:-1, 2:] + n[1:-1, :-2]) * DX**2 + (n[2:, 1:-1] + n[:-2, 1:-1]) * DX**2
    ) / (4 * DX**2) - DX**2 / 4 * b[1:-1, 1:-1]
    p[:, -1] = p[:, -2]
    p[0] = p[1]
    p[:, 0] = p[:, 1]
    p[-1] = 0


@compiled
def advect(old: A, u: A, v: A, gradient: A) -> A:
    c, w, s = old[1:-1, 1:-1], old[1:-1, :-2], old[:-2, 1:-1]
    return (
        c
        - u[1:-1, 1:-1] * DT / DX * (c - w)
        - v[1:-1, 1:-1] * DT / DX * (c - s)
        - DT / (2 * DX) * gradient
        + NU * (DT / DX**2 * (old[1:-1, 2:] - 2 * c + w) + DT / DX**2 * (old[2:, 1:-1] - 2 * c + s))
    )


@compiled
def flow(_: int, u: A, v: A, p: A, b: A) -> None:
    un, vn = copy(u[:]), copy(v[:])
    ux, vy = (u[1:-1, 2:] - u[1:-1, :-2]) / (2 * DX), (v[2:, 1:-1] - v[:-2, 1:-1]) / (2 * DX)
    shear = (u[2:, 1:-1] - u[:-2, 1:-1]) / (2 * DX) * (v[1:-1, 2:] - v[1:-1, :-2]) / (2 * DX)
    b[1:-1, 1:-1] = 1 / DT * (ux + vy) - ux**2 - 2 * shear - vy**2
    for sweep in range(10):
        relax(sweep, p, b)
    u[1:-1, 1:-1] = advect(un, un, vn, p[1:-1, 2:] - p[1:-1, :-2])
    v[1:-1, 1:-1] = advect(vn, un, vn, p[2:, 1:-1] - p[:-2, 1:-1])
    u[0], u[:, 0], u[:, -1] = 0, 0, 0
    u[-1] = 1
    v[0], v[-1], v[:, 0], v[:, -1] = 0, 0, 0, 0


def cavity_flow(steps: int, u: A, v: A, p: A, b: A) -> tuple[A, ...]:
    repeat(0, steps, 1, flow, u, v, p, b)
    return u[:], v[:], p[:]


@compiled
def hdiff(_: int, f: A, out: A, coefficient: A) -> tuple[A, ...]:
    laplacian = 4.0 * f[1:-1, 1:-1] - (f[2:, 1:-1] + f[:-2, 1:-1] + f[1:-1, 2:] + f[1:-1, :-2])
    change = laplacian[1:, 1:-1] - laplacian[:-1, 1:-1]
    down = xp.where(change * (f[2:-1, 2:-2] - f[1:-2, 2:-2]) > 0, 0, change)
    change = laplacian[1:-1, 1:] - laplacian[1:-1, :-1]
    across = xp.where(change * (f[2:-2, 2:-1] - f[2:-2, 1:-2]) > 0, 0, change)
    out[:] = f[2:-2, 2:-2] - coefficient[:] * (
        down[1:] - down[:-1] + across[:, 1:] - across[:, :-1]
    )
    return (out[:],)


@compiled
def eliminate(k: int, tendency: A, stage: A, wind: A, position: A, c: A, d: A) -> None:
    rate = 3.0
    below = -0.25 * (wind[1:, :, k] + wind[:-1, :, k])
    above = 0.25 * (wind[1:, :, k + 1] + wind[:-1, :, k + 1])
    a, level = below * 0.5, stage[:, :, k]
    c[:, :, k] = above * 0.5
    diagonal = rate - a - c[:, :, k]
    correction = -a * (stage[:, :, k - 1] - level) - above * 0.5 * (stage[:, :, k + 1] - level)
    d[:, :, k] = rate * position[:, :, k] + tendency[:, :, k] + correction
    divided = 1.0 / (diagonal - c[:, :, k - 1] * a)
    c[:, :, k] = c[:, :, k] * divided
    d[:, :, k] = (d[:, :, k] - d[:, :, k - 1] * a) * divided


@compiled
def substitute(k: int, tendency: A, position: A, c: A, d: A) -> None:
    d[:, :, k] = d[:, :, k] - c[:, :, k] * d[:, :, k + 1]
    tendency[:, :, k] = 0.1 * (d[:, :, k] - position[:, :, k])


def vadv(_: int, tendency: A, stage: A, wind: A, position: A, c: A, d: A) -> tuple[A, ...]:
    levels = tendency[:].shape[2]
    repeat(1, levels - 1, 1, eliminate, tendency, stage, wind, position, c, d)
    repeat(levels - 2, -1, -1, substitute, tendency, position, c, d)
    return (tendency[:],)


@compiled
def compute(_: int, first: A, second: A) -> tuple[A, ...]:
    return (xp.clip(first[:], 2, 10) * 4 + second[:] * 3 + 9,)


@compiled
def gemm(_: int, c: A, a: A, b: A) -> tuple[A, ...]:
    c[:] = 1.5 * a[:] @ b[:] + 0.5 * c[:]
    return (c[:],)


@compiled
def k2mm(_: int, a: A, b: A, c: A, d: A) -> tuple[A, ...]:
    d[:] = 1.5 * a[:] @ b[:] @ c[:] + 0.5 * d[:]
    return (d[:],)


@compiled
def gemver(_: int, a: A, u1: A, v1: A, u2: A, v2: A, w: A, x: A, y: A, z: A) -> tuple[A, ...]:
    a[:] += xp.outer(u1[:], v1[:]) + xp.outer(u2[:], v2[:])
    x[:] += 1.2 * y[:] @ a[:] + z[:]
    w[:] += 1.5 * a[:] @ x[:]
    return w[:], x[:]


@compiled
def gesummv(_: int, a: A, b: A, x: A) -> tuple[A, ...]:
    return (1.5 * a[:] @ x[:] + 1.2 * b[:] @ x[:],)


@compiled
def atax(_: int, a: A, x: A) -> tuple[A, ...]:
    return ((a[:] @ x[:]) @ a[:],)


@compiled
def bicg(_: int, a: A, p: A, r: A) -> tuple[A, ...]:
    return r[:] @ a[:], a[:] @ p[:]


@compiled
def mvt(_: int, x1: A, x2: A, y1: A, y2: A, a: A) -> tuple[A, ...]:
    x1[:] += a[:] @ y1[:]
    x2[:] += y2[:] @ a[:]
    return x1[:], x2[:]


@compiled
def doitgen(_: int, a: A, basis: A) -> tuple[A, ...]:
    r, q, p = a[:].shape
    a[:] = (a[:].reshape((r, q, 1, p)) @ basis[:]).reshape((r, q, p))
    return (a[:],)


@compiled
def shorten(k: int, path: A) -> None:
    path[:] = xp.minimum(path[:], path[:, k][:, None] + path[k])


def floyd_warshall(_: int, path: A) -> tuple[A, ...]:
    repeat(0, len(path[:]), 1, shorten, path)
    return (path[:],)


@compiled
def go_fast(_: int, a: A) -> tuple[A, ...]:
    return (a[:] + xp.tanh(xp.diag(a[:])).sum(),)


@compiled
def azimint_hist(_: int, data: A, radius: A) -> tuple[A, ...]:
    return (xp.histogram(radius[:], 1000, weights=data[:])[0] / xp.histogram(radius[:], 1000)[0],)


@compiled
def mlp(_: int, x: A, w1: A, b1: A, w2: A, b2: A, w3: A, b3: A) -> tuple[A, ...]:
    hidden = xp.clip(x[:] @ w1[:] + b1[:], 0, None)
    hidden = xp.clip(hidden @ w2[:] + b2[:], 0, None)
    return (softmax(0, hidden @ w3[:] + b3[:])[0],)


@compiled
def convolve(place: int, images: A, weights: A, out: A) -> None:
    columns, size = out[:].shape[2], len(weights[:])
    i, j = place // columns, place % columns
    patch = window(images[:], i, j, size)
    out[:, i, j] = xp.sum(patch[:, :, :, :, None] * weights[:], axis=(1, 2, 3))


def conv2d_bias(_: int, images: A, weights: A, bias: A, out: A) -> tuple[A, ...]:
    repeat(0, out[:].shape[1] * out[:].shape[2], 1, convolve, images, weights, out)
    return (out[:] + bias[:],)


@compiled
def correlation(_: int, data: A) -> tuple[A, ...]:
    centred = data[:] - xp.mean(data[:], axis=0)
    spread = xp.sqrt(xp.mean(centred**2, axis=0))
    scaled = centred / (len(centred) ** 0.5 * xp.where(spread <= 0.1, 1.0, spread))
    return (scaled.T @ scaled,)


@compiled
def filter_down(i: int, image: A, y: A) -> None:
    y[i] = 0.2 * image[i] - 0.1 * image[i - 1] + 0.8 * y[i - 1] - 0.6 * y[i - 2]


@compiled
def filter_up(i: int, image: A, y: A) -> None:
    y[i] = 0.2 * image[i + 1] - 0.1 * image[i + 2] + 0.8 * y[i + 1] - 0.6 * y[i + 2]


def deriche(_: int, image: A, forward: A, backward: A) -> tuple[A, ...]:
    repeat(2, len(image[:]), 1, filter_down, image, forward)
    repeat(len(image[:]) - 3, -1, -1, filter_up, image, backward)
    return (forward[:] + backward[:],)


@compiled
def iterate(n: int, cx: A, cy: A, xs: A, ys: A, count: A) -> None:
    x, y = xs[:], ys[:]
    inside = x * x + y * y < 4
    count[:] = xp.where(inside, n, count[:])
    next_x = xp.where(inside, x * x - y * y + cx[:], x)
    ys[:] = xp.where(inside, 2 * x * y + cy[:], y)
    xs[:] = next_x


def mandelbrot(steps: int, cx: A, cy: A, x: A, y: A, count: A) -> tuple[A, ...]:
    x[:], y[:] = 0, 0
    repeat(1, steps + 1, 1, iterate, cx, cy, x, y, count)
    return (count[:],)
