"""Writes seeded array problems, with NumPy's answers, for the specs.

usage: numpy_cases.py SEED FILE
FILE is a Lua chunk that gives the cases by topic; FILE.bytes has their arrays, in row-major order.
"""

import sys
import warnings

import numpy as np

if np.__version__ < "2":
    np._set_promotion_state("weak")  # NumPy 2's rules
warnings.simplefilter("ignore")

rng = np.random.default_rng(int(sys.argv[1]))
FLOATS = ["float64", "float32"]
INTEGERS = [sign + "int" + bits for sign in ("", "u") for bits in ("8", "16", "32", "64")]
DTYPES = [*FLOATS, "bool", *INTEGERS]
LARGE = [(70001,), (3, 40000), (40000, 3), (300, 257), (2, 2100, 17), (600, 2, 70), (1, 5000, 1)]
stored, topics = bytearray(), {}


def pick(options):
    return options[rng.integers(len(options))]


def any_shape(least=0, ranks=(0, 1, 1, 2, 2, 3, 4, 8)):
    rank = pick(ranks)
    return tuple(int(rng.integers(least, 3 if rank > 4 else 7)) for _ in range(rank))


def array(dtype, shape, wild=True):
    """Small values, which tie; and if `wild`, some from the ends of the range, or not finite."""
    if dtype == "bool":
        return np.array(rng.random(shape) < pick([0, 0.5, 0.5, 1]))
    if dtype in FLOATS:
        values = np.array(np.round(rng.normal(0, 4, shape), pick([0, 9])), dtype)
        odd = [np.nan, np.inf, -np.inf, -0.0, 2.0**53, 2.0**63, -(2.0**63), 1e-30]
    else:
        limits = np.iinfo(dtype)
        values = np.array(rng.integers(max(limits.min, -9), 10, shape), dtype)
        odd = [limits.min, limits.max, limits.max - 1, min(limits.max, 2**53 + 1)]
    if wild and rng.random() < 0.6:
        strange = rng.random(shape) < min(0.3, 4 / max(1, values.size))
        np.copyto(values, rng.choice(np.array(odd, dtype), shape), where=strange)
    return values


def lua(value):
    if isinstance(value, (np.ndarray, np.generic)):
        start = len(stored)
        stored.extend(value.tobytes())
        shape = ", ".join(map(str, value.shape))
        return f'{{dtype = "{value.dtype}", shape = {{{shape}}}, {start + 1}, {len(stored)}}}'
    return str(value).lower()


def case(topic, code, expected, tolerance=0.0, **inputs):
    given = ", ".join(f"{name} = {lua(value)}" for name, value in inputs.items())
    topics.setdefault(topic, []).append(
        f'{{code = "{code}", expected = {lua(expected)}, '
        f"tolerance = {tolerance}, inputs = {{{given}}}}}"
    )


def rounding(dtype):
    return 2e-6 if dtype == "float32" else 1e-13 if dtype == "float64" else 0.0


def real(dtype):
    return str(dtype) if str(dtype) in FLOATS else "float64"


def broadcast_pair(first, second, wild=True):
    shape = pick(LARGE) if rng.random() < 0.015 else any_shape(pick([0, 1, 1, 1, 1]))
    lesser = tuple(pick([extent, extent, 1]) for extent in shape[rng.integers(len(shape) + 1) :])
    shapes = pick([(shape, shape), (shape, lesser), (lesser, shape)])
    return array(first, shapes[0], wild), array(second, shapes[1], wild)


def lua_arithmetic(symbol, a, b):
    """Where Lua differs from NumPy: a power is a float, and a float's // is floor(a / b)."""
    dtype = np.result_type(a, b)
    if symbol == "^":
        return np.power(np.asarray(a, real(dtype)), np.asarray(b, real(dtype)))
    if symbol == "//" and dtype.kind == "f":
        return np.floor(np.divide(a, b))
    names = {"+": "add", "-": "subtract", "*": "multiply", "/": "true_divide", "//": "floor_divide"}
    return getattr(np, names.get(symbol, "mod"))(a, b)


