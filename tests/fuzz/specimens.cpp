#include "src/core/arrays/in_memory.hpp"
#include "src/holo/formats/ohc.hpp"
#include "src/io/files/checkpoint_file.hpp"
#include "src/io/ole/compound_file.hpp"
#include "tests/fuzz/parsers.hpp"
#include "tests/support/containers.hpp"
#include "tests/support/emc.hpp"
#include "tests/support/files.hpp"
#include "tests/support/holo.hpp"
#include "tests/support/mri_files.hpp"
#include "tests/support/scanners.hpp"

namespace ff::test {
namespace {

const char* const geom_specimen = R"(geom
clen = /distance mm ; a comment
photon_energy = 9.3 keV
res = 5000
dim0 = %
dim2 = ss
dim3 = fs
min_fs = 0
max_fs = 7
min_ss = 0
max_ss = 5
mask = /mask
mask_bad = 0xff
flag_equal = -1
coffset = 0.1
a/dim1 = 0
a/fs = x
a/ss = +0.01x -1.0y +1e-2z
a/corner_x = 2
a/corner_y = -3.5
b/dim1 = 1
b/fs = -y
b/ss = -x
b/corner_x = -2
b/corner_y = 3
b/mask_edge_pixels = 1
badA/min_x = -2
badA/max_x = 2
badA/min_y = 0
badA/max_y = 9
)";

std::vector<std::string> typed_specimens() {
  using namespace std::string_literals;
  return {"array\nx;y\r\n1,5;2\r\n\r\n3;-4e2 # comment\r\n",
          "bart.hdr\n# Dimensions\n1 2 3 1 1\n# Command\nbart zeros 3 1 2 3 a\n",
          "bart.hdr\n# Dimensions\n1 2 3\n# Data\nbart.cfl\n",
          "array\n,0,1\n0,0.5,1.0\n1,2.0,-3.5\n",
          "array\n\"\",\"x\",\"y\"\n\"1\",0.5,1\n\"2\",2,-3.5\n",
          "angles\nview theta (rad)\n1 0\n2 0.5\n3 1\n",
          "exif\nII*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0"s,
          "angles\n\uFEFFtheta\n0\n\u221245.5\n+90\n",
          "vectors\n0,-1,0,0,0,0,1,0,0,0,0,1\n1,0,0,0,0,0,0,1,0,0,0,1\n",
          "times\n[0, 0.25, 1]\n",
          "shifts\n% dx dy\n0.5\t1\n-2\t0\n",
          "ismrmrd\n" + mrd_xml({64, 32, 1, 400, 200, 5}, {32, 32, 1, 200, 200, 5}),
          "detector\n3 80 80.5\n1 0 -0.1 1 0\n0 2 -0.2 0.9 1\n3 3 -0.3 1.1 2\n",
          "rotations\n2\n1 0 0 0 0.5\n0 0.6 0.8 0 0.5\n",
          "volume.bin\n" + std::string(std::size_t{8} * 27, '?'),
          "background.bin\n" + std::string(std::size_t{8} * 5, '?'),
          geom_specimen,
          R"(config
[parameters]
lambda = 2.5
[make]
file: "a b.dat" ; note
[emc]
in_detector_file = make:::file
num_div = 4
beta_schedule = 2 5
need_scaling = yes
point_group = A5
refine = 0
)",
          "list\n# frames\na.emc\n\"b c.emc\"\nd.h5 /frames\n",
          R"(openholo
<?xml version='1.0'?><LightField><Image_NumOfX>2</Image_NumOfX><Image_NumOfY>2</Image_NumOfY>
<Image_Width>4</Image_Width><Image_Height>3</Image_Height><SLM_PixelNumX>8</SLM_PixelNumX>
<SLM_PixelNumY>6</SLM_PixelNumY><SLM_PixelPitchX>8e-6</SLM_PixelPitchX>
<SLM_PixelPitchY>8e-6</SLM_PixelPitchY><Distance>0.01</Distance><SLM_WaveNum>1</SLM_WaveNum>
<SLM_WaveLength_1>532e-9</SLM_WaveLength_1><RandomPhase>true</RandomPhase><IMG_Flip>3</IMG_Flip>
</LightField>)",
          "lut\nlevel r g b\n0 0 1 2\n1 255 256 257\n",
          "response\ngray,450nm (deg),green_pi,red rad\n0,0,0,0\n9,400,1.5,3\n",
          "array\nPf\n2 1\n-1.0\n????????",
          "views\n0.0\n0.1\n1.0\n1.1\n",
          "views\nview1\nview2\nview3\nview4\ncover\n",
          "views\nout_0_0_-3.5\nout_0_1_2.5\nout_1_0_-3.5\nout_1_1_2.5\n",
          "views\nx-1_y0.5\nx1_y0.5\nx-1_y1.5\nx1_y1.5\n",
          R"(index
{"a/b": {"offset": 32, "bytes": 0, "checksum": 0}})",
          R"(job
