-- kk.map and kk.parallel_scan: a kernel that stores what its function returns, and a little more.
local _ENV = require "kokkos.standard"
local core = require "kokkos.core"
local kk = core.api

local parallel = {}

local HIGHEST_RANGE_RANK = 6

---@param value any
---@return boolean
local function is_view(value)
  return type(value) == "userdata" and getmetatable(value) == core.view_metatable
end

---@param view kokkos.View
---@return string
local function shape_text(view)
  return "[" .. table.concat(view.shape, ", ") .. "]"
end

-- Calls into C, so that an error about arguments names the script's line and not this file's.
---@param action function
---@return any
local function blaming_caller(action, ...)
  local succeeded, outcome = pcall(action, ...)
  if not succeeded then
    outcome = type(outcome) == "string" and outcome:gsub("^v:astype", "kk.parallel_scan") or outcome
    error(outcome, type(outcome) == "string" and outcome:find "^kk%." and 3 or 0)
  end
  return outcome
end

-- What an exclusive scan for the minimum or maximum starts with in an integer dtype.
---@param dtype string
---@param op string
---@return integer
local function extreme_of(dtype, op)
  local signed = dtype:find "^int" and 1 or 0
  local highest = -1 >> 64 - dtype:match "%d+" + signed
  return op == "min" and highest or signed * (-highest - 1)
end

-- Splits off the label, if there is one.
---@return string?, table
local function labelled(first, ...)
  if type(first) == "string" then
    return first, table.pack(...)
  end
  return nil, table.pack(first, ...)
end

---@return kokkos.View
function parallel.map(...)
  local label, operands = labelled(...)
  local f, options = table.remove(operands, 1), nil
  local count, model, flat = operands.n - 1, nil, true
  if type(operands[count]) == "table" then
    options, count = operands[count], count - 1
  end
  for i = 1, count do
    local operand = operands[i]
    if is_view(operand) then
      model, flat = model or operand, flat and operand.layout == "right"
      if shape_text(operand) ~= shape_text(model) then
        error(
          ("kk.map: the views' shapes differ: %s and %s"):format(shape_text(model), shape_text(operand)),
          2
        )
      end
    elseif type(operand) ~= "number" and type(operand) ~= "boolean" then
      error(
        ("kk.map: operand %d must be a view, a number or a boolean, not a %s"):format(i, type(operand)),
        2
      )
    end
  end
  if not model then
    error("kk.map: give a function, and then at least one view", 2)
  end
  flat = flat or model.rank > HIGHEST_RANGE_RANK or model.rank == 0
  for i = 1, flat and count or 0 do
    local operand = operands[i]
    if is_view(operand) then
      operands[i] = (operand.layout == "right" and operand or operand:clone { layout = "right" }):reshape(
        model.size
      )
    end
  end
  local result <close> = blaming_caller(
    core.evaluate,
    "map",
    label,
    flat and model.size or model.shape,
    f,
    options,
    table.unpack(operands, 1, count)
  )
  return result:reshape(model.shape)
end

---@return number
function parallel.parallel_scan(...)
  local label, arguments = labelled(...)
  local range, f, out, given = table.unpack(arguments, 1, 4)
  if not is_view(out) or out.dtype == "bool" then
    error("kk.parallel_scan: the third argument must be a view of numbers, for the running totals", 2)
  elseif given ~= nil and type(given) ~= "table" then
    error("kk.parallel_scan: options must be a table, not a " .. type(given), 2)
  end
  local options = { space = out.space }
  for key, value in pairs(given or {}) do
    options[key] = value
  end
  local op, exclusive = options.op or "sum", options.exclusive
  options.op, options.exclusive = nil, nil
  if exclusive ~= nil and type(exclusive) ~= "boolean" then
    error("kk.parallel_scan: exclusive must be true or false", 2)
  end

  local items <close> =
    blaming_caller(core.evaluate, out.dtype:find "int" and "integers" or "values", label, range, f, options)
  if shape_text(items) ~= shape_text(out) then
    error(
      ("kk.parallel_scan: the range has shape %s, and the view %s"):format(shape_text(items), shape_text(out)),
      2
    )
  end
  local list <close> = items:reshape(items.size)
  local total = blaming_caller(core.scan, list, op, exclusive)
  if exclusive and #list > 0 and (op == "min" or op == "max") and out.dtype:find "int" then
    list[1] = extreme_of(out.dtype, op)
  end
  local totals <close> = items.dtype == out.dtype and items
    or out.dtype == "uint64" and items.dtype == "int64" and items:reinterpret "uint64"
    or blaming_caller(items.astype, items, out.dtype)
  kk.deep_copy(out, totals)
  return total
end

return parallel
