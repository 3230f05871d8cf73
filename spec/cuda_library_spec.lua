local kk = require "kokkos"
local regions = require "spec.support.regions"
local shell = require "spec.support.shell"
local support = require "spec.support"

local contains, raises = support.contains, support.raises

local SOURCE = [[
__device__ int counts[3] = {1, 2, 3};
__constant__ float gain = 2;
__managed__ double total = 0.5;

extern "C" __global__ void scale(float *y, const float *x, float a, long long n) {
  const long long i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    y[i] = gain * a * x[i];
}
extern "C" __global__ void bump() { counts[1] += 10, total += 1; }
__global__ void plain(int *out) { *out = 7; }
__global__ void twin(int *out) {}
__global__ void twin(float *out) {}
extern "C" __global__ void every(double *out, bool b, signed char c, short s, int i, long long l,
                                 unsigned char uc, unsigned short us, unsigned u,
                                 unsigned long long ul, float f, double d) {
  const double all[] = {1. * b, 1. * c, 1. * s, 1. * i, 1. * l, 1. * uc, 1. * us, 1. * u, 1. * ul, f, d};
  for (double each : all)
    *out++ = each;
}
extern "C" __global__ void shape(unsigned *out, int words) {
  extern __shared__ unsigned room[];
  const unsigned all[] = {gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z};
  for (int i = 0; i < 6; i++)
    out[i] = room[words - 1 - i] = all[i];
}
]]
local SCALE, ONE = "float32*, const float32*, float32, int64", { grid = 1, block = 1 }

local function nvcc(kind, source)
  local file = shell.temporary_name()
  local home = os.getenv "CUDA_HOME" or "/usr/local/cuda"
  local env = { PATH = os.getenv "PATH" .. ":" .. home .. "/bin" }
  if shell.run({ "nvcc", "--version", env = env }).code ~= 0 then
    return nil
  end
  local architecture = kk.cuda.available()
    and "sm_" .. math.floor(10 * kk.cuda.properties().compute_capability + 0.5)
  local path = support.write_file(file .. ".cu", source)
  shell.output { "nvcc", "-w", "-arch=" .. (architecture or "sm_90"), "-" .. kind, path, "-o", file, env = env }
  return file
end

describe("kk.cuda.load, before it asks the driver,", function()
  it("refuses what is not an image", function()
    raises("the image is empty", kk.cuda.load, "")
    raises("not a cubin, a fatbin, or PTX", kk.cuda.load, "hello")
    raises(
      "PTX in ASCII or UTF-8",
      kk.cuda.load,
      "\255\254" .. (".version 8.0 .target sm_90"):gsub(".", "%0\0")
    )
    raises("kk.cuda.compile takes", kk.cuda.load, SOURCE)
    raises("an object for the host", kk.cuda.load_file, shell.helpers .. "/process.so")
    raises("the image must be a string", kk.cuda.load, {})
    raises("unknown option 'fast'", kk.cuda.load, "", { link = { fast = true } })
    raises(
      "max_registers must be an integer from 16 to 255",
      kk.cuda.load,
      "",
      { link = { max_registers = 1 } }
    )
    raises("not null", kk.cuda.wrap_library, require("process").null)
    raises("plain names", kk.cuda.compile, "", { functions = { "f; evil()" } })
    assert.same({ nil, "/no/such: No such file or directory", 2 }, { kk.cuda.load_file "/no/such" })
    contains(select(2, kk.cuda.load_file "/"), "Is a directory")
  end)

  for _, kind in ipairs { "cubin", "fatbin" } do
    it("refuses a " .. kind .. " that is cut short anywhere", function()
      local file = nvcc(kind, SOURCE)
      if not file then
        return pending "nvcc is not installed"
      end
      local image = support.read_file(file)
      for length = 4, #image - 1, 97 do
        raises("cut short", kk.cuda.load, image:sub(1, length))
      end
      raises("cut short", kk.cuda.load, image:sub(1, -2))
      assert.is_nil(tostring(select(2, pcall(kk.cuda.load, image))):find "cut short")
    end)
  end
end)

