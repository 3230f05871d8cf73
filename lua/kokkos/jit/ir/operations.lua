-- The pure operations of the intermediate form, with Lua's meaning. Each has its operands' types, its
-- result's, and a formula in the C that all targets share; the kk_ functions are in render/prelude.lua.
local _ENV = require "kokkos.standard"

---@class kokkos.jit.Operation
---@field takes string[] T stands for any one type.
---@field gives string
---@field formula string In which $1 is the first operand.
---@field on_integers string? In its place, if T is int64.

---@type table<string, kokkos.jit.Operation>
local operations = {}

local LONG_NAMES = { T = "T", I = "int64", F = "float64", B = "bool" }

---@param name string
---@param signature string Such as "FF>B".
---@param formula string
---@param on_integers string?
local function define(name, signature, formula, on_integers)
  local takes = {}
  for i = 1, #signature - 2 do
    takes[i] = LONG_NAMES[signature:sub(i, i)]
  end
  operations[name] =
    { takes = takes, gives = LONG_NAMES[signature:sub(-1)], formula = formula, on_integers = on_integers }
end

-- Integers wrap, which C promises only of unsigned ones. Their divisors have been checked for zero.
define("add", "TT>T", "$1 + $2", "(i64)((u64)$1 + (u64)$2)")
define("subtract", "TT>T", "$1 - $2", "(i64)((u64)$1 - (u64)$2)")
define("multiply", "TT>T", "$1 * $2", "(i64)((u64)$1 * (u64)$2)")
define("negate", "T>T", "-$1", "(i64)-(u64)$1")
define("abs", "T>T", "KK_MATH(fabs)($1)", "$1 < 0 ? (i64)-(u64)$1 : $1")
define("floor_divide", "TT>T", "KK_MATH(floor)($1 / $2)", "kk_divide($1, $2)")
define("modulo", "TT>T", "kk_float_modulo($1, $2)", "kk_modulo($1, $2)")
define("fmod", "TT>T", "KK_MATH(fmod)($1, $2)", "$2 == -1 ? 0 : $1 % $2")
define("divide", "FF>F", "$1 / $2")
define("power", "FF>F", "kk_power($1, $2)")
define("atan2", "FF>F", "KK_MATH(atan2)($1, $2)")
define("log_base", "FF>F", "kk_logarithm($1, $2)")
define("fraction", "F>F", "kk_fraction($1)")
for name in ("sqrt exp log log10 sin cos tan asin acos sinh cosh tanh floor ceil trunc"):gmatch "%w+" do
  define(name, "F>F", ("KK_MATH(%s)($1)"):format(name))
end

define("bit_and", "II>I", "$1 & $2")
define("bit_or", "II>I", "$1 | $2")
define("bit_xor", "II>I", "$1 ^ $2")
define("shift_left", "II>I", "kk_shift($1, $2)")
define("shift_right", "II>I", "kk_shift($1, (i64)-(u64)$2)")

define("less", "TT>B", "$1 < $2")
define("less_equal", "TT>B", "$1 <= $2")
define("equal", "TT>B", "$1 == $2")
define("not_equal", "TT>B", "$1 != $2")
define("unsigned_less", "II>B", "(u64)$1 < (u64)$2")
define("is_outside", "III>B", "$1 < $2 || $1 > $3")
-- An integer against a float, without rounding the integer.
for _, name in ipairs { "less", "at_most", "greater", "at_least", "equal" } do
  define("exactly_" .. name, "IF>B", ("kk_%s($1, $2)"):format(name))
end

define("not", "B>B", "!$1")
define("and", "BB>B", "$1 & $2")
define("unlikely", "B>B", "KK_UNLIKELY($1)")
define("select", "BTT>T", "$1 ? $2 : $3")

define("fits_integer", "F>B", "kk_fits_integer($1)")
define("is_integer", "F>B", "kk_is_integer($1)")
define("is_unsigned", "F>B", "kk_is_unsigned($1)")
define("integer_or_zero", "F>I", "kk_fits_integer($1) ? (i64)$1 : 0")

-- These cannot overflow, and a C compiler needs to know that to vectorise.
define("shift_index", "II>I", "$1 + $2")
define("offset", "III>I", "$1 + ($2 - 1) * $3")

define("loop_limit", "FI>I", "kk_loop_limit($1, $2)")
define("loop_count", "III>I", "kk_loop_count($1, $2, $3)")
define("uniform", "II>F", "kk_uniform($1, $2)")

return operations
