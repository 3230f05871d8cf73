-- Raises unless a program is well formed: its types agree, and each variable is set once, on every path
-- to its uses. The specs run it after each pass.
local _ENV = require "kokkos.standard"
local dtypes = require "kokkos.jit.ir.dtypes"
local ir = require "kokkos.jit.ir"
local operations = require "kokkos.jit.ir.operations"

-- T is the memory's type, or else that of the first operand so marked; `any` takes any.
local SIGNATURES = {
  convert = { takes = { "any" }, gives = "any" },
  load = { takes = { "int64" }, gives = "T" },
  store = { takes = { "int64", "T" } },
  atomic_load = { takes = { "int64" }, gives = "T" },
  atomic_add = { takes = { "int64", "T" }, gives = "T" },
  atomic_replace = { takes = { "int64", "T", "T" }, gives = "bool" },
  tally = { takes = { "int64", "any" }, gives = "any" },
  clear = { takes = {} },
  fail_if = { takes = { "bool" }, shows = true },
  check_index = { takes = { "int64", "int64" } },
  branch = { takes = { "bool" } },
  fail = { takes = {}, shows = true },
}

---@param body kokkos.jit.Body
---@param statement kokkos.jit.Statement
---@return { takes: string[], gives: string?, shows: boolean? }
local function signature_of(body, statement)
  local takes = {}
  if statement.op == "jump" then
    for i, parameter in ipairs(statement.target.parameters) do
      takes[i] = parameter.type
    end
  elseif statement.op == "return" then
    takes = body.results
  elseif statement.op == "nested" then
    for i = 1, 2 * statement.body.request.rank do
      takes[i] = "int64"
    end
    for _, input in ipairs(statement.inputs) do
      takes[#takes + 1] = input.type
    end
  else
    return assert(operations[statement.operation] or SIGNATURES[statement.op], "an unknown instruction")
  end
  return { takes = takes }
end

---@param body kokkos.jit.Body
---@param statement kokkos.jit.Statement
local function check_types(body, statement)
  local signature, name = signature_of(body, statement), statement.operation or statement.op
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
  local operation = operations[statement.operation]
  if operation and chosen and not operation[dtypes[chosen].kind == "float" and "on_reals" or "on_integers"] then
    error(("%s has no formula for %s"):format(name, chosen), 0)
  end
end

---@param body kokkos.jit.Body
local function check_body(body)
  local dominators, homes = ir.dominators(body.blocks), {}
  local function define(variables, place)
    for _, variable in ipairs(variables) do
      assert(not homes[variable], "a variable is set twice")
      homes[variable] = place
    end
  end
  for place, block in ipairs(body.blocks) do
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
      define(statement.totals or { statement.to, statement.found }, place)
    end
  end
  for statement in ir.statements(body) do
    check_types(body, statement)
  end
end

---@param program kokkos.jit.Program
return function(program)
  for _, body in ipairs(ir.bodies(program)) do
    check_body(body)
  end
end
