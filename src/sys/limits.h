// What this process may use of the machine, containers included.
#ifndef KK_SYS_LIMITS_H
#define KK_SYS_LIMITS_H

#include <stdbool.h>
#include <stddef.h>

// The CPUs in the calling thread's affinity mask, capped by the cgroup's quota.
int kk_usable_cpus(void);
int kk_usable_cpus_of(int process); // of the same cgroup

// Whether `count` more threads can exist at once. OpenMP ends the process if they cannot.
bool kk_can_start_threads(int count);

// The bytes left on the calling thread's stack. 0 if that is unknown, as on a host's fiber.
size_t kk_stack_left(void);

// Physical memory, capped by the cgroup's and the address space's limits.
size_t kk_memory_limit(void);

// What could be filled now without the kernel killing something.
size_t kk_memory_available(void);

// Writing past this in a file ends the process with a signal.
size_t kk_file_size_limit(void);

// EMFILE or ENFILE if no more files can be opened, and otherwise 0.
int kk_descriptor_error(void);

#endif
