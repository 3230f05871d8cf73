// An OpenCL layer that lists each device four times: as it is, as unavailable, as an AMD GPU with
// no fp64 and small groups, and as it is again.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <string.h>

enum { COPIES = 4, UNAVAILABLE = 1, MODEST = 2 };

static cl_icd_dispatch real, own;
static cl_device_id device;
static int listed;

// The loader reads a handle's first word, so a copy of that stands for the device.
static void *copies[COPIES];

static cl_device_id unmask(cl_device_id id) {
  return (void **)id >= copies && (void **)id < copies + COPIES ? device : id;
}

static cl_int list_devices(cl_platform_id platform, cl_device_type type, cl_uint room,
                           cl_device_id *ids, cl_uint *count) {
  (void)type;
  if (room < COPIES || listed ||
      real.clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL))
    return CL_DEVICE_NOT_FOUND;
  for (; listed < COPIES; listed++) {
    copies[listed] = *(void **)device;
    ids[listed] = (cl_device_id)&copies[listed];
  }
  *count = COPIES;
  return CL_SUCCESS;
}

static cl_int describe(cl_device_id id, cl_device_info name, size_t room, void *value,
                       size_t *size) {
  static const struct {
    cl_device_info name;
    int copy;
    cl_ulong value;
  } changes[] = {
      {CL_DEVICE_AVAILABLE, UNAVAILABLE, 0},        {CL_DEVICE_DOUBLE_FP_CONFIG, MODEST, 0},
      {CL_DEVICE_TYPE, MODEST, CL_DEVICE_TYPE_GPU}, {CL_DEVICE_VENDOR_ID, MODEST, 0x1002},
      {CL_DEVICE_WAVEFRONT_WIDTH_AMD, MODEST, 64},  {CL_DEVICE_MAX_WORK_GROUP_SIZE, MODEST, 48}};
  for (size_t i = 0; value && i < sizeof changes / sizeof *changes; i++)
    if (name == changes[i].name && id == (cl_device_id)&copies[changes[i].copy]) {
      memcpy(value, &changes[i].value, room < sizeof(cl_ulong) ? room : sizeof(cl_ulong));
      return CL_SUCCESS;
    }
  return real.clGetDeviceInfo(unmask(id), name, room, value, size);
}

static cl_context make_context(const cl_context_properties *properties, cl_uint count,
                               const cl_device_id *ids,
                               void (*notify)(const char *, const void *, size_t, void *),
                               void *data, cl_int *error) {
  (void)ids;
  return real.clCreateContext(properties, count, &device, notify, data, error);
}

static cl_command_queue make_queue(cl_context context, cl_device_id id,
                                   cl_command_queue_properties properties, cl_int *error) {
  return real.clCreateCommandQueue(context, unmask(id), properties, error);
}

static cl_program from_binary(cl_context context, cl_uint count, const cl_device_id *ids,
                              const size_t *sizes, const unsigned char **binaries, cl_int *statuses,
                              cl_int *error) {
  (void)ids;
  return real.clCreateProgramWithBinary(context, count, &device, sizes, binaries, statuses, error);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *ids, const char *options,
                    void (*notify)(cl_program, void *), void *data) {
  (void)ids;
  return real.clBuildProgram(program, count, &device, options, notify, data);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *value, size_t *size) {
  if (name != CL_LAYER_API_VERSION)
    return CL_INVALID_VALUE;
  if (value && room >= sizeof(cl_layer_api_version))
    *(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
  if (size)
    *size = sizeof(cl_layer_api_version);
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *own_entries,
                   const cl_icd_dispatch **table) {
  const size_t bytes =
      entries * sizeof(void *) < sizeof real ? entries * sizeof(void *) : sizeof real;
  memcpy(&real, target, bytes);
  own = real;
  own.clGetDeviceIDs = list_devices;
  own.clGetDeviceInfo = describe;
  own.clCreateContext = make_context;
  own.clCreateCommandQueue = make_queue;
  own.clCreateProgramWithBinary = from_binary;
  own.clBuildProgram = build;
  *own_entries = (cl_uint)(bytes / sizeof(void *));
  *table = &own;
  return CL_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
