// What an MPI launcher, such as mpirun or srun, has told this process through its environment.
#ifndef KK_SYS_LAUNCHER_H
#define KK_SYS_LAUNCHER_H

typedef struct {
  int rank, size;
  int cpus; // that they have among them; 0 if the launcher does not say
} kk_ranks;

// Among the job's processes on this machine; 0 of 1 without a launcher.
kk_ranks kk_local_ranks(void);

// How many processes the job has, and how many srun started. Each is 1 without its launcher.
int kk_launched_ranks(void);
int kk_srun_tasks(void);

// The first of the variables that holds a count, or else `absent`. `names` ends with NULL.
int kk_launcher_count(const char *const *names, int absent);

#endif
