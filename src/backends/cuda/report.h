// What users ask about a GPU, from the CUDA driver, NVML and the PCI bus. Creates no context.
#ifndef KK_BACKENDS_CUDA_REPORT_H
#define KK_BACKENDS_CUDA_REPORT_H

#include "backends/cuda/driver.h"

typedef struct {
  kk_gpu gpu;
  const char *family; // such as "Hopper"
  int multiprocessors, cores;
  char bus_id[32];
  // Each is -1 where it is unknown.
  int numa;
  long long memory_free;
  int utilization; // percent
} kk_gpu_report;

bool kk_gpu_report_read(int device, kk_gpu_report *report, kk_status *status);

bool kk_nvml_present(kk_status *status);

#endif
