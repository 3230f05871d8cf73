// Checks code before the CUDA driver sees it. The driver is not told an image's size, and believes
// what the image says of it.
#ifndef KK_BACKENDS_CUDA_IMAGE_H
#define KK_BACKENDS_CUDA_IMAGE_H

#include "base/status.h"

// Gives where the PTX, cubin or fatbin starts, or NULL and a status. A zero byte follows `image`.
const char *kk_cuda_image_check(const char *image, size_t size, kk_status *status);

#endif
