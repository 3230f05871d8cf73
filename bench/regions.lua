-- The benchmark's side of shared regions. Prints seconds.
--
-- usage: kkrun regions.lua echo|round_trip|echo_back|round_trip_back|hold|open NAME NUMBER
local kk = require "kokkos"

local BACK = { channel = 2 }
local job, name, number = arg[1], arg[2], assert(math.tointeger(arg[3]))

if job == "echo" then
  local region <close> = assert(kk.ipc.open(name, { timeout = 60 }))
  local post, wait = region.post, region.wait
  for turn = 1, 2 * number + 1, 2 do
    wait(region, turn)
    post(region)
  end
elseif job == "round_trip" then
  local region <close> = kk.ipc.create(name, 1)
  local post, wait = region.post, region.wait
  local count = wait(region, post(region) + 1)
  local started = kk.clock()
  for _ = 1, number do
    count = wait(region, post(region) + 1)
  end
  print((kk.clock() - started) / number)
  assert(count == 2 * number + 2)
elseif job == "echo_back" then
  local region <close> = assert(kk.ipc.open(name, { timeout = 60 }))
  for turn = 1, number + 1 do
    assert(region:wait(turn))
    region:post(BACK)
  end
elseif job == "round_trip_back" then
  local region <close> = kk.ipc.create(name, 1)
  assert(region:wait(region:post(), BACK))
  local started = kk.clock()
  for _ = 1, number do
    assert(region:wait(region:post(), BACK))
  end
  print((kk.clock() - started) / number)
elseif job == "hold" then
  local region <close> = kk.ipc.create(name, number, { space = kk.default_space() })
  assert(region:wait(1))
else
  local times = {}
  for i = 1, number do
    local started = kk.clock()
    local region <close> = assert(kk.ipc.open(name, { timeout = 60 }))
    local _ <close> = region:view()
    times[i] = kk.clock() - started
  end
  assert(kk.ipc.open(name)):post()
  table.sort(times)
  print(times[number // 2])
end
