-- kk_total, which holds the results of an iteration or of several joined. Each has a value, then a place.
local _ENV = require "kokkos.standard"

local C_TYPES = { int64 = "i64", float64 = "double", float32 = "float", bool = "i64" }
local KINDS = { int64 = "int", float64 = "float", float32 = "float", bool = "bool" }

local IDENTITIES = {
  sum = { int = "0", float = "0", bool = "0" },
  prod = { int = "1", float = "1" },
  min = { int = "KK_MAX", float = "KK_INFINITY" },
  max = { int = "KK_MIN", float = "-KK_INFINITY" },
}

-- A NaN wins every comparison, so that it is not lost. Ties go to the earlier place.
---@param op string
---@param kind string
---@return string In which # stands for the result's number.
local function join_of(op, kind)
  local sign = ({ sum = "+", prod = "*" })[op] or op:find "^min" and "<" or ">"
  if op == "sum" or op == "prod" then
    return (
      kind == "int" and "a->value# = (i64)((u64)a->value# %s (u64)b.value#);" or "a->value# %s= b.value#;"
    ):format(sign)
  elseif not op:find "loc$" then
    return ("a->value# = (b.value# %s a->value#) | (b.value# != b.value#) ? b.value# : a->value#;"):format(sign)
  end
  return ([[if (b.value# != b.value# ? a->value# == a->value# || b.place# < a->place#
      : b.value# %s a->value# || (b.value# == a->value# && b.place# < a->place#))
    a->value# = b.value#, a->place# = b.place#;]]):format(sign)
end

-- Its names end in $id.
---@param body kokkos.jit.Body
---@return string
return function(body)
  local fields, identities, joins, places = {}, {}, {}, {}
  for i, type in ipairs(body.results) do
    local op, kind = body.request.ops[i] or body.request.ops[1] or "sum", KINDS[type]
    local located = op:find "loc$"
    fields[i] = ("%s value%d;%s"):format(C_TYPES[type], i, located and (" i64 place%d;"):format(i) or "")
    identities[i] = IDENTITIES[op:gsub("loc$", "")][kind] .. (located and ", KK_MAX" or "")
    joins[i] = join_of(op, kind):gsub("#", i)
    places[i] = located and ("item.place%d = place; "):format(i) or ""
  end
  return ([[
typedef struct { %s } kk_total$id;
#define KK_IDENTITY$id {%s}
#define KK_LOCATE$id(item, place) %s
KK_FUNCTION void kk_join$id(kk_total$id *a, kk_total$id b) {
  %s
}
]]):format(
    fields[1] and table.concat(fields, " ") or "i64 unused;",
    identities[1] and table.concat(identities, ", ") or "0",
    table.concat(places),
    table.concat(joins, "\n  ")
  )
end
