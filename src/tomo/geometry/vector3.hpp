#pragma once

#include <cmath>

namespace ff::tomo {

struct Vector3 {
  double x = 0;
  double y = 0;
  double z = 0;

  /// x is axis 0.
  [[nodiscard]] double operator[](int axis) const {
    if (axis == 0) return x;
    return axis == 1 ? y : z;
  }
};

inline Vector3 operator+(Vector3 a, Vector3 b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}

inline Vector3 operator-(Vector3 a, Vector3 b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}

inline Vector3 operator*(double factor, Vector3 a) {
  return {factor * a.x, factor * a.y, factor * a.z};
}

/// Divides component by component.
inline Vector3 operator/(Vector3 a, Vector3 b) {
  return {a.x / b.x, a.y / b.y, a.z / b.z};
}

inline double dot(Vector3 a, Vector3 b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

inline Vector3 cross(Vector3 a, Vector3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

inline double length(Vector3 a) {
  return std::hypot(a.x, a.y, a.z);
}

inline Vector3 unit(Vector3 a) {
  return 1 / length(a) * a;
}

/// The part of `a` at right angles to a direction.
inline Vector3 across(Vector3 direction, Vector3 a) {
  return a - dot(a, direction) / dot(direction, direction) * direction;
}

}  // namespace ff::tomo
