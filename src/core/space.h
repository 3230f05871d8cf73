// Execution spaces, and the memories that they work in.
#ifndef KK_CORE_SPACE_H
#define KK_CORE_SPACE_H

typedef enum { KK_SERIAL, KK_OPENMP, KK_CUDA, KK_OPENCL, KK_SPACE_COUNT } kk_space;
typedef enum { KK_HOST_MEMORY, KK_CUDA_MEMORY, KK_OPENCL_MEMORY, KK_MEMORY_COUNT } kk_memory;

// Ends with NULL.
extern const char *const kk_space_names[];

static inline kk_memory kk_memory_of(kk_space space) {
  return space == KK_CUDA ? KK_CUDA_MEMORY : space == KK_OPENCL ? KK_OPENCL_MEMORY : KK_HOST_MEMORY;
}

// Where work on two views of one memory runs: a mix of serial and openmp runs on openmp.
static inline kk_space kk_joint_space(kk_space a, kk_space b) { return a == KK_SERIAL ? b : a; }

#endif
