-- A program's blocks as the statements of a C function, which are the same on every target.
local _ENV = require "kokkos.standard"
local ir = require "kokkos.jit.ir"
local operations = require "kokkos.jit.ir.operations"
local sorted_keys = require "kokkos.jit.sorted_keys"
local types = require "kokkos.jit.render.types"

---@class kokkos.jit.Names
---@field [table] string Of variables and blocks.
---@field count integer
---@field declared table<string, string[]> By C type.

---@param term kokkos.jit.Term
---@return string
local function literal(term)
  local constant = term.constant
  if term.type == "float64" then
    -- Digits of the bits, where "%a" would follow the locale.
    return ("kk_float(0x%xUL)"):format((string.unpack("j", string.pack("n", constant))))
  elseif term.type == "int64" then
    return (constant == math.mininteger and "(i64)0x%xUL" or constant < 0 and "(%dL)" or "%dL"):format(
      constant
    )
  end
  return tostring(constant == true and 1 or constant or 0)
end

---@param names kokkos.jit.Names
---@param type kokkos.Dtype
---@param declaration string
local function declare(names, type, declaration)
  local c_type = types.OF_VALUES[type]
  names.declared[c_type] = names.declared[c_type] or {}
  table.insert(names.declared[c_type], declaration)
end

---@param names kokkos.jit.Names
---@param term kokkos.jit.Term
---@return string
local function spell(names, term)
  if term.name or term.constant ~= nil then
    return term.name or literal(term)
  elseif not names[term] then
    names.count = names.count + 1
    names[term] = "v" .. names.count
    declare(names, term.type, names[term])
  end
  return names[term]
end

---@param names kokkos.jit.Names
---@param statement kokkos.jit.Statement
---@param first integer The first operand that is shown.
---@return string
local function failure(names, statement, first)
  local shown = { "0", "0" }
  for i = first, #statement do
    local term = statement[i]
    shown[i - first + 1] = (term.type == "float64" and "kk_bits(%s)" or "%s"):format(spell(names, term))
  end
  return ("KK_FAIL(%d, %s, %s)"):format(statement.site, shown[1], shown[2])
end

---@param names kokkos.jit.Names
---@param instruction kokkos.jit.Statement
---@return string
local function element(names, instruction)
  local memory = instruction.memory --[[@as kokkos.jit.Memory]]
  if memory.size and not names[memory] then
    names[memory] = memory.name
    declare(names, memory.type, ("%s[%d] = {0}"):format(memory.name, memory.size))
  end
  return ("%s[%s]"):format(memory.name, spell(names, instruction[1]))
end

-- Each gives the expression for the instruction's result, or else a whole statement. x, y and z are its
-- operands as they are spelled.
---@type table<string, fun(names: kokkos.jit.Names, statement: kokkos.jit.Statement, x: string, y: string, z: string): string>
local SPELLINGS = {}

function SPELLINGS.compute(_, instruction, x, y, z)
  local operation = operations[instruction.operation]
  local formula = instruction[#instruction].type == "int64" and operation.on_integers or operation.formula
  return (formula:gsub("$(%d)", { ["1"] = x, ["2"] = y, ["3"] = z }))
end

function SPELLINGS.convert(_, instruction, x)
  local type = instruction.to.type
  return type == "bool" and x .. " != 0" or ("(%s)%s"):format(types.OF_VALUES[type], x)
end

SPELLINGS.load = element

function SPELLINGS.store(names, instruction, _, value)
  return ("%s = %s;"):format(element(names, instruction), value)
end

function SPELLINGS.atomic_load(names, instruction)
  local c_type = types.OF_ELEMENTS[instruction.memory.type]
  return ("*(volatile KK_GLOBAL %s *)&%s"):format(c_type, element(names, instruction))
end

function SPELLINGS.atomic_add(names, instruction, _, value)
  return ("kk_add_%s(&%s, %s)"):format(instruction.memory.type, element(names, instruction), value)
end

function SPELLINGS.atomic_replace(names, instruction, _, seen, value)
  local found, type = spell(names, instruction.found), instruction.memory.type
  return ("(%s = %s, kk_replace_%s(&%s, &%s, %s))"):format(
    found,
    seen,
    type,
    element(names, instruction),
    found,
    value
  )
end

function SPELLINGS.fail_if(names, instruction, condition)
  return ("if (KK_UNLIKELY(%s)) %s"):format(condition, failure(names, instruction, 2))
end

function SPELLINGS.check_index(names, instruction, index, extent)
  local unless = instruction.is_hoisted and "!proven && " or ""
  return ("if (KK_UNLIKELY(%s(u64)%s - 1 >= (u64)%s)) %s"):format(
    unless,
    index,
    extent,
    failure(names, instruction, 1)
  )
end

function SPELLINGS.fail(names, exit)
  return failure(names, exit, 1)
end

function SPELLINGS.branch(names, exit, condition)
  return ("if (%s) goto %s; else goto %s;"):format(condition, names[exit.yes], names[exit.no])
end

-- The parameters take their values all at once, so one that another is set from is first copied.
function SPELLINGS.jump(names, exit)
  local parameters, is_set, copies, settings = exit.target.parameters, {}, {}, {}
  for i, parameter in ipairs(parameters) do
    local value = exit[i]
    if is_set[value] then
      value = { type = value.type }
      copies[#copies + 1] = ("%s = %s; "):format(spell(names, value), spell(names, exit[i]))
    end
    if value ~= parameter then
      is_set[parameter] = true
      settings[#settings + 1] = ("%s = %s; "):format(spell(names, parameter), spell(names, value))
    end
  end
  return ("%s%sgoto %s;"):format(table.concat(copies), table.concat(settings), names[exit.target])
end

SPELLINGS["return"] = function(names, exit)
  local settings = {}
  for i, result in ipairs(exit) do
    settings[i] = ("item->value%d = %s; "):format(i, spell(names, result))
  end
  return table.concat(settings) .. "return;"
end

---@param program kokkos.jit.Program
---@return string
return function(program)
  local names, lines, ways = { count = 0, declared = {} }, {}, ir.ways_in(program)
  for i, block in ipairs(program.blocks) do
    names[block] = "block" .. i
  end
  for _, block in ipairs(program.blocks) do
    lines[#lines + 1] = ways[block][1] and names[block] .. ":" or nil
    for i = 1, #block + 1 do
      local statement, spelled = block[i] or block.exit, {}
      for place = 1, math.min(3, #statement) do
        spelled[place] = spell(names, statement[place])
      end
      local text = SPELLINGS[statement.op](names, statement, table.unpack(spelled))
      lines[#lines + 1] = statement.to and ("  %s = %s;"):format(spell(names, statement.to), text)
        or "  " .. text
    end
  end
  local declarations = {}
  for i, c_type in ipairs(sorted_keys(names.declared)) do
    declarations[i] = ("  %s %s;\n"):format(c_type, table.concat(names.declared[c_type], ", "))
  end
  return table.concat(declarations) .. table.concat(lines, "\n")
end
