-- Translates one instruction. Each gives the instruction that follows, unless it has jumped itself.
local _ENV = require "kokkos.standard"
local calls = require "kokkos.jit.calls"
local indexing = require "kokkos.jit.indexing"
local operators = require "kokkos.jit.operators"
local results = require "kokkos.jit.results"
local values = require "kokkos.jit.values"
local of = values.of

-- `a` is the instruction's register, counted from the kernel's own first; x, y and z are its operands.
---@type table<string, fun(b: kokkos.jit.Builder, instruction: kokkos.jit.Instruction, a: integer, x: kokkos.jit.Value, y: kokkos.jit.Value, z: kokkos.jit.Value): integer?>
local instructions = { call = calls.call }

---@param compute fun(b: kokkos.jit.Builder, instruction: kokkos.jit.Instruction, x: kokkos.jit.Value, y: kokkos.jit.Value): kokkos.jit.Value
local function assigning(compute)
  return function(b, instruction, a, x, y)
    b:assign(a, compute(b, instruction, x, y))
    return instruction.next
  end
end

instructions.move = assigning(function(_, _, x)
  return x
end)

instructions.get = assigning(function(b, _, object, key)
  return indexing.get(b, object, key)
end)

instructions.new_array = assigning(indexing.new_array)

instructions.binary = assigning(function(b, instruction, x, y)
  return operators.binary(b, instruction.operator, x, y)
end)

instructions.unary = assigning(function(b, instruction, x)
  if instruction.operator == "not" then
    local holds = operators.truth(x)
    return type(holds) == "boolean" and values.constant(not holds) or of("bool", "!%s", holds)
  end
  return (operators[instruction.operator] or indexing.length)(b, x)
end)

instructions.closure = assigning(function(b, instruction)
  return {
    kind = "function",
    id = b.frame.id .. "." .. instruction.next,
    prototype = instruction.child,
    maker = b.frame,
  }
end)

function instructions.nothing(_, instruction)
  return instruction.next
end

function instructions.refuse(b, instruction)
  b:refuse("%s", instruction.reason)
end

function instructions.clear(b, instruction, a)
  for register = a, a + instruction.count - 1 do
    b:assign(register, values.NIL)
  end
  return instruction.next
end

function instructions.end_scope(b, instruction, a)
  for register, value in pairs(b:live_state(b.frame, instruction.next)) do
    if math.type(register) and register < a then
      calls.check_stays_in_scope(b, value, a)
    end
  end
  return instruction.next
end

function instructions.set_upvalue(b, instruction, _, value)
  local register = calls.upvalue(b, b.frame, instruction.upvalue)
  if not register then
    local name = b.frame.prototype.upvalues[instruction.upvalue].name or "?"
    return b:refuse(
      "a kernel cannot assign to the upvalue '%s': use kk.parallel_reduce, kk.atomic_add or a view",
      name
    )
  end
  calls.check_stays_in_scope(b, value, b.frame.base)
  b:assign(register, value)
  return instruction.next
end

function instructions.set(b, instruction, _, object, key, value)
  indexing.set(b, object, key, value)
  return instruction.next
end

function instructions.method(b, instruction, a, object, key)
  b:assign(a + 1, object)
  b:assign(a, indexing.get(b, b.state[a + 1], key))
  return instruction.next
end

function instructions.fill_array(b, instruction)
  local items = calls.run_of(b, instruction)
  local array = table.remove(items, 1)
  local size, filled = instruction.filled + #items, array.id .. " as filled by its call"
  if instruction.count < 0 and (size == 0 or size ~= (b.sizes[filled] or size)) then
    b:refuse "a list's last item is a call whose number of results varies: put it in parentheses"
  end
  indexing.grow_array(b, array, size)
  b.sizes[filled] = instruction.count < 0 and size or nil
  for i, item in ipairs(items) do
    indexing.set(b, array, values.constant(instruction.filled + i), item)
  end
  b.state.top = nil
  return instruction.next
end

-- Goes to the target if the condition holds, and otherwise on. `on_way` runs on each path.
---@param b kokkos.jit.Builder
---@param instruction kokkos.jit.Instruction
---@param condition string|boolean
---@param on_way fun(holds: boolean)?
---@return integer?
local function branch(b, instruction, condition, on_way)
  on_way = on_way or function() end
  if type(condition) == "string" then
    b:when(condition, function()
      on_way(true)
      b:jump(instruction.target)
    end)
  end
  on_way(condition == true)
  return condition == true and instruction.target or instruction.next
end

function instructions.compare(b, instruction, _, x, y)
  return branch(b, instruction, operators.compare(b, instruction.operator, x, y))
end

function instructions.test(b, instruction, a, x)
  return branch(b, instruction, operators.truth(x), function(holds)
    if holds == instruction.copies_when then
      b:assign(a, x.kind == "bool" and values.constant(holds) or x)
    end
  end)
end

-- As in Lua, an integer loop counts its iterations beforehand, so that it cannot overflow.
function instructions.for_start(b, instruction, a)
  local first, limit, step = table.unpack(calls.run_of(b, instruction))
  for _, value in ipairs { first, limit, step } do
    operators.need_number(b, value, "loop over")
  end
  if not step.constant or step.constant == 0 then
    b:fail_if(step.code .. " == 0", "'for' step is zero")
  end
  local integral = first.kind == "int" and step.kind == "int"
  if not integral then
    for i, value in ipairs { first, limit, step } do
      b:assign(a + i - 1, of("float", "%s", operators.as_float(value)))
    end
    first, limit, step = b.state[a], b.state[a + 1], b.state[a + 2]
  end
  local past_upward, past_downward =
    operators.compare(b, "<", limit, first), operators.compare(b, "<", first, limit)
  if integral and limit.kind == "float" then
    -- Lua takes a NaN limit for minus infinity.
    past_upward = ("!(%s)"):format(operators.compare(b, "<=", first, limit))
    limit = of("int", "kk_loop_limit(%s, %s)", limit.code, step.code)
  end
  branch(b, instruction, ("%s > 0 ? %s : %s"):format(step.code, past_upward, past_downward))
  if integral then
    b:assign(a + 1, of("int", "kk_loop_count(%s, %s, %s)", first.code, limit.code, step.code))
  end
  b:assign(a + 3, of(first.kind, "%s", first.code))
  return instruction.next
end

function instructions.for_next(b, instruction, a)
  local index, limit, step = table.unpack(calls.run_of(b, instruction))
  if index.kind ~= limit.kind or index.kind ~= step.kind then
    b:mismatch "a loop's counter changed its type"
  end
  local stepped =
    b:keep(operators.binary(b, "+", of(index.kind, "%s", index.code), of(step.kind, "%s", step.code)))
  local goes_on = index.kind == "int" and limit.code .. " != 0"
    or ("%s > 0 ? %s <= %s : %s <= %s"):format(step.code, stepped.code, limit.code, limit.code, stepped.code)
  return branch(b, instruction, goes_on, function(holds)
    if holds then
      b:assign(a, stepped)
      b:assign(a + 1, index.kind == "int" and of("int", "(i64)((u64)%s - 1)", limit.code) or limit)
      b:assign(a + 3, stepped)
    end
  end)
end

instructions["return"] = function(b, instruction)
  local returned = calls.run_of(b, instruction)
  if b.frame.caller then
    calls.return_to_caller(b, returned)
  else
    results.add(b, returned)
  end
end

return instructions
