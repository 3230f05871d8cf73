#include "mpi/job.h"

#include "core/runtime.h"
#include "mpi/collectives.h"
#include "mpi/messages.h"
#include "sys/cuda_driver.h"
#include "sys/launcher.h"
#include "sys/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
  const char *name, *plugin, *package;
  const char *libraries[3];
} family;

static const family families[] = {
    {"openmpi", "mpi_openmpi.so", "libopenmpi-dev", {"libmpi.so.40"}},
    {"mpich", "mpi_mpich.so", "libmpich-dev", {"libmpich.so.12", "libmpi.so.12"}},
};
enum { FAMILIES = sizeof families / sizeof *families };

kk_mpi_job kk_mpi;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_forked, has_pushed_context;

bool kk_mpi_check(int error, kk_status *status) {
  char text[800] = "";
  if (error)
    kk_mpi.shim->describe(error, text, sizeof text);
  return !error || kk_fail(status, KK_FAILED, "MPI failed: %s", text);
}

static const kk_mpi_shim *open_shim(const family *of, kk_status *status) {
  kk_mpi_shim_getter getter = NULL;
  if (!kk_plugin_exists(of->plugin))
    kk_fail(status, KK_FAILED, "this build has no support for %s: install %s, and build again",
            of->name, of->package);
  else if (kk_plugin_open(of->plugin,
                          (const kk_symbol[]){{KK_MPI_SHIM_SYMBOL, (void *)&getter}, {NULL, NULL}},
                          status) &&
           !getter(KK_MPI_SHIM_VERSION))
    kk_fail(status, KK_FAILED, "%s is from another release", of->plugin);
  return getter ? getter(KK_MPI_SHIM_VERSION) : NULL;
}

// Slurm's PMI and PMIx serve either family, so take the likelier one or else the one that is there.
static const kk_mpi_shim *open_either(const family *likelier, kk_status *status) {
  kk_status other;
  const kk_mpi_shim *shim = open_shim(likelier, status);
  return shim ? shim : open_shim(&families[likelier == families], &other);
}

bool kk_mpi_present(kk_status *status) { return open_either(families, status) != NULL; }

static bool is_loaded(const family *of) {
  void *library = NULL;
  for (const char *const *name = of->libraries; *name && !library; name++)
    library = dlopen(*name, RTLD_LAZY | RTLD_NOLOAD);
  return library && dlclose(library) == 0;
}

static bool refuse_lone_rank(kk_status *status) {
  if (kk_srun_tasks() > 1)
    return kk_fail(status, KK_FAILED,
                   "srun started %d tasks that MPI cannot join: pass srun --mpi=pmix or --mpi=pmi2 "
                   "(see srun --mpi=list), or set KK_MPI=none if the tasks are separate jobs",
                   kk_srun_tasks());
  return kk_fail(
      status, KK_FAILED,
      "the launcher started several ranks, and this MPI sees one: is KK_MPI the launcher's?");
}

static bool choose_named(const char *name, const kk_mpi_shim **shim, kk_status *status) {
  for (const family *each = families; each < families + FAMILIES; each++)
    if (strcmp(name, each->name) == 0)
      return (*shim = open_shim(each, status)) != NULL;
  return strcmp(name, "none") == 0 ||
         kk_fail(status, KK_INVALID, "KK_MPI is '%.60s', not openmpi, mpich or none", name);
}

static bool choose_launchers(const kk_mpi_shim **shim, kk_status *status) {
  const family *open_mpi = &families[0], *mpich = &families[1];
  const bool has_pmix = getenv("PMIX_RANK");
  if (getenv("OMPI_COMM_WORLD_SIZE"))
    return kk_launched_ranks() <= 1 || (*shim = open_shim(open_mpi, status));
  if (has_pmix && (!getenv("PMI_SIZE") || kk_srun_tasks() > 1))
    return (*shim = open_either(open_mpi, status)) != NULL;
  if (kk_launched_ranks() <= 1)
    return true;
  if (!getenv("PMI_SIZE"))
    return refuse_lone_rank(status);
  const bool in_slurm = getenv("SLURM_JOB_ID") || getenv("SLURM_PROCID") || kk_srun_tasks() > 1;
  return (*shim = in_slurm ? open_either(mpich, status) : open_shim(mpich, status)) != NULL;
}

