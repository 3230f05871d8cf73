-- A matrix product through tiles in scratch, which is shared memory on a GPU. Each nested call ends before
-- the next statement, so there is no barrier to write. kk.matmul is the fast way to multiply.
--
-- usage: kkrun examples/tiled_product.lua [side]
local kk = require "kokkos"

local n, TILE = math.tointeger(arg[1]) or 500, 16
local a, b = kk.random({ n, n }, { seed = 1 }), kk.random({ n, n }, { seed = 2 })
local c, tiles = kk.view("float64", { n, n }), (n + TILE - 1) // TILE

local function element(matrix, i, j)
  return i <= n and j <= n and matrix[i][j] or 0.0
end

kk.parallel_for("tiled product", { tiles, tiles }, function(row, column)
  local tile, top, left = { TILE, TILE }, (row - 1) * TILE, (column - 1) * TILE
  local of_a, of_b = kk.scratch("float64", tile), kk.scratch("float64", tile)
  local sums = kk.scratch("float64", tile)
  for start = 0, n - 1, TILE do
    kk.parallel_for(tile, function(i, j)
      of_a[i][j], of_b[i][j] = element(a, top + i, start + j), element(b, start + i, left + j)
    end)
    kk.parallel_for(tile, function(i, j)
      local sum = sums[i][j]
      for k = 1, TILE do
        sum = sum + of_a[i][k] * of_b[k][j]
      end
      sums[i][j] = sum
    end)
  end
  kk.parallel_for({ math.min(TILE, n - top), math.min(TILE, n - left) }, function(i, j)
    c[top + i][left + j] = sums[i][j]
  end)
end)

print(("largest difference from kk.matmul: %.1e"):format(kk.abs(c - kk.matmul(a, b)):max()))
