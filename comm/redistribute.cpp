#include "comm/redistribute.hpp"

#include "kernels/core/boxes.hpp"

namespace ff {
namespace {

Array<float> lines_for(const Box& box) {
  return {{element_count(shape_of(box)) / box.back().size(), box.back().size()}, Device::cpu};
}

/// Calls visit(run of `held`, run of `packed`) over a box inside the box that is held.
template <class Visit>
void pair_runs(const View<float>& held, const Box& held_box, const View<float>& packed,
               const Box& box, Visit visit) {
  for_each_run(held.shape(), within(box, held_box),
               [&](const Box& run, Index in_held, Index in_packed) {
                 const Range values{0, element_count(shape_of(run))};
                 visit(held.flat().part(values.shifted(in_held)),
                       packed.flat().part(values.shifted(in_packed)));
               });
}

}  // namespace

Array<float> redistribute(const Communicator& ranks, Array<float> part,
                          const std::vector<Box>& from, const std::vector<Box>& to) {
  if (from == to) return part;
  const int own = ranks.rank();
  Array<float> result(shape_of(to[own]), part.device());
  for (int step = 0; step < ranks.size(); ++step) {
    const int taker = (own + step) % ranks.size();
    const int giver = (own + ranks.size() - step) % ranks.size();
    const Box given = overlap_of(from[own], to[taker]);
    const Box taken = overlap_of(from[giver], to[own]);
    const Array<float> sent = lines_for(given);
    const Array<float> received = lines_for(taken);
    pair_runs(part, from[own], sent, given,
              [](const View<float>& held, const View<float>& packed) { copy(held, packed); });
    ranks.exchange(sent, taker, received, giver);
    pair_runs(result, to[own], received, taken,
              [](const View<float>& held, const View<float>& packed) { copy(packed, held); });
  }
  return result;
}

}  // namespace ff
