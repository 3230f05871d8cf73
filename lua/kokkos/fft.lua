-- kk.fft: NumPy's transforms, from the one that a device has for up to three neighbouring dimensions.
local _ENV = require "kokkos.standard"
local arguments = require "kokkos.arrays.arguments"
local core = require "kokkos.core"
local kk = core.api

local fft = {}

local MOST_TOGETHER, LEAST_FOR_ONE_PLAN = 3, 1 << 21

---@class kokkos.fft.Request
---@field view kokkos.View
---@field dims integer[]
---@field lengths table<integer, integer> By dimension.
---@field size number The product of those.
---@field dtype "complex128"|"complex64"

---@param view any
---@param given any
---@param is_halved boolean? The view has only half of the last dimension's terms.
---@return kokkos.fft.Request
local function read_request(view, given, is_halved)
  view = arguments.view(view, "the view")
  local options = arguments.options(given, "dim", "n")
  if view.rank == 0 then
    arguments.refuse "the view has rank 0, and so no dimension to transform"
  end
  local dims, lengths, size = arguments.dimensions(options.dim or -1, view.rank), {}, 1.0
  if options.n ~= nil and (type(options.n) == "table" and #options.n or 1) ~= #dims then
    arguments.refuse "give one n for each dimension in dim"
  end
  for i, dim in ipairs(dims) do
    local own = is_halved and i == #dims and 2 * (view:extent(dim) - 1) or view:extent(dim)
    lengths[dim] = options.n == nil and own
      or arguments.integer(type(options.n) == "table" and options.n[i] or options.n, "n")
    if lengths[dim] < 1 then
      arguments.refuse("the transform along dimension %d would have %d points, and needs at least 1", dim, lengths[dim])
    end
    size = size * lengths[dim]
  end
  local is_single = view.dtype == "float32" or view.dtype == "complex64"
  return { view = view, dims = dims, lengths = lengths, size = size, dtype = is_single and "complex64" or "complex128" }
end

-- Cuts the view to those extents, or pads it with zeros. What it gives is the caller's to close.
---@param view kokkos.View
---@param extents table<integer, integer>
---@param dtype kokkos.Dtype
---@return kokkos.View
local function fitted(view, extents, dtype)
  local shape, differs = view.shape, false
  for dim, extent in pairs(extents) do
    shape[dim], differs = extent, differs or extent ~= shape[dim]
  end
  local converted = view.dtype == dtype and view:subview() or view:astype(dtype)
  if not differs then
    return converted
  end
  local whole <close> = converted
  return whole:resize(shape)
end

-- Takes the highest dimensions that can go together out of a sorted list.
---@param view kokkos.View
---@param dims integer[]
---@return integer first, integer last
local function take_run(view, dims)
  local last = table.remove(dims)
  local first = last
  while
    dims[#dims] == first - 1
    and last - first + 1 < MOST_TOGETHER
    and view:extent(first) > 1
    and view:extent(first - 1) > 1
  do
    first = table.remove(dims)
  end
  return first, last
end

-- Closes the view, unless there is nothing to do. The scale goes with the first run.
---@param view kokkos.View
---@param direction "forward"|"backward"
---@param dims integer[]
---@param scale number
---@return kokkos.View
local function transform(view, direction, dims, scale)
  table.sort(dims)
  while #dims > 0 do
    local _ <close> = view
    local first, last = take_run(view, dims)
    view, scale = core.transform(view, direction, first, last, view:extent(last), scale), 1
  end
  return view
end

-- Exchanges a dimension with the last. Closes the view, if they differ.
---@param view kokkos.View
---@param dim integer
---@return kokkos.View
local function swapped_with_last(view, dim)
  if dim == view.rank then
    return view
  end
  local before <close>, order = view, {}
  for d = 1, view.rank do
    order[d] = d == dim and view.rank or d == view.rank and dim or d
  end
  local swapped <close> = before:transpose(table.unpack(order))
  return swapped:clone { layout = "right" }
end

---@return kokkos.View
function fft.fft(view, options)
  local request = read_request(view, options)
  return transform(fitted(request.view, request.lengths, request.dtype), "forward", request.dims, 1)
end

---@return kokkos.View
function fft.ifft(view, options)
  local request = read_request(view, options)
  return transform(fitted(request.view, request.lengths, request.dtype), "backward", request.dims, 1 / request.size)
end

---@return kokkos.View
function fft.rfft(view, options)
  local request = read_request(view, options)
  local dims, rank = request.dims, request.view.rank
  if arguments.is_complex(request.view) then
    arguments.refuse "the view is complex: use kk.fft.fft, or take kk.real of it"
  end
  local halved, first = dims[#dims], rank
  local reals <close> = swapped_with_last(
    fitted(request.view, request.lengths, request.dtype == "complex64" and "float32" or "float64"),
    halved
  )
  if halved == rank then
    table.sort(dims)
    first = take_run(reals, dims)
  else
    dims[#dims] = nil
  end
  local half = core.transform(reals, "from real", first, rank, reals:extent(rank), 1)
  return transform(swapped_with_last(half, halved), "forward", dims, 1)
end

-- The terms along the last dimension that are their own conjugates. NumPy ignores the part of them that no real array
-- could give, and cuFFT may not.
---@param rank integer
---@param length integer
---@return table
local function ends_of(rank, length)
  local ends = {}
  for d = 1, rank do
    ends[d] = d < rank and {} or length % 2 == 0 and { 1, length // 2 + 1, length // 2 } or { 1, 1 }
  end
  return ends
end

-- Whether cuFFT can take all the dimensions in one plan, and the view is large enough to repay preparing for that.
---@param view kokkos.View
---@param dims integer[] Those before the last.
---@param length integer Of the last.
---@return boolean
local function suits_one_plan(view, dims, length)
  local suits = view.space == "cuda" and view.size >= LEAST_FOR_ONE_PLAN and #dims < MOST_TOGETHER and length > 1
  for _, dim in ipairs(dims) do
    suits = suits and dim >= view.rank - #dims and dim < view.rank and view:extent(dim) > 1
  end
  return suits
end

-- The transform overwrites its input, so it needs a copy, and the scale goes with that.
---@param view kokkos.View
---@param dims integer[]
---@param length integer
---@param scale number
---@return kokkos.View
local function to_real_in_one_plan(view, dims, length, scale)
  local terms <close>, ends, backward, shifts = view * scale, ends_of(view.rank, length), {}, {}
  for d = 1, view.rank do
    backward[d] = {}
  end
  for i, dim in ipairs(dims) do
    backward[dim], shifts[i] = { view:extent(dim), 1, -1 }, 1
  end
  local edges <close> = view[ends]
  terms[ends] = #dims == 0 and kk.real(edges) * scale
    or (edges + kk.conj(kk.roll(edges[backward], shifts, { dim = dims }))) * (scale / 2)
  return core.transform(terms, "to real", view.rank - #dims, view.rank, length, 1)
end

---@return kokkos.View
function fft.irfft(view, options)
  local request = read_request(view, options, true)
  local halved, rank = table.remove(request.dims), request.view.rank
  local length = request.lengths[halved]
  request.lengths[halved] = length // 2 + 1
  local given <close> = fitted(request.view, request.lengths, request.dtype)
  if halved == rank and suits_one_plan(given, request.dims, length) then
    return to_real_in_one_plan(given, request.dims, length, 1 / request.size)
  end
  -- The last step overwrites its input.
  local own = #request.dims == 0 and given:clone { layout = "right" } or transform(given, "backward", request.dims, 1)
  local terms <close> = swapped_with_last(own, halved)
  local imaginary <close> = kk.imag(terms)
  imaginary[ends_of(rank, length)] = 0
  return swapped_with_last(core.transform(terms, "to real", rank, rank, length, 1 / request.size), halved)
end

---@param is_halved boolean
---@return fun(n: integer, d: number|table?, options: table?): kokkos.View
local function frequencies(is_halved)
  return function(n, d, given)
    if type(d) == "table" and given == nil then
      d, given = nil, d
    end
    local options = arguments.options(given, "d", "dtype", "space")
    n, d = arguments.integer(n, "n"), d or options.d or 1
    if n < 1 then
      arguments.refuse("n must be at least 1, not %d", n)
    elseif type(d) ~= "number" or d == 0 or d * 0 ~= 0 then
      arguments.refuse("the spacing d must be a finite number other than 0, not %s", arguments.describe(d))
    elseif options.dtype ~= nil and options.dtype ~= "float64" and options.dtype ~= "float32" then
      arguments.refuse("dtype must be float64 or float32, not %s", arguments.describe(options.dtype))
    end
    local cycles = kk.arange(0, is_halved and n // 2 or n - 1, { space = options.space })
    cycles = is_halved and cycles or kk.where(kk.gt(cycles, (n - 1) // 2), cycles - n, cycles)
    return (cycles * (1 / (n * 1.0 * d))):astype(options.dtype or "float64")
  end
end

fft.fftfreq, fft.rfftfreq = frequencies(false), frequencies(true)

---@param sign integer
---@return fun(view: kokkos.View, options: table?): kokkos.View
local function shifter(sign)
  return function(view, given)
    view = arguments.view(view, "the view")
    local dims, shifts = arguments.dimensions(arguments.options(given, "dim").dim or -1, view.rank), {}
    for i, dim in ipairs(dims) do
      shifts[i] = sign * (view:extent(dim) // 2)
    end
    return kk.roll(view, shifts, { dim = dims })
  end
end

fft.fftshift, fft.ifftshift = shifter(1), shifter(-1)

return fft
