-- One round of a reduction along lanes, with the meaning of kernels/arrays/reducers.hpp. An iteration
-- reduces one part of one lane, to a value and the place that it came from. A place of 0 marks a part
-- with no element.
local _ENV = require "kokkos.standard"
local dtypes = require "kokkos.jit.ir.dtypes"
local ir = require "kokkos.jit.ir"

local ZERO, ONE = ir.constant(0), ir.constant(1)

-- Elements in one turn of the loop, so that their loads are in flight together.
local AT_ONCE = 8

---@alias kokkos.jit.Lift fun(b: kokkos.jit.ArrayBuilder, x: kokkos.jit.Term, centre: fun(): kokkos.jit.Term): kokkos.jit.Term

---@class kokkos.jit.Reducer
---@field keeps "sum"|"real"|"count"|"element" What its values are.
---@field join string An operation; or, if it keeps an element, "least" or "greatest".
---@field lift kokkos.jit.Lift? From an element to a value, before that is converted.
---@field gives "place"|"is_zero"? If not the value.

---@param comparison string
---@return kokkos.jit.Lift
local function against_zero(comparison)
  return function(b, x)
    return b:compute(comparison, x, b.number(0, x.type))
  end
end

---@type kokkos.jit.Lift
local function is_number(b, x)
  return b:compute("equal", x, x)
end

---@type kokkos.jit.Lift
local function squared_distance(b, x, centre)
  local distance = b:compute("subtract", b:convert(x, "float64"), centre())
  return b:compute("multiply", distance, distance)
end

---@type table<string, kokkos.jit.Reducer>
local REDUCERS = {
  total = { keeps = "sum", join = "add" },
  product = { keeps = "sum", join = "multiply" },
  real_total = { keeps = "real", join = "add" },
  squares = { keeps = "real", join = "add", lift = squared_distance },
  least = { keeps = "element", join = "least" },
  greatest = { keeps = "element", join = "greatest" },
  place_of_least = { keeps = "element", join = "least", gives = "place" },
  place_of_greatest = { keeps = "element", join = "greatest", gives = "place" },
  count_nonzero = { keeps = "count", join = "add", lift = against_zero "not_equal" },
  count_numbers = { keeps = "count", join = "add", lift = is_number },
  all_nonzero = { keeps = "count", join = "add", lift = against_zero "equal", gives = "is_zero" },
}

---@param reducer kokkos.jit.Reducer
---@param dtype kokkos.Dtype
---@param widest_float kokkos.Dtype
---@return kokkos.Dtype
local function type_of_values(reducer, dtype, widest_float)
  if reducer.keeps == "sum" and dtypes[dtype].kind == "float" then
    return dtype == "float32" and widest_float or dtype
  end
  return reducer.keeps == "element" and dtypes[dtype].stored or reducer.keeps == "real" and "float64" or "uint64"
end

-- A NaN beats every number. Among equals, the earlier place wins.
---@param b kokkos.jit.ArrayBuilder
---@param join "least"|"greatest"
---@param held kokkos.jit.Term[] A value and its place.
---@param new kokkos.jit.Term[]
---@return kokkos.jit.Term
local function replaces(b, join, held, new)
  local function beats(x, y)
    local is_beyond = b:compute("less", join == "least" and x or y, join == "least" and y or x)
    return b:compute("or", is_beyond, b:compute("and", b:compute("not_equal", x, x), b:compute("equal", y, y)))
  end
  local ties_earlier = b:compute("and", b:compute("not", beats(held[1], new[1])), b:compute("less", new[2], held[2]))
  local wins = b:compute("or", b:compute("equal", held[2], ZERO), b:compute("or", beats(new[1], held[1]), ties_earlier))
  return b:compute("and", b:compute("not_equal", new[2], ZERO), wins)
end

---@param b kokkos.jit.ArrayBuilder
---@param reducer kokkos.jit.Reducer
---@param held kokkos.jit.Term[] A value and its place.
---@param new kokkos.jit.Term[]
---@return kokkos.jit.Term, kokkos.jit.Term
local function join(b, reducer, held, new)
  if reducer.keeps ~= "element" then
    return b:compute(reducer.join, held[1], new[1]), held[2]
  end
  local is_better = replaces(b, reducer.join --[[@as "least"]], held, new)
  return b:compute("select", is_better, new[1], held[1]), b:compute("select", is_better, new[2], held[2])
end

---@param b kokkos.jit.ArrayBuilder
---@param reducer kokkos.jit.Reducer
---@param value kokkos.jit.Term
---@param place kokkos.jit.Term
---@return kokkos.jit.Term
local function result_of(b, reducer, value, place)
  if reducer.gives then
    return reducer.gives == "place" and place or b:compute("equal", value, b.number(0, value.type))
  elseif reducer.keeps == "element" and dtypes[value.type].kind == "float" then
    local nan = ir.constant(string.unpack("d", string.pack("j", 0x7ff8 << 48)), value.type)
    return b:compute("select", b:compute("equal", place, ZERO), nan, value)
  end
  return value
