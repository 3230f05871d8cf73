-- The kernel compiler, as src/bind calls it. It is loaded when the first kernel is.
local _ENV = require "kokkos.standard"
local emit = require "kokkos.jit.emit"
local translate = require "kokkos.jit.translate"

local compiler = {}

---@return any ...
function compiler.interpret(...)
  return require "kokkos.jit.interpret"(...)
end

-- Gives nil and the reason when the function is outside the subset.
---@param subject function
---@param request kokkos.jit.Request
---@return kokkos.jit.Translation?, string?
function compiler.translate(subject, request)
  local translated, outcome = pcall(translate, subject, request)
  if translated then
    return outcome
  end
  local refusal = type(outcome) == "table" and rawget(outcome, "refusal")
  if refusal then
    return nil, refusal
  end
  error(outcome, 0)
end

---@param translation kokkos.jit.Translation
---@param target "cpu"|"cuda"|"opencl"
---@param form kokkos.jit.Form
---@return string
function compiler.source(translation, target, form)
  return emit(translation, require("kokkos.jit.target_" .. target), form)
end

-- The message for a failure that a running kernel recorded.
---@param translation kokkos.jit.Translation
---@param site integer
---@param first integer A float comes as its bits.
---@param second integer
---@return string
function compiler.describe(translation, site, first, second)
  local failure = translation.failures[site]
  local shown = failure.is_float and string.unpack("n", string.pack("j", first)) or first
  local parts = failure.shows and { ["{1}"] = shown ~= shown and "NaN" or tostring(shown), ["{2}"] = second }
    or {}
  return (failure.text:gsub("{%d}", parts))
end

return compiler
