-- busted's plain output, with the pending specs' reasons, ending in one line that CI can read.
return function()
  local busted = require "busted"
  local handler = require "busted.outputHandlers.base" ()

  busted.subscribe({ "test", "end" }, function(_, _, status)
    io.write(({ success = ".", pending = "s" })[status] or "F")
    io.flush()
    return nil, true
  end)

  busted.subscribe({ "exit" }, function()
    print()
    for _, spec in ipairs(handler.pendings) do
      print("skipped: " .. spec.name .. (spec.message and ": " .. spec.message or ""))
    end
    for _, list in ipairs { handler.failures, handler.errors } do
      for _, spec in ipairs(list) do
        print(("\nFAILED: %s\n%s"):format(spec.name, tostring(spec.message):sub(1, 2000)))
      end
    end
    local failed = handler.failuresCount + handler.errorsCount
    print(("%d passed, %d failed, %d skipped"):format(handler.successesCount, failed, handler.pendingsCount))
    return nil, true
  end)

  return handler
end
