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
  ---@return string
  local function spelled(statement)
    local made = statement.totals or { statement.to, statement.found }
    local words = { made[1] and listed(made, true) .. " =" or nil }
    words[#words + 1] = statement.bound and "hoisted" or nil
    words[#words + 1] = statement.operation or statement.op
    words[#words + 1] = statement.memory and statement.memory.name
    words[#words + 1] = statement.target and label(statement.target)
    words[#words + 1] = statement[1] and listed(statement)
    words[#words + 1] = statement.yes and ("to %s or %s"):format(label(statement.yes), label(statement.no))
    words[#words + 1] = statement.inputs and ("taking (%s)"):format(listed(statement.inputs))
    return table.concat(words, " ")
  end

  ---@param body kokkos.jit.Body
  local function add(body)
    local margin = ("    "):rep(body.depth)
    for _, block in ipairs(body.blocks) do
      label(block)
    end
    for _, block in ipairs(body.blocks) do
      lines[#lines + 1] = ("%s%s(%s)"):format(margin, label(block), listed(block.parameters, true))
      for i = 1, #block + 1 do
        local statement = block[i] or block.exit
        lines[#lines + 1] = margin .. "  " .. spelled(statement)
        for _, inner in ipairs { statement.body, statement.writer } do
          add(inner)
        end
      end
    end
  end

  add(program)
  return table.concat(lines, "\n") .. "\n"
end
