-- C for the system's compiler. The engine calls kk_kernel for each chunk of the flattened range,
-- and a heavy one for each piece of a chunk: see src/core/compiled_cpu.c.
local _ENV = require "kokkos.standard"
local types = require "kokkos.jit.render.types"

local PRELUDE = [[
typedef long long i64;
typedef unsigned long long u64;
#define KK_GLOBAL
#define KK_FUNCTION static inline __attribute__((always_inline))
#define KK_NOT_INLINED static __attribute__((noinline))
#define KK_MATH(name) __builtin_##name
KK_FUNCTION double kk_float(u64 bits) { double x; __builtin_memcpy(&x, &bits, 8); return x; }
KK_FUNCTION i64 kk_bits(double x) { i64 bits; __builtin_memcpy(&bits, &x, 8); return bits; }

static __attribute__((cold, noinline)) void kk_record_failure(int *claim, i64 *failure, i64 kernel, i64 site, i64 first, i64 second) {
  if (!__atomic_load_n(claim, __ATOMIC_RELAXED) && !__atomic_exchange_n(claim, 1, __ATOMIC_RELAXED))
    failure[0] = kernel, failure[1] = site, failure[2] = first, failure[3] = second;
}
]]

local ATOMICS = [[
KK_FUNCTION int kk_replace_$dtype($type *place, $type *seen, $type value) {
  return __atomic_compare_exchange(place, seen, &value, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}
KK_FUNCTION $type kk_add_$dtype($type *place, $type value) {
  $add
}
]]

local INTEGER_ADD = "return __atomic_fetch_add(place, value, __ATOMIC_SEQ_CST);"
local FLOAT_ADD =
  "$type seen = *(volatile $type *)place;\n  while (!kk_replace_$dtype(place, &seen, seen + value)) {}\n  return seen;"

-- One row at a time. Where the row's ends prove the bounds checks, its loop has none and can be
-- vectorised. A reduction keeps 16 totals for that, whatever the vectors' width, so its bits repeat.
local ENTRIES = [[
void kk_kernel(const i64 *slots, i64 begin, i64 end, kk_total *partial$resumable) {
$unpack
  kk_total total = KK_IDENTITY, totals[16];
  for (int way = 0; way < 16; way++)
    totals[way] = total;
  $resume
  while (begin < end) {
    i64 row = begin / count$last;
    const i64 low = first$last + begin % count$last, left = first$last + count$last - low;
    const i64 high = low + (left < end - begin ? left : end - begin) - 1;
    i64 next = low;
    begin += high - low + 1;
$outer
    if ($proof) {
$proven
    }
    for (i64 index$last = next; index$last <= high; index$last++)
      kk_iterate(KK_ARGUMENTS, 0, $indices, &total);
  }
  for (int way = 0; $reduces && way < 16; way++)
    kk_join(&total, totals[way]);
  if ($reduces)
    *partial = total;
}
]]

local FINISH = [[
void kk_finish(kk_total *partials, i64 count) {
  kk_total total = KK_IDENTITY;
  for (i64 i = 0; i < count; i++)
    kk_join(&total, partials[i]);
  partials[0] = total;
}
]]

local PROVEN_LOOP = [[
      $independent
      for (i64 index$last = low; index$last <= high; index$last++)
        kk_iterate(KK_ARGUMENTS, 1, $indices, &total);
      continue;]]

-- An ordinary store first reads its cache line. A large output is spared that: it is made four lines
-- at a time, which go straight to memory. The ends of the row take the checked loop.
local STREAMING_LOOP = [[
      __typeof__(*$output) *const home = $output;
      enum { STRIP = 256 / sizeof *home };
      for (i64 index$last = next; next <= high && (u64)(home + $offset) % 64; index$last = ++next)
        kk_iterate(KK_ARGUMENTS, 1, $indices, &total);
      for (; next + STRIP - 1 <= high; next += STRIP) {
        const i64 index$last = next, offset = $offset;
        __typeof__(*home) strip[STRIP] __attribute__((aligned(64))), *const $output = strip - offset;
        $independent
        for (int way = 0; way < STRIP; way++) {
          const i64 index$last = next + way;
          kk_iterate(KK_ARGUMENTS, 1, $indices, &total);
        }
        kk_stream(home + offset, strip);
      }
      kk_end_stream();]]

local STREAMING = [[
#ifdef __AVX__
typedef double kk_lanes __attribute__((vector_size(32)));
KK_FUNCTION void kk_stream(void *to, const void *from) {
  for (int i = 0; i < 8; i++)
    __asm__ volatile("vmovntpd %1, %0" : "=m"(((kk_lanes *)to)[i]) : "x"(((const kk_lanes *)from)[i]));
}
#define kk_end_stream() __asm__ volatile("sfence" ::: "memory")
#else
#define kk_stream(to, from) __builtin_memcpy(to, from, 256)
#define kk_end_stream()
#endif
]]

-- A long row is read at four places in turn, since a core fetches several streams faster than one.
local PROVEN_REDUCTION = [[
      const i64 strips = (high - low + 1) / 16, quarter = strips < 256 ? 0 : strips / 4;
      for (i64 turn = 0; turn < strips; turn++, next += 16) {
        const i64 strip = turn < 4 * quarter ? (turn & 3) * quarter + (turn >> 2) : turn;
        $independent
        for (int way = 0; way < 16; way++) {
          const i64 index$last = low + 16 * strip + way;
          kk_iterate(KK_ARGUMENTS, 1, $indices, &totals[way]);
        }
      }]]

---@type kokkos.jit.Target
return {
  prelude = PRELUDE,
  atomics = function(dtype, c_type)
    local source = ATOMICS:gsub("$add", dtype:find "^float" and FLOAT_ADD or INTEGER_ADD)
    return (source:gsub("$(%l+)", { dtype = dtype, type = c_type }))
  end,
  entries = function(parts)
    local unpack, outer = {}, {}
    for i, parameter in ipairs(parts.parameters) do
      local c_type = types.of_parameter(parameter)
      unpack[i] = ("  %s %s = %s(slots[%d]);"):format(
        c_type,
        parameter.name,
        c_type == "double" and "kk_float" or "(" .. c_type .. ")",
        i - 1
      )
    end
    for d = parts.rank - 1, 1, -1 do
      outer[#outer + 1] = ("    const i64 index# = first# + row % count#;\n    row /= count#;"):gsub("#", d)
    end
    local function end_of_row(name)
      return function(d)
        return d == parts.rank and name or "index" .. d
      end
    end
    local output = not parts.heavy and parts.output or nil
    local proven = parts.reduces and not parts.heavy and PROVEN_REDUCTION
      or output and STREAMING_LOOP
      or PROVEN_LOOP
    return (output and STREAMING or "")
      .. (ENTRIES:gsub("$(proven)", { proven = proven }):gsub("$(%l+)", {
        unpack = table.concat(unpack, "\n"),
        outer = table.concat(outer, "\n"),
        resumable = parts.heavy and ", int resumes" or "",
        resume = parts.heavy and parts.reduces and "if (resumes) total = *partial;" or "",
        last = parts.rank,
        output = output and output.name,
        offset = output and output.offset,
        indices = parts.indices,
        proof = parts.proof(end_of_row "low", end_of_row "high"),
        reduces = parts.reduces and 1 or 0,
        independent = parts.independent and not parts.heavy and '_Pragma("GCC ivdep")' or "",
      }))
      .. (parts.reduces and FINISH or "")
  end,
}
