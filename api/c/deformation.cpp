#include "api/c/deformation.hpp"

namespace ff::api {

tomo::DeformSettings deformation_in(Keywords& keywords) {
  const auto first_and_last = [&](const std::string& name) {
    std::vector<Source> fields{keywords.source(name, {"/deform"}),
                               keywords.source(name + "-end", {"/deform"})};
    if (!fields[0] && fields[1])
      throw InputError(fmt::format("--{0}-end needs --{0}.\nGive both, or neither.", name));
    std::erase(fields, nullptr);
    return fields;
  };
  return {first_and_last("deform"), first_and_last("deform-inverse"),
          keywords.source("deform-times")};
}

}  // namespace ff::api
