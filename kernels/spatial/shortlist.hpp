// The leaves whose boxes meet a region, found from the root down, three levels at a step. The tests
// of one step do not wait for each other, as those of a walk do.
#ifndef KK_KERNELS_SPATIAL_SHORTLIST_HPP
#define KK_KERNELS_SPATIAL_SHORTLIST_HPP

#include "spatial/packet.hpp"
#include "spatial/tree.hpp"

namespace kk {

// Of all the steps together. Beyond this, a walk is quicker.
constexpr int most_shortlisted = 256;

struct Nodes {
  uint32_t *first; // null if there were too many
  int count;
};

#ifdef __CUDACC__

struct ShortlistRoom {
  static KK_KERNEL uint32_t *nodes() {
    __shared__ uint32_t room[largest_team / Crew::size][most_shortlisted];
    return room[threadIdx.y / Crew::size];
  }
};

// Lists, right after the parents, their descendants that meet the region.
template <int dimensions>
KK_KERNEL Nodes descend_to(const Box<dimensions> *boxes, const Box<dimensions> &region,
                           Nodes parents, int levels, int room) {
  Nodes found{parents.first + parents.count, 0};
  const int count = parents.count << levels;
  for (int next = Crew::member(); next - Crew::member() < count; next += Crew::size) {
    const int i = lesser(next, count - 1);
    const uint32_t node = parents.first[i >> levels] << levels | (i & ((1 << levels) - 1));
    const Box<dimensions> box = boxes[node];
    bool meets = next < count;
    KK_UNROLL
    for (int d = 0; d < dimensions; d++)
      meets &= box.side[d].low <= region.side[d].high && box.side[d].high >= region.side[d].low;
    const uint32_t votes = Crew::votes(meets);
    if (found.count + count_bits(votes) > room)
      return {};
    if (meets)
      found.first[found.count + count_bits(votes & ((1U << Crew::member()) - 1))] = node;
    found.count += count_bits(votes);
  }
  Crew::meet();
  return found;
}

#else

struct ShortlistRoom {
  uint32_t room[most_shortlisted];
  KK_KERNEL uint32_t *nodes() { return room; }
};

// A vector holds two sides of a box: the first two, and then the last two.
template <int dimensions>
KK_KERNEL Nodes descend_to(const Box<dimensions> *boxes, const Box<dimensions> &region,
                           Nodes parents, int levels, int room) {
  const auto apart_in = [&](const Box<dimensions> &box, int d) KK_INLINED {
    const auto &a = region.side[d], &b = region.side[d + 1];
    return load_wide(&box.side[d].low) * Wide{1, -1, 1, -1} > Wide{a.high, -a.low, b.high, -b.low};
  };
  Nodes found{parents.first + parents.count, 0};
  for (int i = 0; i < parents.count; i++) {
    const uint32_t first = parents.first[i] << levels;
    uint32_t meeting = 0;
    KK_UNROLL
    for (uint32_t child = 0; child < 8; child++) {
      const Box<dimensions> &box = boxes[first + child % (1U << levels)];
      meeting |= uint32_t{!bits_of(apart_in(box, 0) | apart_in(box, dimensions - 2))} << child;
    }
    meeting &= (1U << (1 << levels)) - 1;
    if (found.count + count_bits(meeting) > room)
      return {};
    for (; meeting; meeting &= meeting - 1)
      found.first[found.count++] = first + static_cast<uint32_t>(lowest_bit(meeting));
  }
  return found;
}

#endif

// Each of the crew brings its own part of the region.
template <class Geometry>
KK_KERNEL Nodes shortlist(const Tree<Geometry> &tree, Box<Geometry::dimensions> region,
                          uint32_t *room) {
  region = Crew::sum(region);
  if (Crew::member() == 0)
    room[0] = 1;
  Crew::meet();
  Nodes nodes{room, 1};
  const int height = highest_bit(tree.first_leaf);
  const auto descend = [&](int levels) KK_INLINED {
    const auto used = static_cast<int>(nodes.first - room) + nodes.count;
    nodes = descend_to(tree.boxes, region, nodes, levels, most_shortlisted - used);
  };
  if (height % 3 > 0)
    descend(height % 3);
  for (int step = 0; step < height / 3 && nodes.first; step++)
    descend(3);
  return nodes;
}

} // namespace kk

#endif
