-- Subviews, reshaping and copies, against a model made of plain Lua tables.
local kk = require "kokkos"
local support = require "spec.support"
local list, random, raises, with = support.list, math.random, support.raises, support.with

local function nested(shape, make, depth)
  depth = depth or 1
  if depth > #shape then
    return make()
  end
  return list(shape[depth], function()
    return nested(shape, make, depth + 1)
  end)
end

local function flatten(value, into)
  into = into or {}
  if type(value) ~= "table" then
    into[#into + 1] = value
    return into
  end
  for _, part in ipairs(value) do
    flatten(part, into)
  end
  return into
end

local function model_subview(model, arguments, depth)
  depth = depth or 1
  local argument = arguments[depth]
  if not argument then
    return model
  elseif type(argument) == "number" then
    return model_subview(model[argument], arguments, depth + 1)
  end
  local range, picked = argument == kk.ALL and { 1, #model } or argument, {}
  for i = range[1], range[2], range[3] or 1 do
    picked[#picked + 1] = model_subview(model[i], arguments, depth + 1)
  end
  return picked
end

local function random_range(extent, count)
  local step = random(count > 1 and (extent - 1) // (count - 1) or 3)
  local first = random(extent - (count - 1) * step)
  local last = first + (count - 1) * step
  return random(3) == 1 and { last, first, -step } or { first, last, step }
end

local function random_layout()
  return random(2) == 1 and "left" or "right"
end

local function random_shape()
  local rank = random(0, 5)
  return list(rank, function()
    return random(rank < 3 and 9 or 5)
  end)
end

local function random_elements(shape, dtype)
  return nested(shape, function()
    return dtype == "bool" and random(2) == 1 or dtype ~= "bool" and random(100)
  end)
end

-- Each element's place in the flattened whole.
local function numbering(shape)
  local count = 0
  return nested(shape, function()
    count = count + 1
    return count
  end)
end

support.everywhere("strided views", function(space, there)
  before_each(function()
    math.randomseed(11)
  end)

  it("read, add up, clone and fill as the model does", function()
    for _ = 1, 150 do
      local shape, dtype = random_shape(), support.dtypes[random(#support.dtypes)]
      local model = random_elements(shape, dtype)
      local v = kk.from(model, with(there, { dtype = dtype, layout = random_layout() }))
      local arguments = list(random(0, #shape), function(d)
        return ({ random(shape[d]), kk.ALL, random_range(shape[d], random(shape[d])) })[math.min(3, random(5))]
      end)
      local part, expected = v:subview(table.unpack(arguments)), model_subview(model, arguments)
      assert.same(expected, part:totable())
      assert.same(expected, part:clone({ layout = random_layout() }):totable())
      assert.same(expected, part:to("serial"):totable())

      local total, whole = 0, flatten(model)
      local filler = dtype == "bool" or 101
      for _, i in ipairs(flatten(model_subview(numbering(shape), arguments))) do
        total = total + (tonumber(whole[i]) or whole[i] and 1 or 0)
        whole[i] = filler
      end
      assert.equal(total, part:sum())
      assert.equal(total, part:astype("float32"):sum())
      part:fill(filler)
      assert.same(whole, flatten(v:totable()))
    end
  end)

  for _, source_space in ipairs { "itself", "serial", space } do
    it("are copied from " .. source_space .. " as if through a temporary", function()
      for _ = 1, 100 do
        local shape, dtype = random_shape(), support.dtypes[random(#support.dtypes)]
        local model = random_elements(shape, dtype)
        local target = kk.from(model, with(there, { dtype = dtype, layout = random_layout() }))
        local source_model, source = model, target
        if source_space ~= "itself" then
          source_model = random_elements(shape, dtype)
          source = kk.from(source_model, { space = source_space, dtype = dtype, layout = random_layout() })
        end
        local to, from = {}, {}
        for d, extent in ipairs(shape) do
          local count = random(2) == 1 and extent or random(extent)
          to[d], from[d] = random_range(extent, count), random_range(extent, count)
        end
        local expected, moved = flatten(model), flatten(model_subview(source_model, from))
        for i, place in ipairs(flatten(model_subview(numbering(shape), to))) do
          expected[place] = moved[i]
        end
        kk.deep_copy(target:subview(table.unpack(to)), source:subview(table.unpack(from)))
        assert.same(expected, flatten(target:totable()))

        local back = kk.view(dtype, shape, { space = "openmp", layout = random_layout() })
        kk.deep_copy(back:subview(table.unpack(from)), target:subview(table.unpack(to)))
        assert.same(moved, flatten(back:subview(table.unpack(from)):totable()))
      end
    end)
  end

  it("are walked correctly across many threads", function()
    local rows, columns = 701, 503
    local v = kk.from(numbering { rows, columns }, with(there, { dtype = "int32" }))
    local turned = v:subview({ rows, 1, -2 }, { 2, columns }):transpose():clone { layout = "right" }
    local total = 0
    for j, column in ipairs(turned:totable()) do
      for i, value in ipairs(column) do
        total = total + value
        assert(value == (rows + 1 - 2 * i) * columns + j + 1)
      end
    end
    assert.equal(total, v:subview({ 1, rows, 2 }, { 2, columns }):sum())
    local flat = v:reshape(rows * columns)
    kk.deep_copy(flat:subview { 2, #flat }, flat:subview { 1, #flat - 1 })
    assert.equal(1 + (#flat - 1) * #flat // 2, flat:sum())
  end)

  it("reshape in row-major order exactly when no copy is needed", function()
    local shapes = { { 24 }, { 2, 12 }, { 6, 4 }, { 4, 1, 6 }, { 2, 3, 4 }, { 3, 2, 2, 2 }, { 12, 2, 1 } }
    local whole = kk.from(numbering { 4, 6, 8 }, there)
    local refused = 0
    for _ = 1, 200 do
      local part = whole:subview(random_range(4, 2), random_range(6, 3), random_range(8, 4))
      part = random(2) == 1 and part or whole[1]:subview { 2, 4 }
      local shape, values = shapes[random(#shapes)], flatten(part:totable())
      -- Values are addresses here, so strides exist if each dimension's steps are all alike.
      local possible, inner = true, 1
      for d = #shape, 1, -1 do
        for i = 0, 23 do
          local at_end = i // inner % shape[d] == shape[d] - 1
          possible = possible
            and (at_end or values[i + 1 + inner] - values[i + 1] == values[1 + inner] - values[1])
        end
        inner = inner * shape[d]
      end
      if possible then
        assert.same(values, flatten(part:reshape(shape):totable()))
      else
        refused = refused + 1
        raises("would need a copy", part.reshape, part, shape)
      end
    end
    assert.is_true(refused > 20 and refused < 180)
    raises("shape [5] has 5 elements, and [4, 6, 8] has 192", whole.reshape, whole, 5)
  end)

  it("transpose, and report their layout", function()
    local v = kk.from({ { 1, 2, 3 }, { 4, 5, 6 } }, there)
    assert.same({ { 1, 4 }, { 2, 5 }, { 3, 6 } }, v:transpose():totable())
    assert.same({ "left", "stride" }, { v:transpose().layout, v:subview(kk.ALL, { 1, 2 }).layout })
    assert.same({ 3, 4, 2 }, kk.view("int8", { 2, 3, 4 }, there):transpose(2, 3, 1).shape)
    raises("dimension 1 is given twice", v.transpose, v, 1, 1)
  end)

  it("reinterpret their bytes", function()
    local v = kk.from({ { 1, 2 }, { 3, 4 } }, with(there, { dtype = "float32" }))
    assert.equal(string.unpack("i4", string.pack("f", 3)), v:transpose():reinterpret("int32"):get(1, 2))
    assert.same({ 2, 8 }, v:reinterpret("uint8").shape)
    assert.equal(string.unpack("i8", string.pack("ff", 3, 4)), v:reinterpret("int64"):get(2, 1))
    assert.equal(2, kk.from("\0\2\255", there):reinterpret("bool"):sum())
    local bytes = kk.view("uint8", 16, there)
    raises("must be contiguous", v.reinterpret, v:transpose(), "uint8")
    raises("not a whole number of int32", v.reinterpret, bytes:subview { 1, 6 }, "int32")
    raises("not aligned for int32", v.reinterpret, bytes:subview { 2, 5 }, "int32")
  end)

  it("may be empty, but not out of bounds", function()
    local v = kk.from({ 1, 2, 3 }, there)
    for _, range in ipairs { { 1, 0 }, { 4, 3 }, { 3, 1 }, { 1, 3, -1 } } do
      assert.same({}, v:subview(range):totable())
    end
    assert.same({ 3 }, v:subview({ 3, 1, math.mininteger }):totable())
    raises("range {0, 2} is out of bounds: dimension 1 has extent 3", v.subview, v, { 0, 2 })
    raises("range {1, 4} is out of bounds", v.subview, v, { 1, 4 })
    raises("the key 'step'", v.subview, v, { 1, 2, step = 2 })
    raises("step of 0", v.subview, v, { 1, 2, 0 })
    raises("index 4 is out of bounds", v.subview, v, 4)
    raises("too many for a view of rank 1", v.subview, v, 1, 1)
    raises("an index, a range or kk.ALL, not nil", v.subview, v, nil)
  end)
end)
