// The CPU engine, and how many threads it has.
#ifndef KK_BACKENDS_CPU_SESSION_H
#define KK_BACKENDS_CPU_SESSION_H

#include "device/engine.h"

// 0 until it has been chosen, or the engine has started. It then stays. Change it under the
// devices' lock.
extern _Atomic int kk_cpu_threads;

const kk_engine *kk_cpu_start(kk_status *status);

// Why the last start failed.
const char *kk_cpu_problem(void);

#endif
