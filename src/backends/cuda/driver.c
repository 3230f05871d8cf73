#include "backends/cuda/driver.h"

#include "sys/library.h"

enum { ERROR_OUT_OF_MEMORY = 2, ERROR_STUB_LIBRARY = 34, ERROR_NO_DEVICE = 100 };
enum { ATTRIBUTE_CAPABILITY_MAJOR = 75, ATTRIBUTE_CAPABILITY_MINOR = 76 };

kk_cuda_api kk_cuda;

static const kk_symbol symbols[] = {
    {"cuInit", &kk_cuda.init},
    {"cuDriverGetVersion", &kk_cuda.version},
    {"cuGetErrorString", &kk_cuda.error_text},
    {"cuDeviceGetCount", &kk_cuda.device_count},
    {"cuDeviceGet", &kk_cuda.device},
    {"cuDeviceGetName", &kk_cuda.device_name},
    {"cuDeviceGetAttribute", &kk_cuda.device_attribute},
    {"cuDeviceTotalMem_v2", &kk_cuda.device_memory},
    {"cuDevicePrimaryCtxRetain", &kk_cuda.retain_context},
    {"cuCtxPushCurrent_v2", &kk_cuda.push_context},
    {"cuCtxPopCurrent_v2", &kk_cuda.pop_context},
    {NULL, NULL},
};

static const kk_symbol context_symbols[] = {
    {"cuCtxSynchronize", &kk_cuda.synchronize},
    {"cuMemGetInfo_v2", &kk_cuda.spare_memory},
    {"cuModuleLoadData", &kk_cuda.load_module},
    {"cuMemcpyHtoDAsync_v2", &kk_cuda.send},
    {"cuModuleUnload", &kk_cuda.unload_module},
    {"cuModuleGetFunction", &kk_cuda.function},
    {"cuLaunchKernel", &kk_cuda.launch},
    {"cuMemHostAlloc", &kk_cuda.allocate_host},
    {"cuMemFreeHost", &kk_cuda.free_host},
    {"cuIpcGetMemHandle", &kk_cuda.export_memory},
    {"cuIpcOpenMemHandle_v2", &kk_cuda.import_memory},
    {"cuIpcCloseMemHandle", &kk_cuda.close_memory},
    {"cuMemGetAddressRange_v2", &kk_cuda.address_range},
    {"cuStreamCreate", &kk_cuda.create_stream},
    {"cuStreamDestroy_v2", &kk_cuda.destroy_stream},
    {"cuStreamSynchronize", &kk_cuda.synchronize_stream},
    {"cuStreamQuery", &kk_cuda.query_stream},
    {"cuStreamWaitEvent", &kk_cuda.wait_for_event},
    {"cuEventCreate", &kk_cuda.create_event},
    {"cuEventDestroy_v2", &kk_cuda.destroy_event},
    {"cuEventRecord", &kk_cuda.record_event},
    {"cuEventSynchronize", &kk_cuda.synchronize_event},
    {"cuEventQuery", &kk_cuda.query_event},
    {"cuEventElapsedTime", &kk_cuda.elapsed},
    {"cuGraphCreate", &kk_cuda.create_graph},
    {"cuGraphDestroy", &kk_cuda.destroy_graph},
    {"cuGraphAddKernelNode", &kk_cuda.add_kernel_node},
    {"cuGraphInstantiateWithFlags", &kk_cuda.build_graph},
    {"cuGraphExecDestroy", &kk_cuda.destroy_executable},
    {"cuGraphExecKernelNodeSetParams", &kk_cuda.change_kernel_node},
    {"cuGraphLaunch", &kk_cuda.launch_graph},
    {NULL, NULL},
};

static void *primary_context;

// The errors that the driver documents as leaving the process in an inconsistent state: a bad
// address, a time-out, an assertion, and the hardware's exceptions.
static bool is_fault(int error) {
  return error == 700 || error == 702 || error == 710 || (error >= 714 && error <= 719) ||
         error == 226 || error == 721 || error == 810 || error == 911;
}

bool kk_cuda_check(int error, kk_status *status) {
  if (error == 0)
    return true;
  if (error == ERROR_STUB_LIBRARY)
    return kk_fail(status, KK_FAILED, "libcuda.so.1 is the toolkit's stub, not NVIDIA's driver");
  if (error == ERROR_NO_DEVICE)
    return kk_fail(status, KK_FAILED, "the driver sees no GPU (check CUDA_VISIBLE_DEVICES)");
  const char *text = NULL;
  kk_cuda.error_text(error, &text);
  text = text ? text : "unknown";
  if (is_fault(error))
    return kk_fail(status, KK_GPU_LOST, "CUDA: %s; " KK_GPU_LOST_TEXT, text);
  return kk_fail(status, error == ERROR_OUT_OF_MEMORY ? KK_NO_MEMORY : KK_FAILED,
                 "CUDA driver error %d: %s", error, text);
}

