// Execution spaces, and the memories that they work in.
#ifndef KK_BASE_SPACE_H
#define KK_BASE_SPACE_H

#include <stdbool.h>

// After serial, the two lists go in step.
typedef enum { KK_SERIAL, KK_OPENMP, KK_CUDA, KK_OPENCL, KK_SPACE_COUNT } kk_space;
typedef enum { KK_HOST_MEMORY, KK_CUDA_MEMORY, KK_OPENCL_MEMORY, KK_MEMORY_COUNT } kk_memory;

// Ends with NULL.
extern const char *const kk_space_names[];

static inline kk_memory kk_memory_of(kk_space space) {
  return space == KK_SERIAL ? KK_HOST_MEMORY : (kk_memory)(space - 1);
}

static inline bool kk_is_on_host(kk_space space) { return kk_memory_of(space) == KK_HOST_MEMORY; }

// The space that stands for a memory, in work that belongs to no view.
static inline kk_space kk_space_of(kk_memory memory) { return (kk_space)(memory + 1); }

// Where the host does its share of work for this space.
static inline kk_space kk_host_space_for(kk_space space) {
  return space == KK_SERIAL ? KK_SERIAL : KK_OPENMP;
}

// Where work on two views of one memory runs: a mix of serial and openmp runs on openmp.
static inline kk_space kk_joint_space(kk_space a, kk_space b) { return a == KK_SERIAL ? b : a; }

#endif
