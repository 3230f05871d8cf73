// kk.inside: counts the edges that a ray from each point crosses. Neighbouring edges lie together
// already, so a tree of boxes over them, in their own order, finds the few that matter.
#include "spatial/entries.hpp"
#include "spatial/tree.hpp"

namespace kk {
namespace detail {

struct Polygon {
  Flat<2> plane;
  Table starts, ends, points;
  Box<2> *boxes;
  uint32_t first_leaf;
  uint8_t *result;
  Stop stop;

  KK_KERNEL void box_leaf(int64_t leaf) const {
    auto box = Box<2>::empty();
    for (int64_t i = leaf * leaf_size; i < lesser(starts.rows, (leaf + 1) * leaf_size); i++) {
      box.take_in(plane.place(starts, i));
      box.take_in(plane.place(ends, i));
    }
    boxes[first_leaf + leaf] = box;
  }

  // Gives true if the point is on one of the leaf's edges.
  KK_KERNEL bool cross_leaf(int64_t leaf, double x, double y, bool &odd) const {
    for (int64_t i = leaf * leaf_size; i < lesser(starts.rows, (leaf + 1) * leaf_size); i++) {
      const auto from = plane.place(starts, i), to = plane.place(ends, i);
      const double ax = from.coordinate[0] - x, ay = from.coordinate[1] - y;
      const double bx = to.coordinate[0] - x, by = to.coordinate[1] - y;
      if (ax * by == ay * bx && ax * bx <= 0 && ay * by <= 0)
        return true;
      odd ^= (ay > 0) != (by > 0) && (ax * by > ay * bx) == (by > 0);
    }
    return false;
  }

  KK_KERNEL bool holds(double x, double y) const {
    bool odd = false;
    for (uint32_t node = 1, rounds = 1; ++rounds % 4096 != 0 || !stop.requested();) {
      const auto &side = boxes[node].side;
      const bool meets_ray = side[1].low <= y && y <= side[1].high && x <= side[0].high;
      if (meets_ray && node < first_leaf) {
        node *= 2;
        continue;
      }
      if (meets_ray && cross_leaf(node - first_leaf, x, y, odd))
        return true;
      node = (node + 1) >> lowest_bit(node + 1);
      if (node == 1)
        break;
    }
    return odd;
  }

  KK_KERNEL void operator()(int64_t row) const {
    const auto point = plane.place(points, row);
    result[row] = holds(point.coordinate[0], point.coordinate[1]);
  }
};

void find_inside(const Call &call, const kk_inside_job &job) {
  const Table starts = Table::of(job.starts.array), points = Table::of(job.points.array);
  const uint32_t first_leaf = leaves_for(starts.rows, leaf_size);
  const Scratch<Box<2>> boxes(call, 2 * int64_t{first_leaf}, "kk.inside.boxes");
  const double largest = greater(largest_in(job.points.survey), largest_in(job.starts.survey));
  const Polygon polygon{{scale_to(largest, 500)},
                        starts,
                        Table::of(job.ends.array),
                        points,
                        boxes.data(),
                        first_leaf,
                        job.result,
                        Stop(call)};
  const auto box_leaf = KK_LAMBDA(int64_t leaf) { polygon.box_leaf(leaf); };
  for_each(call, "kk.inside.boxes", first_leaf, 2048, box_leaf);
  sum_upward(call, boxes.data(), first_leaf);
  for_each(call, "kk.inside", points.rows, 2048, polygon);
  finish(call);
}

} // namespace detail

void inside(const Call &call, const kk_inside_job *job) { detail::find_inside(call, *job); }

} // namespace kk
