-- One pass of a scan, in which an iteration has a run of the list.
local _ENV = require "kokkos.standard"
local ir = require "kokkos.jit.ir"

-- The bits of the argument that says what the pass does, as in src/backends/opencl/scan.c.
local TOTALS, SCANS, SEEDS, EXCLUDES = 1, 2, 4, 8

local IDENTITIES = {
  add = { int64 = 0, float64 = 0.0 },
  multiply = { int64 = 1, float64 = 1.0 },
  minimum = { int64 = math.maxinteger, float64 = math.huge },
  maximum = { int64 = math.mininteger, float64 = -math.huge },
}

---@param b kokkos.jit.ArrayBuilder
---@param item kokkos.jit.Term
---@param join string
---@param dtype "int64"|"float64"
---@param run string Its length.
return function(b, item, join, dtype, run)
  local values, totals = b:memory(dtype), b:memory(dtype)
  local size, pass, length = b:integer(), b:integer(), ir.constant(tonumber(run) --[[@as integer]])
  local function does(bit)
    return b:convert(b:compute("bit_and", pass, ir.constant(bit)), "bool")
  end
  local seed = b:either(does(SEEDS), function()
    return b:load(totals, item)
  end, function()
    return ir.constant(IDENTITIES[join][dtype])
  end)
  local first = b:step(ir.constant(0), item, length)
  local limit = b:compute("minimum", b:compute("shift_index", first, length), size)
  local total = b:loop(first, limit, ir.constant(1), function(i, before)
    local after = b:compute(join, before, b:load(values, i))
    b:only_if(does(SCANS), function()
      b:store(values, i, b:compute("select", does(EXCLUDES), before, after))
    end)
    return after
  end, seed)
  b:only_if(does(TOTALS), function()
    b:store(totals, item, total)
  end)
  b.has_loops = true
end
