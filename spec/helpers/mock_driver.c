// A libcuda.so.1 that describes a GPU as MOCK_* variables say, and can run nothing.
#include <stdio.h>
#include <stdlib.h>

static int setting(const char *name, int absent) {
  const char *text = getenv(name);
  return text ? (int)strtol(text, NULL, 10) : absent;
}

static int answer(int *into, int value) {
  *into = value;
  return 0;
}

int cuInit(void) { return setting("MOCK_INIT_ERROR", 0); }
int cuDriverGetVersion(int *version) { return answer(version, setting("MOCK_VERSION", 99000)); }
int cuDeviceGetCount(int *count) { return answer(count, 2); }
int cuDeviceGet(int *device, int ordinal) { return answer(device, ordinal); }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  enum { MULTIPROCESSORS = 16, PCI_BUS = 33, PCI_DOMAIN = 50, MAJOR = 75, MINOR = 76 };
  const int architecture = setting("MOCK_ARCHITECTURE", 35);
  const int values[MINOR + 1] = {[MULTIPROCESSORS] = 10,
                                 [PCI_BUS] = 0xa0 + device,
                                 [PCI_DOMAIN] = 0xfade,
                                 [MAJOR] = architecture / 10,
                                 [MINOR] = architecture % 10};
  return answer(value, attribute <= MINOR ? values[attribute] : 0);
}

int cuDeviceGetName(char *name, int size, int device) {
  snprintf(name, (size_t)size, "Mock GPU%s", device == 1 ? " 1" : "");
  return 0;
}

int cuDeviceTotalMem_v2(size_t *bytes) {
  *bytes = 1 << 30;
  return 0;
}

int cuGetErrorString(int error, const char **text) {
  *text = error ? "the mock is busy" : "no error";
  return 0;
}

int cuDevicePrimaryCtxRetain(void) { return 46; }
int cuCtxPushCurrent_v2(void) { return 46; }
int cuCtxPopCurrent_v2(void) { return 46; }

// Kokkos 5 links to these.
int cuCtxGetDevice(void) { return 46; }
int cuStreamGetCtx(void) { return 46; }
