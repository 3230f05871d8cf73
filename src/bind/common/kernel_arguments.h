// What the launches of users' CUDA and OpenCL kernels share.
#ifndef KK_BIND_COMMON_KERNEL_ARGUMENTS_H
#define KK_BIND_COMMON_KERNEL_ARGUMENTS_H

#include "bind/common/frame.h"
#include "device/signature.h"

// The stack of kernel:launch.
enum { KK_LAUNCH_SETTINGS = 2, KK_LAUNCH_ARGUMENTS };

// A setting that is a number, or a list of up to three; the rest are 1. Gives how many there were.
int kk_read_extents(const kk_frame *frame, const char *name, int64_t least, const int64_t most[3],
                    int64_t extents[3]);

// Converts and checks `count` arguments for a kernel in the call's space.
void kk_read_kernel_arguments(kk_frame *frame, int count, const char *kernel,
                              const kk_signature *signature, kk_element *arguments);

// Comes before that, since it may run finalizers. A user's kernel can keep any address that it is
// given.
void kk_expose_kernel_arguments(const kk_frame *frame, int count);

#endif
