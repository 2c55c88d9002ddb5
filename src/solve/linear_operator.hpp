#pragma once

#include <utility>

#include "src/core/space.hpp"

namespace ff {

/// A linear map over float or Complex. Both directions are collective, overwrite their result and
/// allocate no arrays.
template <class T>
class LinearOperator {
 public:
  virtual ~LinearOperator() = default;

  [[nodiscard]] const Space& domain() const { return domain_; }
  [[nodiscard]] const Space& range() const { return range_; }

  /// y = A x.
  void forward(const View<const T>& x, const View<T>& y) {
    ensure(holds(domain_, x) && holds(range_, y), "forward needs arrays of the operator's shapes");
    do_forward(x, y);
  }

  /// x = A^H y, or the operator's stand-in for it, summed over the ranks that split y.
  void adjoint(const View<const T>& y, const View<T>& x) {
    ensure(holds(domain_, x) && holds(range_, y), "adjoint needs arrays of the operator's shapes");
    do_adjoint(y, x);
  }

 protected:
  LinearOperator(Space domain, Space range)
      : domain_(std::move(domain)), range_(std::move(range)) {}

 private:
  static bool holds(const Space& space, const View<const T>& vector) {
    return vector.shape() == space.shape && vector.device() == space.device;
  }

  virtual void do_forward(const View<const T>& x, const View<T>& y) = 0;
  virtual void do_adjoint(const View<const T>& y, const View<T>& x) = 0;

  Space domain_;
  Space range_;
};

}  // namespace ff
