-- A program as text, for people and for specs.
local _ENV = require "kokkos.standard"

---@param prefix string
---@return fun(subject: table): string
local function numbering(prefix)
  local names, count = {}, 0
  return function(subject)
    if not names[subject] then
      count = count + 1
      names[subject] = prefix .. count
    end
    return names[subject]
  end
end

---@param program kokkos.jit.Program
---@return string
return function(program)
  local variable, label, lines = numbering "v", numbering "block", {}

  ---@param terms kokkos.jit.Term[]
  ---@param typed boolean?
  ---@return string
  local function listed(terms, typed)
    local words = {}
    for i, term in ipairs(terms) do
      local word = term.name or term.constant ~= nil and tostring(term.constant) or variable(term)
      words[i] = typed and word .. ": " .. term.type or word
    end
    return table.concat(words, ", ")
  end

  ---@param statement kokkos.jit.Statement
  local function add(statement)
    local words = { statement.to and listed({ statement.to, statement.found }, true) .. " =" or nil }
    words[#words + 1] = statement.is_hoisted and "hoisted" or nil
    words[#words + 1] = statement.operation or statement.op
    words[#words + 1] = statement.memory and statement.memory.name
    words[#words + 1] = statement.target and label(statement.target)
    words[#words + 1] = statement[1] and listed(statement)
    words[#words + 1] = statement.yes and ("to %s or %s"):format(label(statement.yes), label(statement.no))
    lines[#lines + 1] = "  " .. table.concat(words, " ")
  end

  for _, block in ipairs(program.blocks) do
    label(block)
  end
  for _, block in ipairs(program.blocks) do
    lines[#lines + 1] = ("%s(%s)"):format(label(block), listed(block.parameters, true))
    for _, instruction in ipairs(block) do
      add(instruction)
    end
    add(block.exit)
  end
  return table.concat(lines, "\n") .. "\n"
end
