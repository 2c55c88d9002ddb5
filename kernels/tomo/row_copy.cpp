#include "kernels/tomo/row_copy.hpp"

#include "kernels/core/boxes.hpp"
#include "kernels/core/rows.hpp"

namespace ff::tomo {

void copy_common_rows(const RowsOf<const float>& from, const RowsOf<float>& to, bool adds) {
  const Box common = overlap_of({from.views, from.rows}, {to.views, to.rows});
  if (volume_of(common) == 0) return;
  const Index columns = to.values.extent(2);
  const auto first_in = [&](const auto& array) {
    return array.values.data() + ((common[0].begin - array.views.begin) * array.rows.size() +
                                  common[1].begin - array.rows.begin) *
                                     columns;
  };
  const Index length = common[1].size() * columns;
  for_each_row(to.values.device(),
               common[0].size() * ceil_div(length, loops::CopyRows::piece_length),
               loops::CopyRows{first_in(from), from.rows.size() * columns, to.rows.size() * columns,
                               length, adds, first_in(to)});
}

}  // namespace ff::tomo
