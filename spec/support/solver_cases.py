"""Linear algebra and Fourier transforms, with NumPy's answers. cases.py says how it is run.

Where signs are free, a case multiplies the factors together again. H is the conjugate transpose.
"""

import numpy as np
from cases import case, pick, rng, write_out

DTYPES = ["float64", "float32", "complex128", "complex64"]


def numbers(dtype, shape):
    parts = rng.normal(size=(2, *shape))
    return np.array(parts[0] + 1j * parts[1] if "complex" in dtype else parts[0], dtype)


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def widened(a):
    return a.astype("complex128" if a.dtype.kind == "c" else "float64")


def check(topic, code, expected, dtype, **inputs):
    """`dtype` is of the problem. A Lua number is always a double."""
    is_single = dtype in ("float32", "complex64")
    expected = np.asarray(expected)
    if expected.dtype.kind in "fc" and expected.ndim:
        expected = expected.astype(("fd", "FD")[expected.dtype.kind == "c"][not is_single])
    case(topic, code, expected, 2e-3 if is_single else 1e-10, **inputs)


def tame(dtype, batch, n):
    """Well conditioned, and in need of pivoting."""
    a = numbers(dtype, (*batch, n, n)) / np.float32(3 * max(n, 1) ** 0.5)
    return (a + np.eye(n)[rng.permutation(n)]).astype(dtype)


def square_cases(topic, dtype, batch, n):
    a, eye = tame(dtype, batch, n), np.broadcast_to(np.eye(n, dtype=dtype), (*batch, n, n))
    b = numbers(dtype, (*batch, n, 2))
    check(topic, "kk.linalg.solve(a, b)", np.linalg.solve(a, b), dtype, a=a, b=b)
    check(topic, "kk.linalg.det(a)", np.linalg.det(widened(a)), dtype, a=a)
    positive = a @ adjoint(a)
    junk = np.where(np.triu(np.ones((n, n)), 1), np.nan, positive).astype(dtype)
    check(topic, "kk.linalg.cholesky(a)", np.linalg.cholesky(positive), dtype, a=junk)
    hermitian = a + adjoint(a)
    check(topic, "(kk.linalg.eigh(a))", np.linalg.eigvalsh(positive), dtype, a=junk)
    check(topic, "rebuilt_from_eigh(kk.linalg.eigh(a))", hermitian, dtype, a=hermitian)
    check(topic, "gram(select(2, kk.linalg.eigh(a)))", eye, dtype, a=hermitian)
    return a


def oblong_cases(topic, dtype, batch, m, n):
    a, k = numbers(dtype, (*batch, m, n)), min(m, n)
    q, r = np.linalg.qr(widened(a))
    check(topic, "(kk.linalg.qr(a))", q, dtype, a=a)
    check(topic, "select(2, kk.linalg.qr(a))", r, dtype, a=a)
    thin = "kk.linalg.svd(a, {full_matrices = false})"
    check(topic, f"rebuilt_from_svd({thin})", a, dtype, a=a)
    eye = np.broadcast_to(np.eye(k, dtype=dtype), (*batch, k, k))
    check(topic, f"gram(({thin}))", eye, dtype, a=a)
    if k > 1 and "64" in dtype:
        a = a.copy()
        a[..., -1] = a[..., 0]
        check(topic, f"gram(({thin}))", eye, dtype, a=a)
    check(topic, "select(2, kk.linalg.svd(a))", np.linalg.svd(widened(a))[1], dtype, a=a)
    check(topic, "rebuilt_from_svd(kk.linalg.svd(a))", a, dtype, a=a)
    for place, side in ((1, m), (3, n)):
        eye = np.broadcast_to(np.eye(side, dtype=dtype), (*batch, side, side))
        check(topic, f"gram((select({place}, kk.linalg.svd(a))))", eye, dtype, a=a)
    return a


