-- Dense and sparse products: shapes, layouts, errors, and the libraries behind them.
local kk = require "kokkos"
local shell = require "spec.support.shell"
local support = require "spec.support"

local near, raises = support.near, support.raises
local NAN = 0 / 0

local function times(a, b)
  return a * b
end

support.on_each_space("linear algebra", function(space, on)
  it("shows both shapes when they do not match", function()
    local a = kk.view("float64", { 2, 3 }, on)
    raises("kk.matmul: shapes [2, 3] and [2, 3] cannot be multiplied", kk.matmul, a, a)
    raises("kk.dot: shapes [3] and [2] cannot", kk.dot, a[1], a:subview(kk.ALL, 1))
    raises("each must be a vector or a matrix", kk.dot, a:reshape { 1, 2, 3 }, a[1])
    raises("the batches do not broadcast", kk.matmul, a:reshape { 2, 1, 3 }, kk.stack { a, a, a }:reshape { 3, 3, 2 })
  end)

  it("of floats equal those of integers, at every remainder and in every layout #vectors", function()
    local seed = 0
    local function whole_numbers(shape)
      seed = seed + 1
      return (kk.random(shape, { seed = seed, space = space }) * 9 - 4):astype "int64"
    end
    -- The same elements: as they are, by columns, and as every other one of a larger view.
    local function layouts(matrix, dtype)
      local dense = matrix:astype(dtype)
      local spaced = kk.stack({ dense, dense + 1 }, { dim = 3 })[":, :, 1"]
      local column = kk.concat({ dense, dense + 1 }, { dim = 2 })[":, 1:" .. matrix:extent(2)]
      return { dense, dense:transpose():clone():transpose(), spaced, column }
    end
    local sizes = { { 9, 9001, 1 }, { 1, 4100, 37 }, { 3000, 70, 1 }, { 1, 70, 3000 }, { 300, 65, 64 }, { 70, 130, 127 }, { 13, 601, 530 }, { 7, 9000, 3 }, { 5, 300001, 1 }, { 9, 30011, 7 }, { 60, 9001, 33 }, { 100, 300, 257 } }
    for n = 1, 130 do
      sizes[#sizes + 1] = { 1 + n % 9, 1 + n % 19, n }
      sizes[#sizes + 1] = { 1 + n % 11, n, 1 }
      sizes[#sizes + 1] = { 2 + n % 13, 130, 128 + n }
    end
    for place, size in ipairs(sizes) do
      local a, b = whole_numbers { size[1], size[2] }, whole_numbers { size[2], size[3] }
      local expected, dtype = kk.matmul(a, b), place % 3 == 0 and "float32" or "float64"
      for _, left in ipairs(layouts(a, dtype)) do
        for _, right in ipairs(layouts(b, dtype)) do
          assert.equal(0, kk.abs(kk.matmul(left, right) - expected):max(), table.concat(size, " "))
        end
      end
    end
  end)

  it("adds up the terms of a deep complex product, and of a batch of rows", function()
    local tall = kk.complex(kk.random({ 100003, 3 }, on), kk.random({ 100003, 3 }, on))
    local terms = tall:reshape { #tall, 3, 1 } * tall:reshape { #tall, 1, 3 }
    near(0, kk.abs(kk.matmul(tall:transpose(), tall) - terms:sum { dim = 1 }):max() / #tall, 1e-12)
    for _, side in ipairs { 3, 37, 400 } do
      local rows, matrices = kk.random({ 5, 1, side }, on), kk.random({ 5, side, side }, on)
      for _, b in ipairs { matrices, matrices:transpose(1, 3, 2), kk.complex(matrices, 1) } do
        local expected = (rows:transpose(1, 3, 2) * b):sum { dim = 2, keepdims = true }
        near(0, kk.abs(kk.matmul(rows, b) - expected):max(), 1e-10)
      end
    end
  end)

  it("does not read what its result's memory held before", function()
    local A = kk.sparse({ 2 }, { 1 }, 3, { 200, 200 }, on)
    for _, x in ipairs { kk.view("float64", 200, on):fill(1), kk.view("float64", { 200, 200 }, on):fill(1) } do
      for _, matrix in ipairs { A, A:todense() } do
        x:clone():fill(NAN):close()
        assert.equal(3 * x.size // 200, kk.matmul(matrix, x):sum())
      end
    end
  end)

  it("has sparse matrices that describe themselves, move and close", function()
    local A = kk.sparse({ 1, 2, 1 }, { 3, 1, 3 }, { 1, 2, 4 }, { 2, 3 }, on)
    assert.same({ { 2, 3 }, 2, "float64", space }, { A.shape, A.nnz, A.dtype, A.space })
    assert.equal("sparse matrix float64 [2, 3] with 2 stored", tostring(A))
    local moved = A:to "serial"
    local x = kk.from({ 1, 2, 3 }, on)
    raises("A * x: shapes [2, 3] and [2] cannot be multiplied", times, A, x:subview { 1, 2 })
    raises("multiplies a view on its right, and these are 2 and a kokkos.sparse", times, 2, A)
    A:close()
    raises("closed sparse matrix", times, A, x)
    assert.same({ 15, 2 }, (moved:to(space) * x):totable())
    moved:close()
  end)

  it("names a triplet that is out of place", function()
    raises(
      "triplet 2 is at row 3 and column 1, which is no place in shape [2, 2]",
      kk.sparse,
      { 1, 3 },
      { 1, 1 },
      1,
      { 2, 2 },
      on
    )
    raises("row 1 and column 0", kk.sparse, { 1 }, { 0 }, 1, { 2, 2 }, on)
    raises("row 1.5", kk.sparse, { 1.5 }, { 1 }, 1, { 2, 2 }, on)
    raises("not of shapes [1], [2] and [1]", kk.sparse, { 1 }, { 1, 2 }, { 1 }, { 2, 2 }, on)
    raises("two extents", kk.sparse, {}, {}, {}, 3, on)
  end)
end)

describe("the linear algebra libraries", function()
  it("load on first use, and a missing one is named", function()
    local code = [[
      local function loaded() return io.open("/proc/self/maps"):read("a"):find "blas" ~= nil end
      local v = kk.from({ 1, 2 }, { space = "openmp" }) * 2
      print(loaded(), pcall(kk.dot, v, v))
    ]]
    assert.equal("false\ttrue\t20.0\n", shell.lua(code))
    support.contains(shell.lua(code, shell.with_broken_library "libopenblas.so.0"), "install libopenblas0")
  end)

  it("start no threads, and raise where address space is short #unsanitized", function()
    local code = [[
      local kk = require "kokkos"
      local function threads() return io.open("/proc/self/status"):read("a"):match "Threads:%s*(%d+)" end
      local a = kk.view("complex128", { 600, 600 }, { space = "openmp" })
      local before = threads()
      print(select(2, pcall(kk.matmul, a, a)), threads() == before)
    ]]
    local limited = {
      "sh", "-c", 'ulimit -v 900000; exec lua5.4 -e "$0"', code, env = { OMP_NUM_THREADS = 8 },
    }
    assert.matches("OpenBLAS needs .*\ttrue\n", shell.output(limited))
  end)

  it("lose a sparse matrix to kk.finalize", function()
    local code = "local A = kk.sparse({ 1 }, { 1 }, 1, { 1, 1 }) kk.finalize() print(kk.memory().used, pcall(A.todense, A))"
    support.contains(shell.lua(code), "0\tfalse\tA:todense: A is a closed sparse matrix")
  end)
end)

-- Only the GPU's scans have ever counted in 32 bits, and these take 32 GiB.
