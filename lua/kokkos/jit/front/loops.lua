-- Both kinds of `for`. A loop over the items of a small table is unrolled, so that its indices are
-- constants; and so are short loops where a body has no others, so that it can be vectorised. Each turn is
-- then translated in a frame of its own.
local _ENV = require "kokkos.standard"
local calls = require "kokkos.jit.front.calls"
local ir = require "kokkos.jit.ir"
local operators = require "kokkos.jit.front.operators"
local records = require "kokkos.jit.front.records"
local states = require "kokkos.jit.front.states"
local values = require "kokkos.jit.front.values"
local versions = require "kokkos.jit.front.versions"
local of = values.of

local loops = { instructions = {} }

-- The turns that are unrolled for speed, and when nothing else will do.
local FEW_TURNS, MANY_TURNS = 32, 256
local TURNS_OVER_SCRATCH = 12
-- For speed, the loops around one another come to no more instructions than this.
local MOST_UNROLLED = 4000
-- Short loops around one another have no more turns than this together.
local SHORT_TOGETHER = 64

---@class kokkos.jit.Turn
---@field loop kokkos.jit.Loop
---@field outer kokkos.jit.Frame That of the loop.
---@field number integer
---@field copies integer How often its instructions are repeated, with the loops around it.
---@field count integer? Of a numeric loop's turns.
---@field control kokkos.jit.Value A constant: the counter, or the key.
---@field step integer?
---@field is_relative boolean? The counter is that much more than the loop's first value.

---@param frame kokkos.jit.Frame?
---@return integer
local function copies_of(frame)
  if not frame then
    return 1
  end
  return frame.turn and frame.turn.copies or copies_of(frame.caller)
end

---@param b kokkos.jit.Builder
---@param turn kokkos.jit.Turn
---@param pc integer
local function begin_turn(b, turn, pc)
  local outer, loop = turn.outer, turn.loop
  local key =
    ("%d %d %s %s %q %s"):format(loop.first, turn.number, turn.count, turn.step, turn.control.constant, turn.is_relative)
  if not outer.calls[key] then
    calls.lengthen(b, loop.last - loop.first + 1)
    local position = ("%s%09d%04d"):format(outer.position, loop.first, turn.number)
    outer.calls[key] = values.copy(outer, { turn = turn, position = position, versions = {}, is_seen = {}, calls = {} })
  end
  versions.jump(b, pc, outer.calls[key], true)
end

-- The current turn of the unrolled loop that this instruction ends.
---@param b kokkos.jit.Builder
---@param last integer
---@return kokkos.jit.Turn?
local function turn_ending_at(b, last)
  local turn = b.frame.turn
  while turn and turn.loop.last < last do
    turn = turn.outer.turn
  end
  return turn and turn.loop.last == last and turn or nil
end

-- How many turns a numeric loop takes, if that is known and no more than MANY_TURNS.
---@param bounds kokkos.jit.Value[]?
---@return integer?
local function count_turns(bounds)
  local count = 0
  for _, bound in ipairs(bounds or { values.NIL }) do
    if not math.type(bound.constant) then
      return nil
    end
  end
  ---@cast bounds -nil
  if bounds[1].kind ~= "int" or bounds[3].kind ~= "int" or bounds[3].constant == 0 then
    return nil
  end
  for _ = bounds[1].constant, bounds[2].constant, bounds[3].constant do
    count = count + 1
    if count > MANY_TURNS then
      return nil
    end
  end
  return count
end

-- A term as another and a constant, if the current block has made it so.
---@param b kokkos.jit.Builder
---@param term kokkos.jit.Term
---@return kokkos.jit.Term, integer
local function split_constant(b, term)
  for i = #b.block, math.max(1, #b.block - 8), -1 do
    local maker = b.block[i]
    local sign = maker.to == term and (maker.operation == "add" and 1 or maker.operation == "subtract" and -1)
    if sign and maker[2].constant then
      return maker[1], sign * maker[2].constant
    end
  end
  return term, 0
end

-- The same as count_turns, for a loop such as `for k = i - 1, i + 1`. It takes no turns if just one end has wrapped.
---@param b kokkos.jit.Builder
---@param run kokkos.jit.Value[]
---@return integer?
local function count_relative_turns(b, run)
  if run[1].kind ~= "int" or run[2].kind ~= "int" or run[3].kind ~= "int" or run[3].constant ~= 1 then
    return nil
  end
  local first, before = split_constant(b, run[1].term)
  local last, after = split_constant(b, run[2].term)
  local span = after - before
  return first.constant == nil and ir.is_same(first, last) and span >= 0 and span < FEW_TURNS and span + 1 or nil
end

