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

int cuDeviceGetAttribute(int *value, int attribute) {
  const int architecture = setting("MOCK_ARCHITECTURE", 35), major_attribute = 75;
  return answer(value, attribute == major_attribute ? architecture / 10 : architecture % 10);
}

int cuDeviceGetName(char *name, int size) {
  snprintf(name, (size_t)size, "Mock GPU");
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
