-- Mixed values: making them from values of one kind, taking them apart, and passing them between blocks.
local _ENV = require "kokkos.standard"
local ir = require "kokkos.jit.ir"
local values = require "kokkos.jit.front.values"

local mixed = {}

mixed.PARTS = { "tag", "integer", "real" }

local NO_INTEGER, NO_REAL = ir.constant(0), ir.constant(0.0)

---@param kind string
---@return kokkos.jit.Term
function mixed.tag(kind)
  return ir.constant(values.BITS[kind], "int32")
end

-- The tag, integer and real of a number, boolean, nil or mixed value.
---@param b kokkos.jit.Builder
---@param value kokkos.jit.Value
---@return table<string, kokkos.jit.Term>
function mixed.parts_of(b, value)
  local kind = value.kind
  return kind == "mixed" and value
    or {
      tag = mixed.tag(kind),
      integer = (kind == "int" or kind == "bool") and b:convert(value.term, "int64") or NO_INTEGER,
      real = b:convert((kind == "int" or kind == "float") and value.term or NO_REAL, b.types.float),
    }
end

---@param b kokkos.jit.Builder
---@param value kokkos.jit.Value
---@param kind string
---@return kokkos.jit.Term
function mixed.is(b, value, kind)
  return value.tag and b:compute("equal", value.tag, mixed.tag(kind)) or ir.constant(value.kind == kind)
end

-- The value, where it is known to have that kind.
---@param b kokkos.jit.Builder
---@param parts table<string, any>
---@param kind string
---@return kokkos.jit.Value
function mixed.as(b, parts, kind)
  return kind == "nil" and values.NIL
    or values.of(kind == "float" and parts.real or b:convert(parts.integer, b.types[kind]))
end

-- `yes` if the condition holds, else `no`, whatever their kinds.
---@param b kokkos.jit.Builder
---@param condition kokkos.jit.Term
---@param yes kokkos.jit.Value
---@param no kokkos.jit.Value
---@return kokkos.jit.Value
function mixed.choose(b, condition, yes, no)
  if yes.kind == no.kind and yes.kind ~= "mixed" then
    return yes.kind == "nil" and yes or values.of(b:compute("select", condition, yes.term, no.term))
  end
  local chosen = values.join(yes, no, values.is_usually_float(yes) or values.is_usually_float(no))
  local first, second = mixed.parts_of(b, yes), mixed.parts_of(b, no)
  for _, part in ipairs(mixed.PARTS) do
    chosen[part] = b:compute("select", condition, first[part], second[part])
  end
  return chosen
end

---@param b kokkos.jit.Builder
---@param value kokkos.jit.Value
---@return kokkos.Dtype?
local function type_to_pass(b, value)
  return (value.kind == "view" and value.depth > 0 or value.kind == "packed") and "int64"
    or value.constant == nil and b.types[value.kind]
    or nil
end

-- A value of which the same is known as of `known`, and which comes in through new parameters.
---@param b kokkos.jit.Builder
---@param parameters kokkos.jit.Term[]
---@param known kokkos.jit.Value
---@return kokkos.jit.Value
function mixed.receive(b, parameters, known)
  local type = type_to_pass(b, known)
  if known.kind == "mixed" then
    local parts = {}
    for _, part in ipairs(mixed.PARTS) do
      parts[part] = { type = b.types[part] }
      parameters[#parameters + 1] = parts[part]
    end
    return values.copy(known, parts)
  elseif not type then
    return known
  end
  local term = { type = type }
  parameters[#parameters + 1] = term
  return known.id and values.copy(known, { term = term }) or values.inherit(values.of(term), known)
end

-- Adds to a jump the operands for what `mixed.receive` made of `known`.
---@param b kokkos.jit.Builder
---@param jump kokkos.jit.Statement
---@param value kokkos.jit.Value
---@param known kokkos.jit.Value
function mixed.send(b, jump, value, known)
  if known.kind == "mixed" then
    local parts = mixed.parts_of(b, value)
    for _, part in ipairs(mixed.PARTS) do
      jump[#jump + 1] = parts[part]
    end
  elseif type_to_pass(b, known) then
    jump[#jump + 1] = b:convert(value.term, type_to_pass(b, known) --[[@as kokkos.Dtype]])
  end
end

-- Runs `each` on a path of its own for every kind that the register may have.
---@param b kokkos.jit.Builder
---@param register integer
---@param each fun(is_rare: boolean)
function mixed.for_each_kind(b, register, each)
  local value, kinds = b:get(register), {}
  for _, kind in ipairs(values.KINDS) do
    if value.kinds & values.BITS[kind] ~= 0 then
      table.insert(kinds, value.rare and kind == "float" and 1 or #kinds + 1, kind)
    end
  end
  for i, kind in ipairs(kinds) do
    local is_rare = value.rare and kind == "float" or false
    local function translate()
      b:assign(register, mixed.as(b, value, kind))
      each(is_rare)
    end
    if i < #kinds then
      local test = mixed.is(b, value, kind)
      b:when(is_rare and b:compute("unlikely", test) or test, translate)
    else
      translate()
    end
  end
end

-- Makes the paths meet in a new block, and gives the value that they bring.
---@param b kokkos.jit.Builder
---@param paths { block: kokkos.jit.Block, value: kokkos.jit.Value, is_rare: boolean }[]
---@return kokkos.jit.Value
function mixed.meet(b, paths)
  local known, is_usually_float, meeting = paths[1].value, false, ir.new_block()
  for _, path in ipairs(paths) do
    is_usually_float = is_usually_float or not path.is_rare and values.is_usually_float(path.value)
    known = values.join(known, path.value, is_usually_float)
  end
  for _, path in ipairs(paths) do
    b.block, path.block.exit = path.block, { op = "jump", target = meeting }
    mixed.send(b, path.block.exit, path.value, known)
  end
  b.block = meeting
  return mixed.receive(b, meeting.parameters, known)
end

-- What `rare` gives if the condition holds, which it seldom does, and otherwise what `usual` gives.
---@param b kokkos.jit.Builder
---@param condition kokkos.jit.Term
---@param rare fun(): kokkos.jit.Value
---@param usual fun(): kokkos.jit.Value
---@return kokkos.jit.Value
function mixed.unless(b, condition, rare, usual)
  local paths = {}
  local function follow(make, is_rare)
    local value = make()
    paths[#paths + 1] = { block = b.block, value = value, is_rare = is_rare }
  end
  b:when(b:compute("unlikely", condition), function()
    follow(rare, true)
  end)
  follow(usual, false)
  return mixed.meet(b, paths)
end

return mixed
