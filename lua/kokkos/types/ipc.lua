---@meta kokkos.types.ipc
-- Shared regions.

---@class kokkos.RegionViewOptions: kokkos.CloneOptions
---@field offset? integer Bytes, from 0.

---@class kokkos.HandleOptions: kokkos.RegionViewOptions
---@field readonly? boolean

---Memory that several processes map.
---@class kokkos.Region: kokkos.Resource
---@field name string
---@field size integer
---@field space kokkos.Space
---@field readonly boolean
local Region = {}

---No copy. The dtype and shape default to those recorded, or else to bytes up to the end.
---@param dtype? kokkos.Dtype
---@param shape? kokkos.Shape
---@param options? kokkos.RegionViewOptions
---@return kokkos.View
function Region:view(dtype, shape, options) end

---@return lightuserdata
function Region:pointer() end

---Text for kk.ipc.view_from_handle, in any process.
---@return string
function Region:handle() end

---Fences, and adds one to a counter.
---@param options? { channel: integer? }
---@return integer count
function Region:post(options) end

---Sleeps until the counter is at least `count`.
---@param count integer
---@param options? { channel: integer?, timeout: number? }
---@return integer? count
---@return ("timeout"|"closed"|"peer died")? reason
function Region:wait(count, options) end

---Removes the name.
---@return true
function Region:destroy() end

---@class kokkos.ipc
local ipc = {}

---Zeroed, and on the host by default.
---@param name string
---@param bytes integer
---@param options? kokkos.SpaceOption
---@return kokkos.Region
function ipc.create(name, bytes, options) end

---A copy of the view, in its memory, with its dtype and shape.
---@param name string
---@param view kokkos.View
---@param options? kokkos.SpaceOption
---@return kokkos.Region
function ipc.create_from(name, view, options) end

---@param name string
---@param options? { timeout: number?, readonly: boolean? }
---@return kokkos.Region? region
---@return string? message
function ipc.open(name, options) end

---@param handle string
---@param dtype? kokkos.Dtype
---@param shape? kokkos.Shape
---@param options? kokkos.HandleOptions
---@return kokkos.View? view
---@return string? message
function ipc.view_from_handle(handle, dtype, shape, options) end

---@return string[] names
function ipc.list() end

---Removes the names whose creator is dead.
---@return string[] removed
function ipc.clean() end
