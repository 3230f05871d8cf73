// Starts the CPU engine's Kokkos, and hands it work.
#include "cpu/simd/kernels.hpp"
#include "entries.hpp"
#include "kokkos_version.hpp"
#include "launch.hpp"

#include <cstring>
#include <exception>
#include <omp.h>

namespace kk {
namespace {

int thread_count = 1;

struct Launch {
  const Call &call;
  const char *label;
  int64_t tasks;
  void (*task)(const void *body, int64_t index);
  const void *body;
  std::exception_ptr failure;
  mutable int64_t done = 0;

  static void run_one(const void *self, int64_t index) {
    const auto &launch = *static_cast<const Launch *>(self);
    if (!kk_cancelled(&launch.call))
      launch.task(launch.body, index);
    if (launch.call.watcher.report)
      kk_report(&launch.call, __atomic_add_fetch(&launch.done, 1, __ATOMIC_RELAXED), launch.tasks);
  }

  template <class Space> void run() const {
    using Policy =
        Kokkos::RangePolicy<Space, Kokkos::IndexType<int64_t>, Kokkos::Schedule<Kokkos::Dynamic>>;
    Kokkos::parallel_for(label, Policy(0, tasks, Kokkos::ChunkSize(1)),
                         [this](int64_t index) { run_one(this, index); });
  }
};

void run_on_openmp(void *context) noexcept {
  auto &launch = *static_cast<Launch *>(context);
  try {
    launch.run<Kokkos::OpenMP>();
  } catch (...) {
    launch.failure = std::current_exception();
  }
}

// False, with nothing run, in a forked child.
bool run_on_threads(Launch &launch) noexcept {
  return services->run_on_team(launch.tasks, Launch::run_one, &launch) ||
         services->run_on_owner(run_on_openmp, &launch);
}

// This loop never ends, so from here on a fence of all of Kokkos would not either.
void lend_threads(void (*help)(int member)) noexcept {
  using Policy = Kokkos::RangePolicy<Kokkos::OpenMP, Kokkos::IndexType<int>>;
  Kokkos::parallel_for("kk.team", Policy(0, thread_count, Kokkos::ChunkSize(1)),
                       [help](int member) { help(member); });
}

void run_chunk(const void *context, int64_t index) {
  const auto &job = *static_cast<const kk_compiled_job *>(context);
  if (!__atomic_load_n(job.failed, __ATOMIC_RELAXED))
    job.kernel(job.slots, index * job.grain, lesser(job.count, (index + 1) * job.grain),
               job.partials ? job.partials + index * job.partial_slots : nullptr);
}

void run_compiled(const Call &call, const kk_compiled_job *job) {
  run_tasks(call, job->label, divide_up(job->count, job->grain), run_chunk, job);
}

} // namespace

void run_tasks(const Call &call, const char *label, int64_t tasks,
               void (*task)(const void *body, int64_t index), const void *body) {
  Launch launch{call, label, tasks, task, body, nullptr};
  const bool shared = call.space == KK_OPENMP && thread_count > 1 && tasks > 1;
  // Going through Kokkos takes longer than a small task does, and only its tools would notice.
  if (tasks == 1 && !Kokkos::Tools::profileLibraryLoaded())
    task(body, 0);
  else if (!shared || !run_on_threads(launch))
    launch.run<Kokkos::Serial>();
  if (launch.failure)
    std::rethrow_exception(launch.failure);
  if (kk_cancelled(&call))
    throw Failure{KK_INTERRUPTED, "interrupted"};
}

void start_target(kk_settings &settings) {
  choose_instruction_set();
  // Kokkos crashes if a parallel region gets fewer threads than it asked for.
  omp_set_dynamic(0);
  omp_set_max_active_levels(1);
  thread_count = settings.threads = lesser(settings.threads, omp_get_thread_limit());
  omp_set_num_threads(thread_count);
  initialize_kokkos(thread_count, -1);
  // Kokkos Tools time loops and fence them, so for their sake each launch is a loop of its own.
  settings.lends_threads = thread_count > 1 && !Kokkos::Tools::profileLibraryLoaded();
}

std::string describe_target() {
  return std::string("Vector instructions: ") + instruction_set_name();
}

void add_target_entries(kk_engine &table) {
  table.lend_threads = lend_threads;
  table.run_compiled = guarded<run_compiled>;
  table.run_tasks = guarded<run_tasks>;
  table.multiplier_for = [](const kk_product *job) { return simd_kernels().multiplier_for(*job); };
}

void copy_bytes(const Call &call, void *to, const void *from, int64_t bytes) {
  const auto copy_span = [=](Span span) {
    std::memcpy(static_cast<char *>(to) + span.begin, static_cast<const char *>(from) + span.begin,
                static_cast<size_t>(span.end - span.begin));
  };
  for_spans(call, "kk.copy", bytes, copy_span, 16 * span_size);
}

void fill_bytes(const Call &call, void *to, uint8_t value, int64_t bytes) {
  const auto fill_span = [=](Span span) {
    std::memset(static_cast<char *>(to) + span.begin, value,
                static_cast<size_t>(span.end - span.begin));
  };
  for_spans(call, "kk.fill", bytes, fill_span, 16 * span_size);
}

} // namespace kk
