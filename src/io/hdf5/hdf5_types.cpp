#include "src/io/hdf5/hdf5_types.hpp"

#include <bit>

namespace ff::io {
namespace {

/// The name of a compound's member that is one of those, in any letter case; or empty.
std::string member_called(hid_t compound, const std::set<std::string>& names) {
  for (const unsigned number : {0, 1}) {
    const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(compound, number),
                                                        H5free_memory);
    if (name && names.contains(lower_case(name.get()))) return name.get();
  }
  return "";
}

std::string real_member(hid_t compound) {
  return member_called(compound, {"r", "re", "real"});
}

NumberType::Kind integer_kind(hid_t type) {
  return H5Tget_sign(type) == H5T_SGN_2 ? NumberType::Kind::signed_integer
                                        : NumberType::Kind::unsigned_integer;
}

std::optional<NumberType> plain_complex_type(hid_t stored) {
  const auto real = static_cast<unsigned>(H5Tget_member_index(stored, real_member(stored).c_str()));
  const Handle part(H5Tget_member_type(stored, real));
  const std::optional<NumberType> half = plain_type_of(*part);
  if (!half || half->kind != NumberType::Kind::real || H5Tget_member_offset(stored, real) != 0 ||
      H5Tget_size(stored) != 2 * H5Tget_size(*part) ||
      H5Tequal(*part, *Handle(H5Tget_member_type(stored, 1 - real))) <= 0)
    return std::nullopt;
  return NumberType{NumberType::Kind::complex, 2 * half->bytes, half->swapped};
}

}  // namespace

bool holds_integers(hid_t type) {
  return H5Tget_class(type) == H5T_INTEGER || H5Tget_class(type) == H5T_ENUM;
}

Handle complex_type_for(hid_t stored) {
  if (H5Tget_class(stored) != H5T_COMPOUND || H5Tget_nmembers(stored) != 2) return {};
  const std::string real = real_member(stored);
  const std::string imaginary = member_called(stored, {"i", "im", "imag", "imaginary"});
  if (!real.empty() && !imaginary.empty()) return complex_type(real.c_str(), imaginary.c_str());
  return {};
}

std::optional<NumberType> plain_type_of(hid_t stored) {
  if (complex_type_for(stored)) return plain_complex_type(stored);
  if (H5Tget_class(stored) == H5T_ENUM) return plain_type_of(*Handle(H5Tget_super(stored)));
  const bool big = H5Tget_order(stored) == H5T_ORDER_BE;
  NumberType type{NumberType::Kind::real, static_cast<int>(H5Tget_size(stored)),
                  big != (std::endian::native == std::endian::big)};
  if (holds_integers(stored)) {
    type.kind = integer_kind(stored);
    if (type.supported() && H5Tget_precision(stored) == 8 * H5Tget_size(stored)) return type;
    return std::nullopt;
  }
  for (const hid_t usual : {H5T_IEEE_F32LE, H5T_IEEE_F32BE, H5T_IEEE_F64LE, H5T_IEEE_F64BE}) {
    if (H5Tequal(stored, usual) > 0) return type;
  }
  return std::nullopt;
}

std::string type_name(hid_t stored) {
  NumberType number{NumberType::Kind::real, static_cast<int>(H5Tget_size(stored))};
  if (holds_integers(stored)) number.kind = integer_kind(stored);
  if (complex_type_for(stored)) number.kind = NumberType::Kind::complex;
  if (number.kind != NumberType::Kind::real || H5Tget_class(stored) == H5T_FLOAT)
    return number.name();
  if (H5Tget_class(stored) == H5T_VLEN) return "ragged";
  return H5Tget_class(stored) == H5T_STRING ? "text" : "compound";
}

}  // namespace ff::io
