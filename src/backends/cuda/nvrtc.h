// NVRTC, which is opened on first use.
#ifndef KK_BACKENDS_CUDA_NVRTC_H
#define KK_BACKENDS_CUDA_NVRTC_H

#include "device/launch.h"
#include "sys/bytes.h"

bool kk_nvrtc_present(kk_status *status);

// A kernel from lua/kokkos/jit, through the cache on disk. `data` is NULL on failure.
kk_bytes kk_nvrtc_build(const kk_compilation *job, int architecture, int cuda_version,
                        kk_status *status);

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
