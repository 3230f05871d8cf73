-- The kernels of user_kernel_jobs.py. Each gives a function for the view that it has written.
local kk = require "kokkos"

local kernels = {}

local SINGLE = { precision = "float32" }

local function written(view)
  return function()
    return view
  end
end

function kernels.row_sums(a, c)
  kk.parallel_for(#a, function(i)
    c[i] = kk.parallel_reduce(#a[i], function(j) return a[i][j] end)
  end)
  return written(c)
end

function kernels.softmax(a, c)
  local m = a:extent(2)
  kk.parallel_for(#a, function(i)
    local top = kk.parallel_reduce(m, function(j) return a[i][j] end, { op = "max" })
    local sum = kk.parallel_reduce(m, function(j) return math.exp(a[i][j] - top) end)
    kk.parallel_for(m, function(j) c[i][j] = math.exp(a[i][j] - top) / sum end)
  end, SINGLE)
  return written(c)
end

function kernels.histogram(a, c)
  c:fill(0)
  kk.parallel_for(#a, function(i)
    kk.atomic_add(c, math.floor(a[i] * 256) + 1, 1)
  end)
  return written(c)
end

function kernels.functions(a, c)
  kk.parallel_for(#a, function(i)
    c[i] = math.sin(a[i]) * math.exp(a[i]) + math.log(a[i] + 1)
  end, SINGLE)
  return written(c)
end

function kernels.floyd_warshall(a, c)
  local range = a.shape
  kk.deep_copy(c, a)
  for k = 1, #c do
    kk.parallel_for(range, function(i, j)
      c[i][j] = math.min(c[i][j], c[i][k] + c[k][j])
    end)
  end
  return written(c)
end

function kernels.tiled_product(a, c)
  local n, tile = #a, 16
  kk.parallel_for({ n // tile, n // tile }, function(row, column)
    local shape, top, left = { tile, tile }, (row - 1) * tile, (column - 1) * tile
    local p, q, sums = kk.scratch("float64", shape), kk.scratch("float64", shape), kk.scratch("float64", shape)
    for start = 0, n - 1, tile do
      kk.parallel_for(shape, function(i, j)
        p[i][j], q[i][j] = a[top + i][start + j], a[start + i][left + j]
      end)
      kk.parallel_for(shape, function(i, j)
        local sum = sums[i][j]
        for k = 1, tile do
          sum = sum + p[i][k] * q[k][j]
        end
        sums[i][j] = sum
      end)
    end
    kk.parallel_for(shape, function(i, j) c[top + i][left + j] = sums[i][j] end)
  end, { fastmath = true })
  return written(c)
end

local function lennard_jones(squared)
  local inverse = 1 / squared
  local sixth = inverse ^ 3
  return 24 * sixth * (2 * sixth - 1) * inverse
end

function kernels.forces_in_scalars(a, c)
  kk.parallel_for(#a, function(i)
    local x, y, z, fx, fy, fz = a[i][1], a[i][2], a[i][3], 0.0, 0.0, 0.0
    for j = 1, #a do
      if j ~= i then
        local dx, dy, dz = x - a[j][1], y - a[j][2], z - a[j][3]
        local size = lennard_jones(dx * dx + dy * dy + dz * dz)
        fx, fy, fz = fx + dx * size, fy + dy * size, fz + dz * size
      end
    end
    c[i][1], c[i][2], c[i][3] = fx, fy, fz
  end)
  return written(c)
end

local Vec3 = {}
Vec3.__index = Vec3

local function vec3(x, y, z)
  return setmetatable({ x = x, y = y, z = z }, Vec3)
end

function Vec3.__add(p, q) return vec3(p.x + q.x, p.y + q.y, p.z + q.z) end

function Vec3.__sub(p, q) return vec3(p.x - q.x, p.y - q.y, p.z - q.z) end

function Vec3.__mul(p, s) return vec3(p.x * s, p.y * s, p.z * s) end

function Vec3:dot(q) return self.x * q.x + self.y * q.y + self.z * q.z end

function kernels.forces_in_vectors(a, c)
  kk.parallel_for(#a, function(i)
    local own, force = vec3(a[i][1], a[i][2], a[i][3]), vec3(0.0, 0.0, 0.0)
    for j = 1, #a do
      if j ~= i then
        local apart = own - vec3(a[j][1], a[j][2], a[j][3])
        force = force + apart * lennard_jones(apart:dot(apart))
      end
    end
    c[i][1], c[i][2], c[i][3] = force.x, force.y, force.z
  end)
  return written(c)
end

return kernels
