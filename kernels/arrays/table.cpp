#include "../entries.hpp"
#include "arrays/entries.hpp"

#ifndef __CUDACC__
#include "target.hpp"
#endif

namespace kk {

const kk_array_engine *array_table() {
  static const kk_array_engine table = [] {
    kk_array_engine made{};
    made.map = guarded<map>;
    made.reduce = guarded<reduce>;
    made.accumulate = guarded<accumulate>;
    made.sort = guarded<sort>;
    made.quantile = guarded<quantile>;
    made.histogram = guarded<histogram>;
    made.take = guarded<take>;
    made.places = guarded<places>;
    made.generate = guarded<generate>;
    made.integer_product = guarded<integer_product>;
    made.compress = guarded<compress>;
    made.expand = guarded<expand>;
#ifndef __CUDACC__
    made.sparse_product = guarded<sparse_product>;
    made.run_tasks = guarded<run_tasks>;
#endif
    return made;
  }();
  return &table;
}

} // namespace kk
