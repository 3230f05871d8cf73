// Every dtype as unsigned keys in the same order; and the quantile between two neighbours in that
// order.
#ifndef KK_KERNELS_ARRAYS_KEYS_HPP
#define KK_KERNELS_ARRAYS_KEYS_HPP

#include "arrays/elements.hpp"

#include <cstring>
#include <limits>

namespace kk {

template <class T> using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
template <class T> constexpr Bits<T> top_bit = Bits<T>{1} << (8 * sizeof(Bits<T>) - 1);

// NaN comes last either way, and the two zeros are equal.
template <class T> KK_KERNEL uint64_t key_of(T x, bool descending) {
  if constexpr (is_real<T>) {
    const T plain = is_nan(x) ? std::numeric_limits<T>::quiet_NaN() : descending ? 0 - x : 0 + x;
    Bits<T> bits;
    memcpy(&bits, &plain, sizeof bits);
    return bits & top_bit<T> ? static_cast<Bits<T>>(~bits) : bits | top_bit<T>;
  } else {
    const uint64_t key = static_cast<uint64_t>(x) ^ (std::is_signed_v<T> ? top_bit<int64_t> : 0);
    return descending ? ~key : key;
  }
}

template <class T> KK_KERNEL T value_of(uint64_t key, bool descending) {
  if constexpr (is_real<T>) {
    const auto bits = static_cast<Bits<T>>(key & top_bit<T> ? key ^ top_bit<T> : ~key);
    T plain;
    memcpy(&plain, &bits, sizeof plain);
    return descending && !is_nan(plain) ? 0 - plain : plain;
  } else {
    return static_cast<T>((descending ? ~key : key) ^ (std::is_signed_v<T> ? top_bit<int64_t> : 0));
  }
}

// Linear, and exact at both ends.
KK_KERNEL double between(double low, double high, double share) {
  if (low == high)
    return low;
  if (magnitude(high - low) == infinity)
    return low * (1 - share) + high * share;
  return share < 0.5 ? low + (high - low) * share : high - (high - low) * (1 - share);
}

} // namespace kk

#endif
