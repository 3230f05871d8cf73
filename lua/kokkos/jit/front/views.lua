-- Views in kernels: rows, elements and their checks.
local _ENV = require "kokkos.standard"
local ir = require "kokkos.jit.ir"
local operators = require "kokkos.jit.front.operators"
local values = require "kokkos.jit.front.values"
local of = values.of

local views = {}

-- Of the integer dtypes that are narrower than Lua's integers.
local RANGES = {
  int8 = { -0x80, 0x7f },
  int16 = { -0x8000, 0x7fff },
  int32 = { -0x80000000, 0x7fffffff },
  uint8 = { 0, 0xff },
  uint16 = { 0, 0xffff },
  uint32 = { 0, 0xffffffff },
}

---@param view kokkos.jit.Value
---@return boolean
function views.holds_floats(view)
  return view.capture.dtype == "float64" or view.capture.dtype == "float32"
end

---@param view kokkos.jit.Value
---@return integer
function views.rank(view)
  return view.capture.rank - view.depth
end

---@param view kokkos.jit.Value
---@param measure "extent"|"stride"
---@param dimension integer
---@return kokkos.jit.Term
local function argument(view, measure, dimension)
  return { type = "int64", name = ("%s_%s%d"):format(view.memory.name, measure, view.depth + dimension) }
end

-- The subview at an index; at rank 0, that is one element.
---@param b kokkos.jit.Builder
---@param view kokkos.jit.Value
---@param index kokkos.jit.Value
---@param trusted boolean? The index is known to be within bounds.
---@return kokkos.jit.Value
function views.select(b, view, index, trusted)
  if views.rank(view) == 0 then
    b:mismatch("%s has rank %d, and is given more indices", view.capture.name, view.capture.rank)
  end
  operators.need_number(b, index, "index a view with")
  local place = operators.as_integer(b, index, "an index must be an integer, not {1}")
  local capture, depth = view.capture, view.depth + 1
  if b.request.checked and not trusted then
    local failure = ("index {1} is out of bounds: dimension %d of %s has extent {2}"):format(
      depth,
      capture.name
    )
    b:check_index(place, argument(view, "extent", 1), failure)
  end
  local stride = depth == capture.rank and capture.contiguous and ir.constant(1)
    or argument(view, "stride", 1)
  local offset = b:compute("offset", view.term, place, stride)
  return values.copy(view, { id = capture.number .. "." .. depth, depth = depth, term = offset })
end

-- The element at arguments[2] to arguments[last].
---@param b kokkos.jit.Builder
---@param arguments kokkos.jit.Value[]
---@param last integer
---@return kokkos.jit.Value
function views.element(b, arguments, last)
  local view = arguments[1] or values.NIL
  if view.kind ~= "view" then
    b:mismatch("expected a view, not a %s value", values.lua_type(view))
  elseif last - 1 ~= views.rank(view) then
    b:mismatch(
      "%s has rank %d and takes as many indices, not %d",
      view.capture.name,
      views.rank(view),
      math.max(0, last - 1)
    )
  end
  for i = 2, last do
    view = views.select(b, view, arguments[i])
  end
  return view
end

-- The Lua value of what such an element holds.
---@param b kokkos.jit.Builder
---@param element kokkos.jit.Value
---@param held kokkos.jit.Term
---@return kokkos.jit.Value
function views.widen(b, element, held)
  local type = element.capture.dtype == "bool" and "bool"
    or views.holds_floats(element) and "float64"
    or "int64"
  return of(b:convert(held, type))
end

---@param b kokkos.jit.Builder
---@param element kokkos.jit.Value
---@return kokkos.jit.Value
function views.load(b, element)
  return views.widen(
    b,
    element,
    b:add({ op = "load", memory = element.memory, element.term }, element.memory.type)
  )
end

-- Checks that the element can hold the value, and gives it in the element's type.
---@param b kokkos.jit.Builder
---@param element kokkos.jit.Value
---@param value kokkos.jit.Value
---@return kokkos.jit.Term
function views.narrow(b, element, value)
  local dtype, name, term = element.capture.dtype, element.capture.name, value.term
  local misfit, range = ("%s is %s, which cannot hold {1}"):format(name, dtype), RANGES[dtype]
  if values.lua_type(value) ~= (dtype == "bool" and "boolean" or "number") then
    b:mismatch("%s is %s, which cannot hold a %s value", name, dtype, values.lua_type(value))
  elseif views.holds_floats(element) then
    term = operators.as_float(b, value)
  elseif dtype == "uint64" and value.kind == "float" then
    b:fail_if(b:compute("not", b:compute("is_unsigned", term)), misfit, term)
  elseif dtype ~= "bool" then
    term = operators.as_integer(b, value, misfit)
  end
  if range then
    b:fail_if(b:compute("is_outside", term, ir.constant(range[1]), ir.constant(range[2])), misfit, term)
  end
  return b:convert(term --[[@as kokkos.jit.Term]], element.memory.type)
end

---@param b kokkos.jit.Builder
---@param element kokkos.jit.Value
---@param value kokkos.jit.Value
function views.store(b, element, value)
  element.capture.written = true
  b:add { op = "store", memory = element.memory, element.term, views.narrow(b, element, value) }
end

---@param b kokkos.jit.Builder
---@param view kokkos.jit.Value
---@param dimension kokkos.jit.Value
---@return kokkos.jit.Value
function views.extent_at(b, view, dimension)
  operators.need_number(b, dimension, "name a dimension with")
  local failure = ("%s has no dimension {1}"):format(view.capture.name)
  local place, extent = operators.as_integer(b, dimension, failure), ir.constant(0)
  b:check_index(place, ir.constant(views.rank(view)), failure)
  for d = 1, views.rank(view) do
    if place.constant == d then
      extent = argument(view, "extent", d)
    elseif not place.constant then
      extent =
        b:compute("select", b:compute("equal", place, ir.constant(d)), argument(view, "extent", d), extent)
    end
  end
  return of(extent)
end

local METHODS = { get = true, set = true, extent = true }

---@param b kokkos.jit.Builder
---@param view kokkos.jit.Value
---@param name string
---@return kokkos.jit.Value
function views.member(b, view, name)
  if METHODS[name] then
    return { kind = "builtin", id = "view." .. name }
  elseif name == "rank" or name == "dtype" then
    return values.constant(name == "rank" and views.rank(view) or view.capture.dtype)
  elseif name == "shape" then
    return { kind = "shape", id = view.id, capture = view.capture, memory = view.memory, depth = view.depth }
  elseif name ~= "size" then
    b:refuse(
      "a kernel cannot use a view's '%s': it has indexing, #, get, set, extent, size, shape, rank and dtype",
      name
    )
  end
  local product = ir.constant(1)
  for d = 1, views.rank(view) do
    product = b:compute("multiply", product, argument(view, "extent", d))
  end
  return of(product)
end

return views
