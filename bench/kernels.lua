-- The benchmark's Lua kernels, and its jobs of several steps. worker.lua offers them to expressions as `kernels`.
local kk = require "kokkos"

local kernels = {}

---@param a kokkos.View
---@param b kokkos.View
---@param c kokkos.View
function kernels.triad(a, b, c)
  kk.parallel_for(#c, function(i)
    c[i] = a[i] + 3 * b[i]
  end)
end

---@param a kokkos.View
---@return number
function kernels.sum(a)
  return kk.parallel_reduce(#a, function(i)
    return a[i]
  end)
end

---@param a kokkos.View
---@param b kokkos.View
---@return number
function kernels.dot(a, b)
  return kk.parallel_reduce(#a, function(i)
    return a[i] * b[i]
  end)
end

---@param a kokkos.View
---@param c kokkos.View
function kernels.stencil(a, c)
  kk.parallel_for({ { 2, #a - 1 }, { 2, #a - 1 } }, function(i, j)
    c[i][j] = 0.2 * (a[i][j] + a[i - 1][j] + a[i + 1][j] + a[i][j - 1] + a[i][j + 1])
  end)
end

---@param c kokkos.View
function kernels.mandelbrot(c)
  local n = #c
  kk.parallel_for({ n, n }, function(i, j)
    local real, imaginary, x, y, turns = 3 * (j - 1) / n - 2, 3 * (i - 1) / n - 1.5, 0.0, 0.0, 0
    while turns < 200 and x * x + y * y <= 4 do
      x, y, turns = x * x - y * y + real, 2 * x * y + imaginary, turns + 1
    end
    c[i][j] = turns
  end)
end

---@param c kokkos.View
---@param anew boolean Whether each launch gets a new closure.
function kernels.launch_1000(c, anew)
  local function make()
    return function(i)
      c[i] = 1
    end
  end
  local kept, n = make(), #c
  for _ = 1, 1000 do
    kk.parallel_for(n, anew and make() or kept)
  end
end

---@param points kokkos.View
---@return kokkos.View, kokkos.View
function kernels.nearest_on_gpu(points)
  local there <close> = points:to "cuda"
  local distances <close>, indices = kk.nearest(there)
  local _ <close> = indices
  return distances:to "openmp", indices:to "openmp"
end

-- These two close their results, so that the peak of memory is one call's.
---@param points kokkos.View
---@return integer
function kernels.sum_of_neighbours(points)
  local distances, indices = kk.nearest(points)
  local _ <close> = indices
  distances:close()
  return indices:sum()
end

---@param text kokkos.View
---@return integer
function kernels.lines_in(text)
  local positions <close> = assert(kk.line_endings(text))
  return #positions
end

-- Reads them all, and keeps one.
---@param path string
---@param name string
---@return kokkos.View
function kernels.read_column(path, name)
  local columns = assert(kk.read_csv(path))
  for other, column in pairs(columns) do
    if other ~= name then
      column:close()
    end
  end
  return columns[name]
end

-- Each row of `rows` becomes a column of the file. Gives the last, as it is read back.
---@param path string
---@param rows kokkos.View
---@return kokkos.View
function kernels.write_and_read_rows(path, rows)
  local columns, names = {}, {}
  for i = 1, #rows do
    names[i] = "c" .. i
    columns[names[i]] = rows[i]
  end
  kk.write_csv(path, columns)
  return assert(kk.read_csv(path, { columns = names }))[names[#names]]
end

---Launches that are short enough for the cost of sharing them to show.
---@param x kokkos.View
---@return number
function kernels.hundred_sums(x)
  local total = 0
  for k = 1, 100 do
    total = total + (x * k + 1):sum()
  end
  return total
end

return kernels
