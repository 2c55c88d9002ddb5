#include "src/emc/formats/cxi_facts.hpp"

#include <fmt/format.h>

#include "src/core/quantile.hpp"
#include "src/emc/data/photons.hpp"

namespace ff::emc {

CxiFacts::CxiFacts(const io::ArrayName& frames)
    : file_(frames.file), frames_(file_.open_dataset(frames.dataset)) {
  const Path dataset(frames.dataset);
  const Path entry = "/" / *dataset.relative_path().begin();
  std::vector<Path> homes{dataset.parent_path()};
  for (const char* const kind : {"image_", "instrument_1/detector_"}) {
    for (int number = 1; file_.has(entry / (kind + std::to_string(number))); ++number) {
      const Path group = entry / (kind + std::to_string(number));
      if (is_frames(group / "data")) homes.push_back(group);
    }
  }
  groups_ = homes;
  for (const Path& home : homes) {
    groups_.insert(groups_.end(),
                   {home / "detector_1", home / "source_1", home.parent_path() / "source_1"});
  }
  const auto is_detector = [](const Path& group) {
    return group.string().find("/detector_") != std::string::npos;
  };
  if (std::ranges::none_of(homes, is_detector))
    groups_.emplace_back("/entry_1/instrument_1/detector_1");
  groups_.insert(groups_.end(), {"/entry_1/instrument_1/source_1", "/detector",
                                 "/source"});  // the last two are Condor's
}

std::optional<Path> CxiFacts::locate(const std::string& name) const {
  for (const Path& group : groups_) {
    if (file_.has(group / name)) return group / name;
  }
  return std::nullopt;
}

bool CxiFacts::is_frames(const Path& dataset) const {
  const auto identity = [](const io::Handle& object) {
    H5G_stat_t facts{};
    H5Gget_objinfo(*object, ".", true, &facts);
    return std::array{facts.fileno[0], facts.fileno[1], facts.objno[0], facts.objno[1]};
  };
  try {
    return identity(file_.open_dataset(dataset)) == identity(frames_);
  } catch (const InputError&) {
    return false;  // the frames are open, and this does not open
  }
}

Source CxiFacts::find(const std::string& name) const {
  const std::optional<Path> place = locate(name);
  return place ? file_.array(*place) : nullptr;
}

std::vector<double> CxiFacts::values(const std::string& name, Index components) const {
  const Source array = find(name);
  const Index size = array ? element_count(array->shape()) : 0;
  if (size == 0 || size % components != 0 || size > components * most_frames) return {};
  return read_values<double>(*array, whole_box(array->shape()));
}

std::vector<double> CxiFacts::typical(const std::string& name, Index components) const {
  const std::vector<double> all = values(name, components);
  std::vector<double> medians;
  for (Index component = 0; component < components; ++component) {
    std::vector<double> own;
    for (Index i = component; i < std::ssize(all); i += components) {
      if (std::isfinite(all[i])) own.push_back(all[i]);
    }
    if (own.empty()) return {};
    medians.push_back(quantile(std::move(own), 0.5));
  }
  return medians;
}

std::optional<double> CxiFacts::positive(const std::string& name) const {
  const Source array = find(name);
  return array ? median_of_shots(values(name, 1), array->name(), true) : std::nullopt;
}

std::optional<double> median_of_shots(std::vector<double> values, const std::string& name,
                                      bool positive) {
  std::erase_if(values,
                [&](double value) { return !std::isfinite(value) || (positive && value <= 0); });
  if (values.empty()) return std::nullopt;
  std::ranges::sort(values);
  const double median = values[values.size() / 2];
  constexpr double jitter = 0.02;
  if (values.back() - values.front() > 2 * jitter * std::abs(median)) {
    warn_once(fmt::format(
        "{} runs from {:g} to {:g}, but all frames get one geometry; convert each setting apart",
        name, values.front(), values.back()));
  }
  return median;
}

}  // namespace ff::emc
