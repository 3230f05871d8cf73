#include "device/plugin.h"

#include "device/buffer.h"
#include "sys/library.h"

kk_buffer *kk_acquire_scratch(const kk_call *call, size_t bytes, const char *label, void **data) {
  kk_buffer *buffer = kk_buffer_allocate(call, bytes, label, NULL);
  *data = buffer ? buffer->data : NULL;
  return buffer;
}

const kk_engine *kk_open_engine(const char *file, kk_status *status) {
  kk_engine_getter getter = NULL;
  const kk_symbol symbols[] = {{KK_ENGINE_SYMBOL, &getter}, {NULL, NULL}};
  if (!kk_plugin_open(file, symbols, status))
    return NULL;
  const kk_engine *engine = getter(KK_ENGINE_VERSION);
  if (!engine)
    kk_fail(status, KK_FAILED, "%s belongs to another version of lua-kokkos", file);
  return engine;
}
