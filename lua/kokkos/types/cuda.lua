---@meta kokkos.types.cuda
-- CUDA streams, events and libraries.

---@class kokkos.CudaObject: kokkos.Resource
local Object = {}

---The driver's handle.
---@return lightuserdata
function Object:pointer() end

---Ordered with the views' own work, and not with other streams.
---@class kokkos.Stream: kokkos.CudaObject
local Stream = {}

---@return kokkos.Stream self
function Stream:synchronize() end

---@return boolean
function Stream:is_done() end

---Holds the stream's later work until the event.
---@param event kokkos.Event
---@return kokkos.Stream self
function Stream:wait(event) end

---@class kokkos.Event: kokkos.CudaObject
local Event = {}

---@param stream? kokkos.Stream
---@return kokkos.Event self
function Event:record(stream) end

---@return kokkos.Event self
function Event:synchronize() end

---@return boolean
function Event:is_done() end

---Waits for both.
---@param later kokkos.Event
---@return number seconds
function Event:elapsed(later) end

---@class kokkos.LaunchOptions: kokkos.StreamOption
---@field grid integer|integer[]
---@field block integer|integer[]
---@field shared? integer Bytes.

---@class kokkos.CudaKernel: kokkos.CudaObject
local Kernel = {}

---@param options kokkos.LaunchOptions
---@param ... kokkos.View|kokkos.Element|lightuserdata
function Kernel:launch(options, ...) end

---@param options? { max: integer?, shared: integer? }
---@return integer block The size with the best occupancy.
---@return integer grid The fewest blocks that fill the GPU.
function Kernel:block_size(options) end

---@class kokkos.CudaModule: kokkos.CudaObject
local Module = {}

---@param name string
---@param signature? string Such as "const float64*, float64, int64, pointer".
---@return kokkos.CudaKernel
function Module:kernel(name, signature) end

---@class kokkos.CudaLibrary: kokkos.CudaModule
local Library = {}

---A __device__ or __constant__ variable.
---@param name string
---@param dtype kokkos.Dtype
---@return kokkos.View
function Library:global(name, dtype) end

---@param name string
---@param dtype kokkos.Dtype
---@return kokkos.View
function Library:managed(name, dtype) end

---A pointer to a device function that `functions` named.
---@param name string
---@return lightuserdata
function Library:unified_function(name) end

---@return kokkos.CudaModule
function Library:module() end

---@class kokkos.LinkOptions
---@field max_registers? integer
---@field threads_per_block? integer
---@field optimization_level? integer
---@field debug? boolean
---@field line_info? boolean

---@class kokkos.CompileOptions
---@field options? string|string[] NVRTC's.
---@field functions? string|string[] The device functions that unified_function is to find.
---@field link? kokkos.LinkOptions

---@class kokkos.cuda
local cuda = {}

---@return boolean available
---@return string? reason
function cuda.available() end

---@return integer
function cuda.device_count() end

---The id of this process's GPU.
---@return integer
function cuda.device() end

---@param id? integer
---@return kokkos.GpuProperties
function cuda.properties(id) end

---@return kokkos.Stream
function cuda.stream() end

---Queues this Lua state's later GPU work on a stream: one of ours, or a host's `cudaStream_t`, which is
---not checked. With no argument, that work goes back to the default stream.
---@param stream? kokkos.Stream|lightuserdata
function cuda.use(stream) end

---@return kokkos.Event
function cuda.event() end

---@param source string CUDA C++.
---@param options? kokkos.CompileOptions
---@return kokkos.CudaLibrary
function cuda.compile(source, options) end

---@param image string PTX, a cubin or a fatbin.
---@param options? { link: kokkos.LinkOptions?, preserve: boolean? }
---@return kokkos.CudaLibrary
function cuda.load(image, options) end

---@param path string
---@param options? { link: kokkos.LinkOptions? }
---@return kokkos.CudaLibrary? library
---@return string? message
function cuda.load_file(path, options) end

---Borrows a host's CUlibrary. The pointer is not checked.
---@param pointer lightuserdata
---@return kokkos.CudaLibrary
function cuda.wrap_library(pointer) end
