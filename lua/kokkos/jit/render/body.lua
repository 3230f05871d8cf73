-- Blocks as the statements of a C function, which gives 1 if the iteration has failed, and 0 if it is done. They are
-- the same on every target. Its `proven` is 1 where the body's bounds are known to hold, and 2 in its interior.
local _ENV = require "kokkos.standard"
local dtypes = require "kokkos.jit.ir.dtypes"
local ir = require "kokkos.jit.ir"
local messages = require "kokkos.jit.messages"
local operations = require "kokkos.jit.ir.operations"
local proof = require "kokkos.jit.render.proof"
local sorted_keys = require "kokkos.jit.sorted_keys"
local template = require "kokkos.jit.render.template"
local types = require "kokkos.jit.render.types"

---@class kokkos.jit.Context What the functions of one body share.
---@field body kokkos.jit.Body
---@field run kokkos.jit.Run
---@field kernel kokkos.jit.Kernel
---@field is_team boolean All of a team's threads go through these statements together.
---@field numbers table<kokkos.jit.Block, integer>

---@class kokkos.jit.Names: kokkos.jit.Context One function's.
---@field [table] string Of terms.
---@field is_here table<kokkos.jit.Block, true> Those of this function.
---@field count integer
---@field used table<string, true> The arguments and memories that it names.
---@field lists kokkos.jit.Memory[] Those of the body's own that it names.
---@field declared table<string, string[]> By C type.
---@field nests boolean? It has a nested call, which is given every argument.
---@field shown integer? The most values that a failure shows.

-- In hexadecimal, and with no point, which "%a" would take from the locale.
---@param number number
---@param is_single boolean
---@return string
local function float_literal(number, is_single)
  local bits = string.unpack("j", string.pack("n", number))
  local exponent, digits = bits >> 52 & 0x7ff, bits & (1 << 52) - 1
  if exponent == 0x7ff then
    return is_single and ("kk_float32(0x%xU)"):format((string.unpack("I4", string.pack("f", number))))
      or ("kk_float(0x%xUL)"):format(bits)
  end
  local text = ("0x%xp%d%s"):format(exponent > 0 and digits | 1 << 52 or digits, math.max(exponent, 1) - 1075, is_single and "f" or "")
  return bits < 0 and "(-" .. text .. ")" or text
end

---@param term kokkos.jit.Term
---@return string
local function literal(term)
  local constant = term.constant
  if term.type == "float64" or term.type == "float32" then
    return float_literal(constant --[[@as number]], term.type == "float32")
  elseif term.type == "uint64" then
    return ("0x%xUL"):format(constant)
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
  local kept = names.body.kept
  if names[term] then
    return names[term]
  elseif term.name then
    names[term], names.used[term.name] = term.name, true
  elseif term.constant ~= nil then
    return literal(term)
  elseif kept and kept[term] then
    names[term] = ("kept->%ss[%d]"):format(term.type, kept[term])
  else
    names.count = names.count + 1
    names[term] = "v" .. names.count
    declare(names, term.type, names[term])
  end
  return names[term]
end

---@param names kokkos.jit.Names
---@param block kokkos.jit.Block
---@return string
local function go_to(names, block)
  return (names.is_here[block] and "goto block%d;" or "return %d;"):format(names.numbers[block])
end

