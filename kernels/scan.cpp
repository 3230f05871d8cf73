#include "scan.hpp"

#include "entries.hpp"

namespace kk {

void scan(const Call &call, const kk_array *array, kk_op op, bool exclusive, kk_element *total) {
  const int64_t size = array->shape[0];
  if (array->dtype == KK_FLOAT64)
    total->real =
        scan_values<double>(call, static_cast<double *>(array->data), size, {op}, exclusive);
  else
    total->integer =
        scan_values<int64_t>(call, static_cast<int64_t *>(array->data), size, {op}, exclusive);
}

} // namespace kk
