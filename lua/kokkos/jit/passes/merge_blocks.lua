-- Appends a block to the one before it, where a jump from that is the only way in.
local _ENV = require "kokkos.standard"
local ir = require "kokkos.jit.ir"

---@param program kokkos.jit.Program
return function(program)
  local ways, merged = ir.ways_in(program), {}
  for _, block in ipairs(program.blocks) do
    local following = not merged[block] and block.exit.target
    while following and #ways[following] == 1 and #following.parameters == 0 do
      table.move(following, 1, #following, #block + 1, block)
      block.exit, merged[following] = following.exit, true
      following = block.exit.target
    end
  end
  program.blocks = ir.order(program.blocks[1])
end
