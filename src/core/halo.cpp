#include "src/core/halo.hpp"

namespace ff {

Halo::Halo(const Space& space, bool periodic)
    : holders_(space.holders),
      planes_(space.shape.at(0)),
      received_({element_count({space.shape.begin() + 1, space.shape.end()}) * space.parts},
                space.device) {
  const auto ends = [&](Index own) {
    std::vector<double> all(holders_.size());
    all[holders_.rank()] = planes_ > 0 ? static_cast<double>(own) : -1;
    return holders_.allreduce_each(all);
  };
  const auto rank_with = [&](const std::vector<double>& all, Index end) -> std::optional<int> {
    const auto found = std::ranges::find(all, static_cast<double>(end));
    if (planes_ == 0 || found == all.end()) return {};
    return static_cast<int>(found - all.begin());
  };
  const auto [begin, end] = space.box[0];
  earlier_ = rank_with(ends(end), periodic && begin == 0 ? space.whole[0] : begin);
  later_ = rank_with(ends(begin), periodic && end == space.whole[0] ? 0 : end);
}

View<const float> Halo::before(const View<const float>& part) const {
  return pass_on(part, planes_ - 1, later_, earlier_);
}

View<const float> Halo::after(const View<const float>& part) const {
  return pass_on(part, 0, earlier_, later_);
}

View<const float> Halo::pass_on(const View<const float>& part, Index plane, std::optional<int> to,
                                std::optional<int> from) const {
  std::vector<Message> sent;
  std::vector<Message> received;
  if (to) {
    const Index size = received_.size();
    sent.push_back({*to, {const_cast<float*>(part.data()) + plane * size, {size}, part.device()}});
  }
  if (from) received.push_back({*from, received_});
  holders_.start_messages(received_.device(), sent, received);
  holders_.finish();
  return from ? View<const float>(received_) : View<const float>();
}

}  // namespace ff
