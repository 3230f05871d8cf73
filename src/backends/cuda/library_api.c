#include "backends/cuda/library_api.h"

#include "sys/library.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { JIT_ERROR_LOG = 5, JIT_ERROR_LOG_SIZE = 6, LIBRARY_IS_PRESERVED = 1 };
enum { MOST_THREADS = 0, STATIC_SHARED = 1, MOST_DYNAMIC_SHARED = 8 };

static struct {
  int (*load)(void **library, const void *image, int *jit_names, void **jit_values, unsigned count,
              int *names, void **values, unsigned library_count);
  int (*unload)(void *library);
  int (*module)(void **module, void *library);
  int (*kernel)(void **kernel, void *library, const char *name);
  int (*kernel_count)(unsigned *count, void *library);
  int (*kernels)(void **kernels, unsigned count, void *library);
  int (*kernel_name)(const char **name, void *kernel);
  int (*function)(void **function, void *kernel);
  int (*global)(void **data, size_t *bytes, void *library, const char *name);
  int (*managed)(void **data, size_t *bytes, void *library, const char *name);
  int (*unified_function)(void **address, void *library, const char *name);
  int (*parameter)(void *function, size_t index, size_t *offset, size_t *size);
  int (*attribute)(int *value, int attribute, void *function);
  int (*set_attribute)(void *function, int attribute, int value);
  int (*suggest)(int *grid, int *block, void *function, void *shared_for, size_t shared, int most);
} driver;

static bool open_driver(kk_status *status) {
  static const kk_symbol symbols[] = {
      {"cuLibraryLoadData", &driver.load},
      {"cuLibraryUnload", &driver.unload},
      {"cuLibraryGetModule", &driver.module},
      {"cuLibraryGetKernel", &driver.kernel},
      {"cuLibraryGetKernelCount", &driver.kernel_count},
      {"cuLibraryEnumerateKernels", &driver.kernels},
      {"cuKernelGetName", &driver.kernel_name},
      {"cuKernelGetFunction", &driver.function},
      {"cuLibraryGetGlobal", &driver.global},
      {"cuLibraryGetManaged", &driver.managed},
      {"cuLibraryGetUnifiedFunction", &driver.unified_function},
      {"cuFuncGetParamInfo", &driver.parameter},
      {"cuFuncGetAttribute", &driver.attribute},
      {"cuFuncSetAttribute", &driver.set_attribute},
      {"cuOccupancyMaxPotentialBlockSize", &driver.suggest},
      {NULL, NULL},
  };
  static kk_library library;
  return kk_library_require(&library, "libcuda.so.1", symbols, status) ||
         kk_fail(status, KK_FAILED, "libraries need a driver for CUDA 12.4 or later");
}

static bool check_with_log(int error, const kk_link_options *link, kk_status *status) {
  if (kk_cuda_check(error, status))
    return true;
  const size_t length = strlen(status->message);
  if (link->log[0])
    snprintf(status->message + length, sizeof status->message - length, "\n%s", link->log);
  return false;
}

bool kk_cuda_load_library(const void *image, bool preserved, kk_link_options *link, void **library,
                          kk_status *status) {
  // NOLINTBEGIN(performance-no-int-to-ptr): the driver takes numbers as pointers
  link->names[link->count] = JIT_ERROR_LOG;
  link->values[link->count++] = link->log;
  link->names[link->count] = JIT_ERROR_LOG_SIZE;
  link->values[link->count++] = (void *)(sizeof link->log - 1);
  int name = LIBRARY_IS_PRESERVED;
  void *value = (void *)1;
  // NOLINTEND(performance-no-int-to-ptr)
  return open_driver(status) &&
         check_with_log(driver.load(library, image, link->names, link->values,
                                    (unsigned)link->count, &name, &value, preserved),
                        link, status);
}

bool kk_cuda_unload_library(void *library, kk_status *status) {
  return kk_cuda_check(kk_cuda.synchronize(), status) &&
         kk_cuda_check(driver.unload(library), status);
}

