-- Kernels for batches of small matrices: Gaussian elimination with partial pivoting, and Cholesky's form of it.
-- Each iteration has one matrix in scratch, and each lane has a row.
local _ENV = require "kokkos.standard"
local batches = require "kokkos.linalg.batches"
local kk = require("kokkos.core").api
local lanes = require "kokkos.linalg.lanes"
local size = lanes.size

local elimination = {}

-- Of the right sides that go with a matrix at once.
local MOST_COLUMNS = 32

-- Copies a matrix to the columns after `before`. Gives whether it is finite.
---@return boolean
local function load(team, w, matrix, before, rows, columns)
  return team.sum(columns, function(j)
    local zero = 0.0
    for i = 1, rows do
      w[i][before + j] = matrix[i][j]
      zero = zero + size(matrix[i][j] * 0.0)
    end
    return zero
  end) == 0
end

-- Makes the first n columns triangular. Gives the sign of the rows' order, or 0 if they are singular.
---@return number
local function eliminate(team, w, n, width)
  local sign = 1.0
  for k = 1, n do
    local largest, pivot = team.greatest(n, function(i)
      return i >= k and size(w[i][k]) or -1.0
    end)
    if largest == 0 then
      return 0.0
    elseif pivot ~= k then
      sign = -sign
      -- With a lane for each column, 32 rows and a right side would take a team of 64.
      team.pick(k + 1, n, pivot, function(i)
        team.each(n, function(first)
          for j = first, width, n do
            w[k][j], w[i][j] = w[i][j], w[k][j]
          end
        end)
      end)
    end
    team.each(n, function(i)
      if i > k then
        local factor = w[i][k] / w[k][k]
        team.update(k + 1, width, function(j) return w[i][j] - factor * w[k][j] end, function(j, x) w[i][j] = x end)
      end
    end)
  end
  return sign
end

---@param a kokkos.View
---@param b kokkos.View
---@param x kokkos.View
---@return integer?
local function solve_into(a, b, x)
  local team, n, columns = lanes.suiting(a, 8), a:extent(2), b:extent(3)
  return lanes.first_failure(a, function(place)
    local w, solution = kk.scratch(a.dtype, { n, lanes.padded(n + columns) }), x[place]
    if
      not (load(team, w, a[place], 0, n, n) and load(team, w, b[place], n, n, columns))
      or eliminate(team, w, n, n + columns) == 0
    then
      return false
    end
    for k = n, 2, -1 do
      team.each(n, function(i)
        if i < k then
          local factor = w[i][k] / w[k][k]
          for j = n + 1, n + columns do
            w[i][j] = w[i][j] - factor * w[k][j]
          end
        end
      end)
    end
    team.each(n, function(i)
      for j = 1, columns do
        solution[i][j] = w[i][n + j] / w[i][i]
      end
    end)
    return true
  end)
end

function elimination.solve(a, b)
  local x = batches.new(a, a.dtype, b:extent(2), b:extent(3))
  for first = 1, b:extent(3), MOST_COLUMNS do
    local some = { {}, {}, { first, math.min(first + MOST_COLUMNS - 1, b:extent(3)) } }
    local sides <close> = b[some]
    local solutions <close> = x[some]
    local failed = solve_into(a, sides, solutions)
    if failed then
      return failed
    end
  end
  return nil, x
end

local STEP = 2 ^ 32

-- Takes powers of STEP out of x, and counts them.
---@param steps integer
---@return any, integer
local function moderated(x, steps)
  while size(x) > STEP and size(x) < math.huge do
    x, steps = x / STEP, steps + 1
  end
  while size(x) < 1 / STEP and size(x) > 0 do
    x, steps = x * STEP, steps - 1
  end
  return x, steps
end

-- Of the diagonal. It overflows or vanishes only if the whole product does.
---@return any
local function product_of(w, n)
  local product, steps = moderated(w[1][1], 0)
  for k = 2, n do
    local factor, with_factor = moderated(w[k][k], steps)
    product, steps = moderated(product * factor, with_factor)
  end
  for _ = 1, math.abs(steps) do
    product = product / (steps > 0 and 1 / STEP or STEP)
  end
  return product
end

function elimination.det(a)
  local team, n, determinants = lanes.suiting(a, 8), a:extent(2), batches.new(a, a.dtype)
  return lanes.first_failure(a, function(place)
    local w = kk.scratch(a.dtype, { n, lanes.padded(n) })
    if not load(team, w, a[place], 0, n, n) then
      return false
    end
    local sign = eliminate(team, w, n, n)
    determinants[place] = sign == 0 and 0 or sign * product_of(w, n)
    return true
  end), determinants
end

function elimination.cholesky(a)
  local team, n = lanes.suiting(a, 3), a:extent(2)
  local factors = batches.new(a, a.dtype, n, n)
  return lanes.first_failure(a, function(place)
    local w, matrix, factor = kk.scratch(a.dtype, { n, lanes.padded(n) }), a[place], factors[place]
    team.each(n, function(j)
      for i = j, n do
        w[i][j] = matrix[i][j]
      end
    end)
    for k = 1, n do
      team.each(n, function(i)
        if i >= k then
          local rest = w[i][k]
          for j = 1, k - 1 do
            rest = rest - w[i][j] * kk.conj(w[k][j])
          end
          w[i][k] = rest
        end
      end)
      local square = w[k][k]
      if not (kk.real(square) > 0 and size(square) * 0.0 == 0) then
        return false
      end
      local root = math.sqrt(kk.real(square))
      team.each(n, function(i)
        if i >= k then
          w[i][k] = i == k and root or w[i][k] / root
        end
      end)
    end
    team.each(n, function(j)
      for i = 1, n do
        factor[i][j] = w[i][j]
      end
    end)
    return true
  end), factors
end

return elimination
