// Sparse products by cuSPARSE, which is opened on first use.
#ifndef KK_BACKENDS_CUDA_CUSPARSE_H
#define KK_BACKENDS_CUDA_CUSPARSE_H

#include "device/array_engine.h"

bool kk_cusparse_present(kk_status *status);

// As in device.h.
bool kk_cusparse_multiply(const kk_call *call, const kk_csr *matrix, const void *x, int64_t width,
                          void *y);

#endif
