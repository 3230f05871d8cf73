// A Kokkos tool that prints the labels that it is told of.
#include <stdint.h>
#include <stdio.h>

typedef struct {
  char name[64];
} space_handle;

void kokkosp_begin_parallel_for(const char *label, uint32_t device, uint64_t *kernel) {
  (void)device;
  *kernel = 0;
  printf("kernel %s\n", label);
}

void kokkosp_allocate_data(space_handle space, const char *label, const void *data,
                           uint64_t bytes) {
  (void)data;
  printf("allocation %s %s %llu\n", space.name, label, (unsigned long long)bytes);
}

void kokkosp_finalize_library(void) { puts("tool finalized"); }
