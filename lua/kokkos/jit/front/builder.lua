-- Adds instructions and blocks to the program that the front end is making, and words its failures.
local _ENV = require "kokkos.standard"
local ir = require "kokkos.jit.ir"
local operations = require "kokkos.jit.ir.operations"
local states = require "kokkos.jit.front.states"
local values = require "kokkos.jit.front.values"

---@class kokkos.jit.Builder
---@field request kokkos.jit.Request
---@field captures kokkos.jit.Captures
---@field frame kokkos.jit.Frame
---@field state kokkos.jit.State
---@field block kokkos.jit.Block The one that is being filled.
---@field where string
---@field failures kokkos.jit.Failure[]
---@field mismatches { frame: kokkos.jit.Frame, pc: integer, text: string }[]
---@field waiting kokkos.jit.Version[] Those that are still to be translated.
---@field endings table<kokkos.jit.Block, kokkos.jit.Ending> For the blocks whose exits are still to be made.
---@field lists table<string, kokkos.jit.List>
---@field length integer In bytecode instructions, with the helpers so far inlined.
---@field steps integer How many instructions have been translated,
---@field repeats integer and how many of those had been before.
---@field copies integer The live registers of all versions but each place's first.
---@field result_count integer?
---@field has_loops boolean
---@field names integer
local Builder = {}
Builder.__index = Builder

---@class kokkos.jit.Ending A jump to a version, or a return.
---@field state kokkos.jit.State
---@field version kokkos.jit.Version?
---@field returned kokkos.jit.Value[]?
---@field where string?

---@param request kokkos.jit.Request
---@param captures kokkos.jit.Captures
---@return kokkos.jit.Builder
function Builder.new(request, captures)
  return setmetatable({
    request = request,
    captures = captures,
    state = { registers = {}, items = {} },
    block = ir.new_block(),
    failures = {},
    mismatches = {},
    waiting = {},
    endings = {},
    lists = {},
    length = 0,
    steps = 0,
    repeats = 0,
    copies = 0,
    has_loops = false,
    names = 0,
  }, Builder)
end

---@param prefix string
---@return string
function Builder:new_name(prefix)
  self.names = self.names + 1
  return prefix .. self.names
end

-- Gives the variable for its result, if it has a type.
---@param instruction kokkos.jit.Statement
---@param type kokkos.Dtype?
---@return kokkos.jit.Term
function Builder:add(instruction, type)
  instruction.to = type and { type = type }
  self.block[#self.block + 1] = instruction
  return instruction.to
end

---@param operation string
---@param ... kokkos.jit.Term
---@return kokkos.jit.Term
function Builder:compute(operation, ...)
  local instruction, type = { op = "compute", operation = operation, ... }, operations[operation].gives
  return self:add(instruction, type == "T" and instruction[#instruction].type or type)
end

---@param term kokkos.jit.Term
---@param type kokkos.Dtype
---@return kokkos.jit.Term
function Builder:convert(term, type)
  if term.type == "int64" and term.constant and type == "float64" then
    return ir.constant(term.constant + 0.0)
  end
  return term.type == type and term or self:add({ op = "convert", term }, type)
end

-- For what is outside the subset.
---@param format string
function Builder:refuse(format, ...)
  error { refusal = self.where .. ": " .. format:format(...) }
end

-- For what would be an error in Lua too. It is a failure at run time if other versions of the
-- instruction are sound, since this one may never run; otherwise it becomes a refusal.
---@param format string
function Builder:mismatch(format, ...)
  error { mismatch = format:format(...), where = self.where }
end

-- Numbers a failure, whose text may show a term as {1}.
---@param text string
---@param shown kokkos.jit.Term?
---@return integer
function Builder:site(text, shown)
  local shows = shown and (shown.is_ticket and "ticket" or shown.type == "float64" and "float" or "integer")
  table.insert(self.failures, { text = self.where .. ": " .. text, shows = shows })
  return #self.failures
end

---@param text string
---@param shown kokkos.jit.Term?
function Builder:fail(text, shown)
  self.block.exit = { op = "fail", site = self:site(text, shown), shown }
end

---@param condition kokkos.jit.Term
---@param text string
---@param shown kokkos.jit.Term?
function Builder:fail_if(condition, text, shown)
  self:add { op = "fail_if", site = self:site(text, shown), condition, shown }
end

-- The text may show the index as {1}, and the extent as {2}.
---@param index kokkos.jit.Term
---@param extent kokkos.jit.Term
---@param text string
function Builder:check_index(index, extent, text)
  if
    not (index.constant and extent.constant and index.constant >= 1 and index.constant <= extent.constant)
  then
    self:add { op = "check_index", site = self:site(text, index), index, extent }
  end
end

-- `register` counts from the kernel's own first.
---@param register integer
---@return kokkos.jit.Value
function Builder:get(register)
  return self.state.registers[register] or values.NIL
end

---@param register integer
---@param value kokkos.jit.Value
function Builder:assign(register, value)
  self.state.registers[register] = value
end

-- Branches. `body` translates the path on which the condition holds, with a state of its own, and the
-- builder then goes on with the other.
---@param condition kokkos.jit.Term
---@param body fun()
function Builder:when(condition, body)
  local state, frame, yes, no = self.state, self.frame, ir.new_block(), ir.new_block()
  self.block.exit = { op = "branch", yes = yes, no = no, condition }
  self.state, self.block = states.copy(state), yes
  body()
  self.state, self.frame, self.block = state, frame, no
end

return Builder