end

-- Which lane and which part an iteration has. Neighbouring iterations read neighbouring memory.
---@param b kokkos.jit.ArrayBuilder
---@param item kokkos.jit.Term
---@param n table<string, kokkos.jit.Term>
---@return kokkos.jit.Term, kokkos.jit.Term
local function lane_and_part(b, item, n)
  local lanes_are_closer = b:compute("less", ONE, n.inner)
  local divisor = b:compute("select", lanes_are_closer, n.lanes, n.parts)
  local fast, slow = b:compute("remainder", item, divisor), b:compute("quotient", item, divisor)
  return b:compute("select", lanes_are_closer, fast, slow), b:compute("select", lanes_are_closer, slow, fast)
end

-- A part is a run of neighbouring elements; or, if `run` is 0, one in every so many.
---@param b kokkos.jit.ArrayBuilder
---@param part kokkos.jit.Term
---@param n table<string, kokkos.jit.Term>
---@return kokkos.jit.Term first, kokkos.jit.Term limit, kokkos.jit.Term step
local function extent_of(b, part, n)
  local is_run, start = b:compute("not_equal", n.run, ZERO), b:step(ZERO, part, n.run)
  local limit = b:compute("minimum", b:compute("shift_index", start, n.run), n.length)
  return b:compute("select", is_run, start, part),
    b:compute("select", is_run, limit, n.length),
    b:compute("select", is_run, ONE, n.parts)
end

---@param b kokkos.jit.ArrayBuilder
---@param item kokkos.jit.Term
---@param name string
---@param dtype kokkos.Dtype
---@param result_dtype kokkos.Dtype
---@param nans "skip"|"keep"
---@param widest_float kokkos.Dtype The device's.
---@param input "elements"|"parts" The second is what an earlier round has left.
return function(b, item, name, dtype, result_dtype, nans, widest_float, input)
  local reducer = REDUCERS[name]
  local type = type_of_values(reducer, dtype, widest_float)
  local lacks_result_type = result_dtype == "float64" and widest_float ~= "float64"
  local source, source_places = b:memory(input == "parts" and type or dtype), b:memory "int64"
  local centres, part_values, part_places = b:memory "float64", b:memory(type), b:memory "int64"
  local results, n = b:memory(lacks_result_type and "int64" or result_dtype), {}
  for integer in ("lanes inner outer_stride inner_stride length stride parts run"):gmatch "%S+" do
    n[integer] = b:integer()
  end
  local lane, part = lane_and_part(b, item, n)
  local start = b:step(ZERO, b:compute("quotient", lane, n.inner), n.outer_stride)
  start = b:step(start, b:compute("remainder", lane, n.inner), n.inner_stride)

  local function centre()
    return b:load(centres, lane)
  end
  local function take_in(i, value, place)
    local offset = b:step(start, i, n.stride)
    local x = b:load(source, offset)
    if input == "parts" then
      return join(b, reducer, { value, place }, { x, b:load(source_places, offset) })
    end
    local lifted = b:convert(reducer.lift and reducer.lift(b, x, centre) or x, type)
    local new_value, new_place = join(b, reducer, { value, place }, { lifted, b:compute("shift_index", i, ONE) })
    local counts = nans == "skip" and is_number(b, x, centre) or ir.constant(true)
    return b:compute("select", counts, new_value, value), b:compute("select", counts, new_place, place)
  end
  local first, limit, step = extent_of(b, part, n)
  local function take_several(i, _, value, place)
    for _ = 1, AT_ONCE do
      value, place = take_in(i, value, place)
      i = b:compute("shift_index", i, step)
    end
    return i, value, place
  end
  local last_start, stride = b:step(limit, step, ir.constant(1 - AT_ONCE)), b:step(ZERO, step, ir.constant(AT_ONCE))
  local identity = b.number(name == "product" and 1 or 0, type)
  local rest, value, place = b:loop(first, last_start, stride, take_several, first, identity, ZERO)
  value, place = b:loop(rest, limit, step, take_in, value, place)
  b.has_loops = true

  b:either(b:compute("less", ONE, n.parts), function()
    local offset = b:step(part, lane, n.parts)
    b:store(part_values, offset, value)
    if reducer.keeps == "element" then
      b:store(part_places, offset, place)
    end
  end, function()
    local result = result_of(b, reducer, value, place)
    b:store(results, lane, lacks_result_type and b:compute("bits", b:convert(result, "float32")) or result)
  end)
end
