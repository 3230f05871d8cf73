---@meta kokkos.types.mpi

---@class kokkos.mpi
local mpi = {}

---From 0.
---@return integer
function mpi.rank() end

---1 without a launcher.
---@return integer
function mpi.size() end

---Waits for every rank.
function mpi.barrier() end

---A rank's share of 1 to n.
---@param n integer
---@param rank? integer By default, this one.
---@return integer first
---@return integer last
function mpi.partition(n, rank) end

---@param view kokkos.View
---@param to integer
function mpi.send(view, to) end

---@param view kokkos.View Is filled.
---@param from integer
---@return kokkos.View view
function mpi.recv(view, from) end

---Both at once. A nil rank skips that half.
---@param out? kokkos.View
---@param to? integer
---@param into? kokkos.View
---@param from? integer
---@return kokkos.View into
function mpi.sendrecv(out, to, into, from) end

---Fills a view. Given anything else, gives the root's value.
---@param value kokkos.View|kokkos.Element|string|nil
---@param root? integer
---@param options? kokkos.SpaceOption
---@return any
function mpi.bcast(value, root, options) end

---@generic T: kokkos.View|kokkos.Element
---@param value T
---@param op? "sum"|"prod"|"min"|"max"
---@param options? kokkos.SpaceOption
---@return T
function mpi.allreduce(value, op, options) end

---Joins the ranks' parts along the first dimension. Gives nil away from the root.
---@param part kokkos.View
---@param root? integer
---@param options? kokkos.SpaceOption
---@return kokkos.View?
function mpi.gather(part, root, options) end

---Joins the ranks' parts along the first dimension.
---@param part kokkos.View
---@param options? kokkos.SpaceOption
---@return kokkos.View
function mpi.allgather(part, options) end

---This rank's rows, as mpi.partition gives them.
---@param whole? kokkos.View Needed on the root.
---@param root? integer
---@param options? kokkos.SpaceOption
---@return kokkos.View
function mpi.scatter(whole, root, options) end
