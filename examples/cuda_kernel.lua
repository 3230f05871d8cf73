-- Loads a kernel written in CUDA C++, checks it against a Lua kernel, and times it with events.
--
-- usage: kkrun examples/cuda_kernel.lua
local kk = require "kokkos"

local available, reason = kk.cuda.available()
if not available then
  io.stderr:write("cuda_kernel: ", reason, "\n")
  os.exit(1)
end

local library <close> = kk.cuda.compile [[
extern "C" __global__ void axpy(double *y, const double *x, double a, long long n) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (i < n)
    y[i] += a * x[i];
}
]]
local axpy = library:kernel("axpy", "float64*, const float64*, float64, int64")

local n, runs = 1 << 26, 20
local x, y = kk.view("float64", n, { space = "cuda" }), kk.view("float64", n, { space = "cuda" })
kk.parallel_for(n, function(i)
  x[i] = i
end)

local stream, start, stop = kk.cuda.stream(), kk.cuda.event(), kk.cuda.event()
local block = axpy:block_size { max = 256 }
local launch = { grid = (n + block - 1) // block, block = block, stream = stream }
axpy:launch(launch, y, x, 2, n)
start:record(stream)
for _ = 1, runs do
  axpy:launch(launch, y, x, 2, n)
end
stop:record(stream)
local seconds = start:elapsed(stop) / runs

local wrong = kk.parallel_reduce(n, function(i)
  return y[i] == 2 * (runs + 1) * i and 0 or 1
end)
print(("%s: %d wrong of %d"):format(kk.cuda.properties().name, wrong, n))
print(("%.3f ms a launch, %.0f GB/s"):format(seconds * 1e3, 24 * n / seconds / 1e9))
