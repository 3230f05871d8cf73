#include "sys/launcher.h"

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

int kk_launcher_count(const char *const *names, int absent) {
  for (; *names; names++) {
    const char *text = getenv(*names);
    char *end = NULL;
    const long count = text ? strtol(text, &end, 10) : -1;
    if (end != text && count >= 0 && count <= INT_MAX)
      return (int)count;
  }
  return absent;
}

static int count_in(const char *name, int absent) {
  return kk_launcher_count((const char *const[]){name, NULL}, absent);
}

// A batch script has SLURM_NTASKS too, but it is task 0 of no numbered step.
int kk_srun_tasks(void) {
  const bool in_step = count_in("SLURM_STEP_ID", -1) >= 0 || count_in("SLURM_PROCID", 0) > 0;
  return count_in("SLURM_STEP_NUM_TASKS", in_step ? count_in("SLURM_NTASKS", 1) : 1);
}

// mpirun may itself run under Slurm, so its word counts first.
int kk_launched_ranks(void) {
  return kk_launcher_count((const char *const[]){"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", NULL},
                           kk_srun_tasks());
}

// From a list such as "4(x2),3", which is 4 tasks on each of two nodes and 3 on the next.
static int srun_tasks_here(void) {
  const char *list = getenv("SLURM_STEP_TASKS_PER_NODE");
  list = list ? list : getenv("SLURM_TASKS_PER_NODE");
  for (long node = count_in("SLURM_NODEID", 0); list;) {
    char *end = NULL;
    const long tasks = strtol(list, &end, 10);
    const long nodes = strncmp(end, "(x", 2) == 0 ? strtol(end + 2, NULL, 10) : 1;
    if (tasks < 1 || tasks > kk_srun_tasks() || nodes < 1)
      break;
    if ((node -= nodes) < 0)
      return (int)tasks;
    list = strchr(end, ',');
    list = list ? list + 1 : NULL;
  }
  const int nodes = count_in("SLURM_STEP_NUM_NODES", count_in("SLURM_NNODES", 1));
  return nodes > 1 ? (kk_srun_tasks() - 1) / nodes + 1 : kk_srun_tasks();
}

kk_ranks kk_local_ranks(void) {
  static const char *const ranks[] = {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                                      "SLURM_LOCALID", NULL};
  static const char *const sizes[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", NULL};
  kk_ranks local = {kk_launcher_count(ranks, 0), kk_launcher_count(sizes, 0), 0};
  if (local.size == 0 && kk_srun_tasks() > 1) {
    local.size = srun_tasks_here();
    local.cpus = count_in("SLURM_CPUS_ON_NODE", 0);
  }
  local.size = local.size > 0 ? local.size : 1;
  return local;
}
