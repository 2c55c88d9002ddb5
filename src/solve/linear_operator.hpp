#pragma once

#include <utility>

#include "kernels/core/executor.hpp"
#include "src/core/space.hpp"

namespace ff {

/// A linear map over float or Complex. Both directions are collective, overwrite their result and
/// allocate no arrays. They run on the executor that the operator was made under, and throw
/// InputError for an array on another GPU.
template <class T>
class LinearOperator {
 public:
  virtual ~LinearOperator() = default;

  [[nodiscard]] const Space& domain() const { return domain_; }
  [[nodiscard]] const Space& range() const { return range_; }

  /// y = A x.
  void forward(const View<const T>& x, const View<T>& y) {
    const Executor::Scope scope(executor_);
    check(x, y);
    do_forward(x, y);
  }

  /// x = A^H y, summed over the ranks that split y. An operator may approximate A^H, as an
  /// unmatched back-projector does.
  void adjoint(const View<const T>& y, const View<T>& x) {
    const Executor::Scope scope(executor_);
    check(x, y);
    do_adjoint(y, x);
  }

 protected:
  LinearOperator(Space domain, Space range) : domain_(std::move(domain)), range_(std::move(range)) {
    domain_.parts = range_.parts = std::is_same_v<T, Complex> ? 2 : 1;
  }

 private:
  static bool holds(const Space& space, const View<const T>& vector) {
    return vector.shape() == space.shape && vector.device() == space.device;
  }

  void check(const View<const T>& x, const View<const T>& y) const {
    ensure(holds(domain_, x) && holds(range_, y), "an operator needs arrays of its spaces' shapes");
    if (x.size() > 0) require_reachable(x.data(), x.device());
    if (y.size() > 0) require_reachable(y.data(), y.device());
  }

  virtual void do_forward(const View<const T>& x, const View<T>& y) = 0;
  virtual void do_adjoint(const View<const T>& y, const View<T>& x) = 0;

  Executor executor_ = Executor::current();
  Space domain_;
  Space range_;
};

}  // namespace ff
