-- One-sided Jacobi, within a kernel: it turns pairs of the n columns of `w` until their first m items are orthogonal.
-- All `length` items of a column turn alike.
local _ENV = require "kokkos.standard"
local kk = require("kokkos.core").api
local lanes = require "kokkos.linalg.lanes"
local conj, square = kk.conj, lanes.square

local rotations = {}

-- Rotations converge in a fifth of these.
local MOST_SWEEPS = 60
-- With few matrices, a GPU has threads to spare, and so many share a pair of columns.
local FEW_MATRICES, LONG_COLUMN, SHARERS = 256, 16, 8

-- The columns pair off as in a round-robin tournament, so that a round's pairs are independent.
---@return any, any
local function columns_of(w, n, round, pair)
  local rounds, reach = n - 1 + n % 2, pair - 1 + n % 2
  local p, q = round + reach, reach == 0 and n or round - reach
  return w[p > rounds and p - rounds or p], w[q < 1 and q + rounds or q]
end

-- Of the items from `start` to m, in steps: each column's square, and their inner product.
---@return number, number, any
local function products_of(x, y, start, m, step)
  local first, second, across = square(x[start]), square(y[start]), conj(x[start]) * y[start]
  for i = start + step, m, step do
    first, second, across = first + square(x[i]), second + square(y[i]), across + conj(x[i]) * y[i]
  end
  return first, second, across
end

---@return boolean
local function is_orthogonal(first, second, across, m, epsilon)
  return square(across) <= m * epsilon * epsilon * first * second or math.min(first, second) < 1e-4 * epsilon * epsilon
end

---@return number cosine, any sine
local function angle_for(first, second, across)
  local half = 0.5 * (second - first)
  local radius = math.sqrt(half * half + square(across))
  local tangent = across / (half < 0 and half - radius or half + radius)
  local cosine = 1.0 / math.sqrt(1.0 + square(tangent))
  return cosine, cosine * tangent
end

---@return any, any
local function turned(x, y, cosine, sine)
  return cosine * x - conj(sine) * y, sine * x + cosine * y
end

---@param play fun(round: integer): number Gives how many pairs it has turned.
---@return boolean converged
local function sweep(n, play)
  for _ = 1, MOST_SWEEPS do
    local count = 0.0
    for round = 1, n > 1 and n - 1 + n % 2 or 0 do
      count = count + play(round)
    end
    if count == 0 then
      return true
    end
  end
  return false
end

---@return boolean converged
local function with_a_lane_to_a_pair(team, w, n, m, length, epsilon)
  return sweep(n, function(round)
    return team.sum(math.max(1, n // 2), function(pair)
      local x, y = columns_of(w, n, round, pair)
      local first, second, across = products_of(x, y, 1, m, 1)
      if is_orthogonal(first, second, across, m, epsilon) then
        return 0.0
      end
      local cosine, sine = angle_for(first, second, across)
      team.update(1, length, function(i)
        return turned(x[i], y[i], cosine, sine)
      end, function(i, a, b)
        x[i], y[i] = a, b
      end)
      return 1.0
    end)
  end)
end

---@return boolean converged
local function with_shared_pairs(dtype, w, n, m, length, epsilon)
  local parts, angles = kk.scratch(dtype, { 3, SHARERS, n // 2 | 1 }), kk.scratch(dtype, { 2, n // 2 })
  return sweep(n, function(round)
    kk.parallel_for({ n // 2, SHARERS }, function(pair, k)
      local x, y = columns_of(w, n, round, pair)
      parts[1][k][pair], parts[2][k][pair], parts[3][k][pair] = products_of(x, y, k, m, SHARERS)
    end)
    local count = kk.parallel_reduce(n // 2, function(pair)
      local first, second, across = kk.real(parts[1][1][pair]), kk.real(parts[2][1][pair]), parts[3][1][pair]
      for k = 2, SHARERS do
        first, second = first + kk.real(parts[1][k][pair]), second + kk.real(parts[2][k][pair])
        across = across + parts[3][k][pair]
      end
      if is_orthogonal(first, second, across, m, epsilon) then
        angles[1][pair], angles[2][pair] = 1, 0
        return 0.0
      end
      angles[1][pair], angles[2][pair] = angle_for(first, second, across)
      return 1.0
    end)
    if count > 0 then
      kk.parallel_for({ n // 2, 4 * SHARERS }, function(pair, k)
        local x, y = columns_of(w, n, round, pair)
        local cosine, sine = kk.real(angles[1][pair]), angles[2][pair]
        for i = k, length, 4 * SHARERS do
          x[i], y[i] = turned(x[i], y[i], cosine, sine)
        end
      end)
    end
    return count
  end)
end

-- The function gives whether the rotations have converged.
---@param list kokkos.View Of tall or square matrices.
---@param team kokkos.linalg.Lanes
---@return fun(w: any, n: integer, m: integer, length: integer, epsilon: number): boolean
function rotations.suiting(list, team)
  local dtype = list.dtype
  if list.space == "cuda" and #list <= FEW_MATRICES and list:extent(3) >= LONG_COLUMN then
    return function(w, n, m, length, epsilon)
      return with_shared_pairs(dtype, w, n, m, length, epsilon)
    end
  end
  return function(w, n, m, length, epsilon)
    return with_a_lane_to_a_pair(team, w, n, m, length, epsilon)
  end
end

return rotations
