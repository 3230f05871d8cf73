#include "runtime/backends.h"

#include "backends/cpu/device.h"
#include "backends/cpu/session.h"
#include "backends/cuda/device.h"
#include "backends/cuda/session.h"
#include "backends/opencl/device.h"

#include <dlpack/dlpack.h>

__attribute__((constructor)) static void list_backends(void) {
  kk_devices[KK_HOST_MEMORY] = &kk_cpu_device;
  kk_devices[KK_CUDA_MEMORY] = &kk_cuda_device;
  kk_devices[KK_OPENCL_MEMORY] = &kk_opencl_device;
}

static bool choose(kk_settings wanted, kk_status *status) {
  const int threads = kk_cpu_threads, device = kk_cuda_chosen();
  if (wanted.threads != KK_UNCHOSEN && threads > 0 && wanted.threads != threads)
    return kk_fail(status, KK_INVALID,
                   "threads=%d conflicts with the %d that this process already uses",
                   wanted.threads, threads);
  if (wanted.device != KK_UNCHOSEN && device >= 0 && wanted.device != device)
    return kk_fail(status, KK_INVALID,
                   "device=%d conflicts with GPU %d, which this process already uses",
                   wanted.device, device);
  if (wanted.device != KK_UNCHOSEN && !kk_cuda_choose(wanted.device, status))
    return false;
  if (wanted.threads != KK_UNCHOSEN)
    kk_cpu_threads = wanted.threads;
  return true;
}

bool kk_runtime_choose(kk_settings wanted, kk_status *status) {
  kk_lock_devices();
  const bool chosen = choose(wanted, status);
  kk_unlock_devices();
  return chosen;
}

int kk_runtime_threads(void) { return kk_cpu_threads; }

kk_space kk_runtime_best_space(void) {
  kk_status why_not;
  return kk_device_usable(KK_CUDA, &why_not) ? KK_CUDA : KK_OPENMP;
}

kk_space kk_runtime_space_of(int dlpack_type) {
  if (dlpack_type == kDLCPU || dlpack_type == kDLCUDAHost)
    return KK_OPENMP;
  return dlpack_type == kDLCUDA || dlpack_type == kDLCUDAManaged ? KK_CUDA : KK_SPACE_COUNT;
}
