-- Kernels for batches of small matrices: Householder's reflections for QR, and Jacobi's rotations for eigenvectors and
-- singular vectors. Each iteration has one matrix in scratch, column by column, and scaled so that no square overflows.
local _ENV = require "kokkos.standard"
local batches = require "kokkos.linalg.batches"
local kk = require("kokkos.core").api
local lanes = require "kokkos.linalg.lanes"
local rotations = require "kokkos.linalg.rotations"
local conj, square = kk.conj, lanes.square

local orthogonal = {}

-- Of the largest element, or 1 if that is 0. It is not finite if some element is not.
---@param element fun(i: integer, j: integer): any
---@return number
local function scale_of(team, element, m, n)
  local largest = team.greatest(n, function(j)
    local most = 0.0
    for i = 1, m do
      local x = element(i, j)
      most = kk.max(most, math.abs(kk.real(x)), math.abs(kk.imag(x)))
    end
    return most
  end)
  return largest == 0 and 1.0 or largest
end

-- Of the items from `first` to `last` of two columns.
---@return any
local function inner(x, y, first, last)
  local total = conj(x[first]) * y[first]
  for i = first + 1, last do
    total = total + conj(x[i]) * y[i]
  end
  return total
end

-- Takes `factor` times the k-th reflector's part from a column. The reflector is 1 at k, and `v` below that.
local function reflect(column, v, factor, k, m)
  local along = factor * (k < m and column[k] + inner(v, column, k + 1, m) or column[k])
  column[k] = column[k] - along
  for i = k + 1, m do
    column[i] = column[i] - along * v[i]
  end
end

-- The reflectors are LAPACK's, so that the signs are NumPy's.
function orthogonal.qr(a, width)
  local team, m, n = lanes.suiting(a, 1), a:extent(2), a:extent(3)
  local steps = math.min(m, n)
  local height = math.max(steps, width)
  local r, q = batches.new(a, a.dtype, height, n), batches.new(a, a.dtype, m, width)
  return lanes.first_failure(a, function(place)
    local matrix = a[place]
    local w, factors = kk.scratch(a.dtype, { n + width, lanes.padded(m) }), kk.scratch(a.dtype, steps)
    local scale = scale_of(team, function(i, j) return matrix[i][j] end, m, n)
    team.each(n, function(j)
      for i = 1, m do
        w[j][i] = matrix[i][j] / scale
      end
    end)
    for k = 1, steps do
      local v = w[k]
      -- What is left of a column may be far smaller than the matrix, so it has a scale of its own.
      local unit = team.greatest(m, function(i) return i >= k and lanes.size(v[i]) or 0.0 end)
      local head, below = v[k] / unit, team.sum(m, function(i) return i > k and square(v[i] / unit) or 0.0 end)
      if unit > 0 and (below > 0 or kk.imag(head) ~= 0) then
        local length = math.sqrt(square(head) + below)
        local diagonal = kk.real(head) < 0 and length or -length
        local factor = (diagonal - head) / diagonal
        team.each(m, function(i)
          if i >= k then
            v[i] = i == k and diagonal * unit or v[i] / unit / (head - diagonal)
          end
        end)
        team.each(n, function(j)
          if j > k then
            reflect(w[j], v, conj(factor), k, m)
          end
        end)
        factors[k] = factor
      end
    end
    team.each(n, function(j)
      for i = 1, height do
        r[place][i][j] = i <= j and w[j][i] * scale or 0
      end
    end)
    team.each(width, function(j)
      local column = w[n + j]
      column[j] = 1
      for k = math.min(j, steps), 1, -1 do
        reflect(column, w[k], factors[k], k, m)
      end
      for i = 1, m do
        q[place][i][j] = column[i]
      end
    end)
    return scale * 0.0 == 0
  end), r, q
end

-- Where the j-th of n values goes, in rising order.
---@return integer
local function rank_of(values, j, n)
  local rank = 1
  for i = 1, n do
    rank = rank + ((values[i] < values[j] or values[i] == values[j] and i < j) and 1 or 0)
  end
  return rank
end

---@param list kokkos.View
---@return number
local function epsilon_of(list)
  return batches.real_dtype(list.dtype) == "float32" and 2 ^ -23 or 2 ^ -52
end

