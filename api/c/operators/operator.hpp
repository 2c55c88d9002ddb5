// The linear maps that the library offers, on batches of items.
#pragma once

#include "api/c/keywords.hpp"
#include "src/core/run.hpp"

namespace ff::api {

/// Items are [item, its floats], on the device of the run that the operator was made under.
using Items = View<float>;
using GivenItems = View<const float>;

/// Item `number` in its own shape and type.
template <class T, class Float>
View<T> item_of(const View<Float>& items, Index number, Shape shape) {
  return {reinterpret_cast<T*>(items.data() + number * items.extent(1)), std::move(shape),
          items.device()};
}

/// Work arrays. None is freed before its operator, since a captured graph may use it.
class Scratch {
 public:
  /// The same purpose and size give the same array.
  View<float> get(int purpose, const Shape& shape);

 private:
  std::map<std::pair<int, Index>, Array<float>> arrays_;
};

/// Its constructor checks the settings and keeps what it needs of them. It plans at its first use.
class Operator {
 public:
  virtual ~Operator() = default;

  /// Each takes at most `together` items, and overwrites its result.
  virtual void forward(const GivenItems& x, const Items& y) = 0;
  virtual void adjoint(const GivenItems& y, const Items& x) = 0;
  virtual void normal(const GivenItems& x, const Items& z);

  [[nodiscard]] Index floats_in(const Shape& shape) const {
    return element_count(shape) * (complex ? 2 : 1);
  }

  Shape domain;
  Shape range;
  bool complex = false;
  Index together = 1;

 private:
  Scratch between_;
};

/// `previous` is null, or an operator of the same kind whose arrays were lent.
using MakeOperator = std::unique_ptr<Operator>(const Run& run, Keywords& keywords,
                                               const Operator* previous);

MakeOperator make_projector;
MakeOperator make_nufft;
MakeOperator make_slicer;
MakeOperator make_propagator;
MakeOperator make_synthesis;

}  // namespace ff::api
