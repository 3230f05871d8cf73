// The declared parameters of a kernel that a user wrote in another language.
#ifndef KK_DEVICE_SIGNATURE_H
#define KK_DEVICE_SIGNATURE_H

#include "base/dtype.h"
#include "base/status.h"

enum { KK_MAX_PARAMETERS = 256 };

typedef enum { KK_BY_VALUE, KK_ARRAY, KK_ANY_POINTER, KK_LOCAL_MEMORY } kk_passing;

typedef struct {
  kk_passing passing;
  kk_dtype dtype; // of the value or the elements
  bool constant;
} kk_parameter;

typedef struct {
  int count;
  kk_parameter parameters[KK_MAX_PARAMETERS];
} kk_signature;

// Such as "const float64*, float32*, int64, pointer". OpenCL also has "local", for a size.
bool kk_signature_parse(const char *text, bool has_local, kk_signature *signature,
                        kk_status *status);

size_t kk_parameter_size(kk_parameter parameter);
kk_phrase kk_parameter_phrase(kk_parameter parameter);

#endif
