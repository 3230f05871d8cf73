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
  for _, body in ipairs(ir.bodies(program)) do
    for _, pass in ipairs(passes) do
      pass(body)
      check(program)
    end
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
      local source = programs.generate(({ "tables", "nested" })[seed % 4])
      local is_sound, problem = pcall(compile, assert(load(source))(kk), "map", { 1, 2, 0.5, 1.5 })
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

  it("hoists checks that are linear in the index, and no others", function()
    for index, is_hoisted in pairs { ["2 * i - k"] = true, ["k * k + 9 - i"] = true, k = true, ["k * i"] = false, ["i // 2"] = false } do
      local program = compile(load(("local x, k = ... return function(i) return x[%s] end"):format(index))(x, 1), "reduce")
      assert.equal(is_hoisted, ir.can_prove(program.bounds[1], { first = 1, last = 1 }), index)
    end
  end)

  it("proves a stencil's checks in its interior, however it treats the edges", function()
    for _, index in ipairs { "math.max(i - 1, 1)", "i % n + 1", "(i - k + n) % n + 1", "i == n and 1 or i + 1" } do
      local source = ("local x, n, k = ... return function(i) return x[%s] end"):format(index)
      local program = compile(load(source)(x, 9, 2), "reduce")
      assert.same({ 0, 1 }, { #program.bounds, #program.interior.bounds }, index)
    end
    assert.is_nil(compile(function(i) return x[i % 2 + 1] end, "reduce").interior)
  end)

  it("unrolls short loops, unless a long one stays", function()
    for loops, stay in pairs {
      ["for p = -1, 1 do for q = 1, 3 do"] = false,
      ["for p = i - 1, i + 1 do for q = p, p + 2 do"] = false,
      ["for p = 1, 20 do for q = 1, 20 do"] = true,
      ["for p = 1, 3 do for q = 1, i do"] = true,
      ["for p = 1, 3 do local q = 1 while s < 9 do"] = true,
    } do
      local source = "local x = ... return function(i) local s = 0.0 " .. loops .. " s = s + x[p + q] end end return s end"
      assert.equal(stay, compile(load(source)(x), "reduce").has_loops, loops)
    end
  end)

  it("keeps a class's objects in registers", function()
    local Point = {}
    local function point(p, q)
      return setmetatable({ p = p, q = q }, Point)
    end
    function Point.__add(a, b)
      return point(a.p + b.p, a.q + b.q)
    end

    local function with_class(i)
      local sum = point(x[i], 1.0) + point(2.0, x[i])
      return sum.p * sum.q
    end
    local program = compile(with_class, "reduce")
    assert.same({ 1, 6 }, { #program.blocks, #program.blocks[1] })
  end)

  it("unrolls a nest of loops over tiny scratch, but not over a larger one", function()
    local function is_rolled(side)
      return compile(function(i)
        local s = kk.scratch("float64", { side, side })
        for r = 1, side do
          for c = r, side do
            for k = 1, c do
              s[r][c] = s[r][c] + x[i] * s[k][r] + 1
            end
          end
        end
        return s[side][side]
      end, "reduce").has_loops or false
    end
    assert.same({ false, true }, { is_rolled(4), is_rolled(7) })
  end)

  it("knows the lengths of nested calls, from which a launch chooses its teams", function()
    local side = 16
    local lengths = compile(function(i)
      local shape = { side, side }
      local tile = kk.scratch("float64", shape)
      for _ = 1, i do
        kk.parallel_for(shape, function(r, c) tile[r][c] = r end)
      end
      kk.parallel_for(#x, function(j) x[j] = tile[1][1] end)
    end, "for").lengths
    assert.same({ 16, 16, 1 }, { lengths[1].constant, lengths[2].constant, lengths[#lengths].dimension })
  end)

  it("gives a nested call only the values that it uses", function()
    local text = printed(compile(function(i)
      local used, unused = x[i], y[i]
      return unused + kk.parallel_reduce(4, function(j)
        return j * used
      end)
    end, "reduce"))
    assert.is_truthy(text:find "float64 = nested 1, 4, v%d+ taking %(input%d+%)\n", text)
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

  it("makes well-formed programs of array operations, for every operator and dtype", function()
    local arrays, recipes = require "kokkos.jit.arrays", { "scan minimum float64 32", "scan add int64 32" }
    for _, dtype in ipairs(support.dtypes) do
      for _, row in ipairs(require("kokkos.core").operators()) do
        local operands = table.concat({ dtype, "=" .. dtype, "bool" }, " ", 1, row.arity)
        if row[dtype:find "float" and "on_reals" or "on_integers"] then
          table.insert(recipes, ("map %s %s 2 %s %s"):format(row.name, dtype, dtype, operands))
        end
      end
      table.insert(recipes, ("map less exact 1 bool %s uint64"):format(dtype))
      table.insert(recipes, ("convert int8 %s checked"):format(dtype))
      for reducer in ("total product squares least place_of_greatest count_numbers all_nonzero"):gmatch "%S+" do
        table.insert(recipes, ("reduce %s %s float64 skip float32 elements"):format(reducer, dtype))
        table.insert(recipes, ("reduce %s %s int64 keep float64 parts"):format(reducer, dtype))
      end
    end
    for _, recipe in ipairs(recipes) do
      local program = arrays(recipe)
      assert.is_true(pcall(check, program), recipe)
      for _, pass in ipairs(passes) do
        pass(program)
        assert.is_true(pcall(check, program), recipe)
      end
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
