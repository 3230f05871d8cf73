// kk.nearest
#include "spatial/entries.hpp"
#include "spatial/nearest_set.hpp"

namespace kk {
namespace {

template <class Geometry> struct WriteNeighbours {
  Geometry geometry;
  Table points;
  int64_t k;
  double radius;
  Output distances;
  int64_t *indices;

  KK_KERNEL void operator()(const Query &query, const Ranking &ranking) const {
    double farthest = 0;
    KK_NO_UNROLL
    for (int64_t rank = 0; rank < k; rank++) {
      const Neighbour found = rank < ranking.size ? ranking[rank] : Neighbour{0, no_row};
      const bool vacant = found.row == no_row;
      // Keys and distances round differently, and the distances must still ascend.
      if (!vacant)
        farthest = greater(farthest, geometry.distance(found.key, query.place, points, found.row));
      const bool counts = !vacant && farthest <= radius;
      distances.set(query.row * k + rank, counts ? farthest : infinity);
      indices[query.row * k + rank] = counts ? int64_t{found.row} + 1 : 0;
    }
  }
};

template <class Geometry>
void nearest_in(const Call &call, const Geometry &geometry, const kk_nearest_job &job) {
  const TreeFor<Geometry> index(call, geometry, job.points, job.index);
  Scratch<uint32_t> query_rows;
  if (!job.queries_are_points)
    query_rows = order_points(call, geometry, job.queries).rows;
  const WriteNeighbours<Geometry> write{
      index.tree.geometry, index.tree.points,         job.within.k,
      job.within.radius,   Output::of(job.distances), static_cast<int64_t *>(job.indices.data)};
  const Queries<Geometry> queries{Table::of(job.queries.array), query_rows.data()};
  // The search for one neighbour is short enough for find_nearest's call for each query to show.
  if (!on_gpu && job.within.k == 1 && index.tree.points.rows > 0)
    search(call, "kk.index.nearest", index.tree, queries, 0, queries.table.rows, 512,
           ShortListTask<WriteNeighbours<Geometry>, 1>{
               1, index.tree.geometry.key_limit(job.within.radius), write});
  else
    find_nearest(call, index.tree, queries, job.within, write);
}

} // namespace

void nearest(const Call &call, const kk_nearest_job *job) {
  visit_geometry(job->within, job->points, job->queries,
                 [&](const auto &geometry) { nearest_in(call, geometry, *job); });
}

} // namespace kk
