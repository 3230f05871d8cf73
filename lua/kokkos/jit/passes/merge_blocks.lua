-- Appends a block to the one before it, where a jump from that is the only way in.
local _ENV = require "kokkos.standard"
local ir = require "kokkos.jit.ir"

---@param body kokkos.jit.Body
return function(body)
  local ways, merged = ir.ways_in(body), {}
  for _, block in ipairs(body.blocks) do
    local following = not merged[block] and block.exit.target
    while following and #ways[following] == 1 and #following.parameters == 0 do
      table.move(following, 1, #following, #block + 1, block)
      block.exit, merged[following] = following.exit, true
      following = block.exit.target
    end
  end
  body.blocks = ir.order(body.blocks[1])
end
