-- Streams checksummed frames from a producer to a consumer, in another process, through a ring
-- buffer in a shared region: in host memory or on the GPU, as the default space says.
--
-- usage: kkrun examples/ring.lua [frames]               starts the consumer itself
--        kkrun examples/ring.lua frames produce NAME    one side alone
--        kkrun examples/ring.lua frames consume NAME
local kk = require "kokkos"

local SLOTS, WORDS = 32, 1024
local WRITTEN, READ = 1, 2
-- A killed peer shows at once, but a consumer that merely exits might be followed by another.
local PATIENCE = 20
local frames, role = math.tointeger(arg[1] or 10000) or 0, arg[2]
local name = arg[3] or ("ring-%x"):format(math.random(0))

---@param message string
local function fail(message)
  io.stderr:write("ring: ", message, "\n")
  os.exit(1, true)
end

-- Weighted by place and by the frame's number, so that a stale or partly written frame shows.
---@param frame kokkos.View
---@param number integer
---@return number
local function checksum(frame, number)
  return (
    kk.parallel_reduce("checksum", WORDS, function(i)
      return (frame[i] ~ number) * (2 * i + 1)
    end)
  )
end

---@param region kokkos.Region
---@param count integer
---@param channel integer
local function wait(region, count, channel)
  local reached, reason = region:wait(count, { channel = channel, timeout = PATIENCE })
  if not reached then
    fail(("stopped at frame %d: %s"):format(count, reason))
  end
end

---@param region kokkos.Region
local function produce(region)
  local ring = region:view("int64", { SLOTS, WORDS + 1 })
  for number = 1, frames do
    wait(region, math.max(0, number - SLOTS), READ)
    local frame <close> = ring[number % SLOTS + 1]
    kk.parallel_for("produce", WORDS, function(i)
      frame[i] = math.floor(kk.uniform(number, i) * 2 ^ 53)
    end)
    frame[WORDS + 1] = checksum(frame, number)
    region:post { channel = WRITTEN }
  end
  wait(region, frames, READ)
end

local function consume()
  local opened, reason = kk.ipc.open(name, { timeout = PATIENCE, readonly = true })
  local region <close> = opened or fail(reason --[[@as string]])
  ---@cast region kokkos.Region
  local ring, started = region:view("int64", { SLOTS, WORDS + 1 }), kk.clock()
  for number = 1, frames do
    wait(region, number, WRITTEN)
    local frame <close> = ring[number % SLOTS + 1]
    if frame[WORDS + 1] ~= checksum(frame, number) then
      fail(("frame %d is torn or lost"):format(number))
    end
    region:post { channel = READ }
  end
  print(("%d frames arrived whole on %s, in %.2f s"):format(frames, region.space, kk.clock() - started))
end

---@return file*
local function start_consumer()
  local first = 0
  while arg[first - 1] do
    first = first - 1
  end
  local words = { arg[first], arg[0], frames, "consume", name }
  for i, word in ipairs(words) do
    words[i] = "'" .. tostring(word):gsub("'", [['\'']]) .. "'"
  end
  return assert(io.popen(table.concat(words, " "), "w"))
end

if frames < 1 or role and not (arg[3] and (role == "produce" or role == "consume")) then
  fail "usage: ring.lua [frames [produce|consume NAME]]"
elseif role == "consume" then
  consume()
else
  local region <close> = kk.ipc.create(name, SLOTS * (WORDS + 1) * 8, { space = kk.default_space() })
  local consumer = not role and start_consumer()
  produce(region)
  if consumer and not consumer:close() then
    fail "the consumer failed"
  end
end
