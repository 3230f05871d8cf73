// The one place that lists the back ends, and the settings that reach across them.
#ifndef KK_RUNTIME_BACKENDS_H
#define KK_RUNTIME_BACKENDS_H

#include "device/device.h"

enum { KK_UNCHOSEN = -1 };

// Settles the thread count and the GPU, where not KK_UNCHOSEN. Fails, changing nothing, if either
// is settled otherwise already or there is no such GPU.
bool kk_runtime_choose(kk_settings wanted, kk_status *status);

// Holds once openmp has been started.
int kk_runtime_threads(void);

// Where work goes when nobody has said. Starts nothing.
kk_space kk_runtime_best_space(void);

// The space whose memory another library means by a DLDeviceType, or KK_SPACE_COUNT.
kk_space kk_runtime_space_of(int dlpack_type);

#endif
