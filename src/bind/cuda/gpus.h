// What scripts can ask about GPUs.
#ifndef KK_BIND_CUDA_GPUS_H
#define KK_BIND_CUDA_GPUS_H

#include "bind/common/frame.h"
#include "sys/topology.h"

// Pushes a list of them all.
void kk_push_gpus(kk_frame *frame, const kk_topology *machine);

#endif
