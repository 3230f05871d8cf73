-- Prints the chart of docs/performance.md's two main tables, as SVG.
local SECTIONS = { "H100", "Two Xeon cores" }
local WIDTH, LEFT, ROW, PER_DOUBLING = 680, 190, 20, 60

local page <close> = assert(io.open(arg[1]))
local text, shapes, y = page:read "a", {}, 0

---@param format string
---@param ... string|number
local function draw(format, ...)
  shapes[#shapes + 1] = format:format(...)
end

---@param ratio number
---@return number
local function x_of(ratio)
  return LEFT + PER_DOUBLING * math.log(ratio, 2)
end

for _, title in ipairs(SECTIONS) do
  y = y + 1.6 * ROW
  draw('<text x="10" y="%.0f" font-weight="bold">%s: times as fast as the peer</text>', y, title)
  local top, section = y + 6, assert(text:match("\n## " .. title .. "\n(.-)\n## "), title)
  for job, peer, ratio in section:gsub("`", ""):gmatch "\n| ([^|:]+)[^|]*|[^|]+| ([^|]+) | ([%d.]+) |" do
    local x = x_of(tonumber(ratio) --[[@as number]])
    y = y + ROW
    draw('<text x="%d" y="%.0f" text-anchor="end">%s</text>', LEFT - 10, y, job:match "^(.-) ?$")
    draw('<path d="M%d %.0fH%.1f" stroke="#2b6cb0" stroke-width="13"/>', LEFT, y - 4, x)
    draw(
      '<text x="%.0f" y="%.0f">%s× <tspan fill="#666">%s</tspan></text>',
      math.max(x, LEFT) + 6,
      y,
      ratio,
      peer
    )
  end
  draw('<path d="M%d %.0fV%.0f" stroke="#222"/>', LEFT, top, y + 6)
end
for doublings = 0, 6 do
  draw(
    '<text x="%.0f" y="%.0f" text-anchor="middle" fill="#666">%d×</text>',
    x_of(1 << doublings),
    y + 1.3 * ROW,
    1 << doublings
  )
end

print(
  ('<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%.0f" font-family="sans-serif" font-size="13">'):format(
    WIDTH,
    y + 2 * ROW
  )
)
print '<rect width="100%" height="100%" fill="#fff"/>'
print(table.concat(shapes, "\n") .. "\n</svg>")
