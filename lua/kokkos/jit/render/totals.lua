-- kk_total, which holds the results of an iteration or of several joined. Each has a value, then a place.
local _ENV = require "kokkos.standard"

local C_TYPES = { int = "i64", float = "double", bool = "i64" }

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
    return ("a->value# = b.value# %s a->value# || b.value# != b.value# ? b.value# : a->value#;"):format(sign)
  end
  return ([[if (b.value# != b.value# ? a->value# == a->value# || b.place# < a->place#
      : b.value# %s a->value# || (b.value# == a->value# && b.place# < a->place#))
    a->value# = b.value#, a->place# = b.place#;]]):format(sign)
end

---@param program kokkos.jit.Program
---@return string
return function(program)
  local fields, identities, joins, places = {}, {}, {}, {}
  for i, kind in ipairs(program.results) do
    local op = program.request.ops[i] or program.request.ops[1] or "sum"
    local located = op:find "loc$"
    fields[i] = ("%s value%d;%s"):format(C_TYPES[kind], i, located and (" i64 place%d;"):format(i) or "")
    identities[i] = IDENTITIES[op:gsub("loc$", "")][kind] .. (located and ", KK_MAX" or "")
    joins[i] = join_of(op, kind):gsub("#", i)
    places[i] = located and ("item.place%d = place; "):format(i) or ""
  end
  return ("typedef struct { %s } kk_total;\n#define KK_IDENTITY {%s}\n#define KK_LOCATE(item, place) %s\n"):format(
    fields[1] and table.concat(fields, " ") or "i64 unused;",
    identities[1] and table.concat(identities, ", ") or "0",
    table.concat(places)
  ) .. ("KK_FUNCTION void kk_join(kk_total *a, kk_total b) {\n  %s\n}\n"):format(
    table.concat(joins, "\n  ")
  )
end