support.describe_on("cuda", "a CUDA library", function(_, on)
  local library
  lazy_setup(function()
    library = kk.cuda.compile(SOURCE)
  end)

  local function floats(list)
    return kk.from(list, { dtype = "float32", space = "cuda" })
  end

  local function check_scales(owner)
    local y = floats { 0, 0, 0, 9 }
    owner:kernel("scale", SCALE):launch({ grid = 2, block = 2 }, y, floats { 1, 2, 3 }, 2.0, 3.0)
    assert.same({ 4, 8, 12, 9 }, y:totable())
  end

  it("runs a kernel from source, from its module, and through a borrowed pointer", function()
    check_scales(library)
    check_scales(library:module())
    do
      local borrowed <close> = kk.cuda.wrap_library(library:pointer())
      check_scales(borrowed)
    end
    check_scales(library)
    assert.are_not.equal(library:pointer(), library:module():pointer())
  end)

  for _, kind in ipairs { "ptx", "cubin", "fatbin" } do
    it("loads from " .. kind .. ", in memory or in a file", function()
      local file = nvcc(kind, SOURCE)
      if not file then
        return pending "nvcc is not installed"
      end
      check_scales(kk.cuda.load_file(file, { link = { optimization_level = 2, line_info = true } }))
      for _, preserve in ipairs { false, true } do
        local loaded <close> = kk.cuda.load(support.read_file(file), { preserve = preserve })
        collectgarbage()
        check_scales(loaded)
      end
      if kind == "ptx" then
        check_scales(kk.cuda.load("\239\187\191" .. support.read_file(file):gsub("\n", "\r\n")))
      end
    end)
  end

  it("takes NVRTC's options, the toolkit's headers, and link options", function()
    local source = [[
      #include <cuda_fp16.h>
      #include <cuda/std/limits>
      extern "C" __global__ void f(float *out) { *out = __half2float(VALUE) + cuda::std::numeric_limits<char>::digits; }
    ]]
    for _, options in ipairs { { "-DVALUE=2.5", "--use_fast_math" }, " -DVALUE=2.5  -arch=compute_80 " } do
      local out = floats { 0 }
      kk.cuda.compile(source, { options = options }):kernel("f", "float32*"):launch(ONE, out)
      assert.equal(9.5, out[1])
    end
    local hungry = [[
      extern "C" __global__ void f(volatile float *v) {
        float kept[100];
        _Pragma("unroll") for (int i = 0; i < 100; i++) kept[i] = v[i];
        _Pragma("unroll") for (int i = 0; i < 100; i++) v[i] = kept[99 - i];
      }
    ]]
    local function block_size(link)
      return (kk.cuda.compile(hungry, { link = link }):kernel("f", "float32*"):block_size())
    end
    assert.is_true(block_size() < block_size { max_registers = 32 })
  end)

  it("gives the compiler's whole log", function()
    local message =
      raises("NVRTC failed", kk.cuda.compile, ("int x = undefined_one;\n"):rep(30) .. "int y = last_one;")
    contains(message, 'source.cu(31): error: identifier "last_one" is undefined')
    raises("--no-such-option", kk.cuda.compile, "", { options = { "--no-such-option" } })
    raises("line 4", kk.cuda.load, ".version 8.0\n.target sm_80\n.address_size 64\nnonsense;\n")
    raises("no kernel image", kk.cuda.compile, SOURCE, { options = "-arch=sm_75" })
    check_scales(library)
  end)

  it("finds C++ kernels by their plain names, and lists the rest", function()
    local out = kk.view("int32", 1, on)
    library:kernel("plain", "int32*"):launch(ONE, out)
    assert.equal(7, out[1])
    contains(raises("several kernels named 'twin'", library.kernel, library, "twin", "int32*"), "_Z4twinPf")
    contains(raises("no kernel named 'scal'", library.kernel, library, "scal", ""), "scale")
    raises("no kernel named ''", library.kernel, library, "", "")
  end)

  it("checks a signature against the driver's sizes", function()
    for signature, complaint in pairs {
      ["float32*, float32*, float32"] = "'scale' has 4 parameters, and the signature has 3",
      ["float32*, float32*, float64, int64"] = "parameter 3 of 'scale' has 4 bytes, and the signature's float64 has 8",
      ["float32*, float32*, float32, int32"] = "parameter 4 of 'scale' has 8 bytes",
      ["float32*, double*"] = "parameter 2 is 'double*'",
      ["float32**"] = "parameter 1 is 'float32**'",
      ["int8,"] = "parameter 2 is ''",
      [("int8,"):rep(300)] = "the limit is 256 parameters",
    } do
      raises(complaint, library.kernel, library, "scale", signature)
    end
    assert.is_true(library:kernel("scale", " pointer,const  float32 * ,\nfloat32,int64 "):is_open())
  end)

  it("converts every dtype", function()
    local signature = "float64*, bool, int8, int16, int32, int64, uint8, uint16, uint32, uint64, float32, float64"
    local out, rest =
      kk.view("float64", 11, on), { -128, -300.0, -70000, -2 ^ 40, 255, 65535, 2 ^ 32 - 1, 2 ^ 63, 3, 0.1 }
    library:kernel("every", signature):launch(ONE, out, true, table.unpack(rest))
    assert.same({ 1, table.unpack(rest) }, out:totable())
  end)

  it("refuses wrong arguments", function()
    local scale, good = library:kernel("scale", SCALE), floats { 1, 2, 3, 4 }
    local region <close> = kk.ipc.create_from(regions.name(), good)
    local read_only = kk.ipc.view_from_handle(region:handle(), { readonly = true })
    for complaint, arguments in pairs {
      ["'scale' takes 4 arguments, not 3"] = { ONE, good, good, 2 },
      ["takes 4 arguments, not 5"] = { ONE, good, good, 2, 1, 1 },
      ["argument 1 (float32*) is on openmp: move it with :to"] = { ONE, good:to "openmp", good, 2, 1 },
      ["argument 2 (const float32*) is strided"] = { ONE, good, good:subview { 1, 4, 2 }, 2, 1 },
      ["argument 1 (float32*) is a float64 view"] = { ONE, good:astype "float64", good, 2, 1 },
      ["argument 1 (float32*) must be a view, not 0"] = { ONE, 0, good, 2, 1 },
      ["argument 1 (float32*) is read-only"] = { ONE, read_only, good, 2, 1 },
      ["argument 3: float32 cannot hold '2'"] = { ONE, good, good, "2", 1 },
      ["argument 4: int64 cannot hold 1.5"] = { ONE, good, good, 2, 1.5 },
      ["a table with grid and block"] = { good, good, 2, 1 },
      ["grid must be given"] = { { block = 1 } },
      ["grid[2] must be an integer from 1 to 65535"] = { { grid = { 1, 70000 }, block = 1 } },
      ["block must be an integer from 1 to 1024"] = { { grid = 1, block = 0 } },
      ["block has 2048 threads"] = { { grid = 1, block = { 64, 32 } } },
      ["shared must be"] = { { grid = 1, block = 1, shared = 1 << 20 } },
      ["stream must be a stream"] = { { grid = 1, block = 1, stream = 0 } },
    } do
      raises(complaint, scale.launch, scale, table.unpack(arguments))
    end
    scale:launch(ONE, good:pointer(), read_only, 2, 1)
    assert.same({ 4, 2, 3, 4 }, good:totable())
  end)

  it("launches in three dimensions, with more than 48 KiB of shared memory", function()
    local out, shape = kk.view("uint32", 6, on), library:kernel("shape", "uint32*, int32")
    shape:launch({ grid = { 2, 3, 4 }, block = { 5, 6, 7 }, shared = 60000 }, out, 15000)
    assert.same({ 2, 3, 4, 5, 6, 7 }, out:totable())
    local block, grid = shape:block_size { max = 100 }
    assert.is_true(32 <= block and block <= 100 and grid >= kk.cuda.properties().multiprocessors)
    assert.equal(0, shape:block_size() % 32)
  end)

  it("has globals and managed variables as views, which keep it loaded, as kernels do", function()
    local own = kk.cuda.compile(SOURCE)
    local counts, total, gain =
      own:global("counts", "int32"), own:managed("total", "float64"), own:global("gain", "float32")
    local bump, module = own:kernel("bump", ""), own:module()
    raises("no __device__ or __constant__ variable named 'nothing'", own.global, own, "nothing", "int32")
    raises("no __managed__ variable named 'counts'", own.managed, own, "counts", "int32")
    raises("has 12 bytes, which are not a whole number of float64", own.global, own, "counts", "float64")
    own:close()
    raises("closed library", own.kernel, own, "bump")
    check_scales(module)
    module:close()
    counts[2] = 5
    bump:launch(ONE)
    bump:close()
    raises("closed kernel", bump.launch, bump, ONE)
    collectgarbage()
    assert.same({ { 1, 15, 3 }, { 1.5 }, { 2 } }, { counts:totable(), total:totable(), gain:totable() })
  end)

  it("gives pointers to the functions that it was told of", function()
    local source = [[
      __device__ double twice(double x) { return 2 * x; }
      extern "C" __device__ double square(double x) { return x * x; }
      extern "C" __global__ void apply(double (*f)(double), double *v) { *v = f(*v); }
    ]]
    local own <close> = kk.cuda.compile(source, { functions = { "twice", "square" } })
    local apply, value = own:kernel("apply", "pointer, pointer"), kk.from({ 3 }, on)
    apply:launch(ONE, own:unified_function "twice", value)
    apply:launch(ONE, own:unified_function "square", value)
    assert.equal(36, value[1])
    local plain <close> = kk.cuda.compile(source)
    raises('pass {functions = {"square"}}', plain.unified_function, plain, "square")
  end)

  local FAULT = [[
    local kk = require "kokkos"
    local kept, stream, event = kk.view("float64", 8), kk.cuda.stream(), kk.cuda.event()
    local region = kk.ipc.create(%q, 8, { space = "cuda" })
    local library = kk.cuda.compile 'extern "C" __global__ void fault() { *(volatile int *)8 = 1; }'
    library:kernel("fault"):launch { grid = 1, block = 1, stream = stream }
  ]]

  for _, observe in ipairs { "kk.fence()", "stream:synchronize()", "kept:sum()", "library:close() kk.clock()" } do
    it("may fault, which shows in " .. observe .. ", and leaves the CPU working", function()
      local name = regions.name()
      local code = FAULT:format(name)
        .. ("print(pcall(function() %s end))"):format(observe)
        .. [[
          print(pcall(kept.fill, kept, 1))
          print(kk.cuda.available())
          print(kk.from { 1, 2 }:sum(), kk.default_space(), kk.clock() > 0, region:post())
        ]]
      local out = shell.output { shell.kkrun, "-e", code }
      assert.equal(
        3,
        select(2, out:gsub("false\t[^\n]*the GPU is unusable for the rest of this process\n", "")),
        out
      )
      contains(out, "3.0\topenmp\ttrue\t1\n")
      assert.is_false(regions.exists(name))
    end)
  end

  it("fails kkrun with a fault that nothing has seen", function()
    local result = shell.run { shell.kkrun, "-e", FAULT:format(regions.name()) }
    assert.equal(1, result.code)
    contains(result.err, "the GPU is unusable")
  end)

  it("is timed in examples/cuda_kernel.lua", function()
    local out = shell.output { shell.kkrun, support.root .. "/examples/cuda_kernel.lua" }
    assert.matches(": 0 wrong of 67108864\n[%d.]+ ms a launch, %d+ GB/s\n$", out)
  end)
end)
