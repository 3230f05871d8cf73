-- Fails each allocation of each job in turn. A job must then give its usual answer or say that memory
-- ran out, and leave no block, view or open file behind. It needs spec/helpers/faults.c preloaded.
--
-- usage: lua5.4 starve.lua FOLDER
local kk = require "kokkos"
local faults = require "faults"

local path = arg[1] .. "/file"
kk.default_space "serial"

local function points()
  return kk.random({ 40, 2 }, { seed = 1 })
end

local JOBS = {
  views = function()
    local v = kk.from { { 1, 2 }, { 3, 4 } }
    return kk.deep_copy(v, v:transpose()):astype("int8"):resize({ 3, 3 }):totable()[1][2]
  end,
  arrays = function()
    local v = points()
    return (v * 2 + v[1]):std({ dim = 1 }):sum()
      + v:sort():cumsum():quantile(0.5)
      + #kk.filter(v, kk.gt(v:sum { dim = 2 }, 1))
  end,
  products = function()
    return kk.matmul(points():transpose(), points()):sum()
      + (kk.sparse({ 1, 2 }, { 2, 1 }, 3, { 2, 2 }) * kk.from { 1, 2 })[1]
  end,
  spatial = function()
    local p, grid = points(), kk.grid { x = { 0, 1 }, y = { 0, 1 }, cell = 0.25 }
    return kk.shepard(kk.index(p), p:subview(kk.ALL, 1), grid, { k = 3 }):sum()
      + kk.nearest(kk.segments(p, p * 2)):sum()
      + kk.inside(grid, p):sum()
  end,
  kernels = function()
    local v = kk.map(function(x)
      return x + 1
    end, points())
    return kk.parallel_reduce(40, function(i)
      return v[i][2]
    end)
  end,
  csv = function()
    kk.write_csv(path, { a = kk.from { 1, 2 }, b = { "x", 'y"' } })
    local columns = assert(kk.read_csv(path, { encoding = "latin1" }))
    return columns.b[2] .. columns.a[2] .. #assert(kk.line_endings(path))
  end,
  npz = function()
    kk.save(path, { p = points(), n = 2 })
    return assert(kk.load(path)).p:sum()
  end,
  pictures = function()
    local grid = kk.grid { x = { 0, 2 }, y = { 0, 40 }, cell = 1 }
    return kk.write_png(path, points(), { legend = "x" }) and kk.write_geotiff(path, points(), grid)
  end,
  regions = function()
    local name = "starve-" .. arg[1]:match "[^/]*$"
    local region <close> = kk.ipc.create_from(name, points())
    local same <close> = assert(kk.ipc.open(name))
    return same:view():sum() + region:post()
  end,
  ranks = function()
    return kk.mpi.allgather(points():transpose()):sum() .. kk.mpi.bcast "text"
  end,
}

local function leftovers()
  collectgarbage()
  collectgarbage()
  local files = 0
  for descriptor = 0, 63 do
    local file <close> = io.open("/proc/self/fdinfo/" .. descriptor)
    files = files + (file and 1 or 0)
  end
  return ("%d blocks, %d bytes in views, %d files"):format(faults.blocks(), kk.memory().used, files)
end

-- Lua drops a finalizer that it has no memory to call, so none may come due while memory fails.
collectgarbage "stop"

local failed = 0
for name, job in pairs(JOBS) do
  local expected = job()
  local before = leftovers()
  for _, mode in ipairs { { false, false }, { true, false }, { true, true } } do
    for n = 0, math.maxinteger do
      local starved, succeeded, outcome = faults.call(n, mode[1], mode[2], job)
      local where = ("%s, allocation %d: "):format(name, n)
      assert(
        succeeded and outcome == expected or not succeeded and outcome:find "memory",
        where .. tostring(outcome)
      )
      assert(leftovers() == before, where .. leftovers() .. ", and before " .. before)
      failed = failed + (succeeded and 0 or 1)
      if not starved then
        break
      end
    end
  end
end
print(failed)
