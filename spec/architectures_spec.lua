-- Holds the CUDA engine's kernels against the limits of GPUs that the specs cannot run on.
-- `scripts/test --architectures` compiles them for each, and this reads the compiler's reports.
local shell = require "spec.support.shell"
local support = require "spec.support"

local FOLDER = shell.prefix .. "/architecture_reports"

-- What a multiprocessor can hold, from the CUDA C++ Programming Guide's table of compute capabilities.
local LIMITS = {
  [70] = { threads = 2048, blocks = 32, shared_kib = 96 },
  [75] = { threads = 1024, blocks = 16, shared_kib = 64 },
  [80] = { threads = 2048, blocks = 32, shared_kib = 164 },
  [86] = { threads = 1536, blocks = 16, shared_kib = 100 },
  [89] = { threads = 1536, blocks = 24, shared_kib = 100 },
  [90] = { threads = 2048, blocks = 32, shared_kib = 228 },
  [100] = { threads = 2048, blocks = 32, shared_kib = 228 },
  [120] = { threads = 1536, blocks = 24, shared_kib = 100 },
}
local REGISTERS, MOST_THREADS, MOST_SHARED = 65536, 1024, 48 * 1024

-- Each kernel's launch bounds: the most threads that it is launched with, and the blocks of that size
-- that Kokkos insists must fit together.
local function read_bounds(path, bounds)
  local kernel
  for line in io.lines(path) do
    local name = line:match "%.entry ([%w_$]+)"
    if name then
      kernel = { blocks = 1, is_kokkos = name:find "cuda_parallel_launch" and name:find "TeamKernel" }
      bounds[name] = kernel
    elseif line:find "^%.m" then
      kernel.threads = tonumber(line:match "^%.maxntid (%d+)") or kernel.threads
      kernel.blocks = tonumber(line:match "^%.minnctapersm (%d+)") or kernel.blocks
    end
  end
end

local function check_fit(name, kernel, registers, shared, limits)
  -- The one kernel of ours without bounds has 128 threads; CUB's own have none or as many.
  local threads = kernel.threads or 128
  local blocks = kernel.is_kokkos and kernel.blocks or 1
  -- Kokkos adds a double for each thread, and two more. Registers go to a thread in eights.
  shared = shared + (kernel.is_kokkos and 8 * (threads + 2) or 0)
  registers = (registers + 7) // 8 * 8
  assert(threads <= MOST_THREADS and threads * blocks <= limits.threads, name .. " has too many threads")
  assert(blocks <= limits.blocks, name .. " asks for too many blocks")
  assert(registers * threads * blocks <= REGISTERS, name .. " has too many registers")
  assert(
    shared <= MOST_SHARED and shared * blocks <= limits.shared_kib * 1024,
    name .. " has too much shared memory"
  )
end

local function files(pattern)
  return shell.output({ "find", FOLDER, "-name", pattern }):gmatch "[^\n]+"
end

describe("every launch of the CUDA engine #unsanitized", function()
  local bounds = {}

  for architecture, limits in pairs(LIMITS) do
    it("fits sm_" .. architecture, function()
      if not os.getenv "KK_SPEC_ARCHITECTURES" then
        return pending "it needs nvcc and minutes of compiling: pass --architectures"
      end
      if not next(bounds) then
        for path in files "*.ptx" do
          read_bounds(path, bounds)
        end
      end
      local reports, ours = 0, 0
      for path in files(("*.sm_%d.txt"):format(architecture)) do
        reports = reports + 1
        local pattern = "entry function '([^']+)'.-Used (%d+) registers([^\n]*)"
        for name, registers, rest in support.read_file(path):gmatch(pattern) do
          check_fit(name, bounds[name], registers + 0, (rest:match "(%d+) bytes smem" or 0) + 0, limits)
          ours = ours + (bounds[name].is_kokkos and 1 or 0)
        end
      end
      if reports == 0 then
        return pending("this nvcc does not have sm_" .. architecture)
      end
      assert.is_true(ours > 100, ours)
    end)
  end
end)
