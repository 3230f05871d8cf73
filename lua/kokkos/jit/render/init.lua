-- Renders a program as a whole source file. Nothing that a user wrote appears in it: names, labels
-- and messages stay in Lua, and failures are numbered.
local _ENV = require "kokkos.standard"
local define_iteration = require "kokkos.jit.render.iteration"
local ir = require "kokkos.jit.ir"
local parameters = require "kokkos.jit.render.parameters"
local prelude = require "kokkos.jit.render.prelude"
local sorted_keys = require "kokkos.jit.sorted_keys"
local types = require "kokkos.jit.render.types"

---@alias kokkos.jit.Form
---| "plain"
---| "aliased" A view that is written may share memory with another.
---| "streaming" The range is too large for a CPU's caches.

---@class kokkos.jit.Build What a launch has chosen, as src/bind/kernel/variant.h has it.
---@field form kokkos.jit.Form
---@field team integer The threads that share an iteration's nested calls; 0 if there are none, and no scratch.
---@field copied integer A bit for each of the program's tallies that goes to a private copy,
---@field room integer which has this many elements.

---@class kokkos.jit.Target
---@field has_teams boolean? A team's threads all run the outer iteration. Otherwise, one hands out its loops.
---@field loads_early boolean? See early_loads.lua.
---@field blends boolean? See `fail_if` in body.lua.
---@field most_branches_inlined integer? A body with more is called by its loops.
---@field heading? fun(kernel: kokkos.jit.Kernel): string
---@field prelude fun(kernel: kokkos.jit.Kernel): string
---@field atomics fun(dtype: string, c_type: string): string
---@field run_of fun(first: integer, last: integer): kokkos.jit.Run For a range of those dimensions.
---@field nested fun(kernel: kokkos.jit.Kernel, level: kokkos.jit.Level): string Defines kk_nested$id.
---@field entries fun(kernel: kokkos.jit.Kernel, level: kokkos.jit.Level): string, integer? workspace

---@class kokkos.jit.Kernel One rendering of a program.
---@field program kokkos.jit.Program
---@field target kokkos.jit.Target
---@field build kokkos.jit.Build
---@field has_teams boolean
---@field calls kokkos.jit.Statement[] The nested ones, each after those inside it.
---@field ids table<kokkos.jit.Body, string> What the names of each one's functions end in.
---@field copies kokkos.jit.Statement[] The tallies that go to copies.
---@field is_copied table<kokkos.jit.Memory, true>
---@field entry kokkos.jit.Parameter[]
---@field uses_float64 boolean
---@field operations table<string, true>
---@field atomics table<kokkos.Dtype, true>
---@field has_atomics_on_scratch boolean?

local ATOMIC = { atomic_add = true, atomic_replace = true, tally = true }

---@param kernel kokkos.jit.Kernel
---@param statement kokkos.jit.Statement
local function take_note(kernel, statement)
  for _, term in ipairs(statement) do
    kernel.uses_float64 = kernel.uses_float64 or term.type == "float64"
  end
  kernel.operations[statement.operation or statement.op] = true
  if ATOMIC[statement.op] then
    kernel.atomics[statement.memory.type] = true
    kernel.has_atomics_on_scratch = kernel.has_atomics_on_scratch or statement.memory.shape ~= nil
  elseif statement.body then
    table.insert(kernel.calls, statement)
    kernel.ids[statement.body] = tostring(#kernel.calls)
  end
end

---@param program kokkos.jit.Program
---@param target kokkos.jit.Target
---@param build kokkos.jit.Build
---@return kokkos.jit.Kernel
local function describe(program, target, build)
  local kernel = {
    program = program,
    target = target,
    build = build,
    has_teams = target.has_teams == true and build.team > 1,
    calls = {},
    ids = { [program] = "" },
    copies = {},
    is_copied = {},
    uses_float64 = false,
    operations = {},
    atomics = {},
  }
  for _, body in ipairs(ir.bodies(program)) do
    for statement in ir.statements(body) do
      take_note(kernel, statement)
    end
    for _, type in ipairs(body.results) do
      kernel.uses_float64 = kernel.uses_float64 or type == "float64"
    end
  end
  for _, argument in ipairs(program.arguments) do
    kernel.uses_float64 = kernel.uses_float64 or argument.type == "float64" and not argument.is_memory
  end
  for i, tally in ipairs(program.tallies) do
    if build.copied >> i - 1 & 1 == 1 then
      kernel.copies[#kernel.copies + 1], kernel.is_copied[tally.memory] = tally, true
    end
  end
  kernel.entry = parameters.of_entry(kernel)
  return kernel
end

---@param program kokkos.jit.Program
---@param target kokkos.jit.Target
---@param build kokkos.jit.Build
---@return string, integer workspace
return function(program, target, build)
  local kernel = describe(program, target, build)
  local functions, top = define_iteration(kernel)
  local source = {
    (target.heading and target.heading(kernel) or "") .. types.DEFINITIONS,
    target.prelude(kernel),
    prelude,
    top.words.definitions,
  }
  for _, argument in ipairs(program.arguments) do
    if argument.type == "float32" and not argument.is_memory then
      source[#source + 1] = ("#define %s kk_float32(%s_bits)"):format(argument.name, argument.name)
    end
  end
  for _, dtype in ipairs(sorted_keys(kernel.atomics)) do
    source[#source + 1] = target.atomics(dtype, types.OF_ELEMENTS[dtype])
  end
  for _, call in ipairs(kernel.calls) do
    local own, level = define_iteration(kernel, call)
    source[#source + 1] = level.words.definitions .. own .. target.nested(kernel, level)
  end
  local entries, workspace = target.entries(kernel, top)
  return table.concat(source, "\n") .. "\n" .. functions .. entries, workspace or 0
end
