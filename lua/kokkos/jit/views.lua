-- Views in kernels: rows, elements and their checks.
local _ENV = require "kokkos.standard"
local operators = require "kokkos.jit.operators"
local values = require "kokkos.jit.values"
local of = values.of

local views = {}

-- The C type, and the range of the integer dtypes narrower than Lua's integers.
views.DTYPES = {
  float64 = { "double" },
  float32 = { "float" },
  bool = { "u8" },
  int64 = { "i64" },
  uint64 = { "u64" },
  int8 = { "signed char", -0x80, 0x7f },
  int16 = { "short", -0x8000, 0x7fff },
  int32 = { "int", -0x80000000, 0x7fffffff },
  uint8 = { "u8", 0, 0xff },
  uint16 = { "u16", 0, 0xffff },
  uint32 = { "u32", 0, 0xffffffff },
}

---@param view kokkos.jit.Value
---@return integer
function views.rank(view)
  return view.capture.rank - view.depth
end

---@param view kokkos.jit.Value
---@param dimension integer
---@return string
function views.extent(view, dimension)
  return ("a%d_extent%d"):format(view.capture.number, view.depth + dimension)
end

-- Where the range's own bounds prove a check, it is left out of the kernel's `proven` form.
---@param b kokkos.jit.Builder
---@param view kokkos.jit.Value
---@param index kokkos.jit.Value
local function check_bounds(b, view, index)
  local extent, unless = views.extent(view, 1), ""
  if index.dimension then
    local key, offset = index.dimension .. extent, index.offset --[[@as integer]]
    local proof = b.proofs[key]
      or { dimension = index.dimension, extent = extent, low = offset, high = offset }
    proof.low, proof.high = math.min(proof.low, offset), math.max(proof.high, offset)
    b.proofs[key], unless = proof, "!proven && "
  end
  local text = ("index {1} is out of bounds: dimension %d of %s has extent {2}"):format(
    view.depth + 1,
    view.capture.name
  )
  b:fail_if(("%s(u64)%s - 1 >= (u64)%s"):format(unless, index.code, extent), text, index, extent)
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
  index = operators.as_integer(b, index, "an index must be an integer, not {1}")
  if b.request.checked and not trusted then
    check_bounds(b, view, index)
  end
  local capture, depth = view.capture, view.depth + 1
  capture.irregular = capture.irregular or index.dimension ~= depth or index.offset ~= 0
  local stride = depth == capture.rank and capture.contiguous and "1"
    or ("a%d_stride%d"):format(capture.number, depth)
  local code = ("(%s + (%s - 1) * %s)"):format(view.code, index.code, stride)
  return { kind = "view", id = capture.number .. "." .. depth, capture = capture, depth = depth, code = code }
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

---@param element kokkos.jit.Value
---@return string
function views.place(element)
  element.capture.irregular = true
  return ("a%d[%s]"):format(element.capture.number, element.code)
end

-- The Lua value of a C expression of that dtype.
---@param dtype kokkos.Dtype
---@param code string
---@return kokkos.jit.Value
function views.widen(dtype, code)
  if dtype == "bool" then
    return of("bool", "%s != 0", code)
  end
  return dtype:find "^float" and of("float", "(double)%s", code) or of("int", "(i64)%s", code)
end

---@param element kokkos.jit.Value
---@return kokkos.jit.Value
function views.load(element)
  return views.widen(element.capture.dtype, views.place(element))
end

-- Checks that the element can hold the value, and gives it as a C expression of the element's type.
---@param b kokkos.jit.Builder
---@param element kokkos.jit.Value
---@param value kokkos.jit.Value
---@return string
function views.narrow(b, element, value)
  local dtype, name = element.capture.dtype, element.capture.name
  local c_type, lowest, highest = table.unpack(views.DTYPES[dtype])
  local misfit = ("%s is %s, which cannot hold {1}"):format(name, dtype)
  if values.lua_type(value) ~= (dtype == "bool" and "boolean" or "number") then
    b:mismatch("%s is %s, which cannot hold a %s value", name, dtype, values.lua_type(value))
  elseif dtype:find "^float" then
    return ("(%s)%s"):format(c_type, operators.as_float(value))
  elseif dtype == "uint64" and value.kind == "float" then
    b:fail_if(("!kk_is_unsigned(%s)"):format(value.code), misfit, value)
  elseif dtype ~= "bool" then
    value = operators.as_integer(b, value, misfit)
  end
  if lowest then
    b:fail_if(("%s < %dL || %s > %dL"):format(value.code, lowest, value.code, highest), misfit, value)
  end
  return ("(%s)%s"):format(c_type, value.code)
end

---@param b kokkos.jit.Builder
---@param element kokkos.jit.Value
---@param value kokkos.jit.Value
function views.store(b, element, value)
  element.capture.written = true
  b:emit("a%d[%s] = %s;", element.capture.number, element.code, views.narrow(b, element, value))
end

---@param b kokkos.jit.Builder
---@param view kokkos.jit.Value
---@param dimension kokkos.jit.Value
---@return kokkos.jit.Value
function views.extent_at(b, view, dimension)
  operators.need_number(b, dimension, "name a dimension with")
  local failure = ("%s has no dimension {1}"):format(view.capture.name)
  dimension = operators.as_integer(b, dimension, failure)
  local rank, choice = views.rank(view), "0"
  if not (dimension.constant and dimension.constant >= 1 and dimension.constant <= rank) then
    b:fail_if(("(u64)%s - 1 >= %d"):format(dimension.code, rank), failure, dimension)
  end
  for d = 1, rank do
    choice = ("%s == %d ? %s : %s"):format(dimension.code, d, views.extent(view, d), choice)
  end
  return of("int", "%s", choice)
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
    return { kind = "shape", id = view.id, capture = view.capture, depth = view.depth }
  elseif name ~= "size" then
    b:refuse(
      "a kernel cannot use a view's '%s': it has indexing, #, get, set, extent, size, shape, rank and dtype",
      name
    )
  end
  local product = "1L"
  for d = 1, views.rank(view) do
    product = product .. " * " .. views.extent(view, d)
  end
  return of("int", "%s", product)
end

return views