def exactly(function, a, b):
    """Python compares an integer with a float exactly, as Lua does."""
    return np.array(function(a.astype(object), b.astype(object)), bool)


def operator_cases(a, b):
    dtype = np.result_type(a, b)
    is_boolean = a is True or b is True  # which operators refuse
    for symbol in ("+", "-", "*", "/", "//", "%", "^"):
        divisor = b
        if symbol in ("//", "%") and dtype.kind != "f" and isinstance(b, np.ndarray):
            divisor = np.where(b == 0, np.ones_like(b), b)
        if (symbol != "-" or dtype.kind != "b") and not is_boolean:
            expected = lua_arithmetic(symbol, a, divisor)
            tolerance = rounding(expected.dtype) if symbol == "^" else 0.0
            case("operators", f"a {symbol} b", expected, tolerance, a=a, b=divisor)
    for name in ("minimum", "maximum"):
        case("operators", f"kk.{name}(a, b)", getattr(np, name)(a, b), a=a, b=b)
    if dtype.kind != "f" and not is_boolean:
        symbol, function = pick(
            [("&", np.bitwise_and), ("|", np.bitwise_or), ("~", np.bitwise_xor)]
        )
        case("operators", f"a {symbol} b", function(a, b), a=a, b=b)
    mask = np.array(rng.random(np.broadcast(a, b).shape[-1:]) < 0.5)
    chosen = np.where(mask, np.asarray(a).astype(dtype), np.asarray(b).astype(dtype))
    case("operators", "kk.where(mask, a, b)", chosen, mask=mask, a=a, b=b)


def elementwise():
    comparisons = {
        "lt": np.less,
        "le": np.less_equal,
        "gt": np.greater,
        "ge": np.greater_equal,
        "eq": np.equal,
        "ne": np.not_equal,
    }
    for first in DTYPES:
        for second in DTYPES:
            a, b = broadcast_pair(first, second)
            operator_cases(a, b)
            for name, function in comparisons.items():
                case("comparisons", f"kk.{name}(a, b)", exactly(function, a, b), a=a, b=b)
        for number in (3, 2.5, True):
            a = array(first, any_shape())
            operator_cases(a, number)
            operator_cases(number, a)
            case("comparisons", "kk.le(a, b)", np.less_equal(a, number), a=a, b=number)


def functions():
    names = {
        "sqrt": "sqrt",
        "exp": "exp",
        "log": "log",
        "sin": "sin",
        "cos": "cos",
        "tan": "tan",
        "tanh": "tanh",
        "asin": "arcsin",
        "acos": "arccos",
        "atan": "arctan",
        "deg": "degrees",
        "rad": "radians",
    }
    for dtype in DTYPES:
        a, b = broadcast_pair(dtype, dtype)
        x, y, tolerance = a.astype(real(dtype)), b.astype(real(dtype)), rounding(real(dtype))
        for name, theirs in names.items():
            case("functions", f"kk.{name}(a)", getattr(np, theirs)(x), tolerance, a=a)
        case("functions", "kk.atan(a, b)", np.arctan2(x, y), tolerance, a=a, b=b)
        case("functions", "kk.log(a, 2)", np.log2(x), tolerance, a=a)
        case("functions", "kk.log(a, 10)", np.log10(x), tolerance, a=a)
        case("functions", "kk.log(a, b)", np.log(x) / np.log(y), tolerance, a=a, b=b)
        case("functions", "select(2, kk.modf(a))", np.modf(x)[0], a=a)
        for code, function in (("floor", np.floor), ("ceil", np.ceil), ("modf", np.trunc)):
            case("functions", f"(kk.{code}(a))", function(a) if dtype in FLOATS else a, a=a)
        for name in ("abs", "isnan", "isfinite"):
            case("functions", f"kk.{name}(a)", getattr(np, name)(a), a=a)
        divisor = np.where(b == 0, np.ones_like(b), b)
        case("functions", "kk.fmod(a, b)", np.fmod(a, divisor), a=a, b=divisor)
        if dtype != "bool":
            case("functions", "-a", -a, a=a)
        if dtype not in FLOATS:
            case("functions", "~a", ~a, a=a)
    for name in ("and", "or", "xor"):
        a, b = broadcast_pair("bool", "bool")
        case(
            "functions", f"kk.logical_{name}(a, b)", getattr(np, "logical_" + name)(a, b), a=a, b=b
        )
        case("functions", "kk.logical_not(a)", ~a, a=a)


