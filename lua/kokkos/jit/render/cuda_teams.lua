-- Teams on cuda: a part of a warp, a warp, or a whole block. Every thread of a team calls these together.
local _ENV = require "kokkos.standard"
local loops = require "kokkos.jit.render.device_loops"
local template = require "kokkos.jit.render.template"

local teams = {}

-- A total of the largest size for each warp.
teams.SHARED_BYTES = 32 * 128

local PRELUDE = [[
#define KK_TEAM $team
#define KK_MEMBER ((int)(threadIdx.x % KK_TEAM))
#define KK_LANES (KK_TEAM < 32 ? KK_TEAM : 32)
#define KK_LANE ((int)(threadIdx.x % KK_LANES))
#define KK_MASK (~0U >> (32 - KK_LANES) << (threadIdx.x % 32 & -KK_LANES))
#define KK_WARPS (KK_TEAM / KK_LANES)
#if KK_TEAM > 32
__shared__ u64 kk_of_warps[KK_WARPS * 16];
#define KK_OF_WARPS(T) ((T *)kk_of_warps)
KK_FUNCTION void kk_wait_for_team() { __syncthreads(); }
KK_FUNCTION int kk_any_in_team(int holds) { return __syncthreads_or(holds); }
#else
#define KK_OF_WARPS(T) ((T *)0)
KK_FUNCTION void kk_wait_for_team() { __syncwarp(KK_MASK); }
KK_FUNCTION int kk_any_in_team(int holds) { return kk_wait_for_team(), __any_sync(KK_MASK, holds); }
#endif

template <class T> KK_FUNCTION T kk_from_lane(T x, int lane) {
  union { T whole; u32 words[(sizeof(T) + 3) / 4]; } parts;
  parts.words[0] = 0, parts.whole = x;
  _Pragma("unroll")
  for (int i = 0; i < (sizeof(T) + 3) / 4; i++)
    parts.words[i] = __shfl_sync(KK_MASK, parts.words[i], lane, KK_LANES);
  return parts.whole;
}

template <class T> KK_FUNCTION T kk_from_first(T x) {
  /* An exchange alone would not order the first thread's read before the others' writes. */
  if (KK_WARPS == 1)
    return kk_wait_for_team(), kk_from_lane(x, 0);
  if (KK_MEMBER == 0)
    *KK_OF_WARPS(T) = x;
  kk_wait_for_team();
  x = *KK_OF_WARPS(T);
  kk_wait_for_team();
  return x;
}

/* All take the first lane's result, since their own may differ in the sign of a zero. */
template <class T, void join(T *, T), int lanes> KK_FUNCTION T kk_join_lanes(T x) {
  _Pragma("unroll")
  for (int distance = lanes / 2; distance > 0; distance /= 2)
    join(&x, kk_from_lane(x, KK_LANE ^ distance));
  return kk_from_lane(x, 0);
}

/* The team must wait once more before it next uses kk_of_warps. */
template <class T, void join(T *, T)> KK_FUNCTION T kk_join_team(T x) {
  x = kk_join_lanes<T, join, KK_LANES>(x);
  if (KK_WARPS == 1)
    return x;
  if (KK_LANE == 0)
    KK_OF_WARPS(T)[KK_MEMBER / 32] = x;
  kk_wait_for_team();
  return kk_join_lanes<T, join, KK_WARPS>(KK_OF_WARPS(T)[KK_LANE % KK_WARPS]);
}

/* Gives `total` joined with the items of the earlier threads, and joins those of all to `total`. */
template <class T, void join(T *, T)> KK_FUNCTION T kk_scan_team(T item, T *total) {
  _Pragma("unroll")
  for (int distance = 1; distance < KK_LANES; distance *= 2) {
    T earlier = kk_from_lane(item, KK_LANE - distance);
    join(&earlier, item);
    item = KK_LANE >= distance ? earlier : item;
  }
  const T in_warp = kk_from_lane(item, KK_LANE - 1), of_warp = kk_from_lane(item, KK_LANES - 1);
  T before = *total;
  if (KK_WARPS == 1) {
    join(total, of_warp);
  } else {
    if (KK_LANE == 0)
      KK_OF_WARPS(T)[KK_MEMBER / 32] = of_warp;
    kk_wait_for_team();
    for (int warp = 0; warp < KK_WARPS; warp++) {
      before = warp == KK_MEMBER / 32 ? *total : before;
      join(total, KK_OF_WARPS(T)[warp]);
    }
    kk_wait_for_team();
  }
  if (KK_LANE > 0)
    join(&before, in_warp);
  return before;
}
]]

local SCAN = [[
KK_FUNCTION int kk_nested$id(KK_PARAMETERS$id, kk_total$id *result) {
  const i64 size = $size;
  kk_total$id total = KK_IDENTITY$id;
  int failed = 0;
  _Pragma("unroll 1")
  for (i64 start = 0; start < size; start += KK_TEAM) {
    const i64 place = start + KK_MEMBER;
    $split
    kk_total$id item = KK_IDENTITY$id;
    failed = failed || (place < size && kk_iterate$id(KK_ARGUMENTS$id, 0, $indices, &item));
    const kk_total$id before = kk_scan_team<kk_total$id, kk_join$id>(item, &total);
    kk_total$id after = before;
    kk_join$id(&after, item);
    failed = failed || (place < size && kk_write$id(KK_ARGUMENTS$id, 0, $indices, $running));
  }
  *result = total;
  return kk_any_in_team(failed);
}
]]

-- Whether a team has a block to itself, as in src/device/launch.c and launch.h.
---@param size integer
---@param scratch_bytes integer
---@return boolean
function teams.is_block(size, scratch_bytes)
  return size >= 64 or size == 32 and scratch_bytes > 4096
end

---@param size integer
---@return string
function teams.prelude(size)
  return template.fill(PRELUDE, { team = size })
end

-- Each call ends with a barrier, at which the team also learns of a failure.
---@param level kokkos.jit.Level
---@return string
function teams.nested(level)
  if level.call.writer then
    return template.fill(SCAN, { split = template.split(level.first, level.last, "place", "u64") }, level.words)
  end
  return loops.nested(level, {
    team = "KK_TEAM",
    member = "KK_MEMBER",
    joined = level.reduces and "kk_join_team<kk_total$id, kk_join$id>(total)" or "total",
    failed = "kk_any_in_team(failed)",
  })
end

return teams
