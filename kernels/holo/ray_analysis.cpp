#include "kernels/holo/ray_analysis.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff::holo {
namespace {

Array<Cx> waves_of(const RayWindow& window, const AnalysisAxis& axis, Device device) {
  std::vector<Cx> waves(Index{axis.reach + 1} * axis.pitch());
  const double scale = 1 / std::sqrt(window.energy());
  for (int t = 0; t <= axis.reach; ++t) {
    for (int view = 0; view < axis.half(); ++view) {
      const std::complex<double> wave = scale * window.at(t, view);
      waves[t * axis.pitch() + view] = {static_cast<float>(wave.real()),
                                        static_cast<float>(wave.imag())};
    }
  }
  return upload(waves, device);
}

}  // namespace

RayAnalysis::RayAnalysis(const RayWindow& down, const RayWindow& across, const Shape& plane,
                         Device device)
    : down_(down, plane[0]),
      across_(across, plane[1]),
      down_waves_(waves_of(down, down_, device)),
      across_waves_(waves_of(across, across_, device)) {
  down_.waves = down_waves_.data();
  across_.waves = across_waves_.data();
}

void RayAnalysis::intensities(const View<const Complex>& fields, const View<Complex>& halfway,
                              const View<float>& sums) const {
  const Index frames = fields.extent(0);
  const Index columns = Index{across_.views} * across_.places;
  ensure(halfway.size() >= frames * down_.pixels * columns &&
             sums.size() == columns * down_.views * down_.places,
         "the rays need their room");
  for_each(fields.device(), frames * down_.pixels * across_.places,
           loops::AnalyseRows{across_, cx(fields), cx(halfway)});
  for_each(fields.device(), down_.places * columns,
           loops::RayIntensities{down_, columns, frames, cx(halfway), sums.data()});
}

void RayAnalysis::weighted_adjoint(const View<const Complex>& halfway,
                                   const View<const float>& weights, const View<Complex>& spare,
                                   const View<Complex>& fields) const {
  const Index frames = fields.extent(0);
  const Index columns = Index{across_.views} * across_.places;
  for_each(fields.device(), ceil_div(down_.places, loops::WeighColumns::stretch) * frames * columns,
           loops::WeighColumns{down_, columns, frames, cx(halfway), weights.data(), cx(spare)});
  for_each(fields.device(), fields.size(), loops::SpreadRows{across_, cx(spare), cx(fields)});
}

}  // namespace ff::holo
