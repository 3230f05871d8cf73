std = "lua54"
max_line_length = false -- the formatter decides
files["spec"] = { std = "+busted" }
files["lua/kokkos/types"] = { ignore = { "212", "241" } } -- signatures without bodies
ignore = { "211/_ENV" } -- luacheck does not see that globals use it
