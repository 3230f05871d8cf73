-- Runs the cases that a Python script writes, with NumPy's answers, on views of random strides.
local assert = require "luassert"
local busted = require "busted"
local kk = require "kokkos"
local shell = require "spec.support.shell"
local support = require "spec.support"

local numpy = {}

local SEED = math.tointeger(os.getenv "KK_SPEC_SEED" or 1)

-- What a case's code may use, besides its inputs.
numpy.names = { kk = kk, select = select, math = math }

local function restore(stored, array)
  return kk.from(stored:sub(array[1], array[2]), { dtype = array.dtype, space = "serial" })
    :reshape(array.shape)
end

-- The same elements, kept with their dimensions in a random order, spaced out or backwards.
local function scatter(view, space)
  local rank, plain = view.rank, math.random(3) == 1
  local order, shape, ranges, inverse = {}, {}, {}, {}
  for d = 1, rank do
    table.insert(order, (plain or math.random(2) == 1) and d or math.random(d), d)
  end
  for place, d in ipairs(order) do
    local extent, step = view:extent(d), not plain and ({ 1, 1, 1, 2, -1 })[math.random(5)] or 1
    local margin = not plain and math.random(4) == 1 and 1 or 0
    shape[place], inverse[d] = extent * math.abs(step) + margin, place
    ranges[place] = extent == 0 and { 1, 0 }
      or step < 0 and { extent, 1, -1 }
      or { 1 + margin, shape[place], step }
  end
  local storage = kk.view(view.dtype, shape, { space = space })
  return kk.deep_copy(storage:subview(table.unpack(ranges)):transpose(table.unpack(inverse)), view)
end

local function agree(got, wanted, tolerance)
  if type(wanted) == "userdata" then
    local allowed = tolerance * math.max(1, kk.abs(wanted))
    return agree(got.re, wanted.re, 0) and agree(got.im, wanted.im, 0) or kk.abs(got - wanted) <= allowed
  end
  return got == wanted or got ~= got and wanted ~= wanted
    or tolerance > 0 and math.abs(got - wanted) / math.max(1, math.abs(wanted)) <= tolerance
end

local function check(case, stored, space)
  local names = support.with(numpy.names, {})
  for name, value in pairs(case.inputs) do
    names[name] = type(value) == "table" and scatter(restore(stored, value), space) or value
  end
  local result = assert(load("return " .. case.code, "=case", "t", names))()
  local expected = restore(stored, case.expected)
  if getmetatable(result) == getmetatable(expected) then
    assert.same({ expected.dtype, expected.shape, space }, { result.dtype, result.shape, result.space })
    if result:bytes() == expected:bytes() then
      return
    end
    result = result:clone({ layout = "right" }):reshape(result.size):totable()
  else
    assert.same({ 0, math.type(expected:get()) }, { expected.rank, math.type(result) })
    result = { result }
  end
  for i, wanted in ipairs(expected:reshape(expected.size):totable()) do
    local got = result[i]
    if not agree(got, wanted, case.tolerance) then
      error(("element %d is %s, and NumPy has %s"):format(i, got, wanted))
    end
  end
end

local function describe_failure(case, stored, problem)
  local lines = { tostring(problem), case.code }
  for name, value in pairs(case.inputs) do
    lines[#lines + 1] = ("%s = %s"):format(name, type(value) == "table" and restore(stored, value) or value)
  end
  return table.concat(lines, "\n")
end

local answers = {}

-- Declares a spec. `choose` is given each case and their number, and says whether to run it.
function numpy.agrees(script, topic, space, choose)
  busted.it("on " .. topic, function()
    if not shell.python() then
      return busted.pending "NumPy is not installed"
    elseif not answers[script] then
      local file = shell.temporary_name()
      local path = ("%s/spec/support/%s.py"):format(support.root, script)
      -- OpenBLAS's threads would crawl while other specs have the cores.
      shell.output { shell.python(), "-B", path, SEED, file, env = { OPENBLAS_NUM_THREADS = "1" } }
      answers[script] = { dofile(file), support.read_file(file .. ".bytes") }
    end
    local cases, stored = answers[script][1][topic], answers[script][2]
    math.randomseed(SEED, #space)
    for _, case in ipairs(cases) do
      if not choose or choose(case, #cases) then
        local agrees, problem = pcall(check, case, stored, space)
        assert(agrees, not agrees and describe_failure(case, stored, problem))
      end
    end
  end)
end

return numpy
