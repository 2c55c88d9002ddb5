#include "src/core/arrays/read_ahead.hpp"

#include "comm/time_account.hpp"
#include "kernels/core/device.hpp"
#include "src/core/arrays/threads.hpp"
#include "src/core/run.hpp"

namespace ff {

ReadAhead::ReadAhead(Source source, Index most_values, Device device)
    : source_(std::move(source)), values_({most_values}, device) {
  if (device != Device::cpu && most_values > 0)
    staging_.emplace(std::min(most_values, transfer_values) * Index{sizeof(float)}, device);
}

void ReadAhead::start(const Box& box) {
  synchronize(values_.device());  // kernels may still read the last box
  reading_ = std::async(
      std::launch::async,
      [this, box, &run = Run::current(), executor = Executor::current(), threads = cpu_threads()] {
        const Run::Scope scope(run, executor);
        use_threads(threads);
        View<float> values = values_.reshaped(shape_of(box));
        if (values.size() > 0) read(box, values);
        return values;
      });
}

void ReadAhead::read(const Box& box, const View<float>& values) const {
  for_each_block(values.shape(), transfer_values, [&](const Box& block, Index offset) {
    if (abandoned_) return;
    const View<float> place =
        values.flat().part(Range{0, element_count(shape_of(block))}.shifted(offset));
    const View<float> on_host = staging_ ? staging_->as<float>(place.shape()) : place;
    source_->read(shifted(block, box), on_host.data());
    if (staging_) copy_aside(on_host, place);
  });
}

View<const float> ReadAhead::finish() {
  synchronize(values_.device());
  const ScopedTimer timer(Activity::reading);
  return reading_.get();
}

}  // namespace ff
