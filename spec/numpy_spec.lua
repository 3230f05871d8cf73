-- Array operations against NumPy, on seeded random shapes, dtypes and strides.
local kk = require "kokkos"
local shell = require "spec.support.shell"
local support = require "spec.support"

local SEED = math.tointeger(os.getenv "KK_SPEC_SEED" or 1)
local TOPICS = {
  "operators",
  "comparisons",
  "functions",
  "reductions",
  "slices",
  "several dimensions",
  "orders",
  "selections",
  "products",
  "sparse products",
  "masks and indices",
  "matrices",
  "keys",
  "large orders",
}

local cases, stored

local function ask_numpy()
  local file = shell.temporary_name()
  shell.output { shell.python(), support.root .. "/spec/support/numpy_cases.py", SEED, file }
  cases, stored = dofile(file), support.read_file(file .. ".bytes")
end

local function restore(array)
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

local function check(case, space)
  local names = { kk = kk, select = select }
  for name, value in pairs(case.inputs) do
    names[name] = type(value) == "table" and scatter(restore(value), space) or value
  end
  local result = assert(load("return " .. case.code, "=case", "t", names))()
  local expected = restore(case.expected)
  if type(result) == "userdata" then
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
    local same = got == wanted or got ~= got and wanted ~= wanted
    local close = case.tolerance > 0
      and math.abs(got - wanted) / math.max(1, math.abs(wanted)) <= case.tolerance
    if not (same or close) then
      error(("element %d is %s, and NumPy has %s"):format(i, got, wanted))
    end
  end
end

local function describe_failure(case, problem)
  local lines = { tostring(problem), case.code }
  for name, value in pairs(case.inputs) do
    lines[#lines + 1] = ("%s = %s"):format(name, type(value) == "table" and restore(value) or value)
  end
  return table.concat(lines, "\n")
end

-- opencl builds a kernel for nearly every case, so it takes a sample of those that it can run.
local OPENCL_TOPICS, OPENCL_CASES = 6, math.tointeger(os.getenv "KK_SPEC_OPENCL_CASES" or 25)

support.everywhere("NumPy agrees", function(space)
  for _, topic in ipairs { table.unpack(TOPICS, 1, space == "opencl" and OPENCL_TOPICS or #TOPICS) } do
    it("on " .. topic, function()
      if not shell.python() then
        return pending "NumPy is not installed"
      elseif not cases then
        ask_numpy()
      end
      math.randomseed(SEED, #space)
      for _, case in ipairs(cases[topic]) do
        if
          space ~= "opencl" or not case.code:find "cumsum" and math.random(#cases[topic]) <= OPENCL_CASES
        then
          local agrees, problem = pcall(check, case, space)
          assert(agrees, not agrees and describe_failure(case, problem))
        end
      end
    end)
  end
end)
