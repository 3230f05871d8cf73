-- Collects a kernel's C statements and its failure sites, and makes a version of each block for each
-- set of types that reaches it.
--
-- Versions are what keep Lua's integer and float apart at no cost: a sum that starts as 0 runs its
-- first iteration in an integer version of the loop, and the rest in a float one. Past a few versions
-- of one block, differing registers become mixed: they carry a tag, which is tested where they are used.
local _ENV = require "kokkos.standard"
local values = require "kokkos.jit.values"

local FREE_VERSIONS = 4
local MOST_VERSIONS = 200

---@class kokkos.jit.Frame One inlined call.
---@field prototype kokkos.jit.Prototype
---@field flow kokkos.jit.Flow
---@field callee kokkos.jit.Value
---@field base integer Its register 0.
---@field caller kokkos.jit.Frame?
---@field call kokkos.jit.Instruction?
---@field versions table<integer, table> By instruction.
---@field calls table<string, kokkos.jit.Frame>
---@field id string

---@class kokkos.jit.Builder
---@field request kokkos.jit.Request
---@field captures kokkos.jit.Captures
---@field frame kokkos.jit.Frame
---@field state kokkos.jit.State
---@field where string
---@field lines (string|fun(): string)[]
---@field slots table<string, string> The C suffix that declares each slot's variables.
---@field failures { text: string, is_float: boolean, shows: boolean }[]
---@field proofs table<string, { dimension: integer, extent: string, low: integer, high: integer }>
---@field atomics table<kokkos.Dtype, true> The dtypes that atomic operations work on.
---@field waiting table[] Versions that are still to be translated.
---@field returns table[]
---@field has_loops boolean
---@field completes boolean? Some path reaches a return.
---@field sizes table<string, integer> Of the local lists.
---@field names integer
local Builder = {}
Builder.__index = Builder

---@param request kokkos.jit.Request
---@param captures kokkos.jit.Captures
---@return kokkos.jit.Builder
function Builder.new(request, captures)
  return setmetatable({
    request = request,
    captures = captures,
    state = { arrays = {} },
    names = 0,
    has_loops = false,
    lines = {},
    atomics = {},
    slots = {},
    failures = {},
    proofs = {},
    waiting = {},
    returns = {},
    sizes = {},
  }, Builder)
end

---@param prefix string
---@return string
function Builder:new_name(prefix)
  self.names = self.names + 1
  return prefix .. self.names
end

