-- Seeded random programs of array operations, kernels, closes, collections and reads. What a program
-- does depends on its seed and on shapes and dtypes alone, so it can be run with fusion on and off.
--
-- Sums are only taken of small whole numbers, so that their order cannot matter.
local kk = require "kokkos"
local support = require "spec.support"

local SLOTS = 10
local SHAPES = {
  { { 300 }, { 1 }, {} },
  { { 19, 23 }, { 23 }, { 19, 1 }, { 23, 19 } },
  { { 20, 20 }, { 20 }, { 20, 1 }, { 400 } },
  { { 6, 64 }, { 64 }, { 6, 1 } },
  { { 5, 8, 9 }, { 8, 9 }, { 5, 1, 9 }, { 9 } },
  { { 3, 4, 2, 16 }, { 4, 1, 16 }, { 3, 1, 1, 1 } },
  { { 150, 3 }, { 3 }, { 150, 1 } },
  { { 260, 520 }, { 520 }, { 260, 1 } },
  { { 140000 }, {} },
}
local random = math.random

local function pick(list)
  return list[random(#list)]
end

local function text_of(view)
  if view.dtype:find "float" then
    view = kk.where(kk.isnan(view), 12345.5, view) -- a NaN's bits are the compiler's choice
  end
  return ("%s [%s] %s"):format(view.dtype, table.concat(view.shape, ","), view:bytes())
end

local function any_dtype()
  return random(3) > 1 and "float64" or pick(support.dtypes)
end

local function fresh(program, shape)
  local numbers = kk.random(shape or pick(program.shapes), { seed = random(1000), space = program.space })
  local view = (numbers * 20 - (random(2) == 1 and 10 or 0))
  local dtype = any_dtype()
  view = dtype == "bool" and kk.gt(view, 5) or (dtype:find "^u" and kk.abs(view) or view):astype(dtype)
  return random(6) == 1 and view:clone { layout = "left" } or view
end

local function any_view(program)
  local slot = random(SLOTS)
  program.views[slot] = program.views[slot] or fresh(program)
  return program.views[slot]
end

-- A part of the view that has these extents, wherever it fits.
local function window(view, shape)
  local slice = {}
  for d, extent in ipairs(shape) do
    local step = 2 * extent <= view:extent(d) + 1 and random(4) == 1 and 2 or 1
    local span = (extent - 1) * step
    local first = random(view:extent(d) - span)
    slice[d] = random(8) == 1 and { first + span, first, -step } or { first, first + span, step }
  end
  return view:subview(table.unpack(slice))
end

local function fits(view, shape)
  local does = view.rank == #shape
  for d, extent in ipairs(shape) do
    does = does and view:extent(d) >= extent
  end
  return does
end

local function broadcasts(view, shape)
  local does = view.rank <= #shape
  for d = 1, view.rank do
    does = does and (view:extent(d) == 1 or view:extent(d) == shape[#shape - view.rank + d])
  end
  return does
end

-- Something that broadcasts to the shape.
local function operand(program, shape)
  for _ = 1, 6 do
    local view = any_view(program)
    view = view.rank == 2 and random(8) == 1 and view:transpose() or view
    if fits(view, shape) then
      return window(view, shape)
    elseif broadcasts(view, shape) then
      return view
    end
  end
  return fresh(program, shape)
end

local function whole_numbers(view)
  return view.dtype:find "float" and kk.floor(kk.clip(view, -9, 9)) or view
end

local function statistic(view, options)
  local name = pick { "sum", "sum", "max", "min", "mean", "any", "all", "argmax" }
  local subject = (name == "sum" or name == "mean") and whole_numbers(view) or view
  if name == "mean" and not view.dtype:find "float" then
    subject = subject:astype "float64" % 8
  end
  local result = subject[name](subject, options)
  local is_float = type(result) == "userdata" and result.dtype:find "float" or math.type(result) == "float"
  return is_float and result + 0.0 or result -- either zero may be the least
end

local BINARY = {
  function(a, b) return a + b end,
  function(a, b) return a + b end,
  function(a, b) return a * b end,
  function(a, b) return a / b end,
  function(a, b) return a - b end,
  function(a, b) return a // b end,
  function(a, b) return a ^ b end,
  function(a, b) return kk.where(kk.lt(a, b), a, b) end,
  kk.maximum,
  kk.ge,
  kk.hypot,
}
local UNARY = {
  function(a) return a ^ 2 end,
  function(a) return a % 3 end,
  function(a) return a:clone() end,
  function(a) return a:astype(pick { "float32", "float64", "bool" }) end,
  function(a) return a.rank > 0 and a + statistic(a, { dim = pick { -1, -1, 1 }, keepdims = true }) or a end,
  kk.sqrt,
  kk.abs,
  kk.sin,
  kk.round,
  kk.sign,
}

local function expression(program, shape, depth)
  if depth == 0 then
    return operand(program, shape)
  end
  local a, choice = expression(program, shape, depth - 1), random(10)
  if choice <= 2 then
    return pick(UNARY)(a)
  elseif choice <= 4 then
    return pick(BINARY)(a, pick { 2, 0.5, 3, 1.25 })
  end
  return pick(BINARY)(a, expression(program, shape, random(0, depth - 1)))
end

local function smaller(shape)
  for d, extent in ipairs(shape) do
    shape[d] = pick { extent, extent, math.max(1, extent - 2), random(extent), 1 }
  end
  return shape
end

local function keep(program, view)
  program.views[random(SLOTS)] = view
end

local function tamed(view, dtype)
  return dtype:find "int" and kk.where(kk.lt(kk.abs(view), 100), kk.abs(view), 1) or view
end

local function compute(program)
  keep(program, expression(program, any_view(program).shape, random(3)))
end

local function assign(program)
  local view = any_view(program)
  local shape = random(3) == 1 and view.shape or smaller(view.shape)
  local part = window(view, shape)
  part:assign(random(6) == 1 and random(9) or tamed(expression(program, shape, random(0, 3)), view.dtype))
end

local function update(program)
  local view = any_view(program)
  view:assign(tamed(view * 0.5 + expression(program, view.shape, random(0, 2)), view.dtype))
end

local function reduce(program)
  local view = expression(program, any_view(program).shape, random(0, 2))
  local dims = {}
  for d = 1, view.rank do
    dims[#dims + 1] = random(2) == 1 and d or nil
  end
  local result = statistic(view, { dim = dims[1] and dims, keepdims = random(3) == 1 })
  if type(result) == "userdata" then
    keep(program, result)
  else
    program.note(result ~= result and "NaN" or result)
  end
end

local function set_masked(program)
  local view = any_view(program)
  local mask = kk.gt(kk.full(view.shape, 0, { space = program.space }) + operand(program, view.shape), 3)
  if random(2) == 1 or program.space == "opencl" then
    view[mask] = random(5)
  else
    view[mask] = view[mask] // 2
  end
end

local function rearrange(program)
  local view, choice = any_view(program), random(5)
  keep(
    program,
    choice == 1 and view.layout == "right" and view:reshape(-1)
    or choice == 2 and view.rank > 1 and view[random(#view)]
    or choice == 3 and view.rank == 2 and view:diagonal()
    or choice == 4 and view.dtype:find "^int" and view:reinterpret("u" .. view.dtype)
    or view.rank > 0 and kk.roll(view, random(3), { dim = -1 })
    or view:transpose()
  )
end

local function launch_kernel(program)
  local view = any_view(program)
  if view.dtype == "float64" and view.rank > 0 then
    while view.rank > 1 do
      view = view[random(#view)]
    end
    kk.parallel_for(#view, function(i)
      view[i] = view[i] + i
    end)
  end
end

local function touch_element(program)
  local view, indices = any_view(program), {}
  for d = 1, view.rank do
    indices[d] = random(view:extent(d))
  end
  if random(2) == 1 then
    local value = view:get(table.unpack(indices))
    program.note(value ~= value and "NaN" or value)
  else
    indices[#indices + 1] = view.dtype == "bool" or random(9)
    view:set(table.unpack(indices))
  end
end

local function close(program)
  local slot = random(SLOTS)
  local view = program.views[slot]
  for other = 1, SLOTS do
    program.views[other] = program.views[other] ~= view and program.views[other] or nil
  end
  if view and random(2) == 1 then
    view:close()
  end
end

local function expose(program)
  if program.space ~= "opencl" then
    local view = any_view(program)
    local pointer = view:pointer()
    if view.layout == "right" then
      keep(program, kk.wrap(pointer, view.dtype, view.shape, { space = program.space, owner = view }))
    end
  end
end

local function read(program)
  program.note(text_of(any_view(program)))
end

local function interfere()
  pick { collectgarbage, kk.fence, function() collectgarbage "step" end } ()
end

local ACTIONS = {}
for _, weighted in ipairs {
  { compute, 20 }, { assign, 20 }, { update, 8 }, { reduce, 8 }, { set_masked, 4 }, { rearrange, 6 },
  { launch_kernel, 2 }, { touch_element, 4 }, { close, 3 }, { expose, 1 }, { read, 2 }, { interfere, 2 },
} do
  for _ = 1, weighted[2] do
    ACTIONS[#ACTIONS + 1] = weighted[1]
  end
end

-- Gives all that the program read, and the errors that it met. One in four seldom reads.
return function(seed, space, length)
  math.randomseed(seed)
  local notes = {}
  local program = { space = space, views = {}, shapes = SHAPES[seed % #SHAPES + 1] }
  function program.note(value)
    notes[#notes + 1] = value
  end

  for _ = 1, length do
    local action = seed % 4 == 0 and random(20) > 1 and pick { compute, assign, update } or pick(ACTIONS)
    local succeeded, problem = pcall(action, program)
    if not succeeded then
      program.note("error: " .. problem)
    end
  end
  for slot = 1, SLOTS do
    program.note(program.views[slot] and text_of(program.views[slot]) or "empty")
  end
  return notes
end
