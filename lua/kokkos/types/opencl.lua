---@meta kokkos.types.opencl

---@class kokkos.OpenclDevice
---@field platform string
---@field vendor string
---@field name string
---@field type "gpu"|"cpu"|"accelerator"
---@field c_version number
---@field extensions table A list of names, which are also keys.
---@field memory integer
---@field local_memory integer
---@field constant_memory integer
---@field compute_units integer
---@field clock integer In hertz.
---@field max_group_size integer
---@field max_item_sizes integer[]
---@field warp_size integer
---@field subgroups boolean
---@field fp64 boolean

---@class kokkos.OpenclLaunch
---@field global integer|integer[] Work-items.
---@field group? integer|integer[]
---@field queue? kokkos.Queue

---@class kokkos.Queue: kokkos.Resource
local Queue = {}

---Waits for the queue's work.
---@return kokkos.Queue self
function Queue:synchronize() end

---@class kokkos.OpenclKernel: kokkos.Resource
local OpenclKernel = {}

---Converts and checks the arguments by the signature, and queues the kernel.
---@param settings kokkos.OpenclLaunch
---@param ... kokkos.View|kokkos.Element|nil
function OpenclKernel:launch(settings, ...) end

---A good size of group, and the fewest groups that fill the device.
---@param options? { max: integer? }
---@return integer size
---@return integer groups
function OpenclKernel:group_size(options) end

---@class kokkos.Program: kokkos.Resource
local Program = {}

---@param name string
---@param signature? string Such as "const float32*, float32*, local, int64".
---@return kokkos.OpenclKernel
function Program:kernel(name, signature) end

---For kk.opencl.load.
---@return string
function Program:binary() end

---@class kokkos.opencl
local opencl = {}

---The available devices of every platform.
---@return kokkos.OpenclDevice[]
function opencl.devices() end

---@param index integer
---@param name string Such as "CL_DEVICE_MAX_SAMPLERS" or "max_samplers".
---@return any
function opencl.info(index, name) end

---Chooses the process's device, or just tells it.
---@param index? integer
---@return integer index
function opencl.use(index) end

---@return kokkos.Queue
function opencl.queue() end

---An error carries the build log.
---@param source string
---@param options? { options: string|string[]|nil }
---@return kokkos.Program
function opencl.build(source, options) end

---@param binary string From program:binary().
---@return kokkos.Program
function opencl.load(binary) end
