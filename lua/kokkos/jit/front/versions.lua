-- A stretch of bytecode is translated once for each state that reaches it. Each translation is a version.
--
-- Versions keep Lua's integer and float apart at no cost: a sum that starts as 0 runs its first turn in
-- an integer version of the loop, and the rest in a float one. They are few, so that the output grows
-- linearly. Further states share one general version, in which the registers that differ are mixed. It
-- is widened, and translated afresh, until it covers them all.
local _ENV = require "kokkos.standard"
local ir = require "kokkos.jit.ir"
local mixed = require "kokkos.jit.front.mixed"
local states = require "kokkos.jit.front.states"
local values = require "kokkos.jit.front.values"

local versions = {}

-- A place has so many exact versions. None is made once so many instructions have been repeated, or so
-- many registers have been copied into second versions.
local MOST_EXACT, MOST_REPEATS, MOST_COPIES = 4, 1500, 1000
-- States that hold different views, functions or tables cannot share a version.
local MOST_VERSIONS = 200
-- An attempt that another is sure to follow is not worth so many.
local MOST_WHILE_WISHING = 10

---@class kokkos.jit.Version
---@field frame kokkos.jit.Frame
---@field pc integer
---@field position string Sorts as the places do, with the helpers inlined.
---@field state kokkos.jit.State
---@field is_general boolean
---@field is_waiting boolean?
---@field block kokkos.jit.Block? Where its latest translation begins.

-- Constants that differ from path to path, or from one turn to the next, would only breed versions. A
-- table's larger integers are kept, since they are likely to be a shape or a range.
---@param state kokkos.jit.State
---@param frame kokkos.jit.Frame
---@param pc integer
---@return kokkos.jit.State
local function forget_constants(state, frame, pc)
  return states.map(state, function(value, register)
    local is_size = value.kind == "int" and (value.constant or 0) > 1
    local may_differ = value.constant ~= nil
      and value.term
      and (not register and not is_size or register and register >= frame.base and frame.flow.varies(pc, register - frame.base))
    return may_differ and values.inherit(values.of(value.term), value) or value
  end)
end

---@param b kokkos.jit.Builder
---@param version kokkos.jit.Version
local function queue(b, version)
  if not version.is_waiting then
    version.is_waiting = true
    table.insert(b.region.waiting, version)
  end
end

---@param b kokkos.jit.Builder
---@param frame kokkos.jit.Frame
---@param pc integer
---@param state kokkos.jit.State
---@return kokkos.jit.Version
local function version_for(b, frame, pc, state)
  local known = frame.versions[pc] or {}
  frame.versions[pc] = known
  for _, version in ipairs(known) do
    if not version.is_general and states.are_alike(version.state, state) then
      return version
    elseif version.is_general and states.can_join(version.state, state) then
      local widened = states.join(version.state, state)
      if not states.are_alike(widened, version.state) then
        version.state = widened
        queue(b, version)
      end
      return version
    end
  end
  if #known >= MOST_WHILE_WISHING and b.plan.changes > b.changes_before then
    b:begin_again()
  elseif #known == MOST_VERSIONS then
    b:refuse "tables, views or functions are chosen, swapped or added in too many ways to follow here: copy their numbers instead, or keep those in kk.scratch"
  elseif known[1] then
    states.each(state, state, function()
      b.copies = b.copies + 1
    end)
  end
  local version = {
    frame = frame,
    pc = pc,
    position = ("%s%09d"):format(frame.position, pc),
    state = state,
    is_general = #known >= MOST_EXACT or b.repeats > MOST_REPEATS or b.copies > MOST_COPIES,
  }
  known[#known + 1] = version
  queue(b, version)
  return version
end

-- Ends the current block with a jump to the version of an instruction that fits the current state.
---@param b kokkos.jit.Builder
---@param pc integer
---@param frame kokkos.jit.Frame?
---@param begins_turn boolean? Of an unrolled loop, which has no other way in.
function versions.jump(b, pc, frame, begins_turn)
  frame = frame or b.frame
  while frame.turn and (pc < frame.turn.loop.first or pc > frame.turn.loop.last) do
    frame = frame.turn.outer
  end
  local state = states.tidy(states.live(b.state, frame, pc))
  if frame.flow.meets[pc] and not begins_turn then
    state = forget_constants(state, frame, pc)
  end
  if frame.flow.starts_loop[pc] and not begins_turn then
    b.region.has_loops = true
    for _, about in ipairs(state.tables) do
      b.carried[("%s %s %d"):format(about.birth, frame.id, pc)] = true
    end
  end
  b.endings[b.block] = { version = version_for(b, frame, pc, state), state = state }
end

-- Sets the builder to translate the earliest version that waits, and gives its instruction. In that order,
-- all paths into a place have been seen before it is translated, but for those that come round a loop.
---@param b kokkos.jit.Builder
---@return integer?
function versions.begin_next(b)
  local waiting, earliest = b.region.waiting, 1
  for i, version in ipairs(waiting) do
    earliest = version.position < waiting[earliest].position and i or earliest
  end
  local version = waiting[1] and table.remove(waiting, earliest)
  if not version then
    return nil
  end
  version.is_waiting, version.block = false, ir.new_block()
  b.frame, b.block = version.frame, version.block
  b.state = states.map(version.state, function(known)
    return mixed.receive(b, b.block.parameters, known)
  end)
  return version.pc
end

-- Makes the current block's jump, which had to wait until its version could widen no more.
---@param b kokkos.jit.Builder
---@param ending kokkos.jit.Ending
function versions.complete_jump(b, ending)
  local version = ending.version --[[@as kokkos.jit.Version]]
  b.block.exit = { op = "jump", target = version.block }
  states.each(version.state, ending.state, function(known, value)
    mixed.send(b, b.block.exit, value, known)
  end)
end

return versions
