-- What is particular to OpenCL. Its views and Lua kernels are in the specs of those.
local kk = require "kokkos"
local shell = require "spec.support.shell"
local support = require "spec.support"
local contains, raises = support.contains, support.raises

local SOURCE = [[
  __kernel void axpy(float a, __global const float *x, __global float *y, long n) {
    const long i = get_global_id(0);
    if (i < n) y[i] += SCALE * a * x[i];
  }
  __kernel __attribute__((reqd_work_group_size(4, 2, 1)))
  void reverse(__global int *v, __local int *tile) {
    const int own = get_local_id(1) * 4 + get_local_id(0), base = 8 * get_group_id(1);
    tile[own] = v[base + own];
    barrier(CLK_LOCAL_MEM_FENCE);
    v[base + own] = tile[7 - own];
  }
  __kernel void add(__global int *to, __global const int *from) { to[get_global_id(0)] += from[get_global_id(0)]; }
  __kernel void loose(__global int *to, __global int *from) { to[get_global_id(0)] += from[get_global_id(0)]; }
]]
local AXPY = "float32, const float32*, float32*, int64"

support.describe_on("opencl", "kk.opencl", function(space, on)
  local program
  lazy_setup(function()
    program = kk.opencl.build(SOURCE, { options = { "-DSCALE=10" } })
  end)

  local function from(list, dtype)
    return kk.from(list, { dtype = dtype or "float32", space = space })
  end

  it("describes its devices", function()
    for index, device in ipairs(kk.opencl.devices()) do
      local function info(name)
        return kk.opencl.info(index, name)
      end
      assert.same({ device.name, device.memory, device.clock, device.max_item_sizes }, {
        info "CL_DEVICE_NAME",
        info "global_mem_size",
        info "max_clock_frequency" * 1000000,
        info "MAX_WORK_ITEM_SIZES",
      })
      contains(info "opencl_c_version", "OpenCL C " .. device.c_version)
      assert.equal(info("CL_DEVICE_EXTENSIONS"):match "%S+", device.extensions[1])
      assert.same(
        { device.fp64, true, device.platform },
        { device.extensions.cl_khr_fp64 or false, info "available", info "platform" }
      )
      assert.equal(
        device.vendor:find "NVIDIA" and 32 or device.type == "cpu" and 1 or device.warp_size,
        device.warp_size
      )
      assert.is_boolean(device.subgroups)
    end
    raises("'colour' is not a property", kk.opencl.info, 1, "colour")
    raises("the device's index must be", kk.opencl.use, 0)
  end)

  it("launches a kernel, converting by its signature", function()
    local axpy, y = program:kernel("axpy", AXPY), from { 1, 1, 1 }
    local group, groups = axpy:group_size { max = 100 }
    assert.is_true(group <= 100 and group >= 32 and groups >= 1)
    axpy:launch({ global = group, group = group }, 2, from { 1, 2, 3 }, y, 3.0)
    axpy:launch({ global = 0 }, 2, y, y, 3)
    assert.same({ 21, 41, 61 }, y:totable())
  end)

  it("gives a kernel local memory, and the group that it requires", function()
    local reverse, v = program:kernel("reverse", "int32*, local"), kk.arange(1, 16, on):astype "int32"
    reverse:launch({ global = { 4, 4 } }, v, 32)
    assert.same({ 8, 1, 16, 9, 8 }, { v[1], v[8], v[9], v[16], (reverse:group_size()) })
    raises("requires group = {4, 2, 1}", reverse.launch, reverse, { global = { 4, 4 }, group = 4 }, v, 32)
    raises("of local memory, and the device has", reverse.launch, reverse, { global = { 4, 4 } }, v, 1 << 30)
  end)

  it("passes subviews, wherever they begin", function()
    local rows = from({ { 1, 2, 3 }, { 10, 20, 30 }, { 100, 200, 300 } }, "int32")
    local add, loose =
      program:kernel("add", "int32*, const int32*"), program:kernel("loose", "const int32*, pointer")
    add:launch({ global = 3 }, rows[2], rows[3])
    add:launch({ global = 3 }, rows[3], rows[3])
    loose:launch({ global = 3 }, rows[1], rows[2])
    assert.same({ { 111, 222, 333 }, { 110, 220, 330 }, { 200, 400, 600 } }, rows:totable())
    loose:launch({ global = 1 }, rows[3], rows[2])
    assert.equal(310, rows[3][1])
    raises("the pointer is on opencl", kk.wrap, rows:pointer(), "int32", 1, { space = "serial" })
    raises("arguments 1 and 2 overlap", loose.launch, loose, { global = 3 }, rows[2], rows[2])
  end)

  it("refuses wrong signatures and arguments", function()
    for complaint, signature in pairs {
      ["has 4 parameters, and the signature 1"] = "float32",
      ["parameter 1 of 'axpy' is float, and the signature says int32"] = "int32, float32*, float32*, int64",
      ["parameter 2 of 'axpy' is float*, and the signature says float64*"] = "float32, float64*, float32*, int64",
      ["parameter 3 of 'axpy' is float*, and the signature says int64"] = "float32, float32*, int64, int64",
      ["the signature says local"] = "float32, float32*, local, int64",
    } do
      raises(complaint, program.kernel, program, "axpy", signature)
    end
    raises("no kernel 'nope'; it has", program.kernel, program, "nope")
    local axpy, x = program:kernel("axpy", AXPY), from { 1, 2, 3, 4 }
    raises("takes 4 arguments, not 1", axpy.launch, axpy, { global = 1 }, 2)
    raises('move it with :to("opencl")', axpy.launch, axpy, { global = 1 }, 2, x:to "serial", x, 1)
    raises("is a float64 view", axpy.launch, axpy, { global = 1 }, 2, x:astype "float64", x, 1)
    raises("is strided", axpy.launch, axpy, { global = 1 }, 2, x:subview { 1, 4, 2 }, x, 1)
    raises("10 is not one of 4", axpy.launch, axpy, { global = 10, group = 4 }, 2, x, x, 1)
    raises(
      "this kernel's limit is",
      axpy.launch,
      axpy,
      { global = { 512, 512 }, group = { 512, 512 } },
      2,
      x,
      x,
      1
    )
  end)

  it("shows the build log", function()
    local out = shell.run {
      "lua5.4",
      "-e",
      [[print(pcall(require("kokkos").opencl.build, "__kernel void f() { nope = 1; }"))]],
    }.out
    assert.matches("^false.*undeclared identifier 'nope'", out)
  end)

  it("loads a saved binary, whose kernels outlive it, and refuses a damaged one", function()
    local binary = program:binary()
    assert.same(
      { "kokkos opencl ", 1 },
      { string.unpack("<c14I2", binary), (select(2, string.unpack("<c14I2", binary))) }
    )
    local loaded, y = kk.opencl.load(binary), from { 0 }
    local axpy = loaded:kernel("axpy", AXPY)
    loaded:close()
    axpy:launch({ global = 1 }, 2, from { 3 }, y, 1)
    assert.equal(60, y[1])
    raises("closed program", loaded.binary, loaded)
    raises("cut short or damaged", kk.opencl.load, binary:sub(1, -2))
    raises("not what program:binary() gives", kk.opencl.load, SOURCE)
  end)

  it("orders a queue's work with the views' own", function()
    local queue <close> = kk.opencl.queue()
    local add, n = program:kernel("add", "int32*, const int32*"), 1 << 22
    local total, host = kk.view("int32", n, on), kk.view("int32", n, { space = "serial" })
    for turn = 1, 10 do
      local part <close> = kk.view("int32", n, on):fill(turn, { queue = queue })
      add:launch({ global = n, queue = queue }, total, part)
      kk.parallel_for(n, function(i)
        total[i] = total[i] + 1
      end)
    end
    kk.deep_copy(host, total, { queue = queue })
    assert.same({ 65, 65, queue }, { host:min(), host:max(), queue:synchronize() })
    raises("a queue needs a view on opencl", host.fill, host, 1, { queue = queue })
  end)

  it("reduces and scans long lists", function()
    local v = kk.random(3000001, { seed = 1, space = "serial" })
    local there, totals = v:to(space), kk.view("int64", #v, on)
    assert.same({ v:argmin(), v:max() }, { there:argmin(), there:max() })
    support.near({ v:sum(), v:std() }, { there:sum(), there:std() }, 1e-6)
    assert.equal(
      #v * (#v + 1) // 2,
      kk.parallel_scan(#v, function(i)
        return i
      end, totals)
    )
    assert.equal(#v, kk.eq(totals, kk.arange(1, #v, on):to "serial":cumsum():to(space)):sum())
  end)

  it("copies to and from every other space", function()
    for _, other in ipairs(kk.spaces()) do
      assert.same(
        { { 1, 3 }, { 2, 4 } },
        from({ { 1, 2 }, { 3, 4 } }):transpose():to(other):to(space):totable()
      )
    end
  end)

  it("suggests :to() for the built-in kernels that it lacks", function()
    local p, v, mask =
      from({ { 0, 0 }, { 1, 0 }, { 0, 1 } }, "float64"), from({ 1, 2, 3 }, "float64"), kk.view("bool", 3, on)
    local whole, text = v:astype "int32", kk.from("a\n", on)
    for _, call in ipairs {
      { kk.nearest, p },
      { kk.nearest, kk.segments(p, p) },
      { kk.index, p },
      { kk.shepard, p, v, p },
      { kk.shepard_cv, p, v },
      { kk.inside, p, p },
      { kk.line_endings, text },
      { kk.count_lines, text },
      { kk.dot, v, v },
      { kk.dot, whole, whole },
      { kk.matmul, p:transpose(), p },
      { kk.sparse, v, v, v, { 3, 3 } },
      { v.sort, v },
      { v.argsort, v },
      { v.cumsum, v },
      { v.quantile, v, 0.5 },
      { v.histogram, v, 2 },
      { kk.take, v, v },
      { kk.filter, v, mask },
      { kk.ipc.create_from, "spec-opencl", v },
      {
        function()
          return kk.sparse({ 1 }, { 1 }, { 1 }, { 3, 3 }, { space = "serial" }):to(space) * v
        end,
      },
    } do
      raises(":to(", table.unpack(call))
    end
  end)

  it("leaves Ctrl-C working", function()
    local code = [[
      local kk = require "kokkos"
      kk.opencl.devices()
      print(kk.parallel_reduce(10, function(i) return i end, { space = "opencl" }))
      require "process".interrupt_after(50)
      print(pcall(kk.sleep, 1000))]]
    for _, host in ipairs { shell.kkrun, "lua5.4" } do
      assert.matches("^55\nfalse.*interrupted", shell.output { host, "-e", code })
    end
  end)

  it("serves a device with no fp64, passes over one that is unavailable, and changes devices", function()
    local out = shell.lua(
      [[
      local devices = kk.opencl.devices()
      if #devices ~= 3 or devices[2].fp64 then return print "no layers" end
      print(devices[2].warp_size, kk.opencl.use())
      local v = kk.from({ 1.5, 2, -4 }, { dtype = "float32" })
      local function count() return kk.parallel_reduce({ 100, 7 }, function(i, j) return i % 2 * j end) end
      print((v * 2 + v):sum(), v:min(), v:astype "int32":sum(), count())
      print(pcall(v.astype, v, "float64"))
      print(pcall(kk.parallel_reduce, 3, function(i) return i / 2 end))
      print(pcall(kk.opencl.use, 3))
      v = nil
      print(kk.opencl.use(3), count(), kk.from { 0.25 }:mean())]],
      { KK_SPACE = space, OPENCL_LAYERS = shell.helpers .. "/opencl_layer.so" }
    )
    if out == "no layers\n" then
      return pending "it needs a CPU device, and a loader that has layers"
    end
    assert.matches(
      "^64\t2\n%-1.5\t%-4.0\t%-1\t1400\nfalse[^\n]*has no fp64[^\n]*\nfalse[^\n]*has no fp64[^\n]*\n"
      .. "false[^\n]*device 2 is in use[^\n]*\n3\t1400\t0.25\n$",
      out
    )
  end)
end)

describe("without OpenCL", function()
  local CODE =
  [[print(#kk.opencl.devices(), kk.from({ 1 }):sum(), pcall(kk.view, "int8", 1, { space = "opencl" }))]]

  it("there are no devices, and the space says what to install", function()
    assert.matches(
      "^0\t1.0\tfalse.*opencl is unavailable: .*install ",
      shell.lua(CODE, { OCL_ICD_VENDORS = shell.temporary_folder(), OCL_ICD_FILENAMES = false })
    )
    assert.matches(
      "^0\t1.0\tfalse.*install ocl%-icd",
      shell.lua(CODE, shell.with_broken_library "libOpenCL.so.1")
    )
  end)

  it("being asked for, it is not loaded", function()
    local code =
    [[kk.spaces() kk.configuration() kk.devices() print(io.open "/proc/self/maps":read "a":find "libOpenCL")]]
    assert.equal("nil\n", shell.lua(code))
  end)
end)
