-- A stretch of bytecode is translated once for each state that reaches it. Each translation is a version.
--
-- Versions keep Lua's integer and float apart at no cost: a sum that starts as 0 runs its first turn in
-- an integer version of the loop, and the rest in a float one. They are few, so that the output grows
-- linearly. Further states share one general version, in which the registers that differ are mixed. It
-- is widened, and translated afresh, until it covers them all.
local _ENV = require "kokkos.standard"
local ir = require "kokkos.jit.ir"
local mixed = require "kokkos.jit.front.mixed"
local sorted_keys = require "kokkos.jit.sorted_keys"
local states = require "kokkos.jit.front.states"
local values = require "kokkos.jit.front.values"

local versions = {}

-- A place has so many exact versions. None is made once so many instructions have been repeated, or so
-- many registers have been copied into second versions.
local MOST_EXACT, MOST_REPEATS, MOST_COPIES = 4, 1500, 1000
-- States that hold different views or functions cannot share a version.
local MOST_VERSIONS = 200

---@class kokkos.jit.Version
---@field frame kokkos.jit.Frame
---@field pc integer
---@field position string Sorts as the places do, with the helpers inlined.
---@field state kokkos.jit.State
---@field is_general boolean
---@field is_waiting boolean?
---@field block kokkos.jit.Block? Where its latest translation begins.
---@field order integer[]? The registers, as that block's parameters have them.

-- Constants that differ from path to path, or from one turn to the next, would only breed versions.
---@param state kokkos.jit.State
---@param frame kokkos.jit.Frame
local function forget_constants(state, frame)
  for register, value in pairs(state.registers) do
    if register >= frame.base and value.constant ~= nil and value.term then
      state.registers[register] = values.of(value.term)
    end
  end
end

---@param b kokkos.jit.Builder
---@param version kokkos.jit.Version
local function queue(b, version)
  if not version.is_waiting then
    version.is_waiting, b.waiting[#b.waiting + 1] = true, version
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
  if #known == MOST_VERSIONS then
    b:refuse "too many mixes of views, functions or types meet here: choose them outside the kernel"
  end
  for _ in pairs(known[1] and state.registers or {}) do
    b.copies = b.copies + 1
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
function versions.jump(b, pc, frame)
  frame = frame or b.frame
  local state = states.live(b.state, frame, pc)
  if frame.flow.meets[pc] then
    forget_constants(state, frame)
  end
  b.has_loops = b.has_loops or frame.flow.starts_loop[pc] or false
  b.endings[b.block] = { version = version_for(b, frame, pc, state), state = state }
end

-- Sets the builder to translate the earliest version that waits, and gives its instruction. In that order,
-- all paths into a place have been seen before it is translated, but for those that come round a loop.
---@param b kokkos.jit.Builder
---@return integer?
function versions.begin_next(b)
  local earliest = 1
  for i, version in ipairs(b.waiting) do
    earliest = version.position < b.waiting[earliest].position and i or earliest
  end
  local version = b.waiting[1] and table.remove(b.waiting, earliest)
  if not version then
    return nil
  end
  version.is_waiting, version.block = false, ir.new_block()
  version.order = sorted_keys(version.state.registers)
  b.frame, b.block, b.state = version.frame, version.block, states.copy(version.state)
  for _, register in ipairs(version.order) do
    b:assign(register, mixed.receive(b.block, b:get(register)))
  end
  return version.pc
end

-- Makes the current block's jump, which had to wait until its version could widen no more.
---@param b kokkos.jit.Builder
---@param ending kokkos.jit.Ending
function versions.complete_jump(b, ending)
  local version = ending.version --[[@as kokkos.jit.Version]]
  b.block.exit = { op = "jump", target = version.block }
  for _, register in ipairs(version.order) do
    mixed.send(b, b.block.exit, ending.state.registers[register], version.state.registers[register])
  end
end

return versions
