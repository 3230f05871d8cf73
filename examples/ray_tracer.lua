-- A ray tracer in ordinary Lua, with a vec3 class, a list of objects and math.random. The whole of `pixel`
-- becomes one kernel, in which the vectors are registers.
--
-- usage: kkrun examples/ray_tracer.lua [picture.png] [width] [rays for each pixel]
local kk = require "kokkos"

local Vec3 = {}
Vec3.__index = Vec3

local function vec3(x, y, z)
  return setmetatable({ x = x, y = y, z = z }, Vec3)
end

function Vec3.__add(a, b) return vec3(a.x + b.x, a.y + b.y, a.z + b.z) end

function Vec3.__sub(a, b) return vec3(a.x - b.x, a.y - b.y, a.z - b.z) end

function Vec3.__mul(a, factor) return vec3(a.x * factor, a.y * factor, a.z * factor) end

function Vec3:dot(b) return self.x * b.x + self.y * b.y + self.z * b.z end

function Vec3:unit() return self * (1 / math.sqrt(self:dot(self))) end

local spheres = {
  { centre = vec3(0.0, -1000.0, 0.0), radius = 1000.0, shade = 0.8, mirror = 0.1, is_chequered = true },
  { centre = vec3(0.0, 1.0, 6.0), radius = 1.0, shade = 0.3, mirror = 0.8 },
  { centre = vec3(-2.0, 0.7, 5.2), radius = 0.7, shade = 0.9, mirror = 0.05 },
  { centre = vec3(1.7, 0.5, 4.6), radius = 0.5, shade = 0.4, mirror = 0.25 },
}
local eye, sun = vec3(0.0, 1.3, 0.0), vec3(-0.6, 1.0, -0.5):unit()

-- The nearest sphere along a ray, if there is one, and the distance to it.
local function hit(origin, direction)
  local nearest, distance = nil, math.huge
  for _, sphere in ipairs(spheres) do
    local apart = sphere.centre - origin
    local along = apart:dot(direction)
    local inside = sphere.radius ^ 2 - apart:dot(apart) + along ^ 2
    local entry = inside > 0 and along - math.sqrt(inside) or -1.0
    if entry > 1e-6 and entry < distance then
      nearest, distance = sphere, entry
    end
  end
  return nearest, distance
end

local function brightness(origin, direction)
  local total, share = 0.0, 1.0
  for _ = 1, 5 do
    local sphere, distance = hit(origin, direction)
    if not sphere then
      return total + share * (0.9 - 0.8 * direction.y)
    end
    origin = origin + direction * distance
    local normal = (origin - sphere.centre):unit()
    local light = hit(origin, sun) and 0.0 or math.max(0.0, normal:dot(sun))
    local is_dark = sphere.is_chequered and (origin.x // 1 + origin.z // 1) % 2 == 0
    total = total + share * (1 - sphere.mirror) * sphere.shade * (is_dark and 0.4 or 1.0) * (0.2 + 0.8 * light)
    direction, share = direction - normal * (2 * direction:dot(normal)), share * sphere.mirror
  end
  return total
end

local path, width, rays = arg[1] or "spheres.png", math.tointeger(arg[2]) or 800, math.tointeger(arg[3]) or 16
local height = width * 9 // 16
local picture = kk.view("float64", { height, width })

local function pixel(row, column)
  local sum = 0.0
  for _ = 1, rays do
    local x, y = (column - math.random()) / width - 0.5, (height * 0.4 - row + math.random()) / width
    sum = sum + brightness(eye, vec3(x, y, 0.9):unit())
  end
  picture[row][column] = sum / rays
end

kk.parallel_for("trace", { height, width }, pixel)
kk.write_png(path, picture, { colormap = "gray", min = 0, max = 1, scale = 1 })
print(("wrote %s, whose mean brightness is %.4f"):format(path, picture:mean()))