// The one that the host has initialized, else KK_MPI's, else the launcher's.
static bool choose_shim(const kk_mpi_shim **shim, kk_status *status) {
  for (const family *each = families; each < families + FAMILIES; each++)
    if (is_loaded(each) && (*shim = open_shim(each, status)) && (*shim)->is_initialized())
      return true;
  *shim = NULL;
  const char *wanted = getenv("KK_MPI");
  return wanted && wanted[0] ? choose_named(wanted, shim, status) : choose_launchers(shim, status);
}

// MPICH's launcher drops what it has not read when the job aborts, which would be the reason.
static void await_reader(int file) {
  struct stat about;
  int unread = 0;
  const int most_naps = fstat(file, &about) == 0 && S_ISFIFO(about.st_mode) ? 1000 : 0;
  for (int naps = 0; naps < most_naps && ioctl(file, FIONREAD, &unread) == 0 && unread; naps++)
    usleep(1000);
}

// MPI_Finalize waits for every rank, so one that has failed must end the job instead.
static void end_job(int code, void *unused) {
  (void)unused;
  if (is_forked || kk_mpi.shim->is_finalized())
    return;
  fflush(NULL);
  if (code != 0) {
    await_reader(STDOUT_FILENO);
    await_reader(STDERR_FILENO);
    kk_mpi.shim->abort(code);
  }
  kk_status ignored;
  if (!kk_mpi_enter(&ignored))
    return;
  kk_mpi_say_farewell();
  kk_mpi_await_farewells();
  kk_mpi_drain();
  kk_mpi.shim->finalize();
  kk_mpi_leave(true);
}

static void note_fork(void) { is_forked = true; }

static bool start(kk_status *status) {
  if (!choose_shim(&kk_mpi.shim, status))
    return false;
  kk_mpi.size = 1;
  if (!kk_mpi.shim || kk_mpi.shim->is_finalized())
    return true;
  static bool is_ours;
  const bool must_start = !kk_mpi.shim->is_initialized();
  is_ours |= must_start;
  if ((must_start && !kk_mpi_check(kk_mpi.shim->initialize(), status)) ||
      !kk_mpi_check(kk_mpi.shim->identify(&kk_mpi.rank, &kk_mpi.size), status))
    return false;
  if (is_ours && kk_mpi.size == 1 && kk_launched_ranks() > 1)
    return refuse_lone_rank(status);
  const char *direct = getenv("KK_MPI_CUDA");
  kk_mpi.takes_cuda_memory =
      !(direct && strcmp(direct, "0") == 0) && kk_mpi.shim->takes_cuda_memory();
  pthread_atfork(NULL, NULL, note_fork);
  if (is_ours)
    on_exit(end_job, NULL);
  return true;
}

bool kk_mpi_enter(kk_status *status) {
  if (is_forked)
    return kk_fail(status, KK_FAILED, "a forked child cannot use its parent's MPI");
  pthread_mutex_lock(&lock);
  static bool started;
  if (!(started = started || start(status)))
    return kk_mpi_leave(false);
  if (kk_mpi.shim && kk_mpi.shim->is_finalized())
    return kk_mpi_leave(kk_fail(status, KK_FAILED, "MPI has been finalized"));
  // A CUDA-aware MPI uses the current context in any call, the last one too.
  has_pushed_context =
      kk_mpi.takes_cuda_memory && kk_runtime_engine(KK_CUDA) && kk_cuda_push_context(status);
  return true;
}

bool kk_mpi_leave(bool result) {
  if (has_pushed_context)
    kk_cuda_pop_context();
  has_pushed_context = false;
  pthread_mutex_unlock(&lock);
  return result;
}
