// Dense products by cuBLAS, which is opened on first use.
#ifndef KK_BACKENDS_CUDA_CUBLAS_H
#define KK_BACKENDS_CUDA_CUBLAS_H

#include "base/call.h"
#include "device/products.h"

bool kk_cublas_present(kk_status *status);

// As in device.h.
bool kk_cublas_multiply(const kk_call *call, const kk_product *product);
bool kk_cublas_dot(const kk_call *call, const kk_dot_product *dot, double *total);

#endif
