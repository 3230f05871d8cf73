#include "backends/cuda/report.h"

#include "sys/library.h"

#include <stdio.h>
#include <stdlib.h>

enum { MULTIPROCESSORS = 16, PCI_BUS = 33, PCI_DEVICE = 34, PCI_DOMAIN = 50 };

// Each row holds from its architecture up to the row before. The cores are a multiprocessor's
// single-precision lanes, which is how NVIDIA counts them.
static const struct {
  const char *family;
  int architecture, cores;
} families[] = {
    {"unknown", 130, 128}, {"Blackwell", 100, 128}, {"Hopper", 90, 128},  {"Ada", 89, 128},
    {"Ampere", 86, 128},   {"Ampere", 80, 64},      {"Turing", 75, 64},   {"Volta", 70, 64},
    {"Pascal", 61, 128},   {"Pascal", 60, 64},      {"Maxwell", 50, 128}, {"Kepler", 0, 192},
};

typedef struct {
  unsigned long long total, free, used;
} nvml_memory;

typedef struct {
  unsigned gpu, memory;
} nvml_utilization;

static struct {
  int (*init)(void);
  int (*shutdown)(void);
  int (*find)(const char *bus_id, void **device);
  int (*memory)(void *device, nvml_memory *memory);
  int (*utilization)(void *device, nvml_utilization *utilization);
} nvml;

bool kk_nvml_present(kk_status *status) {
  static const kk_symbol symbols[] = {
      {"nvmlInit_v2", &nvml.init},
      {"nvmlShutdown", &nvml.shutdown},
      {"nvmlDeviceGetHandleByPciBusId_v2", &nvml.find},
      {"nvmlDeviceGetMemoryInfo", &nvml.memory},
      {"nvmlDeviceGetUtilizationRates", &nvml.utilization},
      {NULL, NULL},
  };
  static kk_library library;
  return kk_package_require(&library, "libnvidia-ml.so.1", "libnvidia-ml1", symbols, status);
}

// By bus id, since NVML numbers GPUs in its own order and ignores CUDA_VISIBLE_DEVICES.
static void read_usage(kk_gpu_report *report) {
  kk_status absent;
  void *device = NULL;
  nvml_memory memory;
  nvml_utilization utilization;
  report->memory_free = report->utilization = -1;
  if (!kk_nvml_present(&absent) || nvml.init() != 0)
    return;
  if (nvml.find(report->bus_id, &device) == 0) {
    if (nvml.memory(device, &memory) == 0)
      report->memory_free = (long long)memory.free;
    if (nvml.utilization(device, &utilization) == 0)
      report->utilization = (int)utilization.gpu;
  }
  nvml.shutdown();
}

static int read_numa_node(const char *bus_id) {
  char path[96], text[16] = "-1";
  snprintf(path, sizeof path, "/sys/bus/pci/devices/%s/numa_node", bus_id);
  FILE *file = fopen(path, "re");
  const bool known = file && fgets(text, sizeof text, file);
  if (file)
    fclose(file);
  return known ? (int)strtol(text, NULL, 10) : -1;
}

bool kk_gpu_report_read(int device, kk_gpu_report *report, kk_status *status) {
  const kk_gpu *gpu = &report->gpu;
  if (!kk_cuda_find_gpu(device, &report->gpu, status))
    return false;
  size_t row = 0;
  while (families[row].architecture > gpu->architecture)
    row++;
  report->family = families[row].family;
  report->multiprocessors = kk_cuda_attribute(gpu, MULTIPROCESSORS);
  report->cores = report->multiprocessors * families[row].cores;
  snprintf(report->bus_id, sizeof report->bus_id, "%04x:%02x:%02x.0",
           kk_cuda_attribute(gpu, PCI_DOMAIN), kk_cuda_attribute(gpu, PCI_BUS),
           kk_cuda_attribute(gpu, PCI_DEVICE));
  report->numa = read_numa_node(report->bus_id);
  read_usage(report);
  return true;
}
