-- Types, as C spells them.
local _ENV = require "kokkos.standard"

local types = {}

types.OF_ELEMENTS = {
  bool = "u8",
  int8 = "signed char",
  int16 = "short",
  int32 = "int",
  int64 = "i64",
  uint8 = "u8",
  uint16 = "u16",
  uint32 = "u32",
  uint64 = "u64",
  float32 = "float",
  float64 = "double",
}

types.OF_VALUES = setmetatable({ bool = "int" }, { __index = types.OF_ELEMENTS })

---@param parameter kokkos.jit.Parameter
---@return string
function types.of_parameter(parameter)
  local constant = parameter.is_constant and "const " or ""
  return parameter.is_pointer and ("KK_GLOBAL %s%s *"):format(constant, parameter.type) or parameter.type
end

return types
