-- The text of kkrun --info.
local _ENV = require "kokkos.standard"
local core = require "kokkos.core"
local kk = core.api

---@param bytes integer?
---@return string
local function gibibytes(bytes)
  return bytes and ("%.1f GiB"):format(bytes / 2 ^ 30) or "?"
end

-- The first row is the heading.
---@param rows any[][]
---@return string
local function tabulate(rows)
  local widths, lines = {}, {}
  for _, row in ipairs(rows) do
    for column, cell in ipairs(row) do
      widths[column] = math.max(widths[column] or 0, #tostring(cell))
    end
  end
  for i, row in ipairs(rows) do
    local cells = {}
    for column, cell in ipairs(row) do
      cells[column] = cell .. (" "):rep(column < #row and widths[column] - #tostring(cell) or 0)
    end
    lines[i] = "  " .. table.concat(cells, "  ") .. "\n"
  end
  return table.concat(lines)
end

---@return string
local function processors()
  local known, devices = pcall(kk.devices)
  if not known then
    return ("CPUs: unknown: %s\n"):format(devices)
  end
  local rows = { { "NUMA node", "cores", "threads", "memory" } }
  for i, node in ipairs(devices.cpus) do
    rows[i + 1] = { node.id, node.cores, node.threads, gibibytes(node.memory) }
  end
  local first, usable = devices.cpus[1], kk.topology().usable_threads
  return ("CPUs: %s on %s; usable threads: %d\n"):format(first.os, first.arch, usable) .. tabulate(rows)
end

---@return string
local function gpus()
  local rows = {
    { "id", "name", "architecture", "multiprocessors", "cores", "memory", "free", "use", "NUMA node" },
  }
  for id = 0, kk.cuda.device_count() - 1 do
    local gpu = kk.cuda.properties(id)
    rows[id + 2] = {
      id,
      gpu.name,
      ("%s %.1f"):format(gpu.arch, gpu.compute_capability),
      gpu.multiprocessors,
      gpu.cores,
      gibibytes(gpu.memory),
      gibibytes(gpu.memory_free),
      gpu.utilization and gpu.utilization .. "%" or "?",
      gpu.numa or "?",
    }
  end
  return #rows == 1 and "GPUs: none\n" or "GPUs\n" .. tabulate(rows)
end

---@return string
local function opencl_devices()
  local rows = { { "index", "name", "type", "platform", "compute units", "memory", "fp64" } }
  for i, device in ipairs(kk.opencl.devices()) do
    rows[i + 1] = {
      i,
      device.name,
      device.type,
      device.platform,
      device.compute_units,
      gibibytes(device.memory),
      device.fp64 and "yes" or "no",
    }
  end
  return #rows == 1 and "OpenCL devices: none\n" or "OpenCL devices\n" .. tabulate(rows)
end

---@return string
local function optional_parts()
  local rows = { { "part", "for", "state" } }
  for i, part in ipairs(core.optional_parts()) do
    rows[i + 1] = { part.name, part.purpose, part.problem and "MISSING: " .. part.problem or "present" }
  end
  return "Optional parts\n" .. tabulate(rows)
end

---@return string
return function()
  -- Before the engines start, since that takes GPU memory.
  local machine = table.concat({ processors(), gpus(), opencl_devices(), optional_parts() }, "\n")
  local spaces, details = (kk.configuration() .. "\n"):match "^(.-\n)\n(.*)$"
  local known, default = pcall(kk.default_space)
  return ("%s%s%s\n\n%s\n%s"):format(spaces, known and "default space: " or "", default, machine, details)
end
