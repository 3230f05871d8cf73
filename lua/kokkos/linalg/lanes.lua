-- How the kernels for small matrices go over a row or a column: shared among a team, or as a plain loop, for
-- a matrix so small that one thread does better with all of it.
local _ENV = require "kokkos.standard"
local arguments = require "kokkos.arrays.arguments"
local kk = require("kokkos.core").api

---@class kokkos.linalg.Lanes
---@field each fun(n: integer, f: fun(i: integer))
---@field sum fun(n: integer, f: fun(i: integer): any): any
---@field greatest fun(n: integer, f: fun(i: integer): number): number, integer With its place. NaN wins.
---@field pick fun(first: integer, last: integer, place: integer, f: fun(i: integer)) Calls `f(place)`, for a place in that range.
---@field update fun(first: integer, last: integer, find: (fun(i: integer): any, any), put: fun(i: integer, a: any, b: any))
---One lane's loop of `put(i, find(i))`, whose turns are independent.

local lanes = {}

---@type kokkos.linalg.Lanes
local SHARED = {
  each = kk.parallel_for,
  sum = kk.parallel_reduce,
  greatest = function(n, f)
    return kk.parallel_reduce(n, f, { op = "maxloc" })
  end,
  pick = function(_, _, place, f)
    f(place)
  end,
  -- A GPU's thread would otherwise wait for each turn's loads, since they might read the last turn's stores.
  update = function(first, last, find, put)
    for i = first, last - 3, 4 do
      local a1, b1 = find(i)
      local a2, b2 = find(i + 1)
      local a3, b3 = find(i + 2)
      local a4, b4 = find(i + 3)
      put(i, a1, b1)
      put(i + 1, a2, b2)
      put(i + 2, a3, b3)
      put(i + 3, a4, b4)
    end
    for i = last + 1 - math.max(0, last + 1 - first) % 4, last do
      put(i, find(i))
    end
  end,
}

---@type kokkos.linalg.Lanes
local ALONE = {
  each = function(n, f)
    for i = 1, n do
      f(i)
    end
  end,
  sum = function(n, f)
    local total = f(1)
    for i = 2, n do
      total = total + f(i)
    end
    return total
  end,
  greatest = function(n, f)
    local best, place = f(1), 1
    for i = 2, n do
      local value = f(i)
      if value > best or value ~= value then
        best, place = value, i
      end
    end
    return best, place
  end,
  -- Once this is unrolled, every index is a constant, and the matrix can stay in registers.
  pick = function(first, last, place, f)
    for i = first, last do
      if i == place then
        f(i)
      end
    end
  end,
  update = function(first, last, find, put)
    for i = first, last do
      put(i, find(i))
    end
  end,
}

---@param list kokkos.View
---@param largest_alone integer The longest side at which one thread of a Hopper GPU is the quicker.
---@return kokkos.linalg.Lanes
function lanes.suiting(list, largest_alone)
  return (arguments.is_on_host(list) or math.max(list:extent(2), list:extent(3)) <= largest_alone) and ALONE or SHARED
end

-- Gives the first place in the list for which `succeeds` gives false; and if it gives a number too, the least of those.
---@param list kokkos.View
---@param succeeds fun(place: integer): boolean, number?
---@return integer?, number?
function lanes.first_failure(list, succeeds)
  local count, is_single = #list, list.dtype == "float32" or list.dtype == "complex64"
  local function verdict(place, has_succeeded, ...)
    return has_succeeded and count + 1 or place, ...
  end
  local first, least = kk.parallel_reduce("kk.linalg", count, function(place)
    return verdict(place, succeeds(place))
  end, { op = "min", checked = false, precision = is_single and "float32" or "float64" })
  return first <= count and first or nil, least
end

-- As large as a number's size, to within a factor of two, and quicker to find.
---@param x any
---@return number
function lanes.size(x)
  return math.abs(kk.real(x)) + math.abs(kk.imag(x))
end

-- The square of its size.
---@param x any
---@return number
function lanes.square(x)
  return kk.real(kk.conj(x) * x)
end

-- The length to give a row of scratch. An odd one puts each row in another bank of a GPU's shared memory.
---@param length integer
---@return integer
function lanes.padded(length)
  return length | 1
end

return lanes
