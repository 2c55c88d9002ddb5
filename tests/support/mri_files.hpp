// Writes MRI files as other programs do.
#pragma once

#include <array>
#include <map>

#include "tests/support/files.hpp"
#include "tests/support/mri.hpp"

namespace ff::test {

Complexes read_complex(const std::string& name);

/// `dimensions` are BART's, fastest first.
void write_cfl(const std::string& name, const Shape& dimensions, const Complexes& values);

/// Rows of kx, ky and perhaps kz, times a factor.
Values columns_of(const Trajectory& trajectory, int columns, double factor = 1);

struct MrdReadout {
  Complexes data;  ///< [channel, sample]
  Values trajectory;
  Index channels;
  std::vector<unsigned> flags{};
  std::map<std::string, double> numbers{};  ///< other members of the head or its counters, by name
  std::array<float, 3> position{};
};

/// An XML header. Spaces are the matrix x, y, z and then the field of view x, y, z. `recon` may be
/// empty.
std::string mrd_xml(const Values& encoded, const Values& recon,
                    const std::string& trajectory = "radial");

/// The image's axes x, y and z point to the back, the head and the left.
void write_mrd(const Path& path, const std::string& xml, const std::vector<MrdReadout>& readouts,
               const std::string& group = "/dataset");

/// Cuts samples [channel, sample] and their trajectory's rows into readouts of equal length.
std::vector<MrdReadout> readouts_of(const Complexes& samples, Index channels, const Values& rows,
                                    Index length);

}  // namespace ff::test
