local kk = require "kokkos"
local support = require "spec.support"

local raises = support.raises

-- `late` adds to a view only after a pause, so whatever fails to wait for it sees the old values.
local SOURCE = [[
__device__ void pause(long long nanoseconds) {
  long long start, now;
  asm volatile("mov.u64 %0, %globaltimer;" : "=l"(start));
  do
    asm volatile("mov.u64 %0, %globaltimer;" : "=l"(now));
  while (now - start < nanoseconds);
}
extern "C" __global__ void late(double *v, double add) {
  pause(20000000);
  v[threadIdx.x] += add;
}
extern "C" __global__ void late_sum(double *total, const double *more) {
  pause(20000000);
  *total += *more;
}
extern "C" __global__ void await(volatile double *flag, double *seen) {
  for (int turn = 0; turn < 10000 && *flag == 0; turn++)
    pause(1000000);
  *seen = *flag;
}
]]

support.describe_on("cuda", "a CUDA stream", function(_, on)
  local library, late, stream, other
  lazy_setup(function()
    library, stream, other = kk.cuda.compile(SOURCE), kk.cuda.stream(), kk.cuda.stream()
    late = library:kernel("late", "float64*, float64")
  end)

  local function add_late(view, amount, where)
    late:launch({ grid = 1, block = #view, stream = where }, view, amount)
    return view
  end

  it("is ordered with the views' own work, both ways", function()
    local v = kk.view("float64", 4, on)
    assert.equal(4, add_late(v, 1, stream):sum())
    assert.equal(2, add_late(v, 1, stream)[1])
    add_late(v, 1, stream)
    kk.parallel_for(4, function(i)
      v[i] = 10 * v[i]
    end)
    assert.same({ 30, 30, 30, 30 }, v:totable())
    add_late(v, 1):fill(5, { stream = stream })
    assert.equal(20, v:sum())
  end)

  it("is waited for by kk.fence", function()
    add_late(kk.view("float64", 4, on), 1, stream)
    kk.fence()
    assert.is_true(stream:is_done())
  end)

  it("does not have memory reused under it, even once it is closed", function()
    for _, closes in ipairs { false, true } do
      local own, v = kk.cuda.stream(), kk.view("float64", 64, on)
      local address = v:pointer()
      add_late(v, 1, own):close()
      if closes then
        own:close()
      end
      local next_one = kk.view("float64", 64, on):fill(2, { stream = other })
      assert.is_true(address == next_one:pointer() or os.getenv "KK_POOL" == "0")
      kk.fence()
      assert.equal(128, next_one:sum())
    end
  end)

  it("fills and copies views of any strides, in order", function()
    local v, host = kk.view("float64", 6, on), kk.view("float64", 3, { space = "openmp" })
    local ordered, odd, even = { stream = stream }, v:subview { 1, 5, 2 }, v:subview { 2, 6, 2 }
    add_late(v, 1, stream)
    odd:fill(0.1, ordered)
    assert.same({ 0.1, 1, 0.1 }, kk.deep_copy(host, v:subview { 1, 3 }, ordered):totable())
    add_late(v, 1, stream)
    assert.same({ 2, 2, 2 }, kk.deep_copy(host, even, ordered):totable())
    add_late(v, 1, stream)
    kk.deep_copy(odd, host, ordered)
    add_late(v, 1, stream)
    kk.deep_copy(v:subview { 2, 6 }, v:subview { 1, 5 }, ordered)
    local reversed = kk.view("float64", 6, on)
    add_late(v, 1, stream)
    kk.deep_copy(reversed, v:subview { 6, 1, -1 }, ordered)
    assert.same({ 4, 5, 4, 5, 4, 4 }, reversed:totable())
    raises("a stream needs a view on cuda", host.fill, host, 0, ordered)
    raises("stream must be a stream, not a kokkos.event", v.fill, v, 0, { stream = kk.cuda.event() })
  end)

  it("runs beside another", function()
    local flag, seen, await =
      kk.view("float64", 1, on), kk.view("float64", 1, on), library:kernel("await", "float64*, float64*")
    -- CUDA may wait for running kernels when it first loads the code of one.
    seen:fill(0.3, { stream = other })
    await:launch({ grid = 1, block = 1, stream = stream }, flag, seen)
    assert.is_false(stream:is_done())
    flag:fill(0.7, { stream = other })
    assert.equal(0.7, seen[1])
  end)

  it("waits for another's event", function()
    local v, copy, event = kk.view("float64", 2, on), kk.view("float64", 2, on), kk.cuda.event()
    add_late(v, 3, stream)
    other:wait(event:record(stream))
    kk.deep_copy(copy, v, { stream = other })
    assert.is_true(other:synchronize():is_done() and event:is_done())
    assert.same({ 3, 3 }, copy:totable())
  end)

  it("is timed by events, in seconds", function()
    local v, start, stop = kk.view("float64", 1, on), kk.cuda.event(), kk.cuda.event()
    raises("self has not been recorded", start.elapsed, start, stop)
    local began = kk.clock()
    start:record(stream)
    add_late(v, 1, stream)
    raises("the later event has not been recorded", start.elapsed, start, stop)
    local seconds = start:elapsed(stop:record(stream))
    assert.is_true(0.019 < seconds and seconds <= kk.clock() - began)
    assert.is_true(stop:record():synchronize():is_done())
  end)

  it("raises after it is closed, as an event does", function()
    local own, event = kk.cuda.stream(), kk.cuda.event()
    own:close()
    own:close()
    raises("self is a closed stream", own.synchronize, own)
    raises("closed stream", event.record, event, own)
    raises("closed stream", add_late, kk.view("float64", 1, on), 1, own)
    event:close()
    raises("closed CUDA event", event.record, event)
  end)

  describe("that a state has made its own", function()
    local foreign

    setup(function()
      foreign = require("cuda_host").non_blocking_stream(kk.cuda.device())
    end)

    after_each(function()
      kk.cuda.use()
    end)

    local function every_kind_of_work(v)
      local doubled = add_late(v, 1) * 2
      kk.parallel_for(4, function(i)
        v[i] = doubled[i] + i
      end)
      local matrix = kk.sparse({ 1, 2 }, { 1, 2 }, add_late(v:subview { 1, 2 }, 0), { 2, 4 })
      return {
        add_late(v, 1):sum(),
        kk.dot(add_late(v, 1), v),
        kk.matmul(matrix, add_late(v, 1)):totable(),
        kk.matmul(add_late(v, 1):reshape { 2, 2 }, v:reshape { 2, 2 }):totable(),
        add_late(v, 1):cumsum():totable(),
        add_late(v, 1):sort({ descending = true }):totable(),
        kk.nearest(add_late(v, 1):reshape { 4, 1 }, { queries = kk.from({ { 0 } }, on) })[1],
        add_late(v, 1):to("openmp"):totable(),
      }
    end

    it("orders every kind of work", function()
      local expected = every_kind_of_work(kk.view("float64", 4, on))
      assert.equal(22, expected[1])
      for _, own in ipairs { stream, foreign } do
        kk.cuda.use(own)
        assert.same(expected, every_kind_of_work(kk.view("float64", 4, on)))
      end
    end)

    it("follows the work and the memory of the stream before, and those that calls name", function()
      local v = kk.view("float64", 64, on)
      for turn, own in ipairs { foreign, stream, foreign, false, foreign } do
        add_late(v, 1)
        add_late(kk.view("float64", 64, on), 100):close()
        kk.cuda.use(own or nil)
        local fresh = kk.view("float64", 64, on)
        assert.same({ 64 * (2 * turn - 1), 0 }, { v:sum(), fresh:sum() })
        assert.equal(128 * turn, add_late(v, 1, other):sum())
      end
    end)

    it("does not wait for the default stream, if it is a host's that does not", function()
      local flag, seen = kk.view("float64", 1, on), kk.view("float64", 1, on)
      local await = library:kernel("await", "float64*, float64*")
      local addresses = { flag:pointer(), seen:pointer() }
      kk.cuda.use(foreign)
      -- The first use of a kernel may wait for the whole GPU, to load it.
      assert.equal(0.3, seen:fill(0.3)[1])
      -- A launch from outside, which stalls the default stream until the flag is set.
      require("cuda_host").launch(kk.cuda.device(), await:pointer(), table.unpack(addresses))
      assert.equal(0.7, flag:fill(0.7)[1])
      kk.cuda.use()
      assert.equal(0.7, seen[1])
    end)

    it("takes turns with a host's work on its stream, while the rest of the GPU is busy", function()
      if os.getenv "KK_SPEC_WRAPPER" then
        return pending "under compute-sanitizer, this work waits for the busy stream"
      end
      local cuda_host, embedder, gpu = require "cuda_host", require "embedder", kk.cuda.device()
      local flag, seen, memory = kk.view("float64", 1, on), kk.view("float64", 1, on), kk.view("float64", 2, on)
      local addresses = { flag:pointer(), seen:pointer(), memory:pointer(), memory:subview({ 2, 2 }):pointer() }
      local await = library:kernel("await", "float64*, float64*"):pointer()
      local late_sum = library:kernel("late_sum", "float64*, float64*"):pointer()
      local function take_turns()
        local _, lent = embedder.push_view(addresses[3], "float64", "cuda", { 2 })
        lent:fill(1)
        for _ = 1, 3 do
          cuda_host.launch(gpu, late_sum, addresses[3], addresses[4], foreign)
          lent:assign(lent * 2 + 1)
          kk.parallel_for(1, function()
            lent[2] = lent[2] + lent[1]
          end)
        end
        assert.is_nil(embedder.to_view(lent))
        local results = { lent:sum(), table.unpack(lent:totable()) }
        lent:close()
        return results
      end
      assert.is_nil(embedder.set_stream(foreign))
      -- The first use of a kernel may wait for the whole GPU, to load it.
      assert.same({ 375, 143, 232 }, take_turns())
      flag:fill(0)
      cuda_host.launch(gpu, await, addresses[1], addresses[2])
      assert.same({ 375, 143, 232 }, take_turns())
      assert.equal(0.7, flag:fill(0.7)[1])
      assert.is_nil(embedder.set_stream(nil))
      assert.equal(0.7, seen[1])
    end)

    it("is left when it is closed", function()
      local own, v = kk.cuda.stream(), kk.view("float64", 4, on)
      kk.cuda.use(own)
      add_late(v, 1)
      own:close()
      assert.equal(8, add_late(v, 1):sum())
      raises("the stream is a closed stream", kk.cuda.use, own)
      raises("the stream must be a stream", kk.cuda.use, 1)
    end)
  end)
end)
