#include "base/space.h"

#include <stddef.h>

const char *const kk_space_names[] = {"serial", "openmp", "cuda", "opencl", NULL};
