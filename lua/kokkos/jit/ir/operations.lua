-- The pure operations of the intermediate form: the operators of src/base/operator.h, which says how
-- formulas are written, and those that only the compiler needs. The kk_ functions are in
-- render/prelude.lua.
local _ENV = require "kokkos.standard"
local core = require "kokkos.core"

---@class kokkos.jit.OperatorRow
---@field name string
---@field arity integer
---@field compares boolean
---@field is_real_function boolean It is kk.<name>, and takes any number as a float.
---@field is_costly boolean
---@field on_reals string?
---@field on_integers string?

---@class kokkos.jit.Operation
---@field takes string[] T stands for any one type, which the second operand has if there is one.
---@field gives string
---@field on_reals string? The formula if T is a float type,
---@field on_integers string? and otherwise.
---@field is_real_function boolean?
---@field branches boolean? On a GPU, it has a slow path for rare operands.

---@type table<string, kokkos.jit.Operation>
local operations = {}

for _, row in ipairs(core.operators()) do
  operations[row.name] = {
    takes = { "T", row.arity > 1 and "T" or nil, row.arity > 2 and "bool" or nil },
    gives = row.compares and "bool" or "T",
    on_reals = row.on_reals,
    on_integers = row.on_integers,
    is_real_function = row.is_real_function,
    branches = row.is_costly or row.name == "divide" or row.name == "sqrt",
  }
end

local LONG_NAMES = { T = "T", I = "int64", F = "float64", S = "float32", B = "bool" }

---@param name string
---@param signature string Such as "FF>B".
---@param formula string
local function define(name, signature, formula)
  local takes = {}
  for i = 1, #signature - 2 do
    takes[i] = LONG_NAMES[signature:sub(i, i)]
  end
  operations[name] = {
    takes = takes, gives = LONG_NAMES[signature:sub(-1)], on_reals = formula, on_integers = formula,
  }
end

define("shift_left", "II>I", "kk_shift(a, b)")
define("shift_right", "II>I", "kk_shift(a, (i64)-(u64)b)")

define("modulo_positive", "II>I", "(t = a % b, t < 0 ? t + b : t)")
define("unsigned_less", "II>B", "(u64)a < (u64)b")
define("is_outside", "III>B", "(a < b) | (a > c)")
-- An integer against a float, without rounding the integer.
for _, name in ipairs { "less", "at_most", "greater", "at_least", "equal" } do
  define("exactly_" .. name, "IF>B", ("kk_%s(a, b)"):format(name))
end

define("not", "B>B", "!a")
define("and", "BB>B", "a & b")
define("or", "BB>B", "a | b")
define("unlikely", "B>B", "KK_UNLIKELY(a)")
define("select", "BTT>T", "a ? b : c")

-- One comparison settles the usual case.
define("fits_integer", "T>B", "MATH(fabs)(a) < KK_2_63 || a == -KK_2_63")
define("is_integer", "T>B", "(a >= -KK_2_63) & (a < KK_2_63) & (MATH(floor)(a) == a)")
define("is_unsigned", "T>B", "(a >= 0) & (a < 2 * KK_2_63) & (MATH(floor)(a) == a)")
define("integer_or_zero", "T>I", "a >= -KK_2_63 && a < KK_2_63 ? (i64)a : 0")
define("fma", "TTT>T", "MATH(fma)(a, b, c)")

-- On indices, which cannot overflow or trap. A C compiler needs to know that to vectorise.
define("shift_index", "II>I", "a + b")
define("quotient", "II>I", "a / b")
define("remainder", "II>I", "a % b")
define("advance", "III>I", "a + b * c")
define("offset", "III>I", "a + (b - 1) * c")

-- On cuda: b as it is in the thread of this warp that has iteration a. All 32 must ask together.
define("exchange", "IT>T", "(T)__shfl_sync(~0U, b, (int)a)")
-- The same for the first thread of warp a in this block, whose threads must all ask together.
define("exchange_warps", "IT>T", "kk_from_warp(b, (int)a)")

define("loop_limit", "FI>I", "kk_loop_limit(a, b)")
define("loop_count", "III>I", "kk_loop_count(a, b, c)")
define("float32_of_bits", "I>S", "kk_float32(a)")
define("float64_of_bits", "I>F", "kk_float(a)")
define("bits", "T>I", "kk_bits(a)") -- of a float, as a float64

define("random_bits", "II>I", "kk_random_bits(a, b)") -- from a seed and a counter
define("random_up_to", "II>I", "kk_random_up_to(a, b)") -- from bits: 0 to b, as unsigned

return operations
