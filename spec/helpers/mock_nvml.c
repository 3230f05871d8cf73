// A libnvidia-ml.so.1 for the mock driver's GPUs. Its figures come from the GPU's bus number.
#include <stdlib.h>
#include <string.h>

static unsigned buses[256];

int nvmlInit_v2(void) { return getenv("MOCK_NVML_FAILS") ? 9 : 0; }
int nvmlShutdown(void) { return 0; }

int nvmlDeviceGetHandleByPciBusId_v2(const char *bus_id, unsigned **device) {
  const unsigned bus = strtoul(strchr(bus_id, ':') + 1, NULL, 16) % 256;
  buses[bus] = bus;
  *device = &buses[bus];
  return 0;
}

int nvmlDeviceGetMemoryInfo(const unsigned *device, unsigned long long *total_free_used) {
  total_free_used[1] = *device * 1000ULL;
  return 0;
}

int nvmlDeviceGetUtilizationRates(const unsigned *device, unsigned *gpu_and_memory) {
  gpu_and_memory[0] = *device - 0xa0 + 40;
  return 0;
}
