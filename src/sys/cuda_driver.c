#include "sys/cuda_driver.h"

#include "sys/library.h"

// Declared here, not taken from cuda.h, so that the module builds without the toolkit.
enum { ERROR_STUB_LIBRARY = 34, ERROR_NO_DEVICE = 100 };
enum { ATTRIBUTE_CAPABILITY_MAJOR = 75, ATTRIBUTE_CAPABILITY_MINOR = 76 };

static struct {
  int (*init)(unsigned flags);
  int (*version)(int *version);
  int (*error_text)(int error, const char **text);
  int (*device_count)(int *count);
  int (*device)(int *device, int ordinal);
  int (*device_name)(char *name, int size, int device);
  int (*device_attribute)(int *value, int attribute, int device);
  int (*device_memory)(size_t *bytes, int device);
  int (*retain_context)(void **context, int device);
  int (*push_context)(void *context);
  int (*pop_context)(void **context);
  int (*load_module)(void **module, const void *image);
  int (*function)(void **function, void *module, const char *name);
  int (*launch)(void *function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                unsigned shared, void *stream, void **parameters, void **extra);
  int (*allocate_host)(void **data, size_t bytes, unsigned flags);
  int (*free_host)(void *data);
} driver;

static const kk_symbol symbols[] = {
    {"cuInit", &driver.init},
    {"cuDriverGetVersion", &driver.version},
    {"cuGetErrorString", &driver.error_text},
    {"cuDeviceGetCount", &driver.device_count},
    {"cuDeviceGet", &driver.device},
    {"cuDeviceGetName", &driver.device_name},
    {"cuDeviceGetAttribute", &driver.device_attribute},
    {"cuDeviceTotalMem_v2", &driver.device_memory},
    {"cuDevicePrimaryCtxRetain", &driver.retain_context},
    {"cuCtxPushCurrent_v2", &driver.push_context},
    {"cuCtxPopCurrent_v2", &driver.pop_context},
    {NULL, NULL},
};

static const kk_symbol module_symbols[] = {
    {"cuModuleLoadData", &driver.load_module}, {"cuModuleGetFunction", &driver.function},
    {"cuLaunchKernel", &driver.launch},        {"cuMemHostAlloc", &driver.allocate_host},
    {"cuMemFreeHost", &driver.free_host},      {NULL, NULL},
};

static void *primary_context;

static bool check(int error, kk_status *status) {
  if (error == 0)
    return true;
  if (error == ERROR_STUB_LIBRARY)
    return kk_fail(status, KK_FAILED, "libcuda.so.1 is the toolkit's stub, not NVIDIA's driver");
  if (error == ERROR_NO_DEVICE)
    return kk_fail(status, KK_FAILED, "the driver sees no GPU (check CUDA_VISIBLE_DEVICES)");
  const char *text = NULL;
  driver.error_text(error, &text);
  return kk_fail(status, KK_FAILED, "CUDA driver error %d: %s", error, text ? text : "unknown");
}

bool kk_cuda_find_gpu(int device, kk_gpu *gpu, kk_status *status) {
  kk_status loading;
  if (!kk_library_open("libcuda.so.1", symbols, &loading))
    return kk_fail(status, KK_FAILED, "no NVIDIA driver (%s)", loading.message);
  int count = 0;
  if (!check(driver.init(0), status) || !check(driver.device_count(&count), status))
    return false;
  if (count == 0)
    return check(ERROR_NO_DEVICE, status);
  if (device >= count)
    return kk_fail(status, KK_FAILED, "there is no GPU %d: the ids here are 0 to %d", device,
                   count - 1);
  int handle = 0, major = 0, minor = 0;
  bool found = check(driver.device(&handle, device), status) &&
               check(driver.version(&gpu->driver_version), status) &&
               check(driver.device_name(gpu->name, sizeof gpu->name, handle), status) &&
               check(driver.device_memory(&gpu->memory, handle), status) &&
               check(driver.device_attribute(&major, ATTRIBUTE_CAPABILITY_MAJOR, handle), status) &&
               check(driver.device_attribute(&minor, ATTRIBUTE_CAPABILITY_MINOR, handle), status);
  gpu->architecture = 10 * major + minor;
  return found;
}

bool kk_cuda_retain_context(int device, kk_status *status) {
  int handle = 0;
  return check(driver.device(&handle, device), status) &&
         check(driver.retain_context(&primary_context, handle), status);
}

bool kk_cuda_push_context(kk_status *status) {
  return check(driver.push_context(primary_context), status);
}

void kk_cuda_pop_context(void) {
  void *popped = NULL;
  driver.pop_context(&popped);
}

bool kk_cuda_load_module(const void *image, void **module, kk_status *status) {
  return (driver.free_host || kk_library_open("libcuda.so.1", module_symbols, status)) &&
         check(driver.load_module(module, image), status);
}

void *kk_cuda_function(void *module, const char *name) {
  void *function = NULL;
  return driver.function(&function, module, name) == 0 ? function : NULL;
}

bool kk_cuda_launch(void *function, const kk_cuda_grid *grid, void *stream, void *parameters,
                    size_t bytes, kk_status *status) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's markers for a buffer and its size
  void *extra[] = {(void *)1, parameters, (void *)2, &bytes, NULL};
  const unsigned *blocks = grid->blocks, *threads = grid->threads;
  return check(driver.launch(function, blocks[0], blocks[1], blocks[2], threads[0], threads[1],
                             threads[2], 0, stream, NULL, extra),
               status);
}

bool kk_cuda_allocate_mapped(size_t bytes, void **data, kk_status *status) {
  const unsigned mapped_into_device = 2;
  return check(driver.allocate_host(data, bytes, mapped_into_device), status);
}

void kk_cuda_free_mapped(void *data) { driver.free_host(data); }
