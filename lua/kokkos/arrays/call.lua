-- Calls a function of this folder, so that an error names it and the script's line.
local _ENV = require "kokkos.standard"

---@param name string
---@param succeeded boolean
---@param outcome any
---@return any ...
local function pass_on(name, succeeded, outcome, ...)
  if succeeded then
    return outcome, ...
  elseif type(outcome) ~= "string" or outcome:find "interrupted!?$" then
    error(outcome, 0)
  end
  local cause = outcome:match "^[^\n]-%.lua:%d+: [^ ]+: (.*)" or outcome:match "^[^\n]-%.lua:%d+: [^:]+: (.*)"
  error(("kk.%s: %s"):format(name, cause or outcome), 2)
end

---@param part string
---@param name string
---@return any ...
return function(part, name, ...)
  return pass_on(name, pcall(require("kokkos.arrays." .. part)[name], ...))
end
