-- A fused group, as src/fusion/kernels.c spells it, and its steps as instructions. src/device/fused.h
-- and src/fusion/schedule.h say what the fields mean; here, numbers count from 1.
local _ENV = require "kokkos.standard"
local dtypes = require "kokkos.jit.ir.dtypes"
local ir = require "kokkos.jit.ir"
local operations = require "kokkos.jit.ir.operations"

---@class kokkos.jit.FusedArray
---@field dtype kokkos.Dtype
---@field twin integer
---@field kinds string Of its strides: "0", "1" or "s" for each.
---@field memory kokkos.jit.Elements
---@field strides kokkos.jit.Term[]

---@class kokkos.jit.FusedStep
---@field kind "load"|"constant"|"convert"|"apply"|"reduce"|"store"
---@field dtype kokkos.Dtype
---@field operator string
---@field stage integer
---@field array kokkos.jit.FusedArray
---@field [integer] kokkos.jit.FusedStep Its inputs.

---@class kokkos.jit.Place
---@field [integer] kokkos.jit.Term Its indices, from 0.
---@field within integer? It is that far into the vector that begins there.

---@alias kokkos.jit.FusedValues table<kokkos.jit.FusedStep, kokkos.jit.Term>

---@class kokkos.jit.FusedJob
---@field form "range"|"vectors"|"lanes"
---@field rank integer
---@field first_reduced integer
---@field beyond_reduced integer
---@field vector integer
---@field team integer
---@field exchanges 0|1
---@field leaves_partials 0|1
---@field is_heavy 0|1
---@field arrays kokkos.jit.FusedArray[]
---@field steps kokkos.jit.FusedStep[]
---@field b kokkos.jit.ArrayBuilder
---@field known kokkos.jit.FusedValues The constants, and the reductions that have ended.
local Job = {}
Job.__index = Job

---@param word string
function Job:read(word)
  local fields = {}
  for field in word:gmatch "[^:=]+" do
    fields[#fields + 1] = tonumber(field) or field
  end
  if word:find "=" then
    self[fields[1]] = fields[2]
  elseif fields[1] == "array" then
    table.insert(self.arrays, { dtype = fields[2], twin = fields[3], kinds = word:match "[^:]+$" })
  else
    local kind, dtype, operator, stage, array = table.unpack(fields)
    local step = { kind = kind, dtype = dtype, operator = operator, stage = stage, array = self.arrays[array] }
    local arity = kind == "apply" and #operations[operator].takes or (kind == "load" or kind == "constant") and 0 or 1
    for i = 1, arity do
      step[i] = self.steps[fields[5 + i]]
    end
    table.insert(self.steps, step)
  end
end

---@param array kokkos.jit.FusedArray
function Job:declare(array)
  array.memory = self.b:memory(array.dtype)
  array.memory.alignment = math.min(16, self.vector * dtypes[array.dtype].size)
  array.strides = self.arrays[array.twin].strides or {}
  for d = #array.strides + 1, self.rank do
    local kind = array.kinds:sub(d, d)
    array.strides[d] = kind == "s" and self.b:integer() or ir.constant(kind == "1" and 1 or 0)
  end
end

-- Declares the arrays and the constants as arguments.
---@param b kokkos.jit.ArrayBuilder
---@param words string[]
---@return kokkos.jit.FusedJob
function Job.new(b, words)
  local job = setmetatable({ b = b, arrays = {}, steps = {}, known = {} }, Job)
  for _, word in ipairs(words) do
    job:read(word)
  end
  for _, step in ipairs(job.steps) do
    if step.kind == "reduce" and job.leaves_partials == 1 then
      step.array.dtype = step[1].dtype
    end
  end
  for _, array in ipairs(job.arrays) do
    job:declare(array)
  end
  for _, step in ipairs(job.steps) do
    job.known[step] = step.kind == "constant" and b:scalar(step.dtype) or nil
  end
  return job
end

---@param array kokkos.jit.FusedArray
---@param indices kokkos.jit.Place A dimension may be left out if the array stays along it.
---@return kokkos.jit.Term offset, integer? within
function Job:offset(array, indices)
  local offset = ir.constant(0)
  for d, stride in ipairs(array.strides) do
    offset = stride.constant == 0 and offset or self.b:step(offset, indices[d], stride)
  end
  return offset, self.vector > 1 and array.kinds:sub(-1) == "1" and indices.within or nil
end

-- Values are kept as they are stored, so a bool is a uint8.
---@param value kokkos.jit.Term
---@param dtype kokkos.Dtype
---@return kokkos.jit.Term
function Job:convert(value, dtype)
  return self.b:convert(self.b:convert(value, dtype), dtypes[dtype].stored)
end

---@param step kokkos.jit.FusedStep
---@param indices kokkos.jit.Place
---@param values kokkos.jit.FusedValues Those found so far at these indices.
---@return kokkos.jit.Term
function Job:value(step, indices, values)
  local b, known = self.b, self.known[step] or values[step]
  if known then
    return known
  end
  local operands = {}
  for i, input in ipairs(step) do
    local operand = self:value(input, indices, values)
    operands[i] = i == 3 and b:convert(operand, "bool") or operand
  end
  values[step] = step.kind == "load" and b:load(step.array.memory, self:offset(step.array, indices))
    or self:convert(step.kind == "apply" and b:compute(step.operator, table.unpack(operands)) or operands[1], step.dtype)
  return values[step]
end

-- Finds the inputs of some steps at each of several places, and then makes the stores among those. So
-- all the loads can be in flight together.
---@param steps kokkos.jit.FusedStep[]
---@param places kokkos.jit.Place[]
---@return kokkos.jit.Term[][] # By step, and then by place.
function Job:visit(steps, places)
  local inputs = {}
  for p, indices in ipairs(places) do
    local values = {}
    for s, step in ipairs(steps) do
      inputs[s] = inputs[s] or {}
      inputs[s][p] = self:value(step[1], indices, values)
    end
  end
  for s, step in ipairs(steps) do
    for p = 1, step.kind == "store" and #places or 0 do
      local offset, within = self:offset(step.array, places[p])
      self.b:store(step.array.memory, offset, inputs[s][p], within)
    end
  end
  return inputs
end

---@param kind string
---@param stage integer? Or any.
---@return kokkos.jit.FusedStep[]
function Job:steps_of(kind, stage)
  local found = {}
  for _, step in ipairs(self.steps) do
    found[#found + 1] = step.kind == kind and (stage or step.stage) == step.stage and step or nil
  end
  return found
end

return Job
