if os.getenv "KK_SPEC_SANITIZED" then
  collectgarbage("incremental", 112, 400) -- a whole cycle for each 12% of growth
end
require "busted.runner" { standalone = false }
