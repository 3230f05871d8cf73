-- The front end for array operations. It makes a program of a recipe, which is a line of words from C.
-- The first word names a function of this folder, and the others are its arguments.
--
-- The range starts at 0, and has one dimension unless the function says otherwise.
local _ENV = require "kokkos.standard"
local Builder = require "kokkos.jit.arrays.builder"
local elements = require "kokkos.jit.arrays.elements"
local ir = require "kokkos.jit.ir"

local WRITERS = {
  map = elements.map,
  convert = elements.convert,
  fused = require "kokkos.jit.arrays.fused",
  reduce = require "kokkos.jit.arrays.reduce",
  scan = require "kokkos.jit.arrays.scan",
}

---@param recipe string
---@return kokkos.jit.Program
return function(recipe)
  local words, b = {}, Builder.new()
  local entry = b.block
  for word in recipe:gmatch "%S+" do
    words[#words + 1] = word
  end
  WRITERS[words[1]](b, ir.index(1), table.unpack(words, 2))
  b.block.exit = { op = "return" }
  return {
    request = { kind = "for", rank = b.rank, outer_rank = 0, ops = {} },
    depth = 0,
    arguments = b.arguments,
    captures = {},
    blocks = ir.order(entry),
    results = {},
    failures = {},
    heavy = b.has_loops,
    block_threads = b.block_threads,
    is_built_in = true,
    messages = {},
    lengths = {},
    scratch = {},
    scratch_bytes = 0,
  }
end
