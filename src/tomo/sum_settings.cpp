#include "src/tomo/sum_settings.hpp"

#include "src/tomo/partition.hpp"

namespace ff::tomo {

void SumSettings::declare(Options& options) {
  options.heading("Method");
  options.add("scale", scale, "Multiply the result by this");
}

void SumSettings::apply(const Run& run, const Box& box, const Communicator& holders,
                        const View<float>& values) const {
  if (scale != 1) axpby(static_cast<float>(scale), values, 0, values);
  if (earlier) axpby(1, load_finite(run, earlier, box, holders, values.device()), 1, values);
}

}  // namespace ff::tomo
