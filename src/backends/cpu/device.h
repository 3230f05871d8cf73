// The serial and openmp spaces.
#ifndef KK_BACKENDS_CPU_DEVICE_H
#define KK_BACKENDS_CPU_DEVICE_H

#include "device/device.h"

extern const kk_device kk_cpu_device;

#endif
