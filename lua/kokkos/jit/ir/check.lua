-- Raises unless a program is well formed: its types agree, and each variable is set once, on every path
-- to its uses. The specs run it after each pass.
local _ENV = require "kokkos.standard"
local ir = require "kokkos.jit.ir"
local operations = require "kokkos.jit.ir.operations"

local RESULT_TYPES = { int = "int64", float = "float64", bool = "bool" }

-- T is the memory's type, or else that of the first operand so marked; `any` takes any.
local SIGNATURES = {
  convert = { takes = { "any" }, gives = "any" },
  load = { takes = { "int64" }, gives = "T" },
  store = { takes = { "int64", "T" } },
  atomic_load = { takes = { "int64" }, gives = "T" },
  atomic_add = { takes = { "int64", "T" }, gives = "T" },
  atomic_replace = { takes = { "int64", "T", "T" }, gives = "bool" },
  fail_if = { takes = { "bool" }, shows = true },
  check_index = { takes = { "int64", "int64" } },
  branch = { takes = { "bool" } },
  fail = { takes = {}, shows = true },
}

---@param program kokkos.jit.Program
---@param statement kokkos.jit.Statement
---@return { takes: string[], gives: string?, shows: boolean? }
local function signature_of(program, statement)
  local takes = {}
  if statement.op == "jump" then
    for i, parameter in ipairs(statement.target.parameters) do
      takes[i] = parameter.type
    end
  elseif statement.op == "return" then
    for i, kind in ipairs(program.results) do
      takes[i] = RESULT_TYPES[kind]
    end
  else
    return assert(operations[statement.operation] or SIGNATURES[statement.op], "an unknown instruction")
  end
  return { takes = takes }
end

---@param program kokkos.jit.Program
---@param statement kokkos.jit.Statement
local function check_types(program, statement)
  local signature, name = signature_of(program, statement), statement.operation or statement.op
  local chosen = statement.memory and statement.memory.type
  local function check(term, wanted)
    chosen = chosen or wanted == "T" and term and term.type or nil
    wanted = wanted == "T" and chosen or wanted
    if (term and term.type) ~= wanted and not (term and wanted == "any") then
      error(("%s has %s where it needs %s"):format(name, term and term.type, wanted), 0)
    end
  end
  for i = 1, signature.shows and #signature.takes or math.max(#statement, #signature.takes) do
    check(statement[i], signature.takes[i])
  end
  check(statement.to, signature.gives)
end

-- For each block's place, that of the last block which every path to it passes.
---@param blocks kokkos.jit.Block[]
---@return integer[]
local function find_dominators(blocks)
  local places, dominators = {}, { 1 }
  for place, block in ipairs(blocks) do
    places[block] = place
  end
  repeat
    local changed = false
    for place, block in ipairs(blocks) do
      for _, following in ipairs { block.exit.target or block.exit.yes, block.exit.no } do
        local own = assert(places[following], "an exit leads out of the program")
        local a, b = place, dominators[own] or place
        while a ~= b do
          a, b = math.min(a, b), dominators[math.max(a, b)]
        end
        changed, dominators[own] = changed or dominators[own] ~= a, a
      end
    end
  until not changed
  return dominators
end

---@param program kokkos.jit.Program
return function(program)
  local dominators, homes = find_dominators(program.blocks), {}
  local function define(variables, place)
    for _, variable in ipairs(variables) do
      assert(not homes[variable], "a variable is set twice")
      homes[variable] = place
    end
  end
  for place, block in ipairs(program.blocks) do
    define(block.parameters, place)
    for i = 1, #block + 1 do
      local statement = block[i] or block.exit
      for _, term in ipairs(statement) do
        local home, passed = (term.name or term.constant ~= nil) and place or homes[term], place
        while home and passed > home do
          passed = dominators[passed]
        end
        assert(passed == home, "a variable is used where it may not have been set")
      end
      define({ statement.to, statement.found }, place)
    end
  end
  for statement in ir.statements(program) do
    check_types(program, statement)
  end
end
