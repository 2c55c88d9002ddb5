#include "tests/support/scanners.hpp"

#include <fmt/format.h>

namespace ff::test {

std::string replaced(std::string text, const std::string& part, const std::string& by) {
  return text.replace(text.find(part), part.size(), by);
}

std::string ScannerScan::nikon() const {
  return fmt::format(
      "[XTekCT]\r\nName=scan\r\nInputFolderName=\r\nSrcToObject=60\r\nSrcToDetector=180\r\n"
      "DetectorPixelsX={}\r\nDetectorPixelsY={}\r\nDetectorPixelSizeX=0.75\r\n"
      "DetectorPixelSizeY=0.75\r\nCentreOfRotationTop=0\r\nCentreOfRotationBottom=0\r\n"
      "WhiteLevel=50000\r\nProjections={}\r\nInitialAngle=0\r\nAngularStep={}\r\nUnits=mm\r\n"
      "[CTPro]\r\nFilter=250 \xB5m\r\n",
      shape[2], shape[1], shape[0], 360.0 / static_cast<double>(shape[0]));
}

std::string ScannerScan::skyscan() const {
  return fmt::format(
      "[System]\r\nCamera Pixel Size (um)=700\r\n[Acquisition]\r\nData Directory=D:\\B\xE4r\r\n"
      "Filename Prefix=scan\r\nNumber Of Files=  {}\r\nNumber Of Rows= {}\r\n"
      "Number Of Columns= {}\r\nObject to Source (mm)=60\r\nCamera to Source (mm)=180\r\n"
      "Image Pixel Size (um)=250\r\nReference Intensity=50000\r\nRotation Step (deg)={}\r\n"
      "Rotation Direction=CC\r\nScanning Trajectory=ROUND\r\n"
      "Number Of Horizontal Offset Positions=1\r\n[Reconstruction]\r\nNumber Of Files=7\r\n",
      shape[0] + 1, shape[1], shape[2], 360.0 / static_cast<double>(shape[0]));
}

std::string ScannerScan::waygate() const {
  return fmt::format(
      "[CalibValue]\r\nNumberImages=18\r\n[Geometry]\r\nFDD=180\r\nFOD=60\r\nVoxelSizeX=0.25\r\n"
      "VoxelSizeY=0.25\r\nTilt=0.000\r\n[CT]\r\nNumberImages={}\r\nRotationSector=360\r\n"
      "[Trajectory]\r\nActive=0\r\n[Image]\r\nDimX={}\r\nDimY={}\r\nFreeRay=50000\r\n",
      shape[0], shape[2], shape[1]);
}

std::map<std::string, std::string> ScannerScan::zeiss(const Values& counts) const {
  const auto whole = [](Index value) {
    return bytes_as<std::int32_t>({static_cast<float>(value)});
  };
  const Index pixels = shape[1] * shape[2];
  Values angles = counting(shape[0]);
  for (float& angle : angles) angle *= -360.0F / static_cast<float>(shape[0]);
  std::map<std::string, std::string> streams{
      {"ImageInfo/NoOfImages", whole(shape[0])},
      {"ImageInfo/ImageHeight", whole(shape[1])},
      {"ImageInfo/ImageWidth", whole(shape[2])},
      {"ImageInfo/DataType", whole(5)},
      {"ImageInfo/XrayGeometry", whole(1)},
      {"ImageInfo/pixelsize", bytes_as<float>({250})},
      {"ImageInfo/Angles", bytes_as<float>(angles)},
      {"ImageInfo/StoRADistance", bytes_as<float>(Values(shape[0], -60))},
      {"ImageInfo/DtoRADistance", bytes_as<float>(Values(shape[0], 120))},
      {"ReferenceData/DataType", whole(10)},
      {"ReferenceData/Image", bytes_as<float>(Values(pixels, 50000))}};
  for (Index view = 0; view < shape[0]; ++view) {
    streams[fmt::format("ImageData{}/Image{}", view / 100 + 1, view + 1)] = bytes_as<std::uint16_t>(
        Values(counts.begin() + view * pixels, counts.begin() + (view + 1) * pixels));
  }
  return streams;
}

void ScannerScan::write_frames(const std::string& prefix, int digits, Index first,
                               const Values& counts) const {
  const Index pixels = shape[1] * shape[2];
  for (Index view = 0; view * pixels < std::ssize(counts); ++view) {
    write_tiff(fmt::format("{}{:0{}}.tif", prefix, first + view, digits), {1, shape[1], shape[2]},
               Values(counts.begin() + view * pixels, counts.begin() + (view + 1) * pixels),
               {.integers = true});
  }
}

std::string mrc_bytes(const Shape& shape, const std::string& values, const MrcStyle& style) {
  const auto whole = [&](const Values& list) {
    return bytes_as<std::int32_t>(list, style.big_endian);
  };
  const auto real = [&](const Values& list) { return bytes_as<float>(list, style.big_endian); };
  const Values sizes(shape.rbegin(), shape.rend());
  const float side = style.angstroms;
  std::string extended;
  for (const float tilt : style.fei_tilts) {
    Values record(32);
    record[0] = tilt;
    record[11] = 2e-9F;
    extended += real(record);
  }
  std::string header =
      whole(sizes) + whole({static_cast<float>(style.mode), 0, 0, 0}) + whole(sizes) +
      real({sizes[0] * side, sizes[1] * (side == 1 ? 1 : 2 * side), sizes[2] * side, 90, 90, 90}) +
      whole(style.axes) + real(style.range) + real({0}) +
      whole({0, static_cast<float>(extended.size())});
  header.resize(128);
  if (!extended.empty()) header += bytes_as<std::int16_t>({0, 32}, style.big_endian);
  header.resize(208);
  if (style.stamped) header += "MAP ";
  header.resize(1024);
  return header + extended + values;
}

}  // namespace ff::test
