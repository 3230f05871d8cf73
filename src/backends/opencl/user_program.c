#include "backends/opencl/user_program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "kokkos opencl "
#define WITH_PARAMETER_TYPES "-cl-kernel-arg-info"

enum { FORMAT_VERSION = 1 };

// Drivers trust their binaries, and crash on damaged ones.
typedef struct {
  char magic[14];
  uint16_t version;
  uint64_t checksum; // of all that follows
  char device[256];
} header;

static uint64_t checksum_of(kk_bytes saved) {
  const size_t first = offsetof(header, device);
  return kk_hash(saved.data + first, saved.size - first);
}

static cl_program hold(cl_program program) {
  kk_cl_current.holders += program != NULL;
  return program;
}

cl_program kk_cl_program_build(const char *source, const char *options, char **log,
                               kk_status *status) {
  char *all_options = NULL;
  if (asprintf(&all_options, WITH_PARAMETER_TYPES " %s", options) < 0) {
    kk_fail(status, KK_NO_MEMORY, "out of memory");
    return NULL;
  }
  cl_program program = kk_cl_build_source(source[0] ? source : "\n", all_options, log, status);
  free(all_options);
  return hold(program);
}

static bool check_header(kk_bytes saved, kk_status *status) {
  header top;
  if (saved.size <= sizeof top || memcmp(saved.data, MAGIC, sizeof top.magic) != 0)
    return kk_fail(status, KK_INVALID, "this is not what program:binary() gives");
  memcpy(&top, saved.data, sizeof top);
  if (top.version != FORMAT_VERSION)
    return kk_fail(status, KK_INVALID, "the binary has format %d, and this release knows %d",
                   top.version, FORMAT_VERSION);
  if (top.checksum != checksum_of(saved))
    return kk_fail(status, KK_INVALID, "the binary is cut short or damaged");
  return strncmp(top.device, kk_cl_current.device->name, sizeof top.device) == 0 ||
         kk_fail(status, KK_INVALID,
                 "the binary is for %.255s, and the device is %s: build it again from source",
                 top.device, kk_cl_current.device->name);
}

cl_program kk_cl_program_load(kk_bytes saved, kk_status *status) {
  if (!check_header(saved, status))
    return NULL;
  return hold(
      kk_cl_build_binary((kk_bytes){saved.data + sizeof(header), saved.size - sizeof(header)},
                         WITH_PARAMETER_TYPES, status));
}

kk_bytes kk_cl_program_save(cl_program program, kk_status *status) {
  const kk_bytes binary = kk_cl_binary_of(program);
  const kk_bytes saved = {binary.data ? malloc(sizeof(header) + binary.size) : NULL,
                          sizeof(header) + binary.size};
  if (saved.data) {
    header *top = (header *)saved.data;
    *top = (header){.magic = MAGIC, .version = FORMAT_VERSION};
    snprintf(top->device, sizeof top->device, "%s", kk_cl_current.device->name);
    memcpy(top + 1, binary.data, binary.size);
    top->checksum = checksum_of(saved);
  } else {
    kk_fail(status, KK_FAILED, "the driver gave no binary");
  }
  free(binary.data);
  return saved;
}

void kk_cl_program_release(cl_program program) {
  kk_cl.ReleaseProgram(program);
  kk_cl_current.holders--;
}
