#include "src/mri/formats/mrd_header.hpp"

#include <fmt/format.h>

#include <cmath>
#include <pugixml.hpp>

#include "kernels/core/error.hpp"
#include "src/core/text.hpp"

namespace ff::io {
namespace {

/// An element, whatever prefix its namespace has.
class Element {
 public:
  Element(pugi::xml_node node, std::string path) : node_(node), path_(std::move(path)) {}

  [[nodiscard]] Element child(std::string_view name, Index number = 0) const {
    const std::string path = fmt::format("{}/{}", path_, name);
    for (const pugi::xml_node& node : node_.children()) {
      const std::string_view full = node.name();
      if (full.substr(full.find(':') + 1) == name && number-- == 0) return {node, path};
    }
    return {{}, path};
  }

  [[nodiscard]] bool has_content() const { return !node_.first_child().empty(); }
  [[nodiscard]] std::string text() const { return node_.text().get(); }

  /// Without a fallback it must be there.
  [[nodiscard]] double number(std::optional<double> fallback, double least, double most) const {
    const std::optional<double> value = text().empty() ? fallback : parse_number(text());
    if (value && least <= *value && *value <= most) return *value;
    throw InputError(fmt::format("{} is {}.\nIt must be a number from {:g} to {:g}.", path_,
                                 text().empty() ? "missing" : fmt::format("\"{:.30}\"", text()),
                                 least, most));
  }

 private:
  pugi::xml_node node_;
  std::string path_;
};

mri::MrdSpace space_of(const Element& element) {
  mri::MrdSpace space{};
  for (const char* const axis : {"z", "y", "x"}) {
    const bool depth = space.matrix.empty();  // which some 2-D files leave at 0, or out
    space.millimetres.at(space.matrix.size()) =
        element.child("fieldOfView_mm").child(axis).number(0, 0, 1e6);
    const double side = element.child("matrixSize")
                            .child(axis)
                            .number(depth ? std::optional(1.0) : std::nullopt, depth ? 0 : 1, 1e6);
    space.matrix.push_back(std::max<Index>(std::lround(side), 1));
  }
  return space;
}

/// For a header with no reconSpace. Where y counts spokes or arms, the image is square.
mri::MrdSpace shown_part(mri::MrdSpace encoded, const std::string& trajectory) {
  const bool counts =
      trajectory == "radial" || trajectory == "goldenangle" || trajectory == "spiral";
  if (counts && std::abs(encoded.pixel(1) - encoded.pixel(2)) > 1e-3 * encoded.pixel(2)) {
    encoded.matrix[1] = encoded.matrix[2];
    encoded.millimetres[1] = encoded.millimetres[2];
  }
  return encoded;
}

}  // namespace

mri::MrdHeader parse_mrd_header(const std::string& xml, Index encoding, const std::string& name) {
  pugi::xml_document document;
  const pugi::xml_parse_result result =
      document.load_buffer(xml.data(), xml.size(), pugi::parse_default | pugi::parse_trim_pcdata);
  if (!result) {
    throw InputError(
        fmt::format("the XML header of {} is damaged at byte {}: {}.\nConvert the scan again.",
                    name, result.offset, result.description()));
  }
  const Element root(document.document_element(),
                     "in " + name + ", the XML header's ismrmrdHeader");
  const Element element = root.child("encoding", encoding);
  const mri::MrdSpace encoded = space_of(element.child("encodedSpace"));
  const std::string trajectory = lower_case(element.child("trajectory").text());
  const Element recon = element.child("reconSpace");
  const auto middle_of = [&](const char* counter, Index count) {
    const Index middle = count / 2;
    return std::lround(element.child("encodingLimits")
                           .child(counter)
                           .child("center")
                           .number(static_cast<double>(middle), 0, 1e6));
  };
  const double bandwidth = root.child("acquisitionSystemInformation")
                               .child("relativeReceiverNoiseBandwidth")
                               .number(1, 0, 1e3);
  return {encoded,
          recon.has_content() ? space_of(recon) : shown_part(encoded, trajectory),
          trajectory,
          middle_of("kspace_encoding_step_1", encoded.matrix[1]),
          middle_of("kspace_encoding_step_2", encoded.matrix[0]),
          bandwidth > 0 ? bandwidth : 1};
}

}  // namespace ff::io