bool kk_cuda_count_gpus(int *count, kk_status *status) {
  static kk_library library;
  kk_status loading;
  if (!kk_library_require(&library, "libcuda.so.1", symbols, &loading))
    return kk_fail(status, KK_FAILED, "no NVIDIA driver (%s)", loading.message);
  return kk_cuda_check(kk_cuda.init(0), status) &&
         kk_cuda_check(kk_cuda.device_count(count), status) &&
         (*count > 0 || kk_cuda_check(ERROR_NO_DEVICE, status));
}

bool kk_cuda_find_gpu(int device, kk_gpu *gpu, kk_status *status) {
  int count = 0;
  if (!kk_cuda_count_gpus(&count, status))
    return false;
  if (device >= count)
    return kk_fail(status, KK_FAILED, "there is no GPU %d: the ids here are 0 to %d", device,
                   count - 1);
  if (!kk_cuda_check(kk_cuda.device(&gpu->handle, device), status))
    return false;
  gpu->architecture = 10 * kk_cuda_attribute(gpu, ATTRIBUTE_CAPABILITY_MAJOR) +
                      kk_cuda_attribute(gpu, ATTRIBUTE_CAPABILITY_MINOR);
  return kk_cuda_check(kk_cuda.version(&gpu->driver_version), status) &&
         kk_cuda_check(kk_cuda.device_name(gpu->name, sizeof gpu->name, gpu->handle), status) &&
         kk_cuda_check(kk_cuda.device_memory(&gpu->memory, gpu->handle), status);
}

int kk_cuda_attribute(const kk_gpu *gpu, int attribute) {
  int value = 0;
  return kk_cuda.device_attribute(&value, attribute, gpu->handle) == 0 ? value : 0;
}

bool kk_cuda_retain_context(int device, kk_status *status) {
  int handle = 0;
  return kk_cuda_check(kk_cuda.device(&handle, device), status) &&
         kk_cuda_check(kk_cuda.retain_context(&primary_context, handle), status) &&
         kk_library_open("libcuda.so.1", context_symbols, status);
}

bool kk_cuda_push_context(kk_status *status) {
  return kk_cuda_check(kk_cuda.push_context(primary_context), status);
}

void kk_cuda_pop_context(void) {
  void *popped = NULL;
  kk_cuda.pop_context(&popped);
}

// A library loads each of its kernels on first use. With no room for one, it reports that the
// launch failed, or an unknown error.
void kk_cuda_explain_failure(kk_status *status) {
  const size_t ample = 512 << 20;
  const kk_status reported = *status;
  const int error = kk_cuda.synchronize();
  size_t spare = 0, total = 0;
  if (is_fault(error))
    kk_cuda_check(error, status);
  else if (kk_cuda.spare_memory(&spare, &total) == 0 && spare < ample)
    kk_fail(status, KK_NO_MEMORY, "out of memory: the GPU has %s to spare (%.700s)",
            kk_bytes_phrase((double)spare).text, reported.message);
}

bool kk_cuda_load_module(const void *image, void **module, kk_status *status) {
  return kk_cuda_check(kk_cuda.load_module(module, image), status);
}

void *kk_cuda_function(void *module, const char *name) {
  void *function = NULL;
  return kk_cuda.function(&function, module, name) == 0 ? function : NULL;
}

bool kk_cuda_queue(void *function, const kk_launch_grid *grid, void *stream, const void *parameters,
                   size_t bytes, kk_status *status) {
  void *extra[] = KK_CUDA_PARAMETER_BUFFER((void *)parameters, &bytes);
  const unsigned *blocks = grid->blocks, *threads = grid->threads;
  return kk_cuda_check(kk_cuda.launch(function, blocks[0], blocks[1], blocks[2], threads[0],
                                      threads[1], threads[2], 0, stream, NULL, extra),
                       status);
}

bool kk_cuda_allocate_mapped(size_t bytes, void **data, kk_status *status) {
  const unsigned mapped_into_device = 2;
  return kk_cuda_check(kk_cuda.allocate_host(data, bytes, mapped_into_device), status);
}

void kk_cuda_free_mapped(void *data) { kk_cuda.free_host(data); }

bool kk_cuda_export_memory(void *data, kk_share_handle *handle, kk_status *status) {
  return kk_cuda_check(kk_cuda.export_memory(handle, data), status);
}

bool kk_cuda_import_memory(const kk_share_handle *handle, void **data, size_t *bytes,
                           kk_status *status) {
  const unsigned enable_peer_access = 1;
  return kk_cuda_check(kk_cuda.import_memory(data, *handle, enable_peer_access), status) &&
         kk_cuda_check(kk_cuda.address_range(NULL, bytes, *data), status);
}

bool kk_cuda_close_imported(void *data, kk_status *status) {
  return kk_cuda_check(kk_cuda.synchronize(), status) &&
         kk_cuda_check(kk_cuda.close_memory(data), status);
}
