// OpenBLAS, which is opened on first use.
#ifndef KK_BACKENDS_CPU_OPENBLAS_H
#define KK_BACKENDS_CPU_OPENBLAS_H

#include "base/status.h"
#include "device/products.h"

bool kk_openblas_present(kk_status *status);

// Between these two, OpenBLAS keeps to its caller's thread. Its own threads would fight ours
// for the cores, since they spin after their work; so callers share the work out themselves.
bool kk_openblas_enter(int threads, kk_status *status);
void kk_openblas_leave(void);

// The same, but OpenBLAS may use that many threads of its own, if nothing else is calling it.
bool kk_openblas_enter_widely(int threads, kk_status *status);

// Each thread needs a seat while it is inside OpenBLAS. The two below take their own.
void kk_openblas_take_seat(void);
void kk_openblas_give_up_seat(void);

void kk_openblas_multiply(const kk_product *product);
double kk_openblas_dot(const kk_dot_product *p); // of a length that fits an int

#endif
