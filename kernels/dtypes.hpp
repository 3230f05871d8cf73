// From a run-time dtype to a compile-time type.
#ifndef KK_KERNELS_DTYPES_HPP
#define KK_KERNELS_DTYPES_HPP

#include "call.hpp"

namespace kk {

template <class T, kk_kind kind_> struct Dtype {
  using Type = T;
  static constexpr kk_kind kind = kind_;
};

// Calls visitor(Dtype<...>{}) inside a kernel, outside its loop, so that one kernel serves all.
template <class Visitor> KK_KERNEL void visit(kk_dtype dtype, const Visitor &visitor) {
#define KK_VISIT(id, name, type, kind)                                                             \
  case id:                                                                                         \
    return visitor(Dtype<type, kind>{});
  switch (dtype) {
    KK_DTYPES(KK_VISIT)
  default:
    return;
  }
#undef KK_VISIT
}

// For work that only moves bits: calls visitor(an unsigned integer of that size).
template <class Visitor> KK_KERNEL void visit_size(int bytes, const Visitor &visitor) {
  switch (bytes) {
  case 1:
    return visitor(uint8_t{});
  case 2:
    return visitor(uint16_t{});
  case 4:
    return visitor(uint32_t{});
  default:
    return visitor(uint64_t{});
  }
}

} // namespace kk

#endif