---@param format string
function Builder:emit(format, ...)
  self.lines[#self.lines + 1] = format:format(...)
end

-- For what is outside the subset.
---@param format string
function Builder:refuse(format, ...)
  error { refusal = self.where .. ": " .. format:format(...) }
end

-- For what would be an error in Lua too. It is a failure at run time if other versions of the
-- instruction are sound, since this one may never run; otherwise it becomes a refusal.
---@param format string
function Builder:mismatch(format, ...)
  error { mismatch = format:format(...), where = self.where }
end

-- A statement that ends the iteration with a failure. `text` may show the values as {1} and {2}.
---@param text string
---@param first kokkos.jit.Value?
---@param second string?
---@return string
function Builder:failure(text, first, second)
  local is_float = first ~= nil and first.kind == "float"
  local shown = first and (is_float and "kk_bits(%s)" or "%s"):format(first.code)
  self.failures[#self.failures + 1] =
    { text = self.where .. ": " .. text, is_float = is_float, shows = shown ~= nil }
  return ("KK_FAIL(%d, %s, %s);"):format(#self.failures, shown or 0, second or 0)
end

---@param condition string
---@param text string
---@param first kokkos.jit.Value?
---@param second string?
function Builder:fail_if(condition, text, first, second)
  self:emit("if (KK_UNLIKELY(%s)) %s", condition, self:failure(text, first, second))
end

-- Writes a value into a slot's C variables, and gives the value as it stands there.
---@param slot string
---@param value kokkos.jit.Value
---@param tagged boolean?
---@return kokkos.jit.Value
function Builder:store(slot, value, tagged)
  self.slots[slot] = self.slots[slot] or not slot:find "%[" and "" or nil
  if value.kind == "mixed" then
    -- The integer goes last, since it may be the index that the others are read at.
    self:emit((("t# = t$; f# = f$; i# = i$;"):gsub("[#$]", { ["#"] = slot, ["$"] = value.slot })))
    return values.copy(value, { slot = slot })
  elseif tagged then
    self:emit("t%s = %d;", slot, values.TAGS[value.kind])
  end
  if not value.code then
    return value
  end
  local variable = values.in_slot(value.kind, slot).code
  if variable ~= value.code then
    self:emit("%s = %s;", variable, value.code)
  end
  return values.copy(value, { code = variable })
end

-- Computes the value now, so that its code can be repeated.
---@param value kokkos.jit.Value
---@return kokkos.jit.Value
function Builder:keep(value)
  return self:store(self:new_name "_", value)
end

-- `register` counts from the kernel's own first.
---@param register integer
---@param value kokkos.jit.Value
function Builder:assign(register, value)
  self.state[register] = self:store(tostring(register), value)
end

-- The state without the current frame's dead registers.
---@param frame kokkos.jit.Frame
---@param pc integer
---@return kokkos.jit.State
function Builder:live_state(frame, pc)
  local state, live = { arrays = {}, top = self.state.top, rare = self.state.rare }, frame.flow.live[pc]
  for register, value in pairs(self.state) do
    if math.type(register) and (register < frame.base or live[register - frame.base] or state.top) then
      state[register] = value
      if value.kind == "array" then
        state.arrays[value.id] = self.state.arrays[value.id]
      end
    end
  end
  return state
end

-- Facts that differ from path to path, or from one iteration to the next, would only breed versions.
---@param state kokkos.jit.State
---@param frame kokkos.jit.Frame
---@param pc integer
local function forget_passing_facts(state, frame, pc)
  local changing = frame.flow.loops[pc] or {}
  for register, value in pairs(state) do
    if math.type(register) and value.code and values.TAGS[value.kind] then
      local own = register >= frame.base
      if own and frame.flow.meets[pc] and value.constant ~= nil or changing[register - frame.base] then
        state[register] = { kind = value.kind, code = value.code }
      end
    end
  end
end

-- Emits a jump to the version of an instruction that fits the current state.
---@param pc integer
---@param frame kokkos.jit.Frame?
function Builder:jump(pc, frame)
  frame = frame or self.frame
  local arriving = self:live_state(frame, pc)
  forget_passing_facts(arriving, frame, pc)
  self.has_loops = self.has_loops or frame.flow.loops[pc] ~= nil
  local versions, state = frame.versions[pc] or {}, arriving
  frame.versions[pc] = versions
  if #versions >= FREE_VERSIONS and not versions[values.state_key(state)] then
    local family = values.state_key(state, true)
    for _, version in ipairs(versions) do
      state = version.family == family and values.join(state, version.state) or state
    end
  end

  local key = values.state_key(state)
  if not versions[key] then
    if #versions == MOST_VERSIONS then
      self:refuse "too many mixes of views, functions or types meet here: choose them outside the kernel"
    end
    local version = {
      label = self:new_name "L",
      frame = frame,
      pc = pc,
      state = state,
      family = values.state_key(state, true),
    }
    versions[key], versions[#versions + 1], self.waiting[#self.waiting + 1] = version, version, version
  end
  for register = 0, self.frame.base + 256 do
    if state[register] and state[register].kind == "mixed" and arriving[register].kind ~= "mixed" then
      self:store(tostring(register), arriving[register], true)
    end
  end
  self:emit("goto %s;", versions[key].label)
end

-- Runs `body` inside `if (condition)`, on a copy of the state.
---@param condition string
---@param body fun()
function Builder:when(condition, body)
  local state, frame = self.state, self.frame
  self.state = values.copy(state)
  self:emit("if (%s) {", condition)
  body()
  self:emit "}"
  self.state, self.frame = state, frame
end

return Builder
