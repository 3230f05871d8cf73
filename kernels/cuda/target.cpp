// Starts the CUDA engine's Kokkos; GPU memory; waiting, and stopping a kernel that is running.
#include "entries.hpp"
#include "kokkos_version.hpp"
#include "launch.hpp"

#include <chrono>
#include <thread>

// Some packagings of the toolkit have NVTX apart. It only labels launches for Nsight.
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define KK_HAS_NVTX
#endif

namespace kk {
namespace {

struct {
  const Kokkos::Cuda *instance;
  cudaStream_t stream;      // at first the default one
  cudaStream_t side_stream; // overtakes running kernels
  int multiprocessors;
  bool has_tools; // asking Kokkos compares all their callbacks
  void *mailbox;
  int *stop_flag;
  int *one; // pinned, so that a copy engine can raise the flag while every multiprocessor is busy
} gpu;

void allocate(const Call &, size_t bytes, void **data) {
  const cudaError_t result = cudaMalloc(data, bytes);
  if (result != cudaErrorMemoryAllocation)
    return check(result);
  size_t spare = 0, total = 0;
  cudaGetLastError();
  check(cudaMemGetInfo(&spare, &total));
  throw Failure{KK_NO_MEMORY, "out of memory: " + std::to_string(bytes >> 20) +
                                  " MiB are needed, and the GPU has " +
                                  std::to_string(spare >> 20) + " MiB to spare"};
}

void deallocate(const Call &, void *data) { check(cudaFree(data)); }

void transfer(const Call &call, void *to, const void *from, size_t bytes) {
  constexpr size_t piece = 256 << 20;
  for (size_t done = 0; done < bytes; done += piece) {
    check(cudaMemcpyAsync(static_cast<char *>(to) + done, static_cast<const char *>(from) + done,
                          lesser(piece, bytes - done), cudaMemcpyDefault, stream_of(call)));
    finish(call);
  }
}

void check_pointer(const Call &, const void *pointer) {
  cudaPointerAttributes about{};
  check(cudaPointerGetAttributes(&about, pointer));
  if (about.type == cudaMemoryTypeUnregistered)
    throw Failure{KK_INVALID, "the pointer is not GPU memory: for host memory, pass "
                              "{space = \"openmp\"}"};
}

void fence(const Call &call) { check(cudaStreamSynchronize(stream_of(call))); }

void use_stream(void *stream) {
  gpu.stream = static_cast<cudaStream_t>(stream);
  redirect(*gpu.instance, gpu.stream);
}

void mark(const char *label, uint64_t *region) noexcept try {
#ifdef KK_HAS_NVTX
  label ? nvtxRangePushA(label) : nvtxRangePop();
#endif
  if (!gpu.has_tools)
    return;
  if (label)
    Kokkos::Tools::beginParallelFor(label, 0, region);
  else
    Kokkos::Tools::endParallelFor(*region);
} catch (...) {
  return;
}

void send_held() {
  kk_status status;
  if (!services->send_held(&status))
    throw Failure{status.code, status.message};
}

[[noreturn]] void stop_running_kernels() {
  check(cudaMemcpyAsync(gpu.stop_flag, gpu.one, sizeof(int), cudaMemcpyHostToDevice,
                        gpu.side_stream));
  check(cudaStreamSynchronize(gpu.side_stream));
  check(cudaMemsetAsync(gpu.stop_flag, 0, sizeof(int), stream()));
  check(cudaStreamSynchronize(stream()));
  throw Failure{KK_INTERRUPTED, "interrupted"};
}

} // namespace

void check(cudaError_t result) {
  if (result == cudaSuccess)
    return;
  cudaGetLastError();
  throw Failure{result == cudaErrorMemoryAllocation ? KK_NO_MEMORY : KK_FAILED,
                std::string("CUDA: ") + cudaGetErrorString(result)};
}

cudaStream_t stream() {
  send_held();
  return gpu.stream;
}

const Kokkos::Cuda &instance() {
  send_held();
  return *gpu.instance;
}

void detail::launch(const Call &call, const char *label, const void *kernel,
                    cudaFunction_t &function, const kk_launch_grid &grid, const void *body,
                    size_t bytes) {
  if (!function)
    check(cudaGetFuncBySymbol(&function, kernel));
  uint64_t region = 0;
  mark(label, &region);
  const bool launched =
      services->launch(&call, function, &grid, call.stream ? call.stream : gpu.stream, body, bytes);
  mark(nullptr, &region);
  if (!launched)
    throw Reported{};
}

int multiprocessors() { return gpu.multiprocessors; }
void *mailbox() { return gpu.mailbox; }

Stop::Stop(const Call &) : flag_(gpu.stop_flag) {}

// Spins while the wait is short enough for a sleep's lateness to show.
void finish(const Call &call) {
  using namespace std::chrono;
  const auto started = steady_clock::now();
  for (;;) {
    const cudaError_t state = cudaStreamQuery(stream_of(call));
    if (state != cudaErrorNotReady)
      check(state);
    if (kk_cancelled(&call))
      stop_running_kernels();
    if (state == cudaSuccess)
      return;
    if (steady_clock::now() - started > 50ms) {
      kk_report(&call, 0, 1);
      std::this_thread::sleep_for(200us);
    }
  }
}

void copy_bytes(const Call &call, void *to, const void *from, int64_t bytes) {
  check(cudaMemcpyAsync(to, from, static_cast<size_t>(bytes), cudaMemcpyDefault, stream_of(call)));
}

void fill_bytes(const Call &call, void *to, uint8_t value, int64_t bytes) {
  check(cudaMemsetAsync(to, value, static_cast<size_t>(bytes), stream_of(call)));
}

void start_target(kk_settings &settings) {
  // Our own allocations come first: where they fail with an error, Kokkos's would abort.
  check(cudaSetDevice(settings.device));
  check(cudaMalloc(&gpu.stop_flag, sizeof(int)));
  check(cudaMemset(gpu.stop_flag, 0, sizeof(int)));
  check(cudaMallocHost(&gpu.mailbox, mailbox_bytes));
  check(cudaMallocHost(&gpu.one, sizeof(int)));
  *gpu.one = 1;
  check(cudaStreamCreateWithFlags(&gpu.side_stream, cudaStreamNonBlocking));
  check(cudaDeviceGetAttribute(&gpu.multiprocessors, cudaDevAttrMultiProcessorCount,
                               settings.device));

  // Kokkos 3 changes this for the whole context, which the host may share.
  cudaFuncCache cache_preference{};
  check(cudaDeviceGetCacheConfig(&cache_preference));
  initialize_kokkos(1, settings.device);
  check(cudaDeviceSetCacheConfig(cache_preference));
  gpu.has_tools = Kokkos::Tools::profileLibraryLoaded();
  // From Kokkos 4 on, the default instance has a stream of its own.
  gpu.instance = Kokkos::Cuda().cuda_stream() ? new Kokkos::Cuda(stream()) : new Kokkos::Cuda();
  check(cudaDeviceSynchronize());
}

std::string describe_target() {
  return "CUDA runtime: " + std::to_string(CUDART_VERSION / 1000) + "." +
         std::to_string(CUDART_VERSION % 1000 / 10);
}

void add_target_entries(kk_engine &table) {
  // nvcc lists them as 900 for sm_90.
  static int architectures[] = {__CUDA_ARCH_LIST__, 0};
  for (int &architecture : architectures)
    architecture /= 10;
  static const kk_gpu_engine entries = {
      architectures,       CUDART_VERSION,    guarded<allocate>,
      guarded<deallocate>, guarded<transfer>, guarded<check_pointer>,
      guarded<fence>,      use_stream,        mark};
  table.gpu = &entries;
}

} // namespace kk

// Kokkos 3 asks for the most shared memory for every team kernel, which leaves an eighth of the L1
// cache. With no preference, the driver gives a kernel what it declares.
extern "C" cudaError_t __wrap_cudaFuncSetCacheConfig(const void *, cudaFuncCache) {
  return cudaSuccess;
}

// From 3.7 on, Kokkos aborts when a call reports an earlier kernel's fault. The linker sends its
// calls of cuda_internal_error_abort here instead.
extern "C" void
__wrap__ZN6Kokkos4Impl25cuda_internal_error_abortE9cudaErrorPKcS3_i(cudaError_t error, const char *,
                                                                    const char *, int) {
  kk::check(error);
}
