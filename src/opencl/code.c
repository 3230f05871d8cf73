#include "opencl/code.h"

#include "opencl/build.h"
#include "opencl/memory.h"
#include "sys/kernel_cache.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct kk_cl_code {
  kk_cl_source source;
  size_t head_size;
  cl_kernel kernel, finish; // NULL until built for the current device
  kk_cl_code *next;
  char head[];
};

static kk_cl_code *known;

const char *kk_cl_type_name(kk_dtype dtype) {
  static const char *const names[KK_DTYPE_COUNT] = {
      [KK_FLOAT64] = "double", [KK_FLOAT32] = "float", [KK_BOOL] = "uchar",  [KK_INT8] = "char",
      [KK_INT16] = "short",    [KK_INT32] = "int",     [KK_INT64] = "long",  [KK_UINT8] = "uchar",
      [KK_UINT16] = "ushort",  [KK_UINT32] = "uint",   [KK_UINT64] = "ulong"};
  return names[dtype];
}

// The text is its own key in the cache, so it names the device too.
static char *whole_text(const kk_cl_source *source) {
  const kk_cl_device *device = kk_cl_current.device;
  char *text = NULL;
  const int size = asprintf(&text, "// %.*s, %.*s\n%s\n#pragma %s\n#define KK_GROUP %zu\n%s%s",
                            (int)strcspn(device->name, "\r\n"), device->name,
                            (int)strcspn(device->driver, "\r\n\\"), device->driver,
                            device->fp64 ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable"
                                         : "#define KK_NO_FP64\n#define double float",
                            source->fused ? "clang fp contract(fast)" : "OPENCL FP_CONTRACT OFF",
                            kk_cl_current.group, source->head, source->body);
  return size < 0 ? NULL : text;
}

static cl_program build(const char *text, kk_status *status) {
  const char *options =
      kk_cl_current.device->rounds_division ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
  kk_bytes binary = kk_cache_find(text);
  cl_program program = binary.data ? kk_cl_build_binary(binary, options, status) : NULL;
  free(binary.data);
  if (program)
    return program;
  char *log = NULL;
  program = kk_cl_build_source(text, options, &log, status);
  if (log)
    kk_fail(status, KK_FAILED, "the OpenCL compiler failed: %.900s", log);
  free(log);
  binary = program ? kk_cl_binary_of(program) : (kk_bytes){NULL, 0};
  if (binary.data)
    kk_cache_store(text, binary);
  free(binary.data);
  return program;
}

static bool load(kk_cl_code *code, kk_status *status) {
  if (code->kernel)
    return true;
  if (code->source.needs_fp64 && !kk_cl_current.device->fp64)
    return kk_fail(
        status, KK_INVALID,
        "this needs float64, and the OpenCL device (%.200s) has no fp64: move the work with :to()",
        kk_cl_current.device->name);
  char *text = whole_text(&code->source);
  if (!text)
    return kk_fail(status, KK_NO_MEMORY, "out of memory");
  cl_program program = build(text, status);
  cl_int error = 0;
  if (program) {
    code->kernel = kk_cl.CreateKernel(program, "kk_kernel", &error);
    code->finish = !error && strstr(text, "kk_finish")
                       ? kk_cl.CreateKernel(program, "kk_finish", &error)
                       : NULL;
    kk_cl.ReleaseProgram(program);
  }
  free(text);
  return program && kk_cl_check(error, status);
}

kk_cl_code *kk_cl_find_code(const kk_call *call, kk_cl_source source) {
  const size_t size = strlen(source.head) + 1;
  kk_cl_code *code = known;
  while (code && (code->head_size != size || code->source.body != source.body ||
                  code->source.fused != source.fused || memcmp(code->head, source.head, size) != 0))
    code = code->next;
  if (!code) {
    if (!(code = malloc(sizeof *code + size))) {
      kk_fail(call->status, KK_NO_MEMORY, "out of memory");
      return NULL;
    }
    *code = (kk_cl_code){.source = source, .head_size = size, .next = known};
    code->source.head = memcpy(code->head, source.head, size);
    known = code;
  }
  return load(code, call->status) ? code : NULL;
}

const char *kk_cl_head_of(const kk_cl_code *code) { return code->head; }

void kk_cl_unload_code(void) {
  for (kk_cl_code *code = known; code; code = code->next) {
    if (code->kernel)
      kk_cl.ReleaseKernel(code->kernel);
    if (code->finish)
      kk_cl.ReleaseKernel(code->finish);
    code->kernel = code->finish = NULL;
  }
}

static cl_int set_arguments(cl_kernel kernel, const char *kinds, const kk_element *slot) {
  cl_int error = 0;
  for (cl_uint i = 0; !error && *kinds && strchr("piv", *kinds); kinds++, i++) {
    const size_t count = *kinds == 'v' ? 8 : 1;
    if (*kinds == 'p') {
      const kk_cl_place place = kk_cl_locate(slot->pointer);
      error = kk_cl.SetKernelArg(kernel, i++, sizeof(cl_mem), (const void *)&place.buffer);
      error = error ? error : kk_cl.SetKernelArg(kernel, i, sizeof place.offset, &place.offset);
    } else {
      error = kk_cl.SetKernelArg(kernel, i, count * sizeof *slot, slot);
    }
    slot += count;
  }
  return error;
}

bool kk_cl_run(const kk_call *call, kk_cl_code *code, const kk_cl_launch *launch) {
  if (!load(code, call->status))
    return false;
  cl_kernel kernel = launch->finishes ? code->finish : code->kernel;
  const size_t group[3] = {kk_cl_current.group, 1, 1};
  size_t items[3];
  for (int axis = 0; axis < 3; axis++)
    items[axis] = group[axis] * (launch->groups[axis] ? launch->groups[axis] : 1);
  cl_command_queue queue = kk_cl_queue_for(call);
  if (!kk_cl_check(set_arguments(kernel, launch->kinds, launch->slots), call->status) ||
      !kk_cl_check(kk_cl.EnqueueNDRangeKernel(queue, kernel, 3, NULL, items, group, 0, NULL, NULL),
                   call->status))
    return false;
  kk_cl.Flush(queue);
  kk_cl_fence_at_exit();
  return true;
}
