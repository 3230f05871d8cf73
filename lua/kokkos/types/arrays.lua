---@meta kokkos.types.arrays
-- Array arithmetic, statistics and linear algebra.

---@alias kokkos.Operand kokkos.View|number|boolean
---@alias kokkos.Numbers kokkos.View|number[]

---@class kokkos.ReduceOptions
---@field dim? integer Without it, the result is a Lua value.
---@field skipnan? boolean

---@class kokkos.SpreadOptions: kokkos.ReduceOptions
---@field ddof? number Taken from the count.

---@class kokkos.SortOptions
---@field dim? integer The last by default.
---@field descending? boolean

---@class kokkos.SequenceOptions: kokkos.SpaceOption
---@field dtype? kokkos.Dtype
---@field label? string

---@class kokkos.RandomOptions: kokkos.SequenceOptions
---@field seed? integer
---@field distribution? "uniform"|"normal"

---@class kokkos.View
---@operator add(kokkos.Operand): kokkos.View
---@operator sub(kokkos.Operand): kokkos.View
---@operator mul(kokkos.Operand): kokkos.View
---@operator div(kokkos.Operand): kokkos.View
---@operator idiv(kokkos.Operand): kokkos.View
---@operator mod(kokkos.Operand): kokkos.View
---@operator pow(kokkos.Operand): kokkos.View
---@operator band(kokkos.Operand): kokkos.View
---@operator bor(kokkos.Operand): kokkos.View
---@operator bxor(kokkos.Operand): kokkos.View
---@operator unm: kokkos.View
---@operator bnot: kokkos.View
local View = {}

---Integers add up in 64 bits, and floats in double precision.
---@param options? kokkos.ReduceOptions
---@return any
function View:sum(options) end

---@param options? kokkos.ReduceOptions
---@return any
function View:prod(options) end

---@param options? kokkos.ReduceOptions
---@return any
function View:min(options) end

---@param options? kokkos.ReduceOptions
---@return any
function View:max(options) end

---The first place of the least, in row-major order.
---@param options? kokkos.ReduceOptions
---@return any
function View:argmin(options) end

---The first place of the greatest, in row-major order.
---@param options? kokkos.ReduceOptions
---@return any
function View:argmax(options) end

---Whether any element is not zero.
---@param options? kokkos.ReduceOptions
---@return any
function View:any(options) end

---Whether no element is zero.
---@param options? kokkos.ReduceOptions
---@return any
function View:all(options) end

---@param options? kokkos.ReduceOptions
---@return any
function View:mean(options) end

---@param options? kokkos.SpreadOptions
---@return any
function View:var(options) end

---@param options? kokkos.SpreadOptions
---@return any
function View:std(options) end

---Running sums. Without dim, a list of them all in row-major order.
---@param options? kokkos.ReduceOptions
---@return kokkos.View
function View:cumsum(options) end

---A sorted copy. Stable, with NaN last.
---@param options? kokkos.SortOptions
---@return kokkos.View
function View:sort(options) end

---The places that would sort it.
---@param options? kokkos.SortOptions
---@return kokkos.View
function View:argsort(options) end

---Linear between neighbours.
---@param q number|kokkos.Numbers From 0 to 1.
---@param options? kokkos.ReduceOptions
---@return any
function View:quantile(q, options) end

---@param bins? integer|kokkos.Numbers Their number, or their edges.
---@param options? { min: number?, max: number? }
---@return kokkos.View counts
---@return kokkos.View edges
function View:histogram(bins, options) end

---Compressed rows. `A * x` multiplies a vector or a matrix.
---@class kokkos.Sparse: kokkos.Resource
---@field shape integer[]
---@field nnz integer
---@field dtype kokkos.Dtype
---@field space kokkos.Space
---@operator mul(kokkos.View): kokkos.View
local Sparse = {}

---@param space kokkos.Space
---@return kokkos.Sparse
function Sparse:to(space) end

---@return kokkos.View
function Sparse:todense() end

