// Shepard's sums for many queries in two dimensions, in a fraction of the pairs.
//
// Queries are sorted into compact blocks. Across a block, the weight of a far sample is so smooth
// that a polynomial through a few Chebyshev nodes gives it to the working precision. So far samples
// are weighed at the nodes alone, and only near ones at each query.
#ifndef KK_KERNELS_SPATIAL_FAR_FIELD_HPP
#define KK_KERNELS_SPATIAL_FAR_FIELD_HPP

#include "spatial/ordering.hpp"
#include "spatial/packet.hpp"
#include "spatial/pair_sweep.hpp"

namespace kk {

constexpr double highest_far_field_power = 8;

// How far from a block a sample is far, in halves of the block's longer side. At that distance, the
// worst error in one weight is under 3e-6 of it in float32, and 3e-14 in float64.
template <class T> double far_margin(double power) {
  return std::is_same_v<T, float> ? 1.9 + 0.75 * power : 2.8 + 0.6 * power;
}

// Of its coordinates: the shortest side of a block that still holds distinct nodes.
template <class T> constexpr double least_part = std::is_same_v<T, float> ? 0x1p-14 : 0x1p-43;

// The share of the job's area that is near even the smallest block.
template <class T>
double least_near_share(const kk_survey &points, const kk_survey &queries, double margin) {
  double half_extent = 0;
  for (int d = 0; d < 2; d++)
    half_extent = greater(half_extent, greater(points.high[d], queries.high[d]) / 2 -
                                           lesser(points.low[d], queries.low[d]) / 2);
  const double half_zone = (1 + margin) / 2 * least_part<T> * largest_in(queries);
  return half_zone < half_extent ? std::pow(half_zone / half_extent, 2) : 1;
}

// The size of block that balances near pairs against far ones; or 0, if all pairs are quicker.
template <class T>
int64_t far_field_block_size(const Pairs<T> &pairs, const kk_survey &points,
                             const kk_survey &queries) {
  const Weighting &weighting = pairs.weighting;
  if (weighting.form == Form::volume || weighting.power > highest_far_field_power)
    return 0;
  const auto n = static_cast<double>(pairs.sample_count);
  const auto m = static_cast<double>(pairs.queries.table.rows);
  const double margin = far_margin<T>(weighting.power);
  // A block does not fill its square.
  const double blocks_in_zone = 1.8 * std::pow(1 + margin, 2);
  const auto balanced = static_cast<int64_t>(nodes_across<T> * std::sqrt(m / blocks_in_zone));
  const int64_t size = divide_up(balanced + 1, queries_per_task) * queries_per_task;

  // In the time of the lightest pair: sorting and interpolating, and the launches.
  constexpr double each_query = 500, each_call = on_gpu ? 1e9 : 1e6;
  const bool light = weighting.form == Form::plane && weighting.kind != Power::any;
  const double overhead = (each_query * m + each_call) / (light ? 1 : 4);
  const auto block = static_cast<double>(size);
  const double near =
      greater(blocks_in_zone * block / m, least_near_share<T>(points, queries, margin));
  const double share = nodes_in_block<T> / block + near + overhead / (n * m);
  return share < 0.8 ? size : 0;
}

template <class T> struct ChebyshevNodes {
  double at[nodes_across<T>];

  ChebyshevNodes() {
    for (int i = 0; i < nodes_across<T>; i++)
      at[i] = std::cos(M_PI * (i + 0.5) / nodes_across<T>);
  }
};

// One side of a block. Its nodes are rounded to the working precision, and the polynomials go
// through them as they then are.
template <class T> struct Axis {
  static constexpr int size = nodes_across<T>;
  double centre, half, per_half;
  double coordinate[size];
  double node[size], weight[size]; // with the side running from -1 to 1

  // A side that is too short grows toward zero, which keeps degrees in their range.
  KK_KERNEL void span(double low, double high, const ChebyshevNodes<T> &ideal) {
    half = greater(high - low, greater(greater(-low, high) * least_part<T>, 0x1p-60)) / 2;
    per_half = 1 / half;
    centre = high > -low ? high - half : low + half;
    for (int i = 0; i < size; i++) {
      coordinate[i] = T(centre + half * ideal.at[i]);
      node[i] = (coordinate[i] - centre) * per_half;
    }
    for (int i = 0; i < size; i++) {
      double product = 1;
      for (int other = 0; other < size; other++)
        product *= other == i ? 1 : node[i] - node[other];
      weight[i] = 1 / product;
    }
  }

  // Lagrange's polynomials.
  KK_KERNEL void shares_at(double x, double (&share)[size]) const {
    const double t = (x - centre) * per_half;
    double before = 1, after = 1;
    KK_UNROLL
    for (int i = 0; i < size; i++) {
      share[i] = before * weight[i];
      before *= t - node[i];
    }
    KK_UNROLL
    for (int i = size - 1; i >= 0; i--) {
      share[i] *= after;
      after *= t - node[i];
    }
  }
};

template <class T> struct Block {
  Axis<T> axis[2];
  alignas(32) Sums<double[nodes_across<T>][nodes_across<T>]> far;

  KK_KERNEL Zone<T> zone(bool on_sphere, double margin) const {
    const double beyond = margin * greater(axis[0].half, axis[1].half);
    double centre = axis[1].centre, across = beyond;
    if (on_sphere) {
      // Over tens of degrees, the sphere's curvature would spoil the polynomials.
      if (beyond > 45)
        return {{0, 0}, {360, 360}};
      const double latitude = fabs(axis[0].centre) + axis[0].half;
      const double sine = sine_of(beyond) / cosine_of(latitude);
      across = latitude + beyond < 90 ? asin(lesser(sine, 1.0)) * (180 / M_PI) : 360;
      centre = place_on_sphere(0, centre).coordinate[LONGITUDE];
    }
    return {{T(axis[0].centre), T(centre)}, {T(axis[0].half + beyond), T(axis[1].half + across)}};
  }

  KK_KERNEL void add_far(double x, double y, Sums<double> &sums) const {
    constexpr int size = nodes_across<T>, wides = size / wide_size;
    double along[size], across[size];
    axis[0].shares_at(x, along);
    axis[1].shares_at(y, across);
    const auto interpolate = [&](const double(&at_nodes)[size][size]) KK_INLINED {
      Wide line[wides] = {};
      KK_UNROLL
      for (int i = 0; i < size; i++) {
        KK_UNROLL
        for (int j = 0; j < wides; j++)
          line[j] += spread<Wide>(along[i]) * load_wide(&at_nodes[i][j * wide_size]);
      }
      double total = 0;
      KK_UNROLL
      for (int j = 0; j < wides; j++)
        total += dot(line[j], &across[j * wide_size]);
      return total;
    };
    sums.weighted += interpolate(far.weighted);
    sums.weights += interpolate(far.weights);
  }
};

struct alignas(16) Spot {
  double x, y;
};

inline PlaceReader reader_of(const Spot *spots, int64_t count, bool on_sphere) {
  return {{spots, count, 2, 1, 2, false}, on_sphere, 1};
}

// Scaled already, unless they are degrees.
inline Scratch<Spot> gather_spots(const Call &call, const PlaceReader &from, const uint32_t *rows) {
  const Table table = from.table;
  const double scale = from.on_sphere ? 1 : from.scale;
  Scratch<Spot> spots(call, table.rows, "kk.shepard.sorted_queries");
  Spot *out = spots.data();
  const auto gather = KK_LAMBDA(int64_t i) {
    if (i + prefetch_distance < table.rows)
      table.prefetch(rows[i + prefetch_distance]);
    out[i] = {table.at(rows[i], 0) * scale, table.at(rows[i], 1) * scale};
  };
  for_each(call, "kk.shepard.sorted_queries", table.rows, 8192, gather);
  return spots;
}

template <class T>
void draw_blocks(const Call &call, const Spot *spots, int64_t count, int64_t block_size,
                 Block<T> *blocks) {
  constexpr int64_t run = 32; // a GPU needs more threads than there are blocks
  const int64_t runs = divide_up(count, run), runs_in_block = block_size / run;
  const Scratch<Box<2>> run_boxes(call, runs, "kk.shepard.run_boxes");
  Box<2> *boxes = run_boxes.data();
  const auto box_run = KK_LAMBDA(int64_t index) {
    auto box = Box<2>::empty();
    for (int64_t i = index * run; i < lesser(count, (index + 1) * run); i++)
      box.take_in({{spots[i].x, spots[i].y, 0}});
    boxes[index] = box;
  };
  for_each(call, "kk.shepard.run_boxes", runs, 512, box_run);

  const ChebyshevNodes<T> ideal;
  const auto draw_side = KK_LAMBDA(int64_t index) {
    const int64_t block = index / 2, d = index % 2;
    double low = infinity, high = -infinity;
    for (int64_t i = block * runs_in_block; i < lesser(runs, (block + 1) * runs_in_block); i++) {
      low = lesser(low, boxes[i].side[d].low);
      high = greater(high, boxes[i].side[d].high);
    }
    Axis<T> axis;
    axis.span(low, high, ideal);
    blocks[block].axis[d] = axis;
  };
  for_each(call, "kk.shepard.blocks", 2 * divide_up(count, block_size), 256, draw_side);
}

// As sum_pairs. A far sum that reaches `trusted_below` makes its whole block's sums NaN.
template <class T, class Consumer>
void sum_with_far_field(const Call &outer, Pairs<T> pairs, const kk_surveyed &queries,
                        int64_t block_size, double trusted_below, const Consumer &consume) {
  constexpr int across = nodes_across<T>, nodes = nodes_in_block<T>;
  const Call call = kk_call_for_part(&outer, 0, 0, 1);
  const bool on_sphere = pairs.queries.on_sphere;
  const int64_t count = pairs.queries.table.rows, block_count = divide_up(count, block_size);
  const Flat<2> flat{scale_to(largest_in(queries.survey), 500)};
  const Scratch<uint32_t> order = order_points(call, flat, queries).rows;
  const Scratch<Spot> sorted = gather_spots(call, pairs.queries, order.data());
  const Scratch<Block<T>> blocks(call, block_count, "kk.shepard.blocks");
  const Scratch<Zone<T>> zones(call, block_count, "kk.shepard.zones");
  const Scratch<Spot> node_spots(call, block_count * nodes, "kk.shepard.nodes");
  draw_blocks(call, sorted.data(), count, block_size, blocks.data());

  Block<T> *block = blocks.data();
  Zone<T> *zone = zones.data();
  Spot *node = node_spots.data();
  const double margin = far_margin<T>(pairs.weighting.power);
  const auto place_node = KK_LAMBDA(int64_t i) {
    const Block<T> &own = block[i / nodes];
    node[i] = {own.axis[0].coordinate[i % nodes / across], own.axis[1].coordinate[i % across]};
    if (i % nodes == 0)
      zone[i / nodes] = own.zone(on_sphere, margin);
  };
  for_each(call, "kk.shepard.nodes", block_count * nodes, 16384, place_node);

  pairs.zones = zone;
  pairs.among = Among::far;
  pairs.block_size = nodes;
  pairs.queries = reader_of(node, block_count * nodes, on_sphere);
  const auto keep_far = KK_LAMBDA(int64_t i, const Sums<double> &sums) {
    auto &far = block[i / nodes].far;
    const int64_t x = i % nodes / across, y = i % across;
    far.weighted[x][y] = sums.weighted;
    far.weights[x][y] = sums.weights < trusted_below ? sums.weights : NAN;
  };
  sum_pairs(kk_call_for_part(&outer, 0, 1, 2), pairs, keep_far);

  const Spot *spot = sorted.data();
  const uint32_t *row = order.data();
  pairs.among = Among::near;
  pairs.block_size = block_size;
  pairs.queries = reader_of(spot, count, on_sphere);
  const auto size = static_cast<uint32_t>(block_size);
  const auto add_far = KK_LAMBDA(int64_t i, Sums<double> sums) {
    block[static_cast<uint32_t>(i) / size].add_far(spot[i].x, spot[i].y, sums);
    consume(row[i], sums);
  };
  sum_pairs(kk_call_for_part(&outer, 1, 1, 2), pairs, add_far);
}

} // namespace kk

#endif
