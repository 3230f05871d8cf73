// Moving dense bytes between the host and a device.
#ifndef KK_RUNTIME_TRANSFER_H
#define KK_RUNTIME_TRANSFER_H

#include "base/call.h"

#include <stddef.h>

// The call's space is the device's. Waits.
bool kk_transfer(const kk_call *call, kk_space host, bool uploads, void *to, const void *from,
                 size_t bytes);

#endif
