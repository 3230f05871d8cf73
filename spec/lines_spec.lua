local kk = require "kokkos"
local shell = require "spec.support.shell"
local support = require "spec.support"
local raises = support.raises

local function newlines_in(text)
  local positions = {}
  for position in text:gmatch "()\n" do
    positions[#positions + 1] = position
  end
  return positions
end

local function random_text(size, one_in)
  local block = support.list(math.min(size, 5003), function()
    return math.random(one_in) == 1 and "\n" or string.char(math.random(0, 255))
  end)
  return table.concat(block):rep(size // 5003 + 1):sub(1, size)
end

local function sparse_file(size, newlines)
  local path = shell.temporary_name()
  local file <close> = assert(io.open(path, "wb"))
  for _, position in ipairs(newlines) do
    file:seek("set", position - 1)
    file:write "\n"
  end
  file:seek("set", size - 1)
  file:write "x"
  return path
end

support.on_each_space("line endings", function(space, there)
  local function check(text, source)
    local expected, positions = newlines_in(text), kk.line_endings(source, there)
    assert.same({ "int64", space }, { positions.dtype, positions.space })
    assert.is_true(table.concat(expected, " ") == table.concat(positions:totable(), " "), #text .. " bytes")
    assert.equal(#expected, kk.count_lines(source, there))
  end

  before_each(function()
    math.randomseed(5)
  end)

  it("are found in a view of any size, density and alignment #vectors", function()
    for _, size in ipairs { 0, 1, 15, 16, 63, 64, 65, 1000, 16384, 16400, 70001, 2200003 } do
      for _, one_in in ipairs { size < 1e5 and 1 or 9, 64 } do
        local text, skip = random_text(size, one_in), math.random(0, 17)
        check(text, kk.from(text, there))
        check(text, kk.from(("\n"):rep(skip) .. text .. "\n", there):subview { skip + 1, skip + size })
      end
    end
    check("\nb\n", kk.from("\n\nb\n\n", there):subview { 1, 5, 2 })
  end)

  it("are found in files, empty or with no final newline", function()
    for _, text in ipairs { "", "\n", "a", "a\r\nb", random_text(1 << 20, 50), random_text(3000001, 50) } do
      check(text, shell.temporary_file(text))
    end
  end)

  it("are found in /proc, whose files claim to be empty", function()
    check(support.read_file "/proc/filesystems", "/proc/filesystems")
  end)

  it("are found in a pipe", function()
    local code = ("local v = kk.line_endings('/dev/stdin', {space = %q}) print(#v, v[1], v[#v])"):format(
      space
    )
    local command = "seq 500000 | lua5.4 -l kk=kokkos -e " .. shell.quote(code)
    assert.equal("500000\t2\t3388895\n", shell.output { "sh", "-c", command })
  end)

  it("are found in a 5 GiB sparse file, in little memory #large", function()
    local newlines = { 1, 128 << 20, (128 << 20) + 1, 1 << 32, (1 << 32) + 1, (5 << 30) - 1 }
    local path = sparse_file(5 << 30, newlines)
    local code = "print(table.concat(kk.line_endings(%q):totable(), ' '), kk.memory().peak < 64e6)"
    assert.equal(
      table.concat(newlines, " ") .. "\ttrue\n",
      shell.lua(code:format(path), { KK_SPACE = space })
    )
    os.remove(path)
  end)

  it("are found past 2^32 in a view #large", function()
    local made, text = pcall(kk.view, "uint8", (1 << 32) + 9, there)
    if not made then
      support.contains(text, "out of memory")
      return pending(text)
    end
    text[7], text[#text - 1] = 10, 10
    assert.same({ 7, (1 << 32) + 8 }, kk.line_endings(text):totable())
    text:close()
  end)

  it("go to the space that is asked for, else stay with the view", function()
    assert.equal(space, kk.line_endings(kk.from("\n", there)).space)
    check("a\nb\n", kk.from("a\nb\n", { space = "serial" }))
  end)
end)

describe("line endings of a file", function()
  it("give nil and a message when it cannot be opened", function()
    for _, scan in ipairs { kk.line_endings, kk.count_lines } do
      assert.same({ io.open "/no/such/file" }, { scan "/no/such/file" })
      assert.same({ nil, "/tmp: Is a directory", 21 }, { scan "/tmp" })
    end
  end)

  it("raise when it is cut short while being read", function()
    local path = sparse_file(200 << 30, {})
    local out = shell.lua(([[
      local process, path = require "process", %q
      if process.fork() == 0 then
        kk.sleep(0.2)
        io.open(path, "w"):close()
        os.exit(0)
      end
      print(pcall(kk.count_lines, path))]]):format(path))
    support.contains(out, "false\tkk.count_lines: " .. path .. ": the file was cut short")
  end)

  it("refuse wrong arguments", function()
    raises("the text must be a path or a uint8 view, not 5", kk.count_lines, 5)
    raises("uint8 view of rank 1, not float64 [1]", kk.line_endings, kk.from { 1 })
    raises("the path holds a zero byte", kk.count_lines, "/dev/null\0x")
    raises("unknown option 'chunk'", kk.count_lines, "/dev/null", { chunk = 1 })
  end)
end)