def problems(count):
    """An array, one of its dimensions or None, and that as an option."""
    for dtype in DTYPES:
        shapes = [any_shape(1) for _ in range(count)]
        for shape in shapes + (LARGE if dtype in FLOATS else [pick(LARGE)]):
            axis = pick([None, *range(len(shape)), *range(len(shape))])
            yield array(dtype, shape), axis, "" if axis is None else f"dim = {axis + 1}, "


def reductions():
    for a, axis, dim in problems(5):
        skip = a.dtype.kind == "f" and rng.random() < 0.5
        options, nan = f"{{{dim}skipnan = {lua(skip)}}}", "nan" if skip else ""
        if a.dtype.kind == "f":  # sums of huge and tiny values would depend on their order
            a = np.where(np.isfinite(a) & (np.abs(a) > 100), np.ones_like(a), a)
        wide = a.astype("float64")
        for name in ("sum", "cumsum", "mean", "var", "std", "prod"):
            moment = name in ("mean", "var", "std")
            if a.dtype.kind == "f" and name == "prod" and a.size > 100:
                continue
            if moment and a.dtype.kind != "f" and np.abs(wide).max() > 2**53:
                continue
            expected = getattr(np, nan + name)(wide if moment or a.dtype.kind == "f" else a, axis)
            if a.dtype == "float32" and (axis is not None or name == "cumsum"):
                expected = expected.astype("float32")
            tolerance = 1e-10 if expected.dtype == "float64" else rounding(expected.dtype)
            case("reductions", f"a:{name}{options}", expected, tolerance, a=a)
        for name in ("min", "max"):
            case("reductions", f"a:{name}{options}", getattr(np, nan + name)(a, axis), a=a)
            if not (skip and (~np.isfinite(a)).all(axis).any()):
                place = getattr(np, nan + "arg" + name)(a, axis) + 1
                case("reductions", f"a:arg{name}{options}", place, a=a)
        case("reductions", f"a:any{{{dim}}}", np.any(a, axis), a=a)
        case("reductions", f"a:all{{{dim}}}", np.all(a, axis), a=a)


def orders():
    for a, axis, dim in problems(4):
        if a.ndim:
            along = -1 if axis is None else axis
            case("orders", f"a:sort{{{dim}}}", np.sort(a, along, kind="stable"), a=a)
            case("orders", f"a:argsort{{{dim}}}", np.argsort(a, along, kind="stable") + 1, a=a)
            places = np.argsort(-a if a.dtype.kind == "f" else ~a, along, kind="stable")
            down = f"{{{dim}descending = true}}"
            case("orders", f"a:argsort{down}", places + 1, a=a)
            case("orders", f"a:sort{down}", np.take_along_axis(a, places, along), a=a)
        tame = np.where(np.abs(a.astype("float64")) > 1e9, np.zeros_like(a), a)
        wide, q = tame.astype("float64"), pick([0.5, rng.random(3), np.array([0, 1.0])])
        skip = bool(rng.random() < 0.5) and a.size < 1000
        expected = (np.nanquantile if skip else np.quantile)(wide, q, axis)
        if a.dtype == "float32" and (axis is not None or np.ndim(q)):
            expected = expected.astype("float32")
        code = f"a:quantile(q, {{{dim}skipnan = {lua(skip)}}})"
        case("orders", code, expected, rounding(expected.dtype), a=tame, q=q)
        bins = pick([1, 7, 1000, np.array([-5, -1, 0, 0.5, 4.0])])
        counts, edges = np.histogram(wide[~np.isnan(wide)], bins)
        case("orders", "(a:histogram(bins))", counts, a=tame, bins=bins)
        case("orders", "select(2, a:histogram(bins))", edges, a=tame, bins=bins)