-- A shift makes the matrix positive definite. Its columns, once orthogonal, are then the eigenvectors.
function orthogonal.eigh(a)
  local team, n, epsilon, real = lanes.suiting(a, 6), a:extent(2), epsilon_of(a), batches.real_dtype(a.dtype)
  local values, vectors = batches.new(a, real, n), batches.new(a, a.dtype, n, n)
  local orthogonalize = rotations.suiting(a, team)
  return lanes.first_failure(a, function(place)
    local w, found, matrix = kk.scratch(a.dtype, { n, lanes.padded(n) }), kk.scratch(real, n), a[place]
    local scale = scale_of(team, function(i, j) return matrix[math.max(i, j)][math.min(i, j)] end, n, n)
    if scale * 0.0 ~= 0 then
      return false
    end
    local shift = 0.125 + 1.5 * math.sqrt(team.sum(n, function(j)
      for i = 1, n do
        w[j][i] = (i > j and matrix[i][j] or i < j and conj(matrix[j][i]) or kk.real(matrix[j][j])) / scale
      end
      return kk.real(inner(w[j], w[j], 1, n))
    end))
    team.each(n, function(j)
      w[j][j] = w[j][j] + shift
    end)
    local converged = orthogonalize(w, n, n, n, epsilon)
    -- Rayleigh's quotient has none of the shift's rounding.
    team.each(n, function(j)
      local v, value = w[j], 0.0
      local length = math.sqrt(kk.real(inner(v, v, 1, n)))
      for i = 1, n do
        v[i] = v[i] / length
        value = value + kk.real(matrix[i][i]) * square(v[i])
        for k = 1, i - 1 do
          value = value + 2.0 * kk.real(conj(v[i]) * matrix[i][k] * v[k])
        end
      end
      found[j] = value == value and value or math.huge
    end)
    team.each(n, function(j)
      local rank = rank_of(found, j, n)
      values[place][rank] = found[j]
      for i = 1, n do
        vectors[place][i][rank] = w[j][i]
      end
    end)
    return converged
  end), values, vectors
end

-- Gives `width` orthonormal columns. The given ones are orthonormal, but the last few may be negligible.
---@return kokkos.View
local function completed(columns, width)
  local count, n = #columns, columns:extent(3)
  local _, r, u = orthogonal.qr(columns, width)
  local diagonal = kk.real(r):reshape { count, 1, width * n }:subview(kk.ALL, kk.ALL, { 1, n * n, n + 1 })
  local given <close> = u:subview(kk.ALL, kk.ALL, { 1, n })
  kk.deep_copy(given, kk.where(kk.lt(diagonal, 0), -given, given))
  return u
end

-- The rotations that make A's columns orthogonal are V, and leave U S.
function orthogonal.svd(a, width)
  local team, m, n, epsilon, real =
    lanes.suiting(a, 3), a:extent(2), a:extent(3), epsilon_of(a), batches.real_dtype(a.dtype)
  local values, adjoint = batches.new(a, real, n), batches.new(a, a.dtype, n, n)
  local columns = batches.new(a, a.dtype, m, n)
  local orthogonalize = rotations.suiting(a, team)
  local failed, shortest = lanes.first_failure(a, function(place)
    local w, lengths, matrix = kk.scratch(a.dtype, { n, lanes.padded(m + n) }), kk.scratch(real, n), a[place]
    local scale = scale_of(team, function(i, j) return matrix[i][j] end, m, n)
    if scale * 0.0 ~= 0 then
      return false, 0.0
    end
    team.each(n, function(j)
      for i = 1, m do
        w[j][i] = matrix[i][j] / scale
      end
      w[j][m + j] = 1
    end)
    local converged = orthogonalize(w, n, m, m + n, epsilon)
    team.each(n, function(j)
      lengths[j] = math.sqrt(kk.real(inner(w[j], w[j], 1, m)))
    end)
    team.each(n, function(j)
      local rank, unit = n + 1 - rank_of(lengths, j, n), lengths[j] > 0 and 1.0 / lengths[j] or 0.0
      values[place][rank] = lengths[j] * scale
      for i = 1, m do
        columns[place][i][rank] = w[j][i] * unit
      end
      for i = 1, n do
        adjoint[place][rank][i] = conj(w[j][m + i])
      end
    end)
    return converged, -team.greatest(n, function(j) return -lengths[j] end)
  end)
  if not failed and width == n and shortest > epsilon then
    return nil, values, columns, adjoint
  end
  local partial <close> = columns
  if failed or width == 0 then
    return failed, values
  end
  return nil, values, completed(partial, width), adjoint
end

return orthogonal
