// Turns a kernel's source into a loaded kernel, through the cache on disk.
#ifndef KK_SYS_COMPILER_H
#define KK_SYS_COMPILER_H

#include "core/engine.h"
#include "sys/bytes.h"

// Function pointers on the CPU, CUfunctions on the GPU. They stay loaded for good.
typedef struct {
  void *kernel;
  void *finish; // joins a reduction's partial results
} kk_code_handles;

// For the CPU. Unrolling compiles a quarter longer, which light kernels do not repay. For a large
// kernel, the usual effort would take minutes.
typedef enum { KK_USUAL_EFFORT, KK_UNROLLED, KK_LOW_EFFORT } kk_effort;

typedef struct {
  const char *source;
  bool fused; // may fuse multiplications with additions
  kk_effort effort;
  int architecture; // for a GPU
  int cuda_version;
} kk_compilation;

bool kk_c_compiler_present(kk_status *status);
bool kk_nvrtc_present(kk_status *status);

// With KK_CC, else cc, which is stopped if the call is cancelled.
bool kk_compile_for_cpu(const kk_call *call, const kk_compilation *job, kk_code_handles *code);

// With NVRTC. The GPU's context must be current.
bool kk_compile_for_cuda(const kk_compilation *job, kk_code_handles *code, kk_status *status);

// The option that names the GPU's architecture. An NVRTC that is older than the GPU makes PTX for
// the newest that it knows, which the driver then compiles.
kk_phrase kk_nvrtc_target(int architecture, bool wants_ptx);

typedef struct {
  const char *source;
  const char *const *options;
  int option_count;
} kk_nvrtc_job;

// Gives a cubin, or PTX if the options name a virtual architecture. When the source is at fault,
// `log` has the whole of what NVRTC said, for the caller to free.
kk_bytes kk_nvrtc_compile(const kk_nvrtc_job *job, char **log, kk_status *status);

#endif