---@alias kokkos.Unary fun(x: kokkos.Operand): kokkos.View
---@alias kokkos.Binary fun(a: kokkos.Operand, b: kokkos.Operand): kokkos.View
---@alias kokkos.Folded fun(a: kokkos.Operand, b: kokkos.Operand, ...: kokkos.Operand): kokkos.View

---@class kokkos
---@field abs kokkos.Unary
---@field floor kokkos.Unary
---@field ceil kokkos.Unary
---@field sqrt kokkos.Unary
---@field exp kokkos.Unary
---@field sin kokkos.Unary
---@field cos kokkos.Unary
---@field tan kokkos.Unary
---@field asin kokkos.Unary
---@field acos kokkos.Unary
---@field tanh kokkos.Unary
---@field deg kokkos.Unary
---@field rad kokkos.Unary
---@field isnan kokkos.Unary
---@field isfinite kokkos.Unary
---@field logical_not kokkos.Unary
---@field lt kokkos.Binary
---@field le kokkos.Binary
---@field gt kokkos.Binary
---@field ge kokkos.Binary
---@field eq kokkos.Binary
---@field ne kokkos.Binary
---@field ult kokkos.Binary
---@field fmod kokkos.Binary
---@field minimum kokkos.Folded
---@field maximum kokkos.Folded
---@field min kokkos.Folded
---@field max kokkos.Folded
---@field logical_and kokkos.Folded
---@field logical_or kokkos.Folded
---@field logical_xor kokkos.Folded
local kk = {}

---@param x kokkos.Operand
---@param base? kokkos.Operand
---@return kokkos.View
function kk.log(x, base) end

---@param y kokkos.Operand
---@param x? kokkos.Operand
---@return kokkos.View
function kk.atan(y, x) end

---@param x kokkos.Operand
---@return kokkos.View whole
---@return kokkos.View fraction
function kk.modf(x) end

---@param mask kokkos.View
---@param chosen kokkos.Operand
---@param otherwise kokkos.Operand
---@return kokkos.View
function kk.where(mask, chosen, otherwise) end

---Rows of a view, or items of a list. Index 0 gives `missing`.
---@param source kokkos.View|any[]
---@param indices kokkos.Numbers
---@param options? { missing: any }
---@return any
function kk.take(source, indices, options) end

---The rows or items where the mask is true.
---@param source kokkos.View|any[]
---@param mask kokkos.View
---@return any
function kk.filter(source, mask) end

---@param parts kokkos.Numbers[]
---@param options? { dim: integer?, space: kokkos.Space? }
---@return kokkos.View
function kk.concat(parts, options) end

---Lists side by side.
---@param parts kokkos.Numbers[]
---@param options? kokkos.SpaceOption
---@return kokkos.View
function kk.columns(parts, options) end

---@param first number
---@param last number Included.
---@param step? number
---@param options? kokkos.SequenceOptions
---@return kokkos.View
---@overload fun(first: number, last: number, options: kokkos.SequenceOptions): kokkos.View
function kk.arange(first, last, step, options) end

---@param first number
---@param last number Included.
---@param count integer
---@param options? kokkos.SequenceOptions
---@return kokkos.View
function kk.linspace(first, last, count, options) end

---One seed gives the same numbers on every space.
---@param shape kokkos.Shape
---@param options? kokkos.RandomOptions
---@return kokkos.View
function kk.random(shape, options) end

---Two vectors give a number.
---@param a kokkos.View|kokkos.Sparse
---@param b kokkos.View
---@return any
function kk.dot(a, b) end

---Two vectors give a number.
---@param a kokkos.View|kokkos.Sparse
---@param b kokkos.View
---@return any
function kk.matmul(a, b) end

---From 1-based triplets. Duplicates are summed.
---@param rows kokkos.Numbers
---@param cols kokkos.Numbers
---@param values kokkos.Numbers|number
---@param shape integer[]
---@param options? kokkos.SpaceOption
---@return kokkos.Sparse
function kk.sparse(rows, cols, values, shape, options) end