-- Notes a numeric loop that is not unrolled.
---@param b kokkos.jit.Builder
---@param start kokkos.jit.Instruction
---@param count integer?
local function note_rolled(b, start, count)
  local frame, pc, together = b.frame, b.pc, count or math.huge
  while frame do
    for _, loop in ipairs(frame.flow.loops) do
      local around = loop.first <= pc and pc <= loop.last and b.rolled[loop.start]
      together = together * (around and around.region == b.region and around.count or 1.0)
    end
    pc, frame = frame.call_pc, frame.caller
  end
  b.rolled[start] = { region = b.region, count = count }
  b.region.has_long_loop = b.region.has_long_loop or not count or count > FEW_TURNS or together > SHORT_TOGETHER
end

-- Asks for the loops to be unrolled in each body that has only short ones. Gives whether there are any.
---@param b kokkos.jit.Builder
---@return boolean
function loops.wish_for_short(b)
  local has_any = false
  for start, rolled in pairs(b.rolled) do
    if not rolled.region.has_long_loop and not b.plan.unrolled[start] then
      has_any = b:wish(b.plan.unrolled, start, FEW_TURNS)
    end
  end
  return has_any
end

-- The same for every short loop, whatever is around it. One whose ends follow another's counter turns out short too.
---@param b kokkos.jit.Builder
---@return boolean
function loops.wish_for_all_short(b)
  local has_any = false
  for start in pairs(b.rolled) do
    has_any = not b.plan.unrolled[start] and b:wish(b.plan.unrolled, start, TURNS_OVER_SCRATCH) or has_any
  end
  return has_any
end

---@param b kokkos.jit.Builder
---@param start kokkos.jit.Instruction
---@param most integer
---@return boolean will_unroll
local function wish_for(b, start, most)
  local count = count_turns(b.bounds[start])
  if count and count <= most and (b.plan.unrolled[start] or 0) < most then
    b.is_wished[start] = b:wish(b.plan.unrolled, start, most)
  end
  return b.is_wished[start] == true
end

-- Asks for the loop that an index follows to be unrolled. Gives whether the next attempt will do so.
---@param b kokkos.jit.Builder
---@param index kokkos.jit.Value
---@return boolean
function loops.wish_for_index(b, index)
  local start = index.counter
  return start ~= nil and wish_for(b, start, FEW_TURNS)
end

-- The innermost loop around the current instruction that a table has come round.
---@param b kokkos.jit.Builder
---@param about kokkos.jit.Table
---@return kokkos.jit.Loop?
function loops.carrying(b, about)
  local frame, pc = b.frame, b.pc
  while frame do
    for _, loop in ipairs(frame.flow.loops) do
      if loop.first <= pc and pc <= loop.last and b.carried[("%s %s %d"):format(about.birth, frame.id, loop.first)] then
        return loop
      end
    end
    pc = frame.call_pc
    frame = frame.caller
  end
end

-- The same, for a loop in which a list grows.
---@param b kokkos.jit.Builder
---@param loop kokkos.jit.Loop
---@param is_needed boolean Nothing else would let the list grow.
---@return boolean
function loops.wish_for_growth(b, loop, is_needed)
  local bounds = b.bounds[loop.start or false]
  for _, bound in ipairs(is_needed and bounds or {}) do
    b:fix_sources(bound)
  end
  return bounds ~= nil and wish_for(b, loop.start, is_needed and MANY_TURNS or FEW_TURNS)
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

---@param b kokkos.jit.Builder
---@param turn kokkos.jit.Turn
---@param a integer
---@return integer?
local function take_numeric_turn(b, turn, a)
  if turn.number > turn.count then
    return versions.jump(b, turn.loop.last + 1)
  end
  b:assign(a + 3, turn.is_relative and operators.binary(b, "+", b:get(a), turn.control) or turn.control)
  return begin_turn(b, turn, turn.loop.first)
end

