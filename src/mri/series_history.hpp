#pragma once

#include <algorithm>

#include "src/mri/unexplained.hpp"
#include "src/solve/iteration.hpp"

namespace ff::mri {

struct SeriesResult {
  History history{};
  double lambda = 0;
  double unit = 1;  ///< multiply the solver's image by this, to undo the scaling of the data
  Misfit misfit{};

  void visit(State& state) {
    history.visit(state);
    state.value("lambda", lambda);
    state.value("unit", unit);
    state.value("data", misfit.data);
    state.value("residual", misfit.residual);
    state.value("noise", misfit.noise);
  }
};

/// The histories of the finished series, one after another.
struct SeriesHistory {
  History history{};
  std::vector<double> owners{};   ///< each step's series
  std::vector<double> lambdas{};  ///< by series
  std::vector<double> ridges{};   ///< likewise, where frames are solved together

  void add(Index series, const SeriesResult& result) {
    const auto place = std::upper_bound(owners.begin(), owners.end(), series) - owners.begin();
    const auto insert = [&](std::vector<double>& all, const std::vector<double>& more) {
      all.insert(all.begin() + place, more.begin(), more.end());
    };
    insert(history.residuals, result.history.residuals);
    insert(history.seconds, result.history.seconds);
    insert(owners, std::vector(result.history.seconds.size(), static_cast<double>(series)));
    lambdas[series] = result.lambda;
  }

  void visit(State& state) {
    history.visit(state);
    state.list("owners", owners);
    state.list("lambdas", lambdas);
  }
};

}  // namespace ff::mri
