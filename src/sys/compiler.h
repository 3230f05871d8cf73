// Turns a kernel's source into a loaded kernel, through the cache on disk.
#ifndef KK_SYS_COMPILER_H
#define KK_SYS_COMPILER_H

#include "core/status.h"
#include "sys/bytes.h"

// Function pointers on the CPU, CUfunctions on the GPU. They stay loaded for good.
typedef struct {
  void *kernel;
  void *finish; // joins a reduction's partial results
} kk_code_handles;

typedef struct {
  const char *source;
  bool fused;       // may fuse multiplications with additions
  int architecture; // for a GPU
  int cuda_version;
} kk_compilation;

// With KK_CC, else cc.
bool kk_compile_for_cpu(const kk_compilation *job, kk_code_handles *code, kk_status *status);

// With NVRTC. The GPU's context must be current.
bool kk_compile_for_cuda(const kk_compilation *job, kk_code_handles *code, kk_status *status);

#endif