def large():
    for dtype in DTYPES:
        for batch, n in [((), 1), ((), 5), ((2,), 33), ((), 0), ((0,), 3), ((1, 2), 7), ((), 67)]:
            a = square_cases("square matrices", dtype, batch, n)
            check("square matrices", "kk.linalg.inv(a)", np.linalg.inv(a), dtype, a=a)
            values = np.linalg.eigvalsh(a)
            check("square matrices", "kk.linalg.eigh(a, {vectors = false})", values, dtype, a=a)
        for batch, m, n in [((), 7, 3), ((), 3, 7), ((2,), 40, 35), ((), 1, 1), ((0,), 3, 2)]:
            a, topic = oblong_cases("oblong matrices", dtype, batch, m, n), "oblong matrices"
            check(topic, "kk.matmul(kk.linalg.qr(a, {mode = 'complete'}))", a, dtype, a=a)
            check(
                topic, "rebuilt_from_svd(kk.linalg.svd(a, {full_matrices = false}))", a, dtype, a=a
            )
            check(topic, "kk.linalg.svd(a, {vectors = false})", np.linalg.svd(a)[1], dtype, a=a)
    # On cuda, so few matrices of this size have several threads to a pair of columns.
    for dtype, n in zip(DTYPES, [32, 17, 16, 23], strict=True):
        square_cases("square matrices", dtype, (5,), n)
        oblong_cases("oblong matrices", dtype, (5,), 32, n)
    a, b = tame("float64", (), 300), numbers("float64", (300,))
    check("square matrices", "kk.linalg.solve(a, b)", np.linalg.solve(a, b), "float64", a=a, b=b)
    for first, second in [((), (4,)), ((3, 1), (2,)), ((2,), ())]:
        a, b = tame("float32", first, 5), numbers("complex128", (*second, 5, 3))
        expected = np.linalg.solve(a, b[(None,) * max(0, a.ndim - b.ndim)] + 0 * a[..., :1])
        check("square matrices", "kk.linalg.solve(a, b)", expected, "complex128", a=a, b=b)
    a, b = rng.integers(-3, 3, (3, 4, 4)) + 20 * np.eye(4, dtype=int), rng.integers(9, size=(3, 4))
    expected = np.linalg.solve(a, b[..., None])[..., 0]
    check("square matrices", "kk.linalg.solve(a, b)", expected, "float64", a=a, b=b)
    far = np.diag([1e200, 1e200, -1e-200, 1e-200])
    check("square matrices", "kk.linalg.det(a)", np.linalg.det(far), "float64", a=far)


def small():
    """The spec repeats each batch until it is long enough for our own kernels."""
    for dtype, n in zip([*DTYPES, "float64", "float64"], [3, 9, 6, 2, 32, 1], strict=True):
        square_cases(f"small {dtype}", dtype, (3,), n)
    for dtype, m, n in zip(DTYPES, [32, 3, 5, 4], [21, 3, 8, 1], strict=True):
        oblong_cases(f"small {dtype}", dtype, (3,), m, n)
    eye = np.eye(3)
    odd = np.stack([eye * 0, eye, np.ones((3, 3)), np.diag([3.0, -1, 2]), eye[::-1]])
    for scale in (1, 1e200, 1e-200):
        inputs = {"a": odd * scale, "s": scale}
        check("small float64", "rebuilt_from_eigh(kk.linalg.eigh(a)) / s", odd, "float64", **inputs)
        check(
            "small float64",
            "gram(select(2, kk.linalg.eigh(a)))",
            eye + odd * 0,
            "float64",
            **inputs,
        )
    odd = np.stack([np.zeros((32, 21)), np.ones((32, 21)) * 1e200, np.eye(32, 21) * 1e-200])
    check("small float64", "gram((kk.linalg.svd(a)))", np.stack([np.eye(32)] * 3), "float64", a=odd)


def fits():
    for dtype in DTYPES:
        for m, n, sides in [(20, 4, ()), (20, 4, (3,)), (3, 6, ()), (5, 5, (2,)), (5, 4, (9,))]:
            a, b = numbers(dtype, (m, n)), numbers(dtype, (m, *sides))
            if pick([True, False]) and "64" in dtype[-2:] and dtype != "complex64":
                a[:, -1] = a[:, 0]
            x, _, rank, values = np.linalg.lstsq(a, b, rcond=None)
            residuals = (abs(a @ x - b) ** 2).reshape(m, -1).sum(0)
            for place, expected in enumerate((x, residuals, np.int64(rank), values), start=1):
                check(
                    "fits", f"(select({place}, kk.linalg.lstsq(a, b)))", expected, dtype, a=a, b=b
                )
    a, b = numbers("float64", (2, 9, 3)), numbers("float64", (2, 9))
    expected = np.stack([np.linalg.lstsq(*pair, rcond=None)[0] for pair in zip(a, b, strict=True)])
    check("fits", "(kk.linalg.lstsq(a, b))", expected, "float64", a=a, b=b)


