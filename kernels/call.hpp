// What a kernel needs from the call that it serves: failure, and scratch memory.
#ifndef KK_KERNELS_CALL_HPP
#define KK_KERNELS_CALL_HPP

#include "portable.hpp"

extern "C" {
#include "base/array.h"
#include "device/services.h"
}

#include <string>
#include <utility>

namespace kk {

using Call = kk_call;

// Thrown to leave a call; the engine's table turns it into a status.
struct Failure {
  kk_code code;
  std::string message;
};

// The same, when a service has filled in the status already.
struct Reported {};

extern const kk_services *services;

// Uninitialized memory in the call's space, from the pool.
template <class T> class Scratch {
public:
  Scratch() = default;
  Scratch(const Call &call, int64_t count, const char *label) {
    void *data = nullptr;
    buffer_ = services->acquire(&call, static_cast<size_t>(count) * sizeof(T), label, &data);
    if (!buffer_)
      throw Reported{};
    data_ = static_cast<T *>(data);
  }
  Scratch(Scratch &&other) noexcept { *this = std::move(other); }
  Scratch &operator=(Scratch &&other) noexcept {
    std::swap(buffer_, other.buffer_);
    std::swap(data_, other.data_);
    return *this;
  }
  ~Scratch() { services->release(buffer_); }

  T *data() const { return data_; }

private:
  kk_buffer *buffer_ = nullptr;
  T *data_ = nullptr;
};

} // namespace kk

#endif
