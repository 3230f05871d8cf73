-- kk.linalg and kk.fft.
local kk = require "kokkos"
local numpy = require "spec.support.numpy"
local shell = require "spec.support.shell"
local support = require "spec.support"
local raises, linalg = support.raises, kk.linalg

-- So many matrices go to our own kernels on any space.
local MANY = 1026

local function adjoint(a)
  local order = support.list(a.rank, function(d) return d < a.rank - 1 and d or 2 * a.rank - 1 - d end)
  return kk.conj(a):transpose(table.unpack(order))
end

local function leading(a, rows, columns)
  return a[support.list(a.rank, function(d) return d < a.rank - 1 and {} or { 1, d == a.rank and columns or rows } end)]
end

local function scaled_columns(a, values)
  local shape = values.shape
  table.insert(shape, #shape, 1)
  return a * values:reshape(shape)
end

function numpy.names.gram(a)
  return kk.matmul(adjoint(a), a)
end

function numpy.names.rebuilt_from_eigh(values, vectors)
  return kk.matmul(scaled_columns(vectors, values), adjoint(vectors))
end

function numpy.names.rebuilt_from_svd(u, values, v)
  local k = values:extent(values.rank)
  return kk.matmul(scaled_columns(leading(u, u:extent(u.rank - 1), k), values), leading(v, k, v:extent(v.rank)))
end

function numpy.names.unchanging(transform, a, options)
  local before, result = a:bytes(), transform(a, options)
  assert(before == a:bytes(), "the input has changed")
  return result
end

-- kk, with solvers that repeat a short batch, and give the results of its last repetition.
local repeating = setmetatable({ linalg = {} }, { __index = kk })
for name, solver in pairs(linalg) do
  repeating.linalg[name] = function(a, b)
    local places = kk.arange(0, MANY // #a * #a + #a - 1, { space = a.space }) % #a + 1
    local results = { solver(a[places], type(b) == "userdata" and b[places] or b) }
    return table.unpack(support.list(#results, function(i) return results[i][("%d:"):format(- #a)] end))
  end
end

local function describe_with(library, space, name, body)
  local problem = support.why_absent(library)
  if problem and not support.why_unusable(space) then
    return pending(("%s on #%s: %s"):format(name, space, problem))
  end
  support.describe_on(space, name, body)
end

local function laplacian(n, on, wind)
  local rows, columns, values = {}, {}, {}
  for i = 1, n do
    for j = math.max(1, i - 1), math.min(n, i + 1) do
      rows[#rows + 1], columns[#rows + 1], values[#rows + 1] =
        i, j, i == j and 2.1 + i % 7 or -1 + (wind or 0) * (j - i)
    end
  end
  return kk.sparse(rows, columns, values, { n, n }, on)
end

for _, space in ipairs { "serial", "openmp", "cuda" } do
  describe_with(space == "cuda" and "cuSOLVER" or "LAPACK", space, "kk.linalg", function(_, on)
    for _, topic in ipairs { "square matrices", "oblong matrices", "fits", "norms" } do
      numpy.agrees("solver_cases", topic, space)
    end

    if space ~= "serial" then
      describe("with its own kernels", function()
        lazy_setup(function() numpy.names.kk = repeating end)
        lazy_teardown(function() numpy.names.kk = kk end)
        for _, dtype in ipairs { "float64", "float32", "complex128", "complex64" } do
          numpy.agrees("solver_cases", "small " .. dtype, space)
        end
      end)
    end

    it("names the place of a matrix that is singular, indefinite or not finite", function()
      for _, rows in ipairs(space == "serial" and { 1 } or { 1, MANY // 3 }) do
        local a = kk.eye(3, on) + kk.view("float64", { rows, 3, 1, 1 }, on)
        local b, place = kk.full({ rows, 3, 3, 2 }, 1.0, on), ("[%d][2]"):format(rows)
        a[rows][2][3] = a[rows][2][1]
        raises("kk.linalg.solve: A" .. place .. " is singular", linalg.solve, a, b)
        raises("A" .. place .. " is not positive definite", linalg.cholesky, a)
        assert.equal(0, linalg.det(a)[rows][2])
        for _, bad in ipairs { 0 / 0, math.huge } do
          a[rows][2] = kk.eye(3, on)
          b[rows][2][1][2] = bad
          raises("b" .. place .. " has NaN or an infinity", linalg.solve, a, b)
          a[rows][2][2][1] = bad
          for _, name in ipairs { "det", "cholesky", "eigh", "qr", "svd" } do
            raises(("%s: A%s has NaN or an infinity"):format(name, place), linalg[name], a)
          end
        end
      end
      support.contains(
        raises("inv: A is singular", function()
          return linalg.inv(kk.view("float64", { 40, 40 }, on)), nil
        end),
        "solvers_spec.lua"
      )
    end)

    it("keeps its accuracy when the sizes in a matrix differ widely", function()
      for _, count in ipairs(space == "serial" and { 1 } or { 1, MANY }) do
        local function many(rows, dtype)
          return kk.from(rows, support.with(on, { dtype = dtype })) + kk.view(dtype, { count, 1, 1 }, on)
        end
        for _, a in ipairs {
          many({ { 1e-22, 1 }, { 1e-22, 2 } }, "float32"),
          kk.full({ count, 12, 12 }, kk.complex(1, 2), support.with(on, { dtype = "complex64" })),
        } do
          local q, r = linalg.qr(a)
          support.near(0, kk.abs(numpy.names.gram(q) - kk.eye(a:extent(2), on)):max(), 1e-5)
          support.near(0, kk.abs(kk.matmul(q, r) - a):max(), 1e-4)
        end
        support.near(
          1,
          linalg.det(many({ { 1e200, 0, 0 }, { 0, 1e200, 0 }, { 0, 0, 1e-200 } }, "float64"))[count] / 1e200,
          1e-12
        )
        support.near(
          1,
          linalg.det(many({ { 1e-160, 0, 0 }, { 0, 1e-163, 0 }, { 0, 0, 1e300 } }, "float64"))[count] / 1e-23,
          1e-12
        )
      end
    end)

    it("refuses bad arguments", function()
      local a = kk.eye(3, on)
      raises("A has NaN", linalg.lstsq, a / 0, kk.view("float64", { 2, 3, 1 }, on))
      raises("b has NaN", linalg.solve, kk.stack { a, a }, a[1] / 0)
      raises("b[2] has NaN", linalg.solve, a, kk.stack { a, a / 0 })
      raises("A must be a square matrix or a batch of them, not a view of shape [2, 3]", linalg.inv, a["1:2"])
      raises("b must have 3 rows, and it has shape [2]", linalg.solve, a, { 1, 2 })
      raises(
        "do not broadcast together",
        linalg.solve,
        kk.view("float64", { 2, 3, 3 }, on),
        kk.view("float64", { 4, 3, 1 }, on)
      )
      raises("A is sparse: use kk.linalg.cg", linalg.solve, laplacian(3, on), a[1])
      raises('mode must be "reduced"', linalg.qr, a, { mode = "raw" })
      raises("vectors must be true or false", linalg.svd, a, { vectors = 0 })
      raises("a matrix's ord must be", linalg.norm, a, 3)
      raises("b has NaN", linalg.lstsq, a, { 1, 2, 0 / 0 })
    end)

    it("solves by iteration what it solves directly", function()
      local b = kk.random(200, support.with(on, { seed = 1 }))
      for name, a in pairs { cg = laplacian(200, on), bicgstab = laplacian(200, on, 0.4) } do
        local dense, kept = a:todense(), b:clone()
        local expected, counts = linalg.solve(dense, b), {}
        local function into_kept(v)
          return kept:assign(a * v)
        end
        for i, form in ipairs { a, dense, into_kept } do
          local x, outcome = linalg[name](form, b, { tolerance = 1e-11 })
          assert.is_true(outcome.converged and outcome.residual <= 1e-11 and linalg.norm(x - expected) < 1e-9)
          counts[i] = outcome.iterations
        end
        assert.is_true(counts[1] > 10 and math.max(table.unpack(counts)) - math.min(table.unpack(counts)) <= 2)
        local x, outcome = linalg[name](a, b, { iterations = 3 })
        assert.same({ false, 3 }, { outcome.converged, outcome.iterations })
        support.near(linalg.norm(a * x - b) / linalg.norm(b), outcome.residual, 1e-12)
        x, outcome = linalg[name](a, b, { preconditioner = linalg.inv(dense) })
        assert.is_true(outcome.iterations == 1 and linalg.norm(x - expected) < 1e-9)
        assert.equal(0, select(2, linalg[name](a, b, { x = expected })).iterations)
        for _, options in ipairs { { x = b * 1e12 }, { preconditioner = function(r) return r:assign(r / 2.5) end } } do
          x, outcome = linalg[name](a, b, options)
          assert.is_true(outcome.converged and linalg.norm(a * x - b) < 1.01e-8 * linalg.norm(b))
        end
        assert.is_true(linalg.norm(linalg[name](a, b * 1e-200) * 1e200 - expected) < 1e-6)
        local turned = dense
          + kk.complex(0, 0.3)
          * (kk.eye(200, support.with(on, { k = 1 })) - kk.eye(200, support.with(on, { k = -1 })))
        for _, dtype in ipairs { "complex128", "complex64" } do
          x = linalg[name](turned:astype(dtype), b:astype "float32")
          assert.is_true(x.dtype == dtype and linalg.norm(kk.dot(turned, x) - b) < 1e-3)
        end
        assert.same({ converged = true, iterations = 0, residual = 0 }, select(2, linalg[name](a, b * 0)))
        assert.is_false(select(2, linalg[name](dense * 0, b, { iterations = 20 })).converged)
        raises("b has NaN", linalg[name], a, b / 0)
        raises("the residual is not finite", linalg[name], dense / 0, b)
        raises("A must return a view of shape [200]", linalg[name], function() end, b)
        raises("their shapes are [200, 200] and [3]", linalg[name], a, { 1, 2, 3 })
      end
    end)

    it("takes as many iterations of cg as the matrix has distinct eigenvalues", function()
      local weights = kk.arange(0, 599, on):reshape { 20, 30 } % 5 + 1
      local x, outcome = linalg.cg(function(v) return v * weights end, kk.full({ 20, 30 }, 1.0, on))
      assert.equal(5, outcome.iterations)
      support.near(0, kk.abs(x * weights - 1):max(), 1e-12)
    end)
  end)

  describe_with(space == "cuda" and "cuFFT" or "FFTW", space, "kk.fft", function(_, on)
    numpy.agrees("solver_cases", "transforms", space)

    if space == "cuda" then
      it("inverts a large half spectrum as the CPU does, even one that no real array has", function()
        for _, case in ipairs {
          { { 2100, 1025 }, { dim = { 1, 2 } }, "complex128", 1e-12 },
          { { 2100, 1025 }, { n = 2049 }, "complex64", 1e-4 },
          { { 3, 130, 91, 61 }, { dim = { 3, 2, 4 }, n = { 91, 130, 121 } }, "complex128", 1e-12 },
        } do
          local shape, options, dtype, tolerance = table.unpack(case)
          local function part(seed)
            return kk.random(shape, { seed = seed, space = "openmp" }) - 0.5
          end
          local terms = kk.complex(part(1), part(2)):astype(dtype)
          local there, expected = terms:to "cuda", kk.fft.irfft(terms, options)
          local found = kk.fft.irfft(there, options):to "openmp"
          assert.same({ expected.dtype, expected.shape }, { found.dtype, found.shape })
          assert.is_true(kk.abs(found - expected):max() < tolerance * expected:std())
          assert.equal(terms:bytes(), there:bytes())
        end
      end)
    end

    it("goes on past the plans that it keeps", function()
      for n = 2, 80 do
        local spectrum = kk.fft.rfft(kk.full(n, 1.0, on))
        support.near({ n, n }, { spectrum[1].re, kk.abs(spectrum):sum() }, 1e-11)
      end
    end)

    it("refuses bad arguments", function()
      local v = kk.view("float64", { 0, 4 }, on)
      raises("along dimension 1 would have 0 points", kk.fft.fft, v, { dim = 1 })
      raises("give one n for each dimension", kk.fft.fft, v, { dim = { 1, 2 }, n = 4 })
      raises("dimension 2 is given twice", kk.fft.ifft, v, { dim = { 2, -1 } })
      raises("NumPy's axis is dim here", kk.fft.fft, v, { axis = 0 })
      raises("the view is complex: use kk.fft.fft", kk.fft.rfft, v:astype "complex64")
      raises("out of memory", kk.fft.fft, kk.view("float64", 4, on), { n = 1 << 44 })
      raises("n must be at least 1", kk.fft.fftfreq, 0)
    end)
  end)
end

support.describe_on("opencl", "kk.linalg", function(_, on)
  it("solves small systems, and sends the rest elsewhere", function()
    support.near({ -4, 4.5 }, linalg.solve(kk.from({ { 1, 2 }, { 3, 4 } }, on), { 5, 6 }):totable(), 1e-14)
    raises(":to(", linalg.inv, kk.eye(33, on))
    raises(":to(", kk.fft.fft, kk.eye(3, on))
  end)
end)

describe("a solver's library, when it is absent,", function()
  it("is named by its package", function()
    local code = 'kk.default_space "serial" print(select(2, pcall(%s, kk.eye(3))))'
    support.contains(shell.lua(code:format "kk.fft.fft", shell.with_broken_library "libfftw3.so.3"), "libfftw3-double3")
    support.contains(
      shell.lua(code:format "kk.linalg.inv", shell.with_broken_library "libopenblas.so.0"),
      "libopenblas0"
    )
  end)
end)
