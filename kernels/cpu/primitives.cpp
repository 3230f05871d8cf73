// Scan and sort on the CPU.
#include "arrays/entries.hpp"
#include "launch.hpp"
#include "scan.hpp"

#include <algorithm>
#include <numeric>

namespace kk {

// Serial: it only ever sees one count for each task.
int64_t exclusive_scan(const Call &, int64_t *counts, int64_t size) {
  int64_t total = 0;
  for (int64_t i = 0; i < size; i++)
    total += std::exchange(counts[i], total);
  return counts[size] = total;
}

template <class T>
T scan_values(const Call &call, T *values, int64_t size, Join<T> join, bool exclusive) {
  const T identity = join.identity();
  std::vector<T> starts(static_cast<size_t>(divide_up(size, span_size)));
  T *start = starts.data(), total = identity;
  for_spans(call, "kk.scan.totals", size, [=](Span span) {
    start[span.begin / span_size] =
        std::accumulate(values + span.begin, values + span.end, identity, join);
  });
  for (T &each : starts)
    total = join(total, std::exchange(each, T(total)));
  for_spans(call, "kk.scan", size, [=](Span span) {
    T running = start[span.begin / span_size];
    for (int64_t i = span.begin; i < span.end; i++) {
      const T before = std::exchange(running, join(running, values[i]));
      values[i] = exclusive ? before : running;
    }
  });
  return total;
}

bool accumulate_natively(const Call &, const kk_lanes &, void *) { return false; }
bool sort_natively(const Call &, const kk_sort_job &) { return false; }

// Least significant digit first. Each task counts its own digits, and then scatters its own pairs.
template <class Key>
void sort_pairs(const Call &call, Scratch<Key> &keys, Scratch<uint32_t> &values, int64_t size,
                int bits) {
  const int passes = static_cast<int>(divide_up(bits, size < span_size ? 8 : 11));
  const int digit_bits = static_cast<int>(divide_up(bits, passes));
  const int64_t digits = int64_t{1} << digit_bits;
  const int64_t grain = greater(span_size, divide_up(size, 64));
  const int64_t tasks = divide_up(size, grain);
  Scratch<Key> other_keys(call, size, "kk.sort.keys");
  Scratch<uint32_t> other_values;
  if (values.data())
    other_values = Scratch<uint32_t>(call, size, "kk.sort.values");
  const Scratch<uint32_t> tallies(call, tasks * digits, "kk.sort.tallies");
  uint32_t *const all = tallies.data();

  for (int shift = 0; shift < bits; shift += digit_bits) {
    const Key *key = keys.data();
    const auto digit_of = [=](Key of) { return (of >> shift) & static_cast<Key>(digits - 1); };
    const auto count = [=](Span span) {
      uint32_t *tally = all + span.begin / grain * digits;
      std::fill_n(tally, digits, 0);
      for (int64_t i = span.begin; i < span.end; i++)
        tally[digit_of(key[i])]++;
    };
    for_spans(call, "kk.sort.count", size, count, grain);

    uint32_t next = 0;
    for (int64_t digit = 0; digit < digits; digit++)
      for (int64_t task = 0; task < tasks; task++)
        next += std::exchange(all[task * digits + digit], next);

    const auto scatter = [=, value = values.data(), key_out = other_keys.data(),
                          value_out = other_values.data()](Span span) {
      uint32_t *place = all + span.begin / grain * digits;
      for (int64_t i = span.begin; i < span.end; i++) {
        const Key moving = key[i];
        const uint32_t to = place[digit_of(moving)]++;
        key_out[to] = moving;
        if (value)
          value_out[to] = value[i];
      }
    };
    for_spans(call, "kk.sort.scatter", size, scatter, grain);
    std::swap(keys, other_keys);
    std::swap(values, other_values);
  }
}

template double scan_values(const Call &, double *, int64_t, Join<double>, bool);
template int64_t scan_values(const Call &, int64_t *, int64_t, Join<int64_t>, bool);
template void sort_pairs(const Call &, Scratch<uint32_t> &, Scratch<uint32_t> &, int64_t, int);
template void sort_pairs(const Call &, Scratch<uint64_t> &, Scratch<uint32_t> &, int64_t, int);

} // namespace kk