command = "tomo recon" # a
data = 'a.h5'
shape = [8, 16, 16]
Method = "SIRT"
min = 0.5
preview = false
export = ["~nobody/a.npy", "file:///caf%E9/b.tif"]
)",
          "arguments\nviews\n-o\na.h5\n--grid=2,3\n--no-preview\n--bits\n8, 8, 10\n",
          "arguments\nviews\n--encoding\nDouble_Phase\n--ray-plane\n-1.5\n",
          "lengths\n-13.2mm; 532 nm,7.9A",
          "size\n1.5 GiB"};
}

std::vector<std::string> container_specimens() {
  std::vector<std::string> files;
  for (const bool compressed : {false, true}) {
    files.push_back(zip_bytes({{"a.npy", npy_bytes({2, 3}, counting(6))}}, compressed));
    const MatWriter mat{.big_endian = compressed, .compressed = compressed};
    files.push_back(mat.file({mat.matrix("a", {3, 2}, counting(6), counting(6))}));
    files.push_back(mat.file({mat.structure("s", {{"a", mat.matrix("", {1, 1}, {2})}})}));
  }
  files.push_back(
      plain_tiff_bytes({2, 3, 4}, counting(24), {.description = "ImageJ=1\nimages=2\n"}));
  files.push_back(plain_tiff_bytes({2, 3, 4}, counting(24),
                                   {.description = R"({"shape": [2, 3, 4], "truncated": true})",
                                    .orientation = 7,
                                    .photometric = 0}));
  for (std::string& file : files) file.insert(0, "array\n");
  return files;
}

std::vector<std::string> scanner_specimens() {
  const ScannerScan made;
  return {"scan.xtekct\n" + made.nikon(),
          "scan.log\n" + made.skyscan(),
          "scan.pca\n" + made.waygate(),
          "scan.ang\nProj Angle\n1: 0\n2: 222.5\n3: 85\n4: 100\n",
          "scan.pcp\nImgNr\tRotPos\n1\t0\n2\t90\n3\t180\n4\t270\n",
          "scan.mrc\n" + mrc_bytes({2, 1, 3}, bytes_as<float>(counting(6)), {.angstroms = 3}),
          "scan.mrc\n" +
              mrc_bytes({2, 1, 3}, bytes_as<std::int16_t>(counting(6), true),
                        {.mode = 1, .big_endian = true, .stamped = false, .fei_tilts = {-2, 2}})};
}

void write_small_checkpoint(const Path& path) {
  io::CheckpointWriter writer(Communicator::self(), path);
  writer.section = std::string("a");
  std::string content = "state";
  writer.bytes("b", content);
  writer.finish();
}

}  // namespace

std::vector<std::string> sound_specimens() {
  std::vector<std::string> specimens = typed_specimens();
  std::ranges::copy(container_specimens(), std::back_inserter(specimens));
  std::ranges::copy(scanner_specimens(), std::back_inserter(specimens));
  const Scratch folder;
  const Path path = folder / "file";
  const auto keep = [&](const std::string& parser) {
    specimens.push_back(parser + "\n" + read_text(path));
    remove(path);
  };
  for (const char* const type : {"<f4", ">i2", ">c8"}) {
    write_npy(path, {2, 3}, counting(type[1] == 'c' ? 12 : 6), type, type[0] == '>');
    keep("array");
  }
  for (const TiffStyle style : {TiffStyle{}, {"wb", true, true}, {"w8", true, false, true}}) {
    write_tiff(path, {2, 3, 4}, counting(24), style);
    keep("array");
  }
  for (const int type : {0, 1, 2}) {
    write_emc(path, 4, {0, 1, 2, 0, 1, 1, 0, 5}, type, type == 1);
    keep("photons");
  }
  const std::vector<Complex> field(6, {1, 2});
  io::write_ohc(*memory_source("a", view_of(field).reshaped({1, 2, 3})), {8e-6, 8e-6, {532e-9}},
                path);
  keep("ohc");
  const std::vector<std::uint8_t> palette(768, 7);
  for (const Index channels : {1, 3, 4}) {
    const Picture picture = noise_picture(3, 5, channels, 8, 1);
    const std::vector<std::uint8_t> colours = channels == 1 ? palette : std::vector<std::uint8_t>();
    save_bmp(path, picture, channels == 4, colours);
    keep("picture");
    save_png(path, picture, channels == 4, colours);
    keep("picture");
    save_tiff(path, picture, {.planar = channels == 4}, colours);
    keep("picture");
  }
  save_jpeg(path, noise_picture(9, 10, 3, 8, 2), 6);
  keep("picture");
  if (io::reads_compound_files()) {
    write_compound_file(path, ScannerScan().zeiss(counting(24)));
    keep("scan.txrm");
  }
  write_small_checkpoint(path);
  keep("checkpoint");
  return specimens;
}

}  // namespace ff::test
