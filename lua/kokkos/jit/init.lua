-- The kernel compiler, as src/bind calls it. It is loaded when the first kernel is.
local _ENV = require "kokkos.standard"
local front = require "kokkos.jit.front"
local passes = require "kokkos.jit.passes"
local render = require "kokkos.jit.render"

local compiler = {}

---@return any ...
function compiler.interpret(...)
  return require "kokkos.jit.interpret"(...)
end

-- Gives nil and the reason when the function is outside the subset.
---@param subject function
---@param request kokkos.jit.Request
---@return kokkos.jit.Program?, string?
function compiler.translate(subject, request)
  local translated, outcome = pcall(front, subject, request)
  if translated then
    for _, pass in ipairs(passes) do
      pass(outcome)
    end
    return outcome
  end
  local refusal = type(outcome) == "table" and rawget(outcome, "refusal")
  if refusal then
    return nil, refusal
  end
  error(outcome, 0)
end

---@param program kokkos.jit.Program
---@param target "cpu"|"cuda"|"opencl"
---@param form kokkos.jit.Form
---@return string
function compiler.source(program, target, form)
  return render(program, require("kokkos.jit.render." .. target), form)
end

-- The message for a failure that a running kernel recorded.
---@param program kokkos.jit.Program
---@param site integer
---@param first integer A float comes as its bits.
---@param second integer
---@param messages table<integer, string> By ticket.
---@return string
function compiler.describe(program, site, first, second, messages)
  local failure = program.failures[site]
  local shown = failure.shows == "float" and string.unpack("n", string.pack("j", first))
    or failure.shows == "ticket" and (messages[first] or "a kernel failed, too many launches ago to tell why")
    or first
  local parts = failure.shows and { ["{1}"] = shown ~= shown and "NaN" or tostring(shown), ["{2}"] = second }
    or {}
  return (failure.text:gsub("{%d}", parts))
end

return compiler