---@param names kokkos.jit.Names
---@param statement kokkos.jit.Statement
---@param first integer The first operand that is shown.
---@return string
local function failure(names, statement, first)
  local words = { statement.is_early and "if (proven) return 1;" or nil }
  words[#words + 1] = ("site = %d;"):format(statement.site)
  for i = first, #statement do
    local term = statement[i]
    local value = (dtypes[term.type].kind == "float" and "kk_bits(%s)" or "%s"):format(spell(names, term))
    words[#words + 1] = ("shown%d = %s;"):format(i - first + 1, value)
  end
  names.shown = math.max(names.shown or 0, #statement - first + 1)
  return ("{ %s goto failed; }"):format(table.concat(words, " "))
end

-- Fills in a kk_failure.
---@param names kokkos.jit.Names
---@return string
local function report(names)
  local request = names.body.request
  local rank = math.min(request.outer_rank + request.rank, messages.MOST_INDICES)
  declare(names, "int32", "site")
  for i = 1, names.shown do
    declare(names, "int64", ("shown%d = 0"):format(i))
  end
  return ("failed:\n  if (kk_claim(claim)) {\n    failure[1] = site; %s\n    %s\n    kk_publish(failure, kernel_id);\n  }\n  return 1;"):format(
    template.series(1, names.shown, "failure[1 + #] = shown#;", " "),
    template.series(1, rank, ("failure[%d + #] = index#;"):format(1 + messages.MOST_SHOWN), " ")
  )
end

---@param names kokkos.jit.Names
---@param memory kokkos.jit.Memory
local function note_use(names, memory)
  if memory.depth == names.body.depth and not names.used[memory.name] then
    table.insert(names.lists, memory)
  end
  names.used[memory.name] = true
end

---@param names kokkos.jit.Names
---@param instruction kokkos.jit.Statement
---@return string
local function element(names, instruction)
  local memory = instruction.memory --[[@as kokkos.jit.Memory]]
  note_use(names, memory)
  local offset = spell(names, instruction[1])
  if instruction.within then
    local type = (instruction.to and "const " or "") .. types.OF_ELEMENTS[memory.type]
    local vector = ("__builtin_assume_aligned(%s + %s, %d)"):format(memory.name, offset, memory.alignment)
    return ("((%s *)%s)[%d]"):format(type, vector, instruction.within)
  end
  return ("%s[%s]"):format(memory.name, offset)
end

-- Each gives the expression for the instruction's result, or else a whole statement. x, y and z are its
-- operands as they are spelled.
---@type table<string, fun(names: kokkos.jit.Names, statement: kokkos.jit.Statement, x: string, y: string, z: string): string>
local SPELLINGS = {}

function SPELLINGS.compute(names, instruction, x, y, z)
  local operation, dtype = operations[instruction.operation], dtypes[ir.working_type(instruction)]
  local formula = dtype.kind == "float" and operation.on_reals or operation.on_integers
  local words = {
    a = x,
    b = y,
    c = z,
    T = types.OF_VALUES[dtype.name],
    U = dtype.size == 8 and "u64" or "u32",
    MATH = dtype.size == 8 and "KK_MATH" or "KK_MATH32",
  }
  local text = formula:gsub("[%w_]+", function(word)
    -- The result serves as the spare variable, since no operand is the result.
    return word == "t" and spell(names, instruction.to) or words[word]
  end)
  local simpler = names.run.finds_interior and instruction.interior
  if not simpler then
    return text
  end
  local value = simpler.sum and proof.value_of(simpler.sum) or simpler.outcome and 1 or 0
  return ("proven == 2 ? %s : (%s)"):format(value, text)
end

function SPELLINGS.convert(_, instruction, x)
  local type = instruction.to.type
  return type == "bool" and x .. " != 0" or ("(%s)%s"):format(types.OF_VALUES[type], x)
end

SPELLINGS.load = element

-- See early_loads.lua.
function SPELLINGS.keep(_, _, x)
  return ("kk_keep(%s);"):format(x)
end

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

function SPELLINGS.tally(names, instruction, offset, value)
  local memory, type = instruction.memory --[[@as kokkos.jit.Memory]], instruction.to.type
  if names.kernel.is_copied[memory] then
    return ("(kk_tally_%s(&%s_copy[%s], %s), 0)"):format(type, memory.name, offset, value)
  end
  local old =
    SPELLINGS.atomic_add(names, instruction, offset, ("(%s)%s"):format(types.OF_ELEMENTS[memory.type], value), "")
  return (type == "int64" and "(i64)((u64)%s + (u64)%s)" or "%s + %s"):format(old, value)
end

function SPELLINGS.clear(names, instruction)
  local memory = instruction.memory --[[@as kokkos.jit.Memory]]
  local loop = names.is_team
    and "kk_wait_for_team(); for (int i = KK_MEMBER; i < %d; i += KK_TEAM) %s[i] = 0; kk_wait_for_team();"
    or "for (int i = 0; i < %d; i++) %s[i] = 0;"
  return loop:format(memory.bytes // dtypes[memory.type].size, memory.name)
end

function SPELLINGS.nested(names, call)
  local request, id = call.body.request, names.kernel.ids[call.body]
  local arguments, settings, totals =
    { "KK_ARGUMENTS", template.series(1, request.outer_rank, "index#", ", ") }, {}, call.totals or {}
  for _, term in ipairs(call) do
    arguments[#arguments + 1] = spell(names, term)
  end
  for _, list in ipairs(call.lists) do
    note_use(names, list)
    arguments[#arguments + 1] = list.name
  end
  for i in ipairs(call.body.results) do
    for _, field in ipairs { "value", (request.ops[i] or request.ops[1]):find "loc$" and "place" or nil } do
      settings[#settings + 1] = (" %s = total.%s%d;"):format(spell(names, totals[#settings + 1]), field, i)
    end
  end
  names.nests = true
  return ("{ %skk_total%s total; if (KK_UNLIKELY(kk_nested%s(%s, &total))) return 1;%s }"):format(
    names.is_team and "if (has_stored) kk_wait_for_team(); has_stored = 0; " or "",
    id,
    id,
    table.concat(arguments, ", "),
    table.concat(settings)
  )
end

-- A vector loop stores the old element in place of one that does not fit, since some CPUs take many
-- times as long over a masked store. It tests the halves, which take half as many vectors as the whole.
local BLEND = [[if (proven) {
    const int low = (int)$value, high = (int)((u64)$value >> 32), misfit = -($misfits);
    $element = $element & misfit | low & ~misfit;
    return misfit;
  }
  ]]

function SPELLINGS.fail_if(names, instruction, condition)
  local store, blend = names.kernel.target.blends and instruction.guarded, ""
  if store then
    local dtype = dtypes[store.memory.type]
    local misfits = (dtype.kind == "signed" and "(high != low >> 31)" or "(high != 0)")
      .. (dtype.size < 4 and (" | (low < %d) | (low > %d)"):format(dtype.least, dtype.most) or "")
    blend = template.fill(
      BLEND,
      { element = element(names, store), value = spell(names, instruction[2]), misfits = misfits }
    )
  end
  return ("%sif (KK_UNLIKELY(%s)) %s"):format(blend, condition, failure(names, instruction, 2))
end

function SPELLINGS.check_index(names, instruction, index, extent)
  local run, simpler = names.run, instruction.interior
  local is_proven = ir.can_prove(instruction.bound, run)
  local unless = is_proven and "!proven && " or ""
  if run.finds_interior and simpler and ir.can_prove(simpler.bound, run) ~= is_proven then
    unless = is_proven and "proven != 1 && " or "proven != 2 && "
  end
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
  return ("if (%s) %s else %s"):format(condition, go_to(names, exit.yes), go_to(names, exit.no))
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
  return table.concat(copies) .. table.concat(settings) .. go_to(names, exit.target)
end

SPELLINGS["return"] = function(names, exit)
  local settings = {}
  for i, result in ipairs(exit) do
    settings[i] = ("item->value%d = %s; "):format(i, spell(names, result))
  end
  return table.concat(settings) .. "return 0;"
end

-- Only a team's first thread touches memory that can change, and it tells the others what it finds. So
-- each effect happens once, and the threads cannot take different paths.
---@param names kokkos.jit.Names
---@param statement kokkos.jit.Statement
---@param text string
---@return string
local function for_team(names, statement, text)
  local capture = statement.memory and statement.memory.capture
  if not capture or statement.op == "clear" or not (capture.written or names.kernel.build.form == "aliased") then
    return text
  elseif not statement.to then
    return ("if (KK_MEMBER == 0) %s has_stored = 1;"):format(text)
  end
  local type = types.OF_VALUES[statement.to.type]
  text = ("kk_from_first(KK_MEMBER == 0 ? (%s)(%s) : (%s)0)"):format(type, text, type)
  if statement.found then
    text = ("%s; # = kk_from_first(#)"):gsub("#", spell(names, statement.found)):format(text)
  end
  return statement.op == "load" and text or text .. "; has_stored = 1"
end

-- The statements, after the declarations of their variables. A jump to a block that is not among these returns its number.
---@param context kokkos.jit.Context
---@param blocks kokkos.jit.Block[]
---@return string declarations, string statements, kokkos.jit.Names
return function(context, blocks)
  local names = { count = 0, declared = {}, used = {}, lists = {}, is_here = {} }
  for key, value in pairs(context) do
    names[key] = value
  end
  for _, block in ipairs(blocks) do
    names.is_here[block] = true
  end
  local lines = {}
  for _, block in ipairs(blocks) do
    lines[#lines + 1] = block ~= names.body.blocks[1] and ("block%d:"):format(names.numbers[block]) or nil
    for i = 1, #block + 1 do
      local statement = block[i] or block.exit
      local x, y, z = statement[1], statement[2], statement[3]
      local text = SPELLINGS[statement.op](
        names,
        statement,
        x and spell(names, x),
        y and spell(names, y),
        z and spell(names, z)
      )
      text = names.is_team and for_team(names, statement, text) or text
      lines[#lines + 1] = statement.to and "  " .. spell(names, statement.to) .. " = " .. text .. ";" or "  " .. text
    end
  end
  lines[#lines + 1] = names.shown and report(names)
  local declarations = {}
  for i, c_type in ipairs(sorted_keys(names.declared)) do
    declarations[i] = ("  %s %s;\n"):format(c_type, table.concat(names.declared[c_type], ", "))
  end
  return table.concat(declarations), table.concat(lines, "\n"), names
end
