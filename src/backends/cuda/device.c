#include "backends/cuda/device.h"

#include "backends/cuda/chains.h"
#include "backends/cuda/cublas.h"
#include "backends/cuda/cufft.h"
#include "backends/cuda/cusolver.h"
#include "backends/cuda/cusparse.h"
#include "backends/cuda/launch.h"
#include "backends/cuda/nvrtc.h"
#include "backends/cuda/report.h"
#include "backends/cuda/session.h"
#include "backends/cuda/stream.h"
#include "sys/library.h"

#include <dlpack/dlpack.h>

static bool find_number(int *number, kk_status *status) {
  if (!kk_device_usable(KK_CUDA, status))
    return false;
  kk_lock_devices();
  *number = kk_cuda_current()->device;
  kk_unlock_devices();
  return true;
}

static const kk_gpu_engine *gpu(void) { return kk_cuda_current()->engine->gpu; }

static bool fence(const kk_call *call) { return gpu()->fence(call); }

static size_t capacity(void) { return kk_cuda_current()->gpu.memory; }
static size_t most_kept_bytes(void) { return capacity() / 4; }

// Whole words, since an atomic operation on a narrower element works on the word around it.
static bool allocate(const kk_call *call, kk_block *block) {
  return gpu()->allocate(call, (block->capacity + 3) / 4 * 4, &block->data);
}

static bool deallocate(const kk_call *call, const kk_block *block) {
  return gpu()->deallocate(call, block->data);
}

static bool transfer(const kk_call *call, void *to, const void *from, size_t bytes) {
  return gpu()->transfer(call, to, from, bytes);
}

// The driver takes a copy of memory that is not pinned before it returns.
static bool send(const kk_call *call, void *to, const void *from, size_t bytes) {
  return kk_cuda_send_held(call->status) &&
         kk_cuda_check(kk_cuda.send(to, from, bytes, kk_cuda_stream()), call->status);
}

static bool check_pointer(const kk_call *call, const void *pointer) {
  return gpu()->check_pointer(call, pointer);
}

static char *stage(void) {
  static void *pinned;
  kk_status ignored;
  if (!pinned && !kk_cuda_allocate_mapped(2 * (size_t)KK_STAGE_BYTES, &pinned, &ignored))
    pinned = NULL;
  return pinned;
}

// CUDA packs smaller allocations into shared blocks, and exports a whole block at a time.
static bool create_shared(const kk_call *call, size_t bytes, void **data, kk_share_handle *handle) {
  enum { BLOCK_BYTES = 2 << 20 };
  kk_array all = {NULL, KK_UINT8, 1, {((int64_t)bytes / BLOCK_BYTES + 1) * BLOCK_BYTES}, {1}};
  if (!gpu()->allocate(call, (size_t)all.shape[0], &all.data)) {
    kk_pool_trim(KK_CUDA_MEMORY);
    if (!gpu()->allocate(call, (size_t)all.shape[0], &all.data))
      return false;
  }
  *data = all.data;
  return KK_ENGINE(call, fill, &all, (kk_element){0}) &&
         kk_cuda_export_memory(all.data, handle, call->status);
}

static bool open_shared(const kk_call *call, const kk_share_handle *handle, void **data,
                        size_t *bytes) {
  return kk_cuda_import_memory(handle, data, bytes, call->status);
}

static bool close_shared(const kk_call *call, void *data, bool was_created_here) {
  return was_created_here ? gpu()->deallocate(call, data)
                          : kk_cuda_close_imported(data, call->status);
}

static bool vacate(const kk_call *call, void *stream) {
  return kk_cuda_vacate(stream, call->status);
}

static const kk_device_model *model(void) {
  static const kk_device_model gpu = {.launch_seconds = 4e-6,
                                      .byte_seconds = 5e-13,
                                      .costly_weight = 8,
                                      .team = 32,
                                      .can_exchange = true,
                                      .vector_bytes = 16,
                                      .threads = 1 << 19};
  return &gpu;
}

static bool driver_present(kk_status *status) {
  return kk_library_open("libcuda.so.1", &(kk_symbol){NULL, NULL}, status) ||
         kk_fail(status, KK_FAILED, "cannot load libcuda.so.1: install nvidia-driver");
}

static bool engine_present(kk_status *status) {
  return kk_plugin_exists("engine_cuda.so") ||
         kk_fail(status, KK_FAILED, "install the CUDA toolkit, and run scripts/setup --cuda");
}

static const kk_optional_part parts[] = {
    {"CUDA driver", "the cuda space", driver_present},
    {"CUDA engine", "the cuda space", engine_present},
    {"NVRTC", "Lua kernels on the GPU, kk.cuda.compile", kk_nvrtc_present},
    {"cuBLAS", "kk.dot, kk.matmul on the GPU", kk_cublas_present},
    {"cuSPARSE", "sparse products on the GPU", kk_cusparse_present},
    {"cuSOLVER", "kk.linalg on the GPU", kk_cusolver_present},
    {"cuFFT", "kk.fft on the GPU", kk_cufft_present},
    {"NVML", "a GPU's free memory and use", kk_nvml_present},
    {NULL, NULL, NULL},
};

const kk_device kk_cuda_device = {
    .parts = parts,
    .target = "cuda",
    .title = "CUDA engine",
    .dlpack_type = kDLCUDA,
    .is_usable = kk_cuda_is_usable,
    .start = kk_cuda_start,
    .summarize = kk_cuda_summarize,
    .survives_fork = kk_cuda_survives_fork,
    .find_number = find_number,
    .enter = kk_cuda_enter,
    .leave = kk_cuda_leave,
    .push_context = kk_cuda_push_context,
    .pop_context = kk_cuda_pop_context,
    .fence = fence,
    .vacate = vacate,
    .most_kept_bytes = most_kept_bytes,
    .capacity = capacity,
    .allocate = allocate,
    .deallocate = deallocate,
    .transfer = transfer,
    .check_pointer = check_pointer,
    .send = send,
    .stage = stage,
    .create_shared = create_shared,
    .open_shared = open_shared,
    .close_shared = close_shared,
    .load = kk_cuda_load,
    .unload = kk_cuda_unload,
    .launch = kk_cuda_launch,
    .choose_team = kk_team_on_gpu,
    .most_copied = 4096,
    .may_have_failed = kk_cuda_may_have_failed,
    .take_failure = kk_cuda_take_failure,
    .close_failure_box = kk_cuda_close_failure_box,
    .model = model,
    .multiply = kk_cublas_multiply,
    .dot = kk_cublas_dot,
    .multiply_sparse = kk_cusparse_multiply,
    .decompose = kk_cusolver_decompose,
    .transform = kk_cufft_transform,
};