bool kk_cuda_library_module(void *library, const kk_link_options *link, void **module,
                            kk_status *status) {
  return open_driver(status) && check_with_log(driver.module(module, library), link, status);
}

// "_Z4axpyPd" is axpy's.
static bool is_mangled_from(const char *mangled, const char *name) {
  char *rest = NULL;
  return strncmp(mangled, "_Z", 2) == 0 && strtoul(mangled + 2, &rest, 10) == strlen(name) &&
         name[0] && strncmp(rest, name, strlen(name)) == 0;
}

static bool find_mangled(void *library, const char *name, void **kernel, kk_status *status) {
  unsigned count = 0, matches = 0;
  char names[600] = "";
  driver.kernel_count(&count, library);
  void **kernels = calloc(count + 1, sizeof *kernels);
  if (!kernels || driver.kernels(kernels, count, library) != 0)
    count = 0;
  for (unsigned i = 0; i < count; i++) {
    const char *mangled = "";
    driver.kernel_name(&mangled, kernels[i]);
    const size_t length = strlen(names);
    snprintf(names + length, sizeof names - length, "%s%s", i ? ", " : "", mangled);
    if (is_mangled_from(mangled, name)) {
      *kernel = kernels[i];
      matches++;
    }
  }
  free(kernels);
  return matches == 1 ||
         kk_fail(status, KK_INVALID, "the library has %s named '%.200s' (it has %s)",
                 matches ? "several kernels" : "no kernel", name, count ? names : "none");
}

bool kk_cuda_find_kernel(void *library, const char *name, void **function, kk_status *status) {
  void *kernel = NULL;
  const int error = name[0] ? driver.kernel(&kernel, library, name) : KK_CUDA_NOT_FOUND;
  return (error == KK_CUDA_NOT_FOUND ? find_mangled(library, name, &kernel, status)
                                     : kk_cuda_check(error, status)) &&
         kk_cuda_check(driver.function(function, kernel), status);
}

bool kk_cuda_find_variable(void *library, const char *name, bool managed, void **data,
                           size_t *bytes, kk_status *status) {
  const int error = (managed ? driver.managed : driver.global)(data, bytes, library, name);
  if (error == KK_CUDA_NOT_FOUND || error == KK_CUDA_INVALID_VALUE)
    return kk_fail(status, KK_INVALID, "the library has no %s variable named '%.200s'",
                   managed ? "__managed__" : "__device__ or __constant__", name);
  return kk_cuda_check(error, status);
}

void *kk_cuda_find_unified_function(void *library, const char *name) {
  void *address = NULL;
  return driver.unified_function(&address, library, name) == 0 ? address : NULL;
}

size_t kk_cuda_parameter_size(void *function, int index) {
  size_t offset = 0, size = 0;
  return driver.parameter(function, (size_t)index, &offset, &size) == 0 ? size : 0;
}

bool kk_cuda_function_limits(void *function, kk_function_limits *limits, kk_status *status) {
  return kk_cuda_check(driver.attribute(&limits->most_threads, MOST_THREADS, function), status) &&
         kk_cuda_check(driver.attribute(&limits->static_shared, STATIC_SHARED, function), status);
}

// Never lowers it: another handle on this kernel may have raised it.
bool kk_cuda_allow_shared(void *function, int bytes, kk_status *status) {
  int allowed = 0;
  return kk_cuda_check(driver.attribute(&allowed, MOST_DYNAMIC_SHARED, function), status) &&
         (bytes <= allowed ||
          kk_cuda_check(driver.set_attribute(function, MOST_DYNAMIC_SHARED, bytes), status));
}

bool kk_cuda_suggest_block(void *function, size_t shared, int most, int *block, int *grid,
                           kk_status *status) {
  return kk_cuda_check(driver.suggest(grid, block, function, NULL, shared, most), status);
}