def norms():
    def spelled(order):
        return f"'{order}'" if isinstance(order, str) else str(order).replace("inf", "math.huge")

    for dtype in DTYPES:
        a = numbers(dtype, (4, 5, 6))
        check("norms", "kk.linalg.norm(a)", np.linalg.norm(widened(a)), dtype, a=a)
        for order in (2, 1, 0, 3, -1, np.inf, -np.inf):
            expected = np.linalg.norm(a, order, 1)
            check(
                "norms",
                f"kk.linalg.norm(a, {{ord = {spelled(order)}, dim = 2}})",
                expected,
                dtype,
                a=a,
            )
        for order in ("fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf):
            expected = np.linalg.norm(widened(a[0]), order)
            check("norms", f"kk.linalg.norm(a, {spelled(order)})", expected, dtype, a=a[0])
            options = f"{{ord = {spelled(order)}, dim = {{3, 1}}, keepdims = true}}"
            expected = np.linalg.norm(a, order, (2, 0), keepdims=True)
            check("norms", f"kk.linalg.norm(a, {options})", expected, dtype, a=a)


def listed(items):
    return "{" + ", ".join(map(str, items)) + "}"


def transforms():
    shapes = [
        (1,),
        (2,),
        (97,),
        (1024,),
        (10007,),
        (3, 50),
        (700, 7),
        (6, 5, 9),
        (0, 8),
        (2, 3, 4, 5),
        (130, 1, 67),
        (2, 31, 40),
        (50, 9, 3),
    ]
    for shape in shapes:
        for name in ("fft", "ifft", "rfft", "irfft"):
            for dtype in (pick(DTYPES[::2]), pick(DTYPES)):
                own = (
                    dtype
                    if name != "rfft"
                    else {"complex128": "float64", "complex64": "float32"}.get(dtype, dtype)
                )
                a = (numbers(own, shape) / np.float32(max(1, np.prod(shape)) ** 0.5)).astype(own)
                usable = [axis for axis, extent in enumerate(shape) if extent]
                axes = list(rng.permutation(usable)[: rng.integers(1, len(usable) + 1)])
                axes = pick([axes, sorted(axes), usable])
                lengths = [max(1, shape[axis] + pick([0, 0, 3, -2])) for axis in axes]
                options = f"{{dim = {listed(axis + 1 for axis in axes)}, n = {listed(lengths)}}}"
                expected = getattr(np.fft, name + "n")(widened(a), lengths, axes)
                check("transforms", f"unchanging(kk.fft.{name}, a, {options})", expected, own, a=a)
                if shape[-1] > 1:
                    expected = getattr(np.fft, name)(widened(a))
                    check("transforms", f"unchanging(kk.fft.{name}, a)", expected, own, a=a)
    whole = rng.integers(9, size=12)
    check("transforms", "kk.fft.rfft(a)", np.fft.rfft(whole), "float64", a=whole)
    for n in (1, 2, 7, 8):
        for name in ("fftfreq", "rfftfreq"):
            code = f"kk.fft.{name}({n}, 0.1, {{space = a.space}})"
            check("transforms", code, getattr(np.fft, name)(n, 0.1), "float64", a=whole)
        a = numbers("complex128", (3, n))
        for name in ("fftshift", "ifftshift"):
            check("transforms", f"kk.fft.{name}(a)", getattr(np.fft, name)(a, -1), "float64", a=a)
            check(
                "transforms",
                f"kk.fft.{name}(a, {{dim = {{1, 2}}}})",
                getattr(np.fft, name)(a),
                "float64",
                a=a,
            )


for make in (large, small, fits, norms, transforms):
    make()
write_out()
