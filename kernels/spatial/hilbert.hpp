// Keys along the Hilbert curve. Any stretch of the curve is connected, so the boxes of a tree that
// halves the sorted points by count stay small; along the Z curve they would span its jumps.
#ifndef KK_KERNELS_SPATIAL_HILBERT_HPP
#define KK_KERNELS_SPATIAL_HILBERT_HPP

#include "spatial/geometry.hpp"

namespace kk {

// A state machine over groups of interleaved bits. Its state is the corner by which the curve
// enters the current cell, and the axis along which it leaves.
template <int dimensions> struct HilbertSteps {
  static constexpr int levels = dimensions == 2 ? 4 : 2; // taken in one step
  static constexpr int bits = levels * dimensions;
  static constexpr uint32_t corners = 1U << dimensions;

  uint16_t next[(dimensions * corners) << bits] = {}; // state << bits | digits, both ways

  static constexpr uint32_t rotate_left(uint32_t corner, uint32_t by) {
    by %= dimensions;
    return (corner << by | corner >> (dimensions - by)) % corners;
  }

  constexpr HilbertSteps() {
    for (uint32_t index = 0; index < (dimensions * corners) << bits; index++) {
      uint32_t entry = (index >> bits) % corners, axis = (index >> bits) / corners, digits = 0;
      for (int level = levels - 1; level >= 0; level--) {
        const uint32_t corner = (index >> level * dimensions) % corners;
        const uint32_t gray = rotate_left(corner ^ entry, 2 * dimensions - axis - 1);
        const uint32_t digit = gray ^ gray >> 1 ^ gray >> 2;
        digits = digits << dimensions | digit;
        uint32_t turn = 0;
        if (digit > 0) {
          const uint32_t even = (digit - 1) & ~1U;
          entry ^= rotate_left(even ^ even >> 1, axis + 1);
          for (uint32_t odd = even + 1; odd & 1; odd >>= 1)
            turn++;
        }
        axis = (axis + turn + 1) % dimensions;
      }
      next[index] = static_cast<uint16_t>((axis * corners + entry) << bits | digits);
    }
  }
};

KK_TABLE HilbertSteps<2> hilbert_plane{};
KK_TABLE HilbertSteps<3> hilbert_volume{};

template <int dimensions> constexpr int hilbert_bits = 32 / dimensions *dimensions;

// Leaves room for the other dimensions' bits between this one's.
template <int dimensions> KK_KERNEL uint32_t spread_bits(uint32_t x) {
  if constexpr (dimensions == 2) {
    x = (x | x << 8) & 0x00ff00ffU;
    x = (x | x << 4) & 0x0f0f0f0fU;
    x = (x | x << 2) & 0x33333333U;
    return (x | x << 1) & 0x55555555U;
  } else {
    x = (x | x << 16) & 0x030000ffU;
    x = (x | x << 8) & 0x0300f00fU;
    x = (x | x << 4) & 0x030c30c3U;
    return (x | x << 2) & 0x09249249U;
  }
}

// The key within the cube that starts at the box's low corner. Positions outside go to its edge.
template <int dimensions>
static KK_KERNEL uint32_t hilbert_key(const Box<dimensions> &box, const Place<double> &position) {
  constexpr double cells = 1 << 32 / dimensions;
  const double per_unit = lesser(cells / box.longest_side(), DBL_MAX);
  uint32_t interleaved = 0;
  KK_UNROLL
  for (int d = 0; d < dimensions; d++) {
    const double cell = (position.coordinate[d] - box.side[d].low) * per_unit;
    const auto clamped = static_cast<int>(lesser(greater(cell, 0.0), cells - 1));
    interleaved |= spread_bits<dimensions>(static_cast<uint32_t>(clamped)) << d;
  }

  constexpr int bits = HilbertSteps<dimensions>::bits;
  constexpr uint32_t digits = (1U << bits) - 1;
  const uint16_t *next = dimensions == 2 ? hilbert_plane.next : hilbert_volume.next;
  uint32_t key = 0, step = 0;
  KK_UNROLL
  for (int shift = hilbert_bits<dimensions> - bits; shift >= 0; shift -= bits) {
    step = next[(step & ~digits) | (interleaved >> shift & digits)];
    key = key << bits | (step & digits);
  }
  return key;
}

} // namespace kk

#endif
