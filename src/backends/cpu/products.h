// Shares products among our threads, which call the engine's loops or OpenBLAS.
#ifndef KK_BACKENDS_CPU_PRODUCTS_H
#define KK_BACKENDS_CPU_PRODUCTS_H

#include "base/call.h"
#include "device/products.h"

bool kk_cpu_multiply(const kk_call *call, const kk_product *product);
bool kk_cpu_dot(const kk_call *call, const kk_dot_product *dot, double *total);

#endif
