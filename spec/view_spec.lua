local kk = require "kokkos"
local process = require "process"
local support = require "spec.support"
local raises, with = support.raises, support.with

support.everywhere("a new view", function(space, there)
  it("is zeroed, for every dtype, even in reused memory", function()
    for _, dtype in ipairs(support.dtypes) do
      for _, size in ipairs { 3, 300000 } do
        kk.view(dtype, size, there):fill(dtype == "bool" or 1):close()
        local v <close> = kk.view(dtype, size, there)
        assert.equal(dtype, v.dtype)
        assert.equal(dtype ~= "bool" and 0 or false, v[size])
        assert.equal(0, v:sum())
      end
    end
  end)

  it("describes itself", function()
    local v = kk.view("int16", { 2, 3.0, 4 }, with(there, { label = 'a "b" %s' }))
    assert.same({ "int16", { 2, 3, 4 }, 3, 24, space }, { v.dtype, v.shape, v.rank, v.size, v.space })
    assert.same({ 'a "b" %s', "right", 2, 3 }, { v.label, v.layout, #v, v:extent(2) })
    assert.same({ 12, 4, 1 }, { v:stride(1), v:stride(2), v:stride(3) })
    assert.is_nil(v.nonsense)
    raises("the dimension must be an integer from 1 to 3, not 4", v.extent, v, 4)
  end)

  it("can be column-major", function()
    local v = kk.from({ { 1, 2, 3 }, { 4, 5, 6 } }, with(there, { layout = "left", dtype = "uint8" }))
    assert.same({ "left", 1, 2 }, { v.layout, v:stride(1), v:stride(2) })
    assert.same({ 1, 4, 2, 5, 3, 6 }, kk.wrap(v:pointer(), "uint8", 6, there):totable())
    assert.equal("\1\2\3\4\5\6", v:bytes())
    assert.equal("left", kk.view("bool", 3, with(there, { layout = "left" })).layout)
  end)

  it("has any rank from 0 to 8", function()
    for rank = 0, 8 do
      local corner = support.list(rank, function()
        return 2
      end)
      local v = kk.view("int32", corner, there)
      assert.same({ rank, 1 << rank }, { v.rank, v.size })
      corner[rank + 1] = 7
      v:set(table.unpack(corner))
      assert.same({ 7, 7 }, { v:get(table.unpack(corner, 1, rank)), v:sum() })
    end
  end)

  it("may be empty", function()
    local v = kk.view("float64", { 3, 0 }, there):fill(1)
    assert.same({ 0, 0, { {}, {}, {} }, "" }, { v.size, v:sum(), v:clone():totable(), v:bytes() })
    assert.same({ 3, 0 }, v:astype("int8").shape)
  end)

  it("is refused quickly when it cannot exist, and the next one works", function()
    raises(
      "kk.view: shape [4294967296, 4294967296] is too large",
      kk.view,
      "int8",
      { 1 << 32, 1 << 32 },
      there
    )
    raises("too large", kk.view, "float64", { 0, 1 << 62, 1 << 62 }, there)
    raises("shape's extent 2 must be an integer of 0 or more, not -1", kk.view, "int8", { 1, -1 }, there)
    raises("not 1.5", kk.view, "int8", 1.5, there)
    raises("rank 9, and the limit is 8", kk.view, "int8", { 1, 1, 1, 1, 1, 1, 1, 1, 1 }, there)
    raises("it has the key 'space'", kk.view, "int8", { 3, space = space })
    raises("out of memory", kk.view, "float64", 1 << 42, there)
    assert.equal(6, kk.view("int8", 3, there):fill(2):sum())
  end)
end)

describe("kk.view", function()
  it("names what is wrong with its arguments", function()
    raises("dtype must be float64, float32, bool,", kk.view, "double", 1)
    raises("space must be serial, openmp, cuda or opencl, not 'gpu'", kk.view, "int8", 1, { space = "gpu" })
    raises("unknown option 'spcae' (expected space, label or layout)", kk.view, "int8", 1, { spcae = 1 })
    raises("options must be a table, not 4", kk.view, "int8", 3, 4)
    raises("layout must be right or left", kk.view, "int8", 1, { layout = "stride" })
    raises("shape must be a number or a list of extents, not '3'", kk.view, "int8", "3")
  end)

  it("blames the caller's line", function()
    local message = raises("kk.view:", function()
      local _ = kk.view()
    end)
    assert.matches("view_spec.lua:%d+: kk.view: dtype", message)
  end)
end)

support.everywhere("kk.from", function(_, there)
  it("takes nested tables, booleans, scalars and strings", function()
    local v = kk.from({ { 1, 2.5 }, { 3, 4 } }, there)
    assert.same({ "float64", { { 1, 2.5 }, { 3, 4 } } }, { v.dtype, v:totable() })
    assert.equal("bool", kk.from({ true, false }, there).dtype)
    assert.same({ {}, 5 }, { kk.from(5, there).shape, kk.from(5, there):totable() })
    assert.same({ 0 }, kk.from({}, there).shape)
    assert.same({ 97, 0, 255 }, kk.from("a\0\255", there):totable())
    assert.same({ -2, 3 }, kk.from(string.pack("i4i4", -2, 3), with(there, { dtype = "int32" })):totable())
  end)

  it("says where a table is wrong", function()
    raises("data[2]: the table is ragged", kk.from, { { 1, 2 }, { 3 } }, there)
    raises("data[2]: expected a list of 1, not 5", kk.from, { { 1 }, 5 }, there)
    raises("data[1][2]: float64 cannot hold '2'", kk.from, { { 1, "2" } }, there)
    raises("data[2]: uint8 cannot hold 256", kk.from, { 1, 256 }, with(there, { dtype = "uint8" }))
    raises("the key 'x'", kk.from, { x = 1 }, there)
    raises("the key 0", kk.from, { [0] = 1, 2 }, there)
    raises("data[1]: expected a plain list", kk.from, { { 1, 2, z = 3 } }, there)
    assert.same({ 1, 2 }, kk.from(table.pack(1, 2), there):totable())
    raises("the key 5", kk.from, { 1, [5] = 2 }, there)
    raises("3 bytes are not a whole number of int16", kk.from, "abc", with(there, { dtype = "int16" }))
  end)

  it("refuses tables that contain or multiply themselves", function()
    local cycle = {}
    cycle[1] = cycle
    raises("nested deeper than the limit of rank 8", kk.from, cycle, there)
    for _, innermost in ipairs { 1, {} } do
      local nested = innermost
      for _ = 1, 5 do
        local row = nested
        nested = support.list(1000, function()
          return row
        end)
      end
      raises("out of memory", kk.from, nested, there)
    end
  end)
end)

support.everywhere("an element", function(_, there)
  local function stored(dtype, value)
    local v = kk.view(dtype, 3, there)
    v[2] = value
    assert.same({ v[1], v[1] }, { v[3], kk.view(dtype, 1, there)[1] })
    return v[2]
  end

  it("holds its dtype's whole range, and nothing beyond", function()
    for _, bits in ipairs { 8, 16, 32 } do
      for dtype, lowest in pairs { ["int" .. bits] = -(1 << bits - 1), ["uint" .. bits] = 0 } do
        local highest = lowest + (1 << bits) - 1
        assert.same({ lowest, highest }, { stored(dtype, lowest), stored(dtype, highest) })
        raises(dtype .. " cannot hold " .. lowest - 1, stored, dtype, lowest - 1)
        raises(dtype .. " cannot hold " .. highest + 1, stored, dtype, highest + 1)
      end
    end
    assert.equal((1 << 53) + 1, stored("int64", (1 << 53) + 1))
    assert.equal(math.mininteger, stored("int64", math.mininteger))
    raises("int64 cannot hold", stored, "int64", 2.0 ^ 63)
  end)

  it("crosses as the same 64 bits for uint64", function()
    assert.same({ -1, math.mininteger }, { stored("uint64", -1), stored("uint64", 2.0 ^ 63) })
    raises("uint64 cannot hold -1", stored, "uint64", -1.0)
    raises("uint64 cannot hold", stored, "uint64", 2.0 ^ 64)
  end)

  it("keeps integers and floats apart", function()
    assert.same({ "integer", "float" }, { math.type(stored("int32", 2.0)), math.type(stored("float64", 2)) })
    assert.equal(string.unpack("f", string.pack("f", 0.1)), stored("float32", 0.1))
    raises("int32 cannot hold 1.5", stored, "int32", 1.5)
    raises("int32 cannot hold NaN", stored, "int32", 0 / 0)
    raises("float64 cannot hold '1'", stored, "float64", "1")
    raises("float64 cannot hold nil", stored, "float64", nil)
    raises("bool cannot hold 1: it takes true or false", stored, "bool", 1)
    assert.is_true(stored("bool", true))
  end)

  it("is nil outside the view, where writing raises", function()
    local v = kk.from({ 10, 20 }, there)
    assert.same({ 20 }, { v[2.0], v[0], v[3], v[-1], v[math.maxinteger], v[math.huge] })
    local seen = {}
    for i, x in ipairs(v) do
      seen[i] = x
    end
    assert.same({ 10, 20 }, seen)
    raises("index 3 is out of bounds: dimension 1 has extent 2", function()
      v[3] = 1
    end)
    raises("an index must be an integer, not 1.5", function()
      return v[1.5]
    end)
    raises("fields cannot be set ('size')", function()
      v.size = 1
    end)
  end)

  it("is reached through rows, or by get and set", function()
    local v = kk.view("int64", { 2, 3 }, there)
    v[1][3] = 5
    v:set(2, 1, 6)
    assert.same({ { 0, 0, 5 }, { 6, 0, 0 } }, v:totable())
    assert.same({ 5, 6 }, { v:get(1, 3), v[2][1] })
    v[2] = v[1]
    v[1][3] = 7
    assert.same({ { 0, 0, 7 }, { 0, 0, 5 } }, v:totable())
    raises("v:get: index 4 is out of bounds: dimension 2 has extent 3", v.get, v, 1, 4)
    raises("rank 2 takes as many indices, not 1", v.set, v, 1, 0)
    raises("v[i] = x: x must be a view or a number, not 'a'", function()
      v[1] = "a"
    end)
    raises("rank 0", function()
      return #kk.from(1, there)
    end)
  end)
end)

support.everywhere("kk.wrap", function(_, there)
  it("borrows memory, and keeps its owner alive", function()
    local alive = setmetatable({}, { __mode = "k" })
    local function wrap_part()
      local owner = { kk.from({ 1, 2, 3, 4 }, there) }
      alive[owner] = true
      local whole <close> = kk.wrap(owner[1]:pointer(), "float64", { 2, 2 }, with(there, { owner = owner }))
      return whole[2]:to(there.space)
    end
    local part = wrap_part()
    collectgarbage()
    part[1] = 30
    assert.same({ 1, 2, 30, 4 }, next(alive)[1]:totable())
    part:close()
    collectgarbage()
    assert.is_nil(next(alive))
  end)

  it("outlasts the closing of an owner that is a view", function()
    local owner = kk.view("int32", 100000, there):fill(3)
    local wrapped = kk.wrap(owner:pointer(), "int32", 100000, with(there, { owner = owner }))
    owner:close()
    kk.view("int32", 100000, there)
    assert.equal(300000, wrapped:sum())
  end)

  it("refuses pointers that are plainly wrong", function()
    local v = kk.view("int32", 4, there)
    raises("the pointer is null", kk.wrap, process.null, "int32", 1, there)
    raises("not aligned for int32", kk.wrap, process.offset_pointer(v:pointer(), 1), "int32", 1, there)
    raises("pointer must be a light userdata, not a kokkos.view", kk.wrap, v, "int32", 1, there)
  end)
end)

support.everywhere("tostring", function(space, there)
  it("shows dtype, shape, space and values", function()
    local v = kk.from({ { 1, 2.5 }, { -30, 0 / 0 } }, with(there, { label = "m" }))
    assert.equal('view "m" float64 [2, 2] on ' .. space .. "\n[[  1.0   2.5]\n [-30.0   nan]]", tostring(v))
    assert.matches(
      "\n%[18446744073709551615%]$",
      tostring(kk.from({ -1 }, with(there, { dtype = "uint64" })))
    )
    assert.matches("bool %[%] on %a+\ntrue$", tostring(kk.from(true, there)))
    assert.matches("\n%[%]$", tostring(kk.view("int8", { 1 << 40, 0 }, there)))
    v:close()
    assert.equal("closed view", tostring(v))
  end)

  it("elides large views", function()
    local v = kk.view("int8", 5000, there)
    v[5000] = 9
    assert.matches("\n%[0 0 0 %.%.%. 0 0 9%]$", tostring(v))
    assert.is_true(#tostring(kk.view("int8", { 7, 7, 7, 7, 7, 7, 7, 7 }, there)) < 10000)
  end)
end)

describe("exporting a view", function()
  it("is refused when Lua could not hold the result", function()
    local endless = kk.view("int8", { 1 << 30, 1 << 20, 0 }, { space = "serial" })
    raises("out of memory", endless.totable, endless)
  end)
end)
