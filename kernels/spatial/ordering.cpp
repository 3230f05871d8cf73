#include "spatial/ordering.hpp"

#include "launch.hpp"
#include "spatial/hilbert.hpp"

namespace kk {
namespace detail {

// Every 16th sorted key is a mark. A run of equal keys is long if it holds two marks, and is then
// named by its first. Shorter runs, of up to 31 points, are not worth ordering.
constexpr int64_t mark_spacing = 16;
constexpr int32_t no_run = -1;

struct RunsFound {
  bool spread = false, piled = false;

  KK_ANYWHERE void join(const RunsFound &other) {
    spread |= other.spread;
    piled |= other.piled;
  }
};

// Sorts each long run of equal keys again, by keys within its own bounding box.
template <int dimensions, class Key> struct Refinement {
  Flat<dimensions> geometry;
  Table positions;
  const Key *keys;
  const uint32_t *rows;
  int64_t marks;
  int32_t *run_at_mark;
  Box<dimensions> *boxes; // by run

  KK_KERNEL Key key_at(int64_t mark) const { return keys[mark * mark_spacing]; }

  KK_KERNEL int32_t find_run(int64_t mark) const {
    const Key key = key_at(mark);
    if (mark == 0 || key_at(mark - 1) != key)
      return mark + 1 < marks && key_at(mark + 1) == key ? static_cast<int32_t>(mark) : no_run;
    int64_t low = 0, high = mark - 1;
    while (low < high) {
      const int64_t middle = (low + high) / 2;
      if (key_at(middle) < key)
        low = middle + 1;
      else
        high = middle;
    }
    return static_cast<int32_t>(low);
  }

  KK_KERNEL int32_t run_of(int64_t i) const {
    const int64_t mark = i / mark_spacing;
    if (keys[i] == key_at(mark))
      return run_at_mark[mark];
    return mark + 1 < marks && keys[i] == key_at(mark + 1) ? run_at_mark[mark + 1] : no_run;
  }

  KK_KERNEL void add_to_run(int32_t run, const Box<dimensions> &box) const {
    for (int d = 0; run != no_run && d < dimensions; d++) {
      atomic_min(&boxes[run].side[d].low, box.side[d].low);
      atomic_max(&boxes[run].side[d].high, box.side[d].high);
    }
  }

  KK_KERNEL void measure_from(int64_t mark) const {
    int32_t run = no_run;
    auto box = Box<dimensions>::empty();
    const int64_t end = lesser(positions.rows, (mark + 1) * mark_spacing);
    for (int64_t i = mark * mark_spacing; i < end; i++) {
      if (run_of(i) != run) {
        add_to_run(run, box);
        run = run_of(i);
        box = Box<dimensions>::empty();
      }
      if (i + prefetch_distance < positions.rows)
        positions.prefetch(rows[i + prefetch_distance]);
      if (run != no_run)
        box.take_in(geometry.place(positions, rows[i]));
    }
    add_to_run(run, box);
  }

  // The high part keeps everything outside the long runs where it is.
  KK_KERNEL uint64_t finer_key(int64_t i) const {
    const int32_t run = run_of(i);
    if (i + prefetch_distance < positions.rows)
      positions.prefetch(rows[i + prefetch_distance]);
    if (run == no_run)
      return static_cast<uint64_t>(2 * (i / mark_spacing) + 1) << hilbert_bits<dimensions>;
    return 2 * static_cast<uint64_t>(run) << hilbert_bits<dimensions> |
           hilbert_key(boxes[run], geometry.place(positions, rows[i]));
  }
};

// Gives false, leaving `finer` alone, when no long run is left but piles.
template <int dimensions, class Key>
bool refine(const Call &call, Flat<dimensions> geometry, const Table &positions, const Key *keys,
            Ordering<dimensions> &ordering, Scratch<uint64_t> &finer) {
  const int64_t count = positions.rows, marks = divide_up(count, mark_spacing);
  const Scratch<int32_t> run_at_mark(call, marks, "kk.index.runs");
  const Scratch<Box<dimensions>> boxes(call, marks, "kk.index.run_boxes");
  const Refinement<dimensions, Key> runs{
      geometry, positions, keys, ordering.rows.data(), marks, run_at_mark.data(), boxes.data()};

  const auto find = KK_LAMBDA(Span span, RunsFound & found) {
    for (int64_t mark = span.begin; mark < span.end; mark += span.step) {
      const int32_t run = runs.run_at_mark[mark] = runs.find_run(mark);
      if (run == mark) {
        runs.boxes[run] = Box<dimensions>::empty();
        found.spread = true;
      }
    }
  };
  if (!reduce_spans<RunsFound>(call, "kk.index.find_runs", marks, find).spread)
    return false;
  for_each(
      call, "kk.index.measure_runs", marks, 1024,
      KK_LAMBDA(int64_t mark) { runs.measure_from(mark); });

  const auto classify = KK_LAMBDA(Span span, RunsFound & found) {
    for (int64_t mark = span.begin; mark < span.end; mark += span.step)
      if (runs.run_at_mark[mark] == mark) {
        // A box too small to divide into cells would be refined for ever.
        const bool spread = runs.boxes[mark].longest_side() > 0x1p-1000;
        found.join({spread, !spread});
      }
  };
  const auto found = reduce_spans<RunsFound>(call, "kk.index.classify_runs", marks, classify);
  ordering.has_piles |= found.piled;
  if (!found.spread)
    return false;

  Scratch<uint64_t> new_keys(call, count, "kk.index.finer_keys");
  uint64_t *out = new_keys.data();
  for_each(
      call, "kk.index.finer_keys", count, 8192,
      KK_LAMBDA(int64_t i) { out[i] = runs.finer_key(i); });
  const int run_bits = 1 + std::ilogb(static_cast<double>(2 * marks - 1));
  sort_pairs(call, new_keys, ordering.rows, count, hilbert_bits<dimensions> + run_bits);
  finer = std::move(new_keys);
  return true;
}

template <int dimensions>
Ordering<dimensions> order_positions(const Call &call, Flat<dimensions> geometry,
                                     const Table &positions, const kk_survey &survey) {
  Box<dimensions> bounds{};
  for (int d = 0; d < dimensions; d++)
    bounds.side[d] = {survey.low[d] * geometry.scale, survey.high[d] * geometry.scale};
  const int64_t count = positions.rows;
  Ordering<dimensions> ordering{
      {call, count, "kk.index.rows"}, {call, count, "kk.index.keys"}, bounds};
  uint32_t *rows = ordering.rows.data(), *keys = ordering.keys.data();
  const auto key_row = KK_LAMBDA(int64_t row) {
    keys[row] = hilbert_key(bounds, geometry.place(positions, row));
    rows[row] = static_cast<uint32_t>(row);
  };
  for_each(call, "kk.index.keys", count, 8192, key_row);
  sort_pairs(call, ordering.keys, ordering.rows, count, hilbert_bits<dimensions>);

  Scratch<uint64_t> finer;
  if (refine(call, geometry, positions, ordering.keys.data(), ordering, finer))
    while (refine(call, geometry, positions, finer.data(), ordering, finer))
      continue;
  return ordering;
}

Ordering<3> order_on_sphere(const Call &call, const Table &points) {
  const Scratch<Place<double>> vectors(call, points.rows, "kk.index.unit_vectors");
  Place<double> *out = vectors.data();
  for_each(
      call, "kk.index.unit_vectors", points.rows, 8192,
      KK_LAMBDA(int64_t row) { out[row] = Sphere::position(Sphere::place(points, row)); });
  const Table positions{out, points.rows, 3, 1, 3, false};
  const double no_limits[] = {infinity, infinity, infinity};
  return order_positions(call, Flat<3>{1}, positions, survey_table(call, positions, no_limits));
}

} // namespace detail

template <class Geometry>
Ordering<Geometry::dimensions> order_points(const Call &call, const Geometry &geometry,
                                            const kk_surveyed &points) {
  const Table table = Table::of(points.array);
  if constexpr (std::is_same_v<Geometry, Sphere>)
    return detail::order_on_sphere(call, table);
  else
    return detail::order_positions(call, geometry, table, points.survey);
}

template Ordering<2> order_points(const Call &, const Flat<2> &, const kk_surveyed &);
template Ordering<3> order_points(const Call &, const Flat<3> &, const kk_surveyed &);
template Ordering<3> order_points(const Call &, const Sphere &, const kk_surveyed &);

} // namespace kk
