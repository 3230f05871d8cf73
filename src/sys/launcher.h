// What an MPI launcher, such as mpirun or srun, has told this process through its environment.
#ifndef KK_SYS_LAUNCHER_H
#define KK_SYS_LAUNCHER_H

typedef struct {
  int rank, size;
} kk_ranks;

// Among the job's processes on this machine; 0 of 1 without a launcher.
kk_ranks kk_local_ranks(void);

// The first of the variables that holds a count, or else `absent`. `names` ends with NULL.
int kk_launcher_count(const char *const *names, int absent);

#endif
