-- Reads a function's prototype from string.dump. Bytecode is there even when source text is not.
local _ENV = require "kokkos.standard"
local core = require "kokkos.core"

local HEADER_BYTES = 32
local LINE_IS_ABSOLUTE = -0x80

---@class kokkos.jit.Prototype
---@field where string The chunk's short name.
---@field line integer Where it is defined.
---@field parameters integer
---@field is_vararg boolean
---@field registers integer
---@field words integer[] Instructions, undecoded.
---@field lines integer[] By instruction; empty when stripped.
---@field constants table<integer, any> From 0.
---@field upvalues { in_stack: boolean, index: integer, name: string? }[]
---@field children kokkos.jit.Prototype[]
---@field code kokkos.jit.Instruction[] Filled in by decode.lua.

---@param subject function
---@return kokkos.jit.Prototype
return function(subject)
  local dump, at = string.dump(subject), HEADER_BYTES + 1
  local where = core.source_of(subject)

  local function read(format)
    local value
    value, at = string.unpack(format, dump, at)
    return value
  end

  local function read_size()
    local size, byte = 0, 0
    while byte < 0x80 do
      byte = read "B"
      size = size << 7 | byte & 0x7f
    end
    return size
  end

  local function read_string()
    local size = read_size()
    return size > 0 and read("c" .. size - 1) or nil
  end

  local function read_list(read_item, first)
    local list = {}
    for i = 1, read_size() do
      list[i + (first or 1) - 1] = read_item(i)
    end
    return list
  end

  local function read_constant()
    local tag = read "B"
    if tag & 0xf == 1 then
      return tag ~= 1
    elseif tag & 0xf == 3 then
      return read(tag == 3 and "j" or "n")
    end
    return tag ~= 0 and read_string() or nil
  end

  local function read_lines(line)
    local steps, absolute = read_list(function()
      return read "b"
    end), {}
    for _ = 1, read_size() do
      local instruction = read_size()
      absolute[instruction + 1] = read_size()
    end
    for i, step in ipairs(steps) do
      line = step == LINE_IS_ABSOLUTE and absolute[i] or line + step
      steps[i] = line
    end
    return steps
  end

  local function read_prototype()
    read_string()
    local prototype = { where = where, line = read_size() }
    read_size()
    prototype.parameters, prototype.is_vararg, prototype.registers = read "B", read "B" ~= 0, read "B"
    prototype.words = read_list(function()
      return read "I4"
    end)
    prototype.constants = read_list(read_constant, 0)
    prototype.upvalues = read_list(function()
      local description = read "c3"
      return { in_stack = description:byte(1) ~= 0, index = description:byte(2) }
    end)
    prototype.children = read_list(read_prototype)
    prototype.lines = read_lines(prototype.line)
    read_list(function()
      return read_string(), read_size(), read_size()
    end)
    read_list(function(i)
      prototype.upvalues[i].name = read_string()
    end)
    return prototype
  end

  return read_prototype()
end
