#include "sys/compiler.h"

#include "sys/cuda_driver.h"
#include "sys/kernel_cache.h"
#include "sys/library.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  int (*create)(void **program, const char *source, const char *name, int headers,
                const char *const *header_texts, const char *const *header_names);
  int (*compile)(void *program, int count, const char *const *options);
  int (*log_size)(void *program, size_t *size);
  int (*log)(void *program, char *text);
  int (*binary_size)(void *program, size_t *size);
  int (*binary)(void *program, char *bytes);
  int (*destroy)(void **program);
} nvrtc_functions;

static bool open_nvrtc(int major, nvrtc_functions *nvrtc, kk_status *status) {
  const kk_symbol symbols[] = {
      {"nvrtcCreateProgram", &nvrtc->create},       {"nvrtcCompileProgram", &nvrtc->compile},
      {"nvrtcGetProgramLogSize", &nvrtc->log_size}, {"nvrtcGetProgramLog", &nvrtc->log},
      {"nvrtcGetCUBINSize", &nvrtc->binary_size},   {"nvrtcGetCUBIN", &nvrtc->binary},
      {"nvrtcDestroyProgram", &nvrtc->destroy},     {NULL, NULL},
  };
  const char *home = getenv("CUDA_HOME");
  char name[32], path[PATH_MAX];
  snprintf(name, sizeof name, "libnvrtc.so.%d", major);
  snprintf(path, sizeof path, "%s/lib64/%s", home ? home : "/usr/local/cuda", name);
  return kk_library_open(name, symbols, status) || kk_library_open(path, symbols, status) ||
         kk_fail(status, KK_FAILED,
                 "kernels on cuda need %s, from the CUDA toolkit: install it, or set CUDA_HOME",
                 name);
}

static kk_bytes take_output(void *program, int (*measure)(void *, size_t *),
                            int (*fetch)(void *, char *)) {
  kk_bytes output = {NULL, 0};
  if (measure(program, &output.size) == 0)
    output.data = calloc(output.size + 1, 1);
  if (output.data)
    fetch(program, output.data);
  return output;
}

static kk_bytes compile(const kk_compilation *job, kk_status *status) {
  kk_bytes binary = {NULL, 0};
  nvrtc_functions nvrtc;
  void *program = NULL;
  if (!open_nvrtc(job->cuda_version / 1000, &nvrtc, status))
    return binary;
  char architecture[32];
  snprintf(architecture, sizeof architecture, "-arch=sm_%d", job->architecture);
  const char *const options[] = {architecture, job->fused ? "--fmad=true" : "--fmad=false", "-w"};
  if (nvrtc.create(&program, job->source, "kernel.cu", 0, NULL, NULL) == 0 &&
      nvrtc.compile(program, sizeof options / sizeof *options, options) == 0)
    binary = take_output(program, nvrtc.binary_size, nvrtc.binary);
  if (!binary.data) {
    const kk_bytes log = take_output(program, nvrtc.log_size, nvrtc.log);
    kk_fail(status, KK_FAILED, "NVRTC failed: %.900s", log.data ? log.data : "out of memory");
    free(log.data);
  }
  nvrtc.destroy(&program);
  return binary;
}

// The key has the toolkit's version as we were built with it: asking NVRTC would mean loading it,
// which takes longer than all the rest of a warm start.
bool kk_compile_for_cuda(const kk_compilation *job, kk_code_handles *code, kk_status *status) {
  char *key = NULL;
  if (asprintf(&key, "nvrtc %d sm_%d %d\n%s", job->cuda_version, job->architecture, job->fused,
               job->source) < 0)
    return kk_fail(status, KK_NO_MEMORY, "out of memory");
  kk_bytes binary = kk_cache_find(key);
  if (!binary.data) {
    binary = compile(job, status);
    if (binary.data)
      kk_cache_store(key, binary);
  }
  void *module = NULL;
  const bool loaded = binary.data && kk_cuda_load_module(binary.data, &module, status);
  if (loaded)
    *code = (kk_code_handles){kk_cuda_function(module, "kk_kernel"),
                              kk_cuda_function(module, "kk_finish")};
  free(binary.data);
  free(key);
  return loaded;
}
