-- Formats Lua files with the formatter that lua-language-server has built in, which has no command of its own.
-- usage: lua-language-server scripts/lib/format.lua (check | write) FILE...
local formatter = require "code_format"

formatter.set_default_config {
  indent_style = "space",
  indent_size = "2",
  continuation_indent = "2",
  max_line_length = "200", -- it breaks lines badly, so that is left to people,
  quote_style = "none",
  trailing_table_separator = "smart",
  align_call_args = "false",
  align_function_params = "false",
  align_continuous_assign_statement = "false",
  align_continuous_rect_table_field = "false",
  align_continuous_inline_comment = "false",
  align_array_table = "false",
}

local all_are_formatted = true
for i = 2, #arg do
  local source = assert(io.open(arg[i])):read "a"
  local parsed, formatted = formatter.format(arg[i], source, {})
  if parsed and formatted ~= source and arg[1] == "write" then
    assert(assert(io.open(arg[i], "w")):write(formatted)):close()
  elseif formatted ~= source then
    print(arg[i] .. (parsed and ": not formatted (see scripts/lint --fix)" or ": " .. tostring(formatted)))
    all_are_formatted = false
  end
end
os.exit(all_are_formatted)
