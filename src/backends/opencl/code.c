#include "backends/opencl/code.h"

#include "backends/opencl/build.h"
#include "backends/opencl/memory.h"
#include "sys/kernel_cache.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct kk_cl_code {
  size_t references;
  bool fused;
  cl_kernel kernel, finish; // NULL until built for the current device
  kk_cl_code *next;
  char source[];
};

static kk_cl_code *known;

// A letter for each parameter: p for a pointer, and i for any other.
static const char *kinds_of(const kk_cl_code *code) { return code->source + strlen("// "); }

static bool suits_device(const kk_cl_code *code, kk_status *status) {
  const kk_cl_device *device = kk_cl_current.device;
  const char *kind = kinds_of(code);
  size_t bytes = 0;
  for (; *kind == 'p' || *kind == 'i'; kind++)
    bytes += (*kind == 'p' ? 2 : 1) * sizeof(kk_element);
  if (bytes > device->parameter_bytes)
    return kk_fail(status, KK_INVALID,
                   "the kernel captures too much: its parameters take %zu bytes, and this device's "
                   "limit is %zu",
                   bytes, device->parameter_bytes);
  const bool needs_fp64 = *kind == ' ';
  return !needs_fp64 || device->fp64 ||
         kk_fail(status, KK_INVALID,
                 "this needs float64, and the OpenCL device (%.200s) has no fp64: move the work "
                 "with :to()",
                 device->name);
}

// The text is its own key in the cache, so it names the device too.
static char *whole_text(const kk_cl_code *code) {
  const kk_cl_device *device = kk_cl_current.device;
  char *text = NULL;
  const int size = asprintf(&text, "// %.*s, %.*s\n%s\n#pragma %s\n#define KK_GROUP %zu\n%s",
                            (int)strcspn(device->name, "\r\n"), device->name,
                            (int)strcspn(device->driver, "\r\n\\"), device->driver,
                            device->fp64 ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable"
                                         : "#define KK_NO_FP64\n#define double float",
                            code->fused ? "clang fp contract(fast)" : "OPENCL FP_CONTRACT OFF",
                            kk_cl_current.group, code->source);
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
  if (!suits_device(code, status))
    return false;
  char *text = whole_text(code);
  if (!text)
    return kk_fail(status, KK_NO_MEMORY, "out of memory");
  cl_program program = build(text, status);
  cl_int error = 0;
  if (program) {
    code->kernel = kk_cl.CreateKernel(program, "kk_kernel", &error);
    code->finish = kk_cl.CreateKernel(program, "kk_finish", NULL);
    kk_cl.ReleaseProgram(program);
  }
  free(text);
  return program && kk_cl_check(error, status);
}

static void unload(kk_cl_code *code) {
  if (code->kernel)
    kk_cl.ReleaseKernel(code->kernel);
  if (code->finish)
    kk_cl.ReleaseKernel(code->finish);
  code->kernel = code->finish = NULL;
}

kk_cl_code *kk_cl_find_code(const kk_call *call, const char *source, bool fused) {
  kk_cl_code *code = known;
  while (code && (code->fused != fused || strcmp(code->source, source) != 0))
    code = code->next;
  if (!code) {
    const size_t size = strlen(source) + 1;
    if (!(code = malloc(sizeof *code + size))) {
      kk_fail(call->status, KK_NO_MEMORY, "out of memory");
      return NULL;
    }
    *code = (kk_cl_code){.fused = fused, .next = known};
    memcpy(code->source, source, size);
    known = code;
  }
  code->references++;
  if (load(code, call->status))
    return code;
  kk_cl_release_code(code);
  return NULL;
}

// The driver keeps a kernel for as long as queued work needs it.
void kk_cl_release_code(kk_cl_code *code) {
  if (--code->references > 0)
    return;
  kk_cl_code **link = &known;
  while (*link != code)
    link = &(*link)->next;
  *link = code->next;
  unload(code);
  free(code);
}

void kk_cl_forget_builds(void) {
  for (kk_cl_code *code = known; code; code = code->next)
    unload(code);
}

static cl_int set_arguments(cl_kernel kernel, const char *kinds, const kk_element *slot) {
  cl_int error = 0;
  for (cl_uint i = 0; !error && (*kinds == 'p' || *kinds == 'i'); kinds++, slot++, i++) {
    if (*kinds == 'p') {
      const kk_cl_place place = kk_cl_locate(slot->pointer);
      error = kk_cl.SetKernelArg(kernel, i++, sizeof(cl_mem), (const void *)&place.buffer);
      error = error ? error : kk_cl.SetKernelArg(kernel, i, sizeof place.offset, &place.offset);
    } else {
      error = kk_cl.SetKernelArg(kernel, i, sizeof *slot, slot);
    }
  }
  return error;
}

static bool enqueue(const kk_call *call, cl_kernel kernel, const char *kinds,
                    const kk_element *slots, const unsigned groups[3]) {
  const size_t group[3] = {kk_cl_current.group, 1, 1};
  const size_t items[3] = {group[0] * groups[0], groups[1], groups[2]};
  cl_command_queue queue = kk_cl_queue_for(call);
  if (!kk_cl_check(set_arguments(kernel, kinds, slots), call->status) ||
      !kk_cl_check(kk_cl.EnqueueNDRangeKernel(queue, kernel, 3, NULL, items, group, 0, NULL, NULL),
                   call->status))
    return false;
  kk_cl.Flush(queue);
  kk_cl_fence_at_exit();
  return true;
}

bool kk_cl_run(const kk_call *call, kk_cl_code *code, const kk_element *slots,
               const unsigned groups[3]) {
  return load(code, call->status) && enqueue(call, code->kernel, kinds_of(code), slots, groups);
}

bool kk_cl_run_finish(const kk_call *call, kk_cl_code *code, const kk_element *slots,
                      int64_t items) {
  const unsigned groups[3] = {(unsigned)kk_divide_up(items, (int64_t)kk_cl_current.group), 1, 1};
  return enqueue(call, code->finish, "pii", slots, groups);
}
