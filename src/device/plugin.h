// Engines that come as plug-ins, each with a Kokkos of its own.
#ifndef KK_DEVICE_PLUGIN_H
#define KK_DEVICE_PLUGIN_H

#include "device/engine.h"

// From the module's own folder. NULL and a status on failure.
const kk_engine *kk_open_engine(const char *file, kk_status *status);

// For kk_services.
kk_buffer *kk_acquire_scratch(const kk_call *call, size_t bytes, const char *label, void **data);

#endif
