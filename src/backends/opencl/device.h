// The opencl space.
#ifndef KK_BACKENDS_OPENCL_DEVICE_H
#define KK_BACKENDS_OPENCL_DEVICE_H

#include "device/device.h"

extern const kk_device kk_opencl_device;

// Starts it on the device with that index, unless it has been started already.
bool kk_cl_start_on(int index, kk_status *status);

// Changes to that device, unless something holds the present one. Needs KK_ON_DEVICE.
bool kk_cl_switch(int index, kk_status *status);

#endif
