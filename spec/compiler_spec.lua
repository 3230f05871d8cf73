-- The compiler's own stages: the intermediate form, and each pass over it.
local check = require "kokkos.jit.ir.check"
local front = require "kokkos.jit.front"
local ir = require "kokkos.jit.ir"
local kk = require "kokkos"
local passes = require "kokkos.jit.passes"
local printed = require "kokkos.jit.ir.print"
local programs = require "spec.support.programs"
local support = require "spec.support"

local function compile(f, kind, operands)
  local ops = kind == "reduce" and { "sum" } or {}
  local program = front(f, { kind = kind, rank = 1, ops = ops, checked = true, operands = operands or {} })
  check(program)
  for _, pass in ipairs(passes) do
    pass(program)
    check(program)
  end
  return program
end

local function count(program)
  local found = 0
  for statement in ir.statements(program) do
    found = found + 1 + #statement
  end
  return found
end

describe("the compiler", function()
  local x, y

  setup(function()
    x, y = kk.view("float64", 9, { space = "serial" }), kk.view("float32", 9, { space = "serial" })
  end)

  it("makes a well-formed program of any function, and every pass keeps it so", function()
    for seed = 1, 200 do
      math.randomseed(seed)
      local source = programs.generate()
      local is_sound, problem = pcall(compile, assert(load(source))(), "map", { 1, 2, 0.5, 1.5 })
      assert.is_true(is_sound, source .. "\n" .. tostring(problem))
    end
  end)

  it("hoists the checks of shifted indices, and finds a view that is only overwritten", function()
    local program = compile(function(i)
      local unused = { x[i] * 3 } -- luacheck: ignore
      y[i] = x[i - 1] + 2
    end, "for")
    assert.equal(
      [[
block1()
  hoisted check_index index1, a1_extent1
  v1: int64 = shift_index index1, -1
  hoisted check_index v1, a1_extent1
  v2: int64 = offset 0, v1, 1
  v3: float64 = load a1 v2
  v4: float64 = add v3, 2.0
  hoisted check_index index1, a2_extent1
  v5: int64 = offset 0, index1, 1
  v6: float32 = convert v4
  store a2 v5, v6
  return
]],
      printed(program)
    )
    assert.same({ -1, 0, "a2" }, { program.bounds[1].low, program.bounds[1].high, program.output.name })
  end)

  it("finds no output where an element may be read, missed or out of order", function()
    for _, body in ipairs { "x[i] = x[i] + 1", "if i > 2 then x[i] = 1 end", "x[i + 1] = 1", "x[i] = 1 // i" } do
      assert.is_nil(
        compile(load("local x = ... return function(i) " .. body .. " end")(x), "for").output,
        body
      )
    end
  end)

  it("peels the integer turn off a sum that starts as 0, and so needs no tag", function()
    local text = printed(compile(function(n)
      local sum = 0
      for i = 1, n do
        sum = sum + x[i]
      end
      return sum
    end, "reduce"))
    support.contains(text, "float64 = add")
    assert.is_nil(text:find "int32")
  end)

  it("makes programs that grow as their functions do", function()
    for name, write in pairs(programs.large) do
      local small, large = compile(load(write(90))(x), "reduce"), compile(load(write(180))(x), "reduce")
      assert.is_true(count(large) < 2.2 * count(small) and count(large) < 250 * 180, name)
    end
  end)

  it("has a checker that finds a wrong type and a missing definition", function()
    local program = compile(function(i)
      return x[i] + 1
    end, "reduce")
    local block = program.blocks[1]
    block[#block][2] = ir.constant(1)
    support.raises("add has int64 where it needs float64", check, program)
    table.remove(block)
    support.raises("may not have been set", check, program)
  end)
end)
