#include "backends/cuda/user_library.h"

#include "backends/cuda/image.h"
#include "backends/cuda/nvrtc.h"
#include "backends/cuda/session.h"
#include "backends/cuda/toolkit.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A variable named so holds a function's address.
#define ADDRESS_PREFIX "kk_address_of_"

void kk_gpu_library_release(kk_gpu_library *library) {
  if (atomic_fetch_sub(&library->references, 1) != 1)
    return;
  // This fails only when the GPU is lost.
  kk_status ignored;
  const kk_call call = {.space = KK_CUDA, .status = &ignored};
  if (library->handle && !library->borrowed)
    (void)KK_ON_DEVICE(&call, kk_cuda_unload_library(library->handle, &ignored));
  free(library->preserved);
  free(library);
}

static kk_gpu_library *new_library(kk_status *status) {
  kk_gpu_library *library = calloc(1, sizeof *library);
  if (library)
    library->references = 1;
  else
    kk_fail(status, KK_NO_MEMORY, "out of memory");
  return library;
}

static kk_gpu_library *complete(const kk_call *call, bool loaded, kk_gpu_library *library) {
  if (loaded && KK_ON_DEVICE(call, kk_cuda_library_module(library->handle, &library->link,
                                                          &library->module, call->status)))
    return library;
  kk_gpu_library_release(library);
  return NULL;
}

kk_gpu_library *kk_gpu_library_load(const kk_call *call, const char *image, size_t size,
                                    const kk_link_options *link, bool preserve) {
  const char *start = kk_cuda_image_check(image, size, call->status);
  kk_gpu_library *library = start ? new_library(call->status) : NULL;
  if (!library)
    return NULL;
  library->link = *link;
  size -= (size_t)(start - image);
  if (preserve && (library->preserved = malloc(size + 1)))
    start = memcpy(library->preserved, start, size + 1);
  return complete(call,
                  KK_ON_DEVICE(call, kk_cuda_load_library(start, library->preserved, &library->link,
                                                          &library->handle, call->status)),
                  library);
}

kk_gpu_library *kk_gpu_library_borrow(const kk_call *call, void *handle) {
  kk_gpu_library *library = new_library(call->status);
  if (!library)
    return NULL;
  library->handle = handle;
  library->borrowed = true;
  return complete(call, true, library);
}

static char *text_with_addresses(const kk_gpu_source *source) {
  char *text = NULL;
  size_t size = 0;
  FILE *out = open_memstream(&text, &size);
  if (!out)
    return NULL;
  fprintf(out, "%s\n\n", source->source);
  for (int i = 0; i < source->function_count; i++)
    fprintf(out, "__device__ auto " ADDRESS_PREFIX "%s = &%s;\n", source->functions[i],
            source->functions[i]);
  fclose(out);
  return text;
}

static bool names_architecture(const kk_gpu_source *source) {
  for (int i = 0; i < source->option_count; i++)
    if (strncmp(source->options[i], "-arch", 5) == 0 ||
        strncmp(source->options[i], "--gpu-architecture", 18) == 0)
      return true;
  return false;
}

kk_gpu_library *kk_gpu_library_compile(const kk_call *call, const kk_gpu_source *source,
                                       const kk_link_options *link) {
  if (!kk_device_start(KK_CUDA, call->status))
    return NULL;
  static const char *const header_folders[KK_ADDED_OPTIONS - 1] = {
      "include", "include/cccl", KK_TOOLKIT_TARGET "/include", KK_TOOLKIT_TARGET "/include/cccl"};
  char headers[KK_ADDED_OPTIONS - 1][PATH_MAX];
  // Link options need PTX, for the driver to compile.
  const kk_phrase architecture =
      kk_nvrtc_target(kk_cuda_current()->gpu.architecture, link->count > 0);
  char *text = text_with_addresses(source);
  kk_nvrtc_job job = {text, source->options, source->option_count};
  for (int i = 0; i < KK_ADDED_OPTIONS - 1; i++) {
    snprintf(headers[i], PATH_MAX, "-I%s/%s", kk_toolkit_folder(), header_folders[i]);
    source->options[job.option_count++] = headers[i];
  }
  if (!names_architecture(source))
    source->options[job.option_count++] = architecture.text;
  kk_bytes image = {NULL, 0};
  if (text)
    image = kk_nvrtc_compile(&job, source->log, call->status);
  else
    kk_fail(call->status, KK_NO_MEMORY, "out of memory");
  kk_gpu_library *library =
      image.data ? kk_gpu_library_load(call, image.data, image.size, link, false) : NULL;
  free(image.data);
  free(text);
  return library;
}

static void let_go(kk_buffer *buffer) { kk_gpu_library_release(buffer->context); }

kk_buffer *kk_gpu_library_variable(const kk_call *call, kk_gpu_library *library, const char *name,
                                   bool managed) {
  void *data = NULL;
  size_t bytes = 0;
  const bool found = KK_ON_DEVICE(
      call, kk_cuda_find_variable(library->handle, name, managed, &data, &bytes, call->status));
  kk_buffer *buffer = found ? kk_buffer_borrow(call, data, bytes, name) : NULL;
  if (buffer) {
    library->references++;
    buffer->deleter = let_go;
    buffer->context = library;
  }
  return buffer;
}

static bool find_function(const kk_call *call, void *library, const char *name, void **address) {
  char variable[1024];
  void *data = NULL;
  size_t bytes = 0;
  snprintf(variable, sizeof variable, ADDRESS_PREFIX "%s", name);
  *address = kk_cuda_find_unified_function(library, name);
  if (*address)
    return true;
  if (kk_cuda_find_variable(library, variable, false, &data, &bytes, call->status) &&
      bytes == sizeof *address)
    return KK_DEVICE(call, transfer, address, data, bytes);
  return call->status->code != KK_GPU_LOST &&
         kk_fail(call->status, KK_INVALID,
                 "the library has no unified function named '%.100s', and neither nvcc nor NVRTC "
                 "makes one by itself: pass {functions = {\"%.100s\"}} to kk.cuda.compile, or add "
                 "to the source: __device__ auto " ADDRESS_PREFIX "%.100s = &%.100s;",
                 name, name, name, name);
}

bool kk_gpu_library_function(const kk_call *call, const kk_gpu_library *library, const char *name,
                             void **address) {
  return KK_ON_DEVICE(call, find_function(call, library->handle, name, address));
}
