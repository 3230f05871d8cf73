local kk = require "kokkos"
local support = require "spec.support"
local raises, with = support.raises, support.with

support.everywhere("copying", function(space, there)
  local function of(dtype, data)
    return kk.from(data, with(there, { dtype = dtype }))
  end

  it("shares with :to only within one memory, and never with :clone", function()
    local v = kk.from({ 1, 2 }, with(there, { label = "kept" }))
    local same, host, clone = v:to(space), v:to "serial", v:clone()
    v[1] = 9
    v:close()
    assert.same({ 9, (space == "cuda" or space == "opencl") and 1 or 9, 1 }, { same[1], host[1], clone[1] })
    assert.same({ "serial", space, "kept" }, { host.space, clone.space, host.label })
  end)

  it("refuses to mix shapes or dtypes", function()
    raises(
      "the destination is [2] and the source [1, 2]",
      kk.deep_copy,
      of("int8", { 1, 2 }),
      of("int8", { { 1, 2 } })
    )
    raises(
      "is int8 and the source float32 (use :astype())",
      kk.deep_copy,
      of("int8", { 1 }),
      of("float32", { 1 })
    )
    raises("the source must be a view, not a table (kk.from", kk.deep_copy, of("int8", { 1 }), { 1 })
  end)

  it("converts between every pair of dtypes", function()
    for _, from in ipairs(support.dtypes) do
      local source = of(from, from == "bool" and { false, true, true } or { 0, 1, 127 })
      for _, to in ipairs(support.dtypes) do
        local expected = to == "bool" and { false, true, true } or { 0, 1, from == "bool" and 1 or 127 }
        local converted = source:astype(to)
        assert.same({ to, expected }, { converted.dtype, converted:totable() })
      end
    end
  end)

  it("cuts fractions toward zero, and reaches each end of a range", function()
    assert.same({ 1, -1, -128, 127 }, of("float64", { 1.9, -1.9, -128.9, 127.9 }):astype("int8"):totable())
    assert.same({ 0, math.mininteger }, of("float32", { -0.5, 2.0 ^ 63 }):astype("uint64"):totable())
    assert.equal(math.mininteger, of("float64", { -(2.0 ^ 63) }):astype("int64")[1])
    assert.equal(2.0 ^ 64, of("uint64", { -1 }):astype("float64")[1])
  end)

  it("names the first element that a conversion cannot keep", function()
    local function refused(text, from, data, to)
      local v = of(from, data)
      raises(text, v.astype, v, to)
    end
    refused("element [2, 1] is 256, which uint8 cannot hold", "int32", { { 1, 2 }, { 256, -1 } }, "uint8")
    refused("element [1] is -1, which uint64", "int8", { -1 }, "uint64")
    refused("is 18446744073709551615, which int64", "uint64", { -1 }, "int64")
    refused("nan, which int32", "float64", { 0 / 0 }, "int32")
    refused("which int64 cannot hold", "float64", { 2.0 ^ 63 }, "int64")
    local large = kk.view("float32", 1000000, there)
    large[700001], large[900000] = math.huge, -1
    raises("element [700001] is inf", large.astype, large, "uint16")
  end)

  it("keeps the overlap when resizing", function()
    local v = of("int16", { { 1, 2, 3 }, { 4, 5, 6 } })
    assert.same({ { 1, 2 }, { 4, 5 }, { 0, 0 } }, v:resize({ 3, 2 }):totable())
    assert.same({ { 1, 4, 0 } }, v:transpose():resize({ 1, 3 }):totable())
    raises("another rank", v.resize, v, 6)
  end)

  it("sums integers in 64 bits, and float32 without drift", function()
    assert.equal((1 << 53) + 1, of("int64", { 1 << 53, 1 }):sum())
    assert.equal(math.mininteger, of("int64", { math.maxinteger, 1 }):sum())
    assert.equal(-128 * 1000003, kk.view("int8", 1000003, there):fill(-128):sum())
    local tenths <close> = kk.view("float32", 20000001, there):fill(0.1)
    support.near(tenths[1] * #tenths, tenths:sum(), 1e-6)
    raises("unknown option 'axis'", tenths.sum, tenths, { axis = 1 })
  end)

  it("fills and sums more than 2^32 elements #large", function()
    local made, v = pcall(kk.view, "uint8", (1 << 32) + 5, there)
    if not made then
      support.contains(v, "out of memory")
      return pending(v)
    end
    finally(function()
      v:close()
    end)
    assert.equal(4294967301, v:fill(1):sum())
    v:subview({ #v, 1, -1 }):fill(2)
    assert.same({ 2, 2, 2 * 4294967301 }, { v[1], v[#v], v:sum() })
  end)
end)

support.describe_on("cuda", "mixing memories", function(_, there)
  it("is an error that suggests :to()", function()
    local host, device = kk.from({ { 1 } }, { space = "openmp" }), kk.from({ { 1 } }, there)
    raises(
      "points are on openmp and queries on cuda: move one of them with :to()",
      kk.nearest,
      host,
      { queries = device }
    )
    raises(":to()", kk.shepard, device, host[1], device)
    raises("not GPU memory", kk.wrap, host:pointer(), "float64", 1, there)
  end)
end)

describe("mixing serial and openmp", function()
  it("runs on openmp", function()
    local serial = kk.from({ { 1 } }, { space = "serial" })
    assert.equal("serial", kk.nearest(serial, { queries = serial }).space)
    assert.equal("openmp", kk.nearest(serial, { queries = serial:to "openmp" }).space)
  end)
end)
