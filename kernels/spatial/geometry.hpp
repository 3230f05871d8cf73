// The metrics, as the index and the careful arithmetic see them. Each has:
//
//   place(table, row)    what a leaf stores of a point
//   position(place)      where that is in the flat space that boxes are drawn in
//   key(a, b)            a cheap number that is ordered as distances are
//   reach(key)           a squared distance between positions that no pair with this key exceeds
//   distance(key, ...)   the distance in the caller's units
//   key_limit(radius)    a key that no pair within the radius exceeds
#ifndef KK_KERNELS_SPATIAL_GEOMETRY_HPP
#define KK_KERNELS_SPATIAL_GEOMETRY_HPP

#include "spatial/packet.hpp"
#include "spatial/sphere.hpp"
#include "spatial/table.hpp"

namespace kk {

// Never fused into a multiply-add, so that every space ranks neighbours as plain Lua would.
template <class V> KK_KERNEL V square(V x) {
#ifdef __CUDA_ARCH__
  return __dmul_rn(x, x);
#else
  return x * x;
#endif
}

template <int dimensions_> struct Flat {
  static constexpr int dimensions = dimensions_;
  // A power of two that keeps squared distances clear of overflow and underflow.
  double scale;

  KK_KERNEL Place<double> place(const Table &table, int64_t row) const {
    return {{table.at(row, 0) * scale, table.at(row, 1) * scale,
             dimensions > 2 ? table.at(row, 2) * scale : 0}};
  }

  static KK_KERNEL Place<double> position(const Place<double> &place) { return place; }

  template <class V> static KK_KERNEL V key(const Place<V> &a, const Place<V> &b) {
    V sum = square(a.coordinate[0] - b.coordinate[0]);
    KK_UNROLL
    for (int d = 1; d < dimensions; d++)
      sum += square(a.coordinate[d] - b.coordinate[d]);
    return sum;
  }

  static KK_KERNEL double reach(double key) { return key; }

  KK_KERNEL double distance(double key, const Place<double> &, const Table &, int64_t) const {
    return sqrt(key) * (1 / scale);
  }

  double key_limit(double radius) const {
    return lesser(DBL_MAX, (radius * scale) * (radius * scale) * (1 + 4 * DBL_EPSILON));
  }
};

struct Sphere {
  static constexpr int dimensions = 3;
  double radius;

  static KK_KERNEL Place<double> place(const Table &table, int64_t row) {
    return place_on_sphere(table.at(row, 0), table.at(row, 1));
  }

  static KK_KERNEL Place<double> position(const Place<double> &place) {
    const double *c = place.coordinate;
    return {{c[COS_LATITUDE] * cosine_of(c[LONGITUDE]), c[COS_LATITUDE] * sine_of(c[LONGITUDE]),
             sine_of(c[LATITUDE])}};
  }

  // The haversine. A CPU takes a shorter series for each small difference by itself, so that ties
  // hold at a pole and across longitude 180. A GPU would lose more by the branch than it gained.
  template <class V> static KK_KERNEL V key(const Place<V> &a, const Place<V> &b) {
    using Trig = Trigonometry<DoubleArithmetic<V>>;
    const V north = a.coordinate[LATITUDE] - b.coordinate[LATITUDE];
    const V east = a.coordinate[LONGITUDE] - b.coordinate[LONGITUDE];
    const V cosines = a.coordinate[COS_LATITUDE] * b.coordinate[COS_LATITUDE];
    if (!on_gpu && !bits_of(greater(magnitude(north), magnitude(east)) > patch_degrees))
      return Trig::small_haversine(north) + cosines * Trig::small_haversine(east);
    const V apart = Trig::longitudes_apart(a.coordinate[LONGITUDE], b.coordinate[LONGITUDE]);
    return on_gpu ? Trig::haversine(north, apart, cosines)
                  : Trig::any_haversine(north) + cosines * Trig::any_haversine(apart);
  }

  // The chord, widened by the rounding of two unit vectors.
  static KK_KERNEL double reach(double key) { return square(2 * sqrt(key) + 4e-15); }

  KK_KERNEL double distance(double key, const Place<double> &from, const Table &table,
                            int64_t row) const {
    if (key < 0x1p-9)
      return 2 * radius * ScalarTrigonometry::small_half_angle_of(key);
    return 2 * radius *
           (key < 0.9 ? ScalarTrigonometry::half_angle_of(key)
                      : ScalarTrigonometry::half_angle(from, place(table, row)));
  }

  double key_limit(double within) const {
    const double sine = std::sin(lesser(within / (2 * radius), M_PI_2));
    return sine * sine * (1 + 32 * DBL_EPSILON);
  }
};

template <class Visitor>
void visit_geometry(const kk_neighbourhood &within, const kk_surveyed &points,
                    const kk_surveyed &queries, const Visitor &visitor) {
  const double scale =
      scale_to(greater(largest_in(points.survey), largest_in(queries.survey)), 500);
  if (within.metric == KK_LATLON)
    visitor(Sphere{within.sphere_radius});
  else if (points.array.shape[1] == 3)
    visitor(Flat<3>{scale});
  else
    visitor(Flat<2>{scale});
}

template <int dimensions> struct alignas(16) Box {
  struct {
    double low, high;
  } side[dimensions];

  static KK_ANYWHERE Box empty() {
    Box box;
    for (int d = 0; d < dimensions; d++)
      box.side[d] = {infinity, -infinity};
    return box;
  }

  // Passes over NaN.
  KK_ANYWHERE void take_in(const Place<double> &position) {
    for (int d = 0; d < dimensions; d++)
      side[d] = {lesser(position.coordinate[d], side[d].low),
                 greater(position.coordinate[d], side[d].high)};
  }

  KK_ANYWHERE Box operator+(Box other) const {
    for (int d = 0; d < dimensions; d++)
      other.side[d] = {lesser(side[d].low, other.side[d].low),
                       greater(side[d].high, other.side[d].high)};
    return other;
  }

  KK_ANYWHERE double longest_side() const {
    double longest = 0;
    for (int d = 0; d < dimensions; d++)
      longest = greater(longest, side[d].high - side[d].low);
    return longest;
  }

  // The squared distance to the box. Rounding is monotonic, so no point inside has a smaller key.
  template <class V> KK_KERNEL V gap_to(const Place<V> &position) const {
    V sum{};
    KK_UNROLL
    for (int d = 0; d < dimensions; d++) {
      const V x = position.coordinate[d];
      const V term =
          square(x - lesser(greater(x, spread<V>(side[d].low)), spread<V>(side[d].high)));
      sum = d == 0 ? term : sum + term;
    }
    return sum;
  }
};

} // namespace kk

#endif
