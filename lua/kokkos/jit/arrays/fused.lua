-- The loops of a fused group, in the forms of src/fusion/schedule.h.
local _ENV = require "kokkos.standard"
local Job = require "kokkos.jit.arrays.fused_job"
local dtypes = require "kokkos.jit.ir.dtypes"
local ir = require "kokkos.jit.ir"

local ZERO, ONE = ir.constant(0), ir.constant(1)
local WARP = 32

-- Adds the places of the vector that begins at these indices.
---@param places kokkos.jit.Place[]
---@param job kokkos.jit.FusedJob
---@param indices kokkos.jit.Term[]
---@return kokkos.jit.Place[]
local function add_vector(places, job, indices)
  for within = 0, job.vector - 1 do
    places[#places + 1] = table.move(indices, 1, job.rank, 1, { within = within })
  end
  return places
end

---@type table<string, fun(job: kokkos.jit.FusedJob, item: kokkos.jit.Term)>
local FORMS = {}

function FORMS.range(job)
  local indices = {}
  for d = 1, job.rank do
    indices[d] = ir.index(d)
  end
  indices[job.rank] = job.b:step(ZERO, indices[job.rank], ir.constant(job.vector))
  job.b.rank = job.rank
  job:visit(job:steps_of "store", add_vector({}, job, indices))
end

function FORMS.vectors(job, item)
  local b, stores = job.b, job:steps_of "store"
  local size, first = b:integer(), b:step(ZERO, item, ir.constant(job.vector))
  b:either(b:compute("less_equal", b:compute("shift_index", first, ir.constant(job.vector)), size), function()
    job:visit(stores, add_vector({}, job, { first }))
  end, function()
    b:loop(first, size, ONE, function(index)
      job:visit(stores, { { index } })
    end)
  end)
end

---@param join string
---@param dtype kokkos.Dtype
---@return kokkos.jit.Term
local function identity(join, dtype)
  local about = dtypes[dtypes[dtype].stored]
  local least, most = about.least or math.mininteger, about.most or math.maxinteger
  if about.kind == "float" then
    least, most = -math.huge, math.huge
  elseif about.name == "uint64" then
    least, most = 0, -1
  end
  local value = ({ add = 0, multiply = 1, minimum = most, maximum = least })[join]
  return ir.constant(about.kind == "float" and value + 0.0 or value, about.name)
end

---@class kokkos.jit.Share What one thread does of a lane. Rows are all its dimensions but the last.
---@field indices kokkos.jit.Term[] Those of the lane.
---@field extents kokkos.jit.Term[]
---@field rows kokkos.jit.Term[] The first, and the one beyond.
---@field vectors kokkos.jit.Term[] The same, within a row. It takes one in every team's worth.
---@field team kokkos.jit.Term The number of its team.
---@field is_active kokkos.jit.Term
---@field leads kokkos.jit.Term It is the first of an active team.

-- Sets the indices of some dimensions from a place among them.
---@param b kokkos.jit.ArrayBuilder
---@param place kokkos.jit.Term
---@param dimensions integer[]
---@param extents kokkos.jit.Term[]
---@param indices kokkos.jit.Term[]
local function split(b, place, dimensions, extents, indices)
  for i = #dimensions, 1, -1 do
    local d = dimensions[i]
    indices[d] = i > 1 and b:compute("remainder", place, extents[d]) or place
    place = b:compute("quotient", place, extents[d])
  end
end

-- Neighbouring teams read neighbouring memory: parts of one lane if that lies along the last dimension,
-- and otherwise lanes.
---@param job kokkos.jit.FusedJob
---@param item kokkos.jit.Term
---@return kokkos.jit.Share
local function find_share(job, item)
  local b, extents, kept, lanes, rows = job.b, {}, {}, ONE, ONE
  for d = 1, job.rank do
    extents[d] = b:integer()
    if d < job.first_reduced or d >= job.beyond_reduced then
      kept[#kept + 1], lanes = d, b:step(ZERO, lanes, extents[d])
    elseif d < job.beyond_reduced - 1 then
      rows = b:step(ZERO, rows, extents[d])
    end
  end
  local row_parts, column_parts, row_run, column_run = b:integer(), b:integer(), b:integer(), b:integer()
  local parts, size = b:step(ZERO, row_parts, column_parts), ir.constant(job.team)
  local team, member = b:compute("quotient", item, size), b:compute("remainder", item, size)
  local lane, part = team, ZERO
  if job.leaves_partials == 1 and job.beyond_reduced > job.rank then
    lane, part = b:compute("quotient", team, parts), b:compute("remainder", team, parts)
  elseif job.leaves_partials == 1 then
    lane, part = b:compute("remainder", team, lanes), b:compute("quotient", team, lanes)
  end
  local row_part, column_part = ZERO, part
  if job.leaves_partials == 1 and rows ~= ONE then
    row_part, column_part = b:compute("quotient", part, column_parts), b:compute("remainder", part, column_parts)
  end
  local is_active = b:compute("less", team, b:step(ZERO, lanes, parts))
  local first_row, first = b:step(ZERO, row_part, row_run), b:step(ZERO, column_part, column_run)
  local vectors = b:compute("quotient", extents[job.beyond_reduced - 1], ir.constant(job.vector))
  local beyond = b:compute("minimum", b:compute("shift_index", first, column_run), vectors)
  local indices = {}
  split(b, lane, kept, extents, indices)
  return {
    indices = indices,
    extents = extents,
    rows = { first_row, b:compute("minimum", b:compute("shift_index", first_row, row_run), rows) },
    vectors = { b:compute("shift_index", first, member), b:compute("select", is_active, beyond, ZERO) },
    team = team,
    is_active = is_active,
    leads = b:compute("and", is_active, b:compute("equal", member, ZERO)),
  }
end

-- Takes the thread's share of one row, several vectors at a time while it can. The first of `steps` are
-- reductions, one for each total.
---@param job kokkos.jit.FusedJob
---@param share kokkos.jit.Share
---@param steps kokkos.jit.FusedStep[]
---@param ... kokkos.jit.Term The totals so far.
---@return kokkos.jit.Term ...
local function sweep_row(job, share, steps, ...)
  local b, beyond = job.b, share.vectors[2]
  local function sweep(ways, first, ...)
    local stride = ir.constant(ways * job.team)
    local limit = b:compute("shift_index", beyond, ir.constant((1 - ways) * job.team))
    return b:loop(first, limit, stride, function(vector, _, ...)
      local places, totals = {}, { ... }
      local column = b:step(ZERO, vector, ir.constant(job.vector))
      local indices = table.move(share.indices, 1, job.rank, 1, {})
      for way = 0, ways - 1 do
        indices[job.beyond_reduced - 1] = b:compute("shift_index", column, ir.constant(way * job.team * job.vector))
        add_vector(places, job, indices)
      end
      local inputs = job:visit(steps, places)
      for s in ipairs(totals) do
        for _, input in ipairs(inputs[s]) do
          totals[s] = b:compute(steps[s].operator, totals[s], input)
        end
      end
      return b:compute("shift_index", vector, stride), table.unpack(totals)
    end, first, ...)
  end
  local ways = math.min(job.vector > 1 and 4 or 8, 192 // (#job.steps * job.vector))
  if ways < 2 then
    return select(2, sweep(1, share.vectors[1], ...))
  end
  return select(2, sweep(1, sweep(ways >= 8 and 8 or ways >= 4 and 4 or 2, share.vectors[1], ...)))
end

---@param job kokkos.jit.FusedJob
---@param share kokkos.jit.Share
---@param steps kokkos.jit.FusedStep[]
---@param ... kokkos.jit.Term
---@return kokkos.jit.Term ...
local function sweep_rows(job, share, steps, ...)
  local dimensions = {}
  for d = job.first_reduced, job.beyond_reduced - 2 do
    dimensions[#dimensions + 1] = d
  end
  if #dimensions == 0 then
    return sweep_row(job, share, steps, ...)
  end
  return job.b:loop(share.rows[1], share.rows[2], ONE, function(row, ...)
    split(job.b, row, dimensions, share.extents, share.indices)
    return sweep_row(job, share, steps, ...)
  end, ...)
end

-- Leaves the same total in each thread of a team.
---@param job kokkos.jit.FusedJob
---@param item kokkos.jit.Term
---@param join string
---@param total kokkos.jit.Term
---@return kokkos.jit.Term
local function join_in_team(job, item, join, total)
  local b = job.b
  local function join_among(count)
    local distance = count // 2
    while distance > 0 do
      total = b:compute(join, total, b:compute("exchange", b:compute("bit_xor", item, ir.constant(distance)), total))
      distance = distance // 2
    end
  end
  join_among(math.min(job.team, WARP))
  if job.team > WARP then
    b.block_threads = job.team
    total = b:compute("exchange_warps", b:compute("bit_and", item, ir.constant(job.team // WARP - 1)), total)
    join_among(job.team // WARP)
  end
  return b:compute("exchange", b:compute("bit_and", item, ir.constant(-job.team)), total)
end

-- Each stage sweeps the lane again, and computes what it needs anew. So stores wait for the last.
function FORMS.lanes(job, item)
  local b, share, last_stage = job.b, find_share(job, item), 0
  for _, step in ipairs(job.steps) do
    last_stage = math.max(last_stage, step.stage)
  end
  for stage = 0, last_stage do
    local steps, totals = job:steps_of("reduce", stage), {}
    for i, step in ipairs(steps) do
      totals[i] = identity(step.operator, step[1].dtype)
    end
    local stores = stage == last_stage and job:steps_of "store" or {}
    table.move(stores, 1, #stores, #steps + 1, steps)
    for i, total in ipairs { sweep_rows(job, share, steps, table.unpack(totals)) } do
      local step, exchanges = steps[i], job.exchanges == 1
      total = exchanges and join_in_team(job, item, step.operator, total) or total
      job.known[step] = job:convert(total, step.dtype)
      b:only_if(exchanges and share.leads or share.is_active, function()
        local offset = job.leaves_partials == 0 and job:offset(step.array, share.indices)
        b:store(step.array.memory, offset or exchanges and share.team or item, total)
      end)
    end
  end
end

---@param b kokkos.jit.ArrayBuilder
---@param item kokkos.jit.Term
---@param ... string
return function(b, item, ...)
  local job = Job.new(b, { ... })
  b.has_loops = job.is_heavy == 1
  FORMS[job.form](job, item)
end
