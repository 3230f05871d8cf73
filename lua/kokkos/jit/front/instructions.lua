-- Translates one instruction. Each gives the instruction that follows, unless it has jumped itself.
local _ENV = require "kokkos.standard"
local calls = require "kokkos.jit.front.calls"
local indexing = require "kokkos.jit.front.indexing"
local ir = require "kokkos.jit.ir"
local lists = require "kokkos.jit.front.lists"
local operators = require "kokkos.jit.front.operators"
local results = require "kokkos.jit.front.results"
local states = require "kokkos.jit.front.states"
local values = require "kokkos.jit.front.values"
local versions = require "kokkos.jit.front.versions"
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

instructions.new_list = assigning(lists.new)

instructions.binary = assigning(function(b, instruction, x, y)
  return operators.binary(b, instruction.operator, x, y)
end)

instructions.unary = assigning(function(b, instruction, x)
  if instruction.operator == "not" then
    local holds = operators.truth(x)
    return holds.constant ~= nil and values.constant(not holds.constant) or of(b:compute("not", holds))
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
  for register, value in pairs(states.live(b.state, b.frame, instruction.next).registers) do
    if register < a then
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
  b:assign(a, indexing.get(b, object, key))
  return instruction.next
end

function instructions.fill_list(b, instruction)
  local items = calls.run_of(b, instruction)
  lists.fill(b, instruction, table.remove(items, 1), items)
  b.state.top = nil
  return instruction.next
end

-- Goes to the target if the condition holds, and otherwise on. `on_way` runs on each path.
---@param b kokkos.jit.Builder
---@param instruction kokkos.jit.Instruction
---@param condition kokkos.jit.Term
---@param on_way fun(holds: boolean)?
---@return integer?
local function branch(b, instruction, condition, on_way)
  on_way = on_way or function() end
  if condition.constant == nil then
    b:when(condition, function()
      on_way(true)
      versions.jump(b, instruction.target)
    end)
  end
  on_way(condition.constant == true)
  return condition.constant == true and instruction.target or instruction.next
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

-- `upward` if the step is positive, else `downward`.
---@param b kokkos.jit.Builder
---@param step kokkos.jit.Value
---@param upward kokkos.jit.Term
---@param downward kokkos.jit.Term
---@return kokkos.jit.Term
local function by_direction(b, step, upward, downward)
  if step.term.constant then
    return step.term.constant > 0 and upward or downward
  end
  return b:compute("select", operators.compare(b, "<", values.constant(0), step), upward, downward)
end

-- As in Lua, an integer loop counts its iterations beforehand, so that it cannot overflow.
function instructions.for_start(b, instruction, a)
  local run = calls.run_of(b, instruction)
  for _, value in ipairs(run) do
    operators.need_number(b, value, "loop over")
  end
  operators.refuse_zero(b, run[3].term, "'for' step is zero")
  local integral = run[1].kind == "int" and run[3].kind == "int"
  for i = 1, integral and 0 or 3 do
    run[i] = of(operators.as_float(b, run[i]))
    b:assign(a + i - 1, run[i])
  end
  local first, limit, step = table.unpack(run)
  local past_upward, past_downward =
    operators.compare(b, "<", limit, first), operators.compare(b, "<", first, limit)
  if integral and limit.kind == "float" then
    -- Lua takes a NaN limit for minus infinity.
    past_upward = b:compute("not", operators.compare(b, "<=", first, limit))
    limit = of(b:compute("loop_limit", limit.term, step.term))
  end
  branch(b, instruction, by_direction(b, step, past_upward, past_downward))
  if integral then
    b:assign(a + 1, of(b:compute("loop_count", first.term, limit.term, step.term)))
  end
  b:assign(a + 3, of(first.term))
  return instruction.next
end

function instructions.for_next(b, instruction, a)
  local index, limit, step = table.unpack(calls.run_of(b, instruction))
  if index.kind ~= limit.kind or index.kind ~= step.kind then
    b:mismatch "a loop's counter changed its type"
  end
  local stepped = operators.binary(b, "+", index, step)
  local goes_on = index.kind == "int" and b:compute("not_equal", limit.term, ir.constant(0))
    or by_direction(
      b,
      step,
      operators.compare(b, "<=", stepped, limit),
      operators.compare(b, "<=", limit, stepped)
    )
  return branch(b, instruction, goes_on, function(holds)
    if holds then
      b:assign(a, stepped)
      b:assign(a + 1, index.kind == "int" and operators.binary(b, "-", limit, values.constant(1)) or limit)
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
