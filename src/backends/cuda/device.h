// The cuda space.
#ifndef KK_BACKENDS_CUDA_DEVICE_H
#define KK_BACKENDS_CUDA_DEVICE_H

#include "device/device.h"

extern const kk_device kk_cuda_device;

#endif