def selections():
    for a, axis, _ in problems(4):
        if not a.ndim:
            continue
        shape = (
            (33000,) if a.size == 70001 else any_shape(ranks=(0, 1, 1, 2) if a.ndim < 8 else (1,))
        )
        indices = rng.integers(1, min(len(a), 127) + 1, shape).astype(pick(INTEGERS + FLOATS))
        if indices.size * a[0].size < 10**6:
            case("selections", "kk.take(a, i)", a[indices.astype(int) - 1], a=a, i=indices)
        mask = array("bool", a.shape[:1])
        case("selections", "kk.filter(a, mask)", a[mask], a=a, mask=mask)
        axis = axis or 0
        b = array(pick(DTYPES), (*a.shape[:axis], pick([0, 2]), *a.shape[axis + 1 :]))
        joined = np.concatenate([a, b, a], axis)
        case("selections", f"kk.concat({{a, b, a}}, {{dim = {axis + 1}}})", joined, a=a, b=b)
        if a.ndim <= 2:
            b = array(pick(DTYPES), a.shape[:1])
            case("selections", "kk.columns{b, a}", np.column_stack([b, a]), a=a, b=b)


def products():
    sizes = [
        (1, 1, 1),
        (0, 3, 2),
        (3, 0, 2),
        (1, 5, 4),
        (5, 4, 1),
        (5, 1, 4),
        (1, 70001, 1),
        (130, 70, 90),
        (700, 400, 1),
        (1, 400, 700),
    ]
    for m, k, n in sizes + [tuple(rng.integers(1, 9, 3)) for _ in range(20)]:
        for first, second in ((pick(FLOATS),) * 2, (pick(DTYPES), pick(DTYPES))):
            a = array(first, pick([(m, k), (k,)]) if m == 1 else (m, k), wild=False)
            b = array(second, pick([(k, n), (k,)]) if n == 1 else (k, n), wild=False)
            dtype = np.result_type(a, b)
            dtype = dtype if dtype.kind == "f" else "uint64" if dtype.kind == "u" else "int64"
            wide = "float64" if dtype == "float32" else dtype
            expected = np.matmul(a.astype(wide), b.astype(wide))
            tolerance = 1e3 * rounding(dtype)
            expected = expected.astype(dtype) if expected.ndim else expected
            case("products", f"kk.{pick(['dot', 'matmul'])}(a, b)", expected, tolerance, a=a, b=b)
    for m, n, count in [
        (1, 1, 5),
        (4, 3, 0),
        (0, 0, 0),
        (5, 7, 12),
        (9, 2, 60),
        (900, 800, 70000),
    ] * 2:
        rows, columns = (rng.integers(0, max(1, size), count) for size in (m, n))
        values = array(pick([*FLOATS, "int32"]), (count,), wild=False)
        dense = np.zeros((m, n))
        np.add.at(dense, (rows, columns), values)
        dense = dense.astype(real(values.dtype))
        given = {"r": (rows + 1).astype(pick(["int32", "float64"])), "c": columns + 1, "v": values}
        matrix = f"kk.sparse(r, c, v, {{{m}, {n}}})"
        if m < 100:
            case("sparse products", matrix + ":todense()", dense, rounding(dense.dtype), **given)
        for shape in ((n,), (n, pick([0, 1])), (n, 3), (n, 9), (n, 70)):
            x = array(pick([*FLOATS, "int8"]), shape, wild=False)
            dtype = np.result_type(dense, x)
            expected = (dense.astype("float64") @ x).astype(dtype)
            case("sparse products", matrix + " * x", expected, 1e3 * rounding(dtype), x=x, **given)


for make in (elementwise, functions, reductions, orders, selections, products):
    make()
with open(sys.argv[2], "w") as out:
    listed = (f'["{topic}"] = {{\n' + ",\n".join(cases) + "}" for topic, cases in topics.items())
    out.write("return {\n" + ",\n".join(listed) + "}\n")
with open(sys.argv[2] + ".bytes", "wb") as out:
    out.write(stored)
