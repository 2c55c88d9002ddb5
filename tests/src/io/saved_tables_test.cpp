// Tables as pandas, R and people save them.
#include "src/io/open_array.hpp"
#include "src/io/text/text_table.hpp"
#include "tests/support/files.hpp"

namespace ff::test {
namespace {

class SavedTables : public testing::Test {
 protected:
  [[nodiscard]] Source open(const std::string& text) const {
    write_text(file, text);
    return io::open_array(file);
  }

  void expect_quietly(const std::string& text, const Shape& shape, const Values& values) const {
    Source table;
    EXPECT_EQ(warnings_of([&] { table = open(text); }), "") << text;
    ASSERT_EQ(table->shape(), shape) << text;
    EXPECT_EQ(read_values<float>(*table, whole_box(shape)), values) << text;
  }

  Scratch folder;
  std::string file = folder / "a.csv";
};

TEST_F(SavedTables, OneColumnBesideTheRowsLabels) {
  for (const char* const text :
       {",0\n0,0.0\n1,7.5\n2,15.0\n", ";0\r\n0;0,0\r\n1;7,5\r\n2;15,0\r\n",
        "\t0\n0\t0.0\n1\t7.5\n2\t15.0\n", ",0\n0,\"0,0\"\n1,\"7,5\"\n2,\"15,0\"\n",
        ",tilt angle\n4,0.0\n0,7.5\n2,15.0\n", ",Unnamed: 0,0\n0,0,0.0\n1,1,7.5\n2,2,15.0\n",
        " 0\n0 0.0\n1 7.5\n2 15.0\n", "view,0\n0,0.0\n1,7.5\n2,15.0\n", "0\n0.0\n7.5\n15.0\n",
        "\"\",\"x\"\n\"1\",0\n\"2\",7.5\n\"3\",15\n", "\"\";\"x\"\n\"1\";0\n\"2\";7,5\n\"3\";15\n",
        "\"x\"\n\"1\" 0\n\"2\" 7.5\n\"3\" 15\n", "view angle\n1 0\n2 7.5\n3 15\n",
        "# No. theta (deg)\n0 0\n1 7.5\n2 15\n", "Frame number,x\n7,0\n8,7.5\n9,15\n"})
    expect_quietly(text, {3}, {0, 7.5, 15});
  expect_quietly(",0\n0,0\n1,15\n2,30\n", {3}, {0, 15, 30});
}

TEST_F(SavedTables, SeveralColumnsBesideTheRowsLabels) {
  for (const char* const text :
       {",0,1,2\n0,0.5,-1.0,2.0\n1,3.0,4.0,1e-05\n", "0,1,2\n0.5,-1.0,2.0\n3.0,4.0,1e-05\n",
        "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",0.5,-1,2\n\"2\",3,4,1e-05\n",
        "\"\",\"1\",\"2\",\"3\"\n\"1\",0.5,-1,2\n\"2\",3,4,1e-05\n",
        "\"V1\" \"V2\" \"V3\"\n\"1\" 0.5 -1 2\n\"2\" 3 4 1e-05\n",
        "index kx ky kz\n0 0.5 -1 2\n1 3 4 1e-5\n"})
    expect_quietly(text, {2, 3}, {0.5, -1, 2, 3, 4, 1e-5});
}

TEST_F(SavedTables, ValuesThatHappenToCountAreKept) {
  for (const char* const text : {"0 1\n1 3\n2 5\n", "row,column\n0,1\n1,3\n2,5\n",
                                 "shifts\n0 1\n1 3\n2 5\n", "\t0\t1\n\t1\t3\n\t2\t5\n"})
    expect_quietly(text, {3, 2}, {0, 1, 1, 3, 2, 5});
  expect_quietly("# view shifts\n0 1\n2 3\n3 5\n", {3, 2}, {0, 1, 2, 3, 3, 5});
  expect_quietly("0\n7.5\n15.0\n", {3}, {0, 7.5, 15});
}

TEST_F(SavedTables, ADecimalCommaMayComeBeforeAnExponent) {
  expect_quietly("Zeit\r\n0,00E+00\r\n2,50E-01\r\n1,50E+00\r\n", {3}, {0, 0.25, 1.5});
  expect_quietly("0\n0,05\n2,5E-01\n", {3}, {0, 0.05F, 0.25});
  expect_quietly("1,0e+00\n2,5e-01\n", {2, 2}, {1, 0, 2, 0.5});
}

TEST_F(SavedTables, TitlesStayOverTheirColumns) {
  for (const char* const title : {",ky,kx\n", "\"\",\"ky\",\"kx\"\n", "sample ky kx\n"}) {
    const Source table = open(std::string(title) + "1 0.5 2\n2 1 3\n");
    EXPECT_THAT(refusal([&] { check_column_names(*table, "xyz", "kx, ky"); }),
                HasSubstr("has ky in column 1"));
  }
}

TEST_F(SavedTables, SwappedColumnsAreFoundUnderTitlesWithUnitsOrBlanks) {
  for (const char* const title : {"ky/FOV,kx/FOV\n", "k y,k x\n", "ky (1/cm);kx (1/cm)\n"}) {
    const Source table = open(std::string(title) + "0.5 2\n1 3\n");
    EXPECT_THAT(refusal([&] { check_column_names(*table, "xyz", "kx, ky"); }),
                HasSubstr("in column 1"))
        << title;
  }
}

TEST_F(SavedTables, AListMayBeNumberedUnderAnyTitle) {
  for (const char* const text : {"1 0\n2 7.5\n3 15\n", "Bild;Winkel\n0;0\n1;7,5\n2;15\n"}) {
    Source list;
    EXPECT_THAT(warnings_of([&] { list = io::without_numbering(open(text)); }),
                HasSubstr("counts its rows, so the second is read"));
    EXPECT_EQ(read_values<float>(*list, whole_box(list->shape())), (Values{0, 7.5, 15}));
  }
  // The first may be 1.5, 2.5 and so on.
  for (const char* const text : {"angle\n1,5\n2,5\n3,5\n4,5\n5,5\n", "1 0\n2 1\n4 2\n5 3\n6 4\n"})
    EXPECT_EQ(io::without_numbering(open(text))->shape(), (Shape{5, 2})) << text;
}

TEST_F(SavedTables, ARowThatIsTakenForATitleIsNamed) {
  for (const char* const text : {"ca. 1.25\n2\n3\n", "ca. 1.25 2\n2 3\n3 4\n"}) {
    EXPECT_THAT(warnings_of([&] { std::ignore = open(text); }),
                HasSubstr("line 1 of " + file + ", \"ca. 1.25"));
  }
  EXPECT_THAT(open("\nzero\n2\n3\n")->info().note_on_title,
              HasSubstr("Line 2 of " + file + ", \"zero\""));
  EXPECT_THAT(open("0\n-90.0\n0.0\n")->info().note_on_title, HasSubstr("is a title from pandas"));
  EXPECT_EQ(open("# angles\n1\n2\n")->info().note_on_title, "");
}

TEST_F(SavedTables, AnEmptyOrMistypedCellIsNamed) {
  EXPECT_THAT(refusal([&] { std::ignore = open("O5\n2\n"); }), HasSubstr("line 1 has \"O5\""));
  EXPECT_THAT(refusal([&] { std::ignore = open(",0\n0,0.0\n1,\n2,15.0\n"); }),
              HasSubstr("line 3 has"));
}

}  // namespace
}  // namespace ff::test
