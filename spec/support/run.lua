if os.getenv "KK_SPEC_SANITIZED" then
  collectgarbage("incremental", 100, 400) -- a cycle starts as soon as the last has ended
end
require "busted.runner" { standalone = false }