-- As in Lua, an integer loop counts its iterations beforehand, so that it cannot overflow.
---@param b kokkos.jit.Builder
---@param instruction kokkos.jit.Instruction
---@param a integer
---@return integer?
function loops.instructions.for_start(b, instruction, a)
  local run, loop = calls.run_of(b, instruction), b.frame.flow.loops[instruction]
  for _, value in ipairs(run) do
    operators.need_number(b, value, "loop over")
  end
  b.bounds[instruction] = { table.unpack(run) }
  local relative_count = loop and count_relative_turns(b, run)
  local count, most = relative_count or loop and count_turns(run), b.plan.unrolled[instruction] or -1
  if count and count <= most and not b.is_wished[instruction] then
    local copies = count * copies_of(b.frame)
    if most == MANY_TURNS or copies * (loop.last - loop.first) <= MOST_UNROLLED then
      if relative_count then
        b:branch(instruction, operators.compare(b, "<", run[2], run[1]))
      end
      return take_numeric_turn(
        b,
        {
          loop = loop,
          outer = b.frame,
          number = 1,
          copies = copies,
          count = count,
          control = values.derived(relative_count and 0 or run[1].constant),
          step = run[3].constant,
          is_relative = relative_count ~= nil,
        },
        a
      )
    end
  end
  note_rolled(b, instruction, count)
  operators.refuse_zero(b, run[3].term, "'for' step is zero")
  local integral = run[1].kind == "int" and run[3].kind == "int"
  for i = 1, integral and 0 or 3 do
    run[i] = of(operators.as_float(b, run[i]))
    b:assign(a + i - 1, run[i])
  end
  local first, limit, step = of(run[1].term), of(run[2].term), run[3]
  local past_upward, past_downward = operators.compare(b, "<", limit, first), operators.compare(b, "<", first, limit)
  if integral and limit.kind == "float" then
    -- Lua takes a NaN limit for minus infinity.
    past_upward = b:compute("not", operators.compare(b, "<=", first, limit))
    limit = of(b:compute("loop_limit", limit.term, step.term))
  end
  b:branch(instruction, by_direction(b, step, past_upward, past_downward))
  if integral then
    b:assign(a + 1, of(b:compute("loop_count", first.term, limit.term, step.term)))
  end
  b:assign(a + 3, values.copy(first, { counter = instruction }))
  return instruction.next
end

---@param b kokkos.jit.Builder
---@param instruction kokkos.jit.Instruction
---@param a integer
---@return integer?
function loops.instructions.for_next(b, instruction, a)
  local turn = turn_ending_at(b, b.pc)
  if turn then
    local control = values.derived(turn.control.constant + turn.step)
    return take_numeric_turn(b, values.copy(turn, { number = turn.number + 1, control = control }), a)
  end
  local index, limit, step = table.unpack(calls.run_of(b, instruction))
  if index.kind ~= limit.kind or index.kind ~= step.kind then
    b:mismatch "a loop's counter changed its type"
  end
  local stepped = of(b:compute("add", index.term, step.term))
  local goes_on = index.kind == "int" and b:compute("not_equal", limit.term, ir.constant(0))
    or by_direction(b, step, operators.compare(b, "<=", stepped, limit), operators.compare(b, "<=", limit, stepped))
  return b:branch(instruction, goes_on, function(holds)
    if holds then
      b:assign(a, stepped)
      b:assign(a + 1, index.kind == "int" and of(b:compute("subtract", limit.term, ir.constant(1))) or limit)
      b:assign(a + 3, values.copy(stepped, { counter = b.frame.prototype.code[instruction.target - 1] }))
    end
  end)
end

---@param b kokkos.jit.Builder
---@param instruction kokkos.jit.Instruction
---@return integer?
function loops.instructions.walk_start(b, instruction)
  local iterator, subject, control, closing = table.unpack(calls.run_of(b, instruction))
  if closing.kind ~= "nil" then
    b:refuse "a kernel's loop cannot have a value to close: open it outside the kernel"
  end
  local about = iterator.kind == "builtin" and subject.kind == "record" and records.about(b, subject)
  local count = about and not about.store and #states.keys_of(about.fields)
  if not count or count > MANY_TURNS or control.kind ~= "nil" and control.constant == nil then
    return instruction.next
  end
  local loop = b.frame.flow.loops[instruction]
  return begin_turn(
    b,
    { loop = loop, outer = b.frame, number = 0, copies = count * copies_of(b.frame), control = control },
    instruction.next
  )
end

---@param b kokkos.jit.Builder
---@param instruction kokkos.jit.Instruction
---@param a integer
---@return integer?
function loops.instructions.walk_call(b, instruction, a)
  local iterator, subject, control = table.unpack(calls.run_of(b, instruction))
  local turn = turn_ending_at(b, instruction.next)
  return calls.invoke(b, iterator, { subject, turn and turn.control or control }, a + 4, function(results)
    calls.deliver(b, a + 4, results, instruction.wanted)
    return instruction.next
  end)
end

---@param b kokkos.jit.Builder
---@param instruction kokkos.jit.Instruction
---@param a integer
---@param key kokkos.jit.Value
---@return integer?
function loops.instructions.walk_next(b, instruction, a, key)
  if key.kind == "nil" then
    return instruction.next
  end
  b:assign(a + 2, key)
  local turn = turn_ending_at(b, b.pc)
  if not turn then
    return versions.jump(b, instruction.target)
  elseif turn.number >= MANY_TURNS or key.constant == nil then
    b:refuse "the table grows while the loop goes through it: use a while loop and a list of numbers"
  end
  return begin_turn(b, values.copy(turn, { number = turn.number + 1, control = key }), instruction.target)
end

return loops
