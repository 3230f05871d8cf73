-- A global that a kernel assigns is private to the iteration: a field of a record that every state has. A
-- second field tells whether it has been assigned, since its value may be nil.
local _ENV = require "kokkos.standard"
local core = require "kokkos.core"
local mixed = require "kokkos.jit.front.mixed"
local records = require "kokkos.jit.front.records"
local states = require "kokkos.jit.front.states"
local values = require "kokkos.jit.front.values"

local globals = {}

local LONGEST_CHAIN = 50

local UNASSIGNED = "the kernel assigns to the global '%s', and reads it here before it has:"
  .. " give it a value first, or use kk.parallel_reduce or a view. What a nested call assigns ends with it"

-- The plan numbers the tables, so that a field has one name in every attempt.
---@param b kokkos.jit.Builder
---@param environment table
---@param name string
---@return string
local function field_for(b, environment, name)
  local plan = b.plan
  if not plan.environments[environment] then
    plan.environment_count = plan.environment_count + 1
    plan.environments[environment] = plan.environment_count
  end
  return plan.environments[environment] .. " " .. name
end

-- The name of the global's field, if the captured table is one of globals.
---@param b kokkos.jit.Builder
---@param capture kokkos.jit.Capture
---@param key any
---@return string?
function globals.field_of(b, capture, key)
  local is_environment = capture.is_environment or rawequal(rawget(capture.value, "_G"), capture.value)
  return is_environment and type(key) == "string" and field_for(b, capture.value, key) or nil
end

-- A deck's globals often fall back on the script's.
---@param b kokkos.jit.Builder
---@param environment table
---@param name string
---@return string?
local function find_private(b, environment, name)
  for _ = 1, LONGEST_CHAIN do
    local field = field_for(b, environment, name)
    if b.plan.assigned[field] then
      return field
    end
    b.outside[field] = true
    local fallback = rawget(environment, name) == nil and rawget(core.metatable_of(environment) or {}, "__index")
    if type(fallback) ~= "table" then
      return nil
    end
    environment = fallback
  end
end

-- Gives nil unless the captured table's field is a private global.
---@param b kokkos.jit.Builder
---@param capture kokkos.jit.Capture
---@param name string
---@return kokkos.jit.Value?
function globals.get(b, capture, name)
  local field = find_private(b, capture.value, name)
  if not field then
    return nil
  end
  local fields = records.about(b, b:get(states.GLOBALS)).fields
  local is_assigned = fields["?" .. field]
  if not is_assigned then
    b:mismatch(UNASSIGNED, name)
  elseif is_assigned.tag then
    b:fail_if(mixed.is(b, is_assigned, "nil"), UNASSIGNED:format(name))
  end
  return fields[field] or { kind = "nil", name = name }
end

-- Forgets the globals that a nested function assigns: each of its iterations begins without them, and
-- leaves none.
---@param b kokkos.jit.Builder
---@param prototype kokkos.jit.Prototype
function globals.forget(b, prototype)
  local changes = {}
  for field in pairs(b.plan.assigned[prototype] or {}) do
    changes[field], changes["?" .. field] = values.NIL, values.NIL
  end
  records.put(b, b:get(states.GLOBALS), changes)
end

---@param b kokkos.jit.Builder
---@param field string
---@param value kokkos.jit.Value
function globals.set(b, field, value)
  local private, record, region = b.plan.assigned, b:get(states.GLOBALS), b.region
  local may_have_been_read = b.outside[field]
  private[field] = true
  while region.outer do
    private[region.prototype] = private[region.prototype] or {}
    may_have_been_read = may_have_been_read or not private[region.prototype][field] and region.globals["?" .. field]
    private[region.prototype][field] = true
    region = region.outer --[[@as kokkos.jit.Region]]
  end
  if may_have_been_read then
    b.plan.changes = b.plan.changes + 1
    b:begin_again()
  end
  records.put(b, record, { [field] = value, ["?" .. field] = values.constant(true) })
end

return globals
