#include <fmt/ranges.h>

#include "src/emc/formats/structure_file.hpp"

#if FOURFOLD_WITH_GEMMI
#include <gemmi/cif.hpp>
#include <gemmi/mmcif.hpp>
#include <gemmi/numb.hpp>
#include <gemmi/pdb.hpp>
#include <map>

#include "src/core/text.hpp"
#include "src/io/text/text_file.hpp"

namespace ff::emc {
namespace {

using Operators = std::vector<gemmi::Assembly::Operator>;

std::map<std::string, gemmi::Transform> transforms_of(gemmi::cif::Block& block) {
  Texts tags{"id"};
  for (int i = 1; i <= 3; ++i) {
    for (int j = 1; j <= 3; ++j) tags.push_back(fmt::format("matrix[{}][{}]", i, j));
    tags.push_back(fmt::format("vector[{}]", i));
  }
  std::map<std::string, gemmi::Transform> transforms;
  for (const auto row : block.find("_pdbx_struct_oper_list.", tags)) {
    gemmi::Transform& transform = transforms[row.str(0)];
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) transform.mat[i][j] = gemmi::cif::as_number(row[1 + 4 * i + j]);
      transform.vec.at(i) = gemmi::cif::as_number(row[4 + 4 * i]);
    }
  }
  return transforms;
}

/// From such as "1,2", "(1-60)" or "(1-5)(6,7)", where the right bracket acts first.
Operators operators_in(const std::string& expression,
                       const std::map<std::string, gemmi::Transform>& transforms) {
  constexpr std::size_t most_copies = 1 << 20;
  Operators products(1);
  for (const std::string& bracket : split(expression, "()")) {
    if (trimmed(bracket).empty()) continue;
    Operators longer;
    const auto append = [&](const std::string& name) {
      if (!transforms.contains(name)) gemmi::fail("an assembly has the unknown operator " + name);
      if (longer.size() + products.size() > most_copies)
        gemmi::fail(fmt::format("an assembly has over {} copies", most_copies));
      for (gemmi::Assembly::Operator product : products) {
        product.name = name;
        product.transform = product.transform.combine(transforms.at(name));
        longer.push_back(product);
      }
    };
    for (const std::string& item : split(bracket, ", \n")) {
      const Texts ends = split(item, "-");
      const double first = ends.size() == 2 ? parse_number(ends[0]).value_or(-1) : -1;
      const double last = first >= 0 ? parse_number(ends[1]).value_or(-1) : -1;
      if (first >= 0 && first <= last && last < 1e9) {
        for (auto number = static_cast<int>(first); number <= last; ++number)
          append(std::to_string(number));
      } else {
        append(item);
      }
    }
    products = std::move(longer);
  }
  return products;
}

// gemmi's own assemblies leave out products of operators, which viruses have.
gemmi::Structure parse_mmcif(const std::string& text) {
  gemmi::cif::Document document = gemmi::cif::read_memory(text.data(), text.size(), "line");
  gemmi::cif::Block& block = document.blocks.at(0);
  gemmi::Structure structure = gemmi::make_structure_from_block(block);
  const std::map<std::string, gemmi::Transform> transforms = transforms_of(block);
  std::vector<gemmi::Assembly>& all = structure.assemblies;
  all.clear();
  for (const auto row : block.find("_pdbx_struct_assembly_gen.",
                                   {"assembly_id", "oper_expression", "asym_id_list"})) {
    const auto known = std::ranges::find(all, row.str(0), &gemmi::Assembly::name);
    gemmi::Assembly& assembly = known != all.end() ? *known : all.emplace_back(row.str(0));
    assembly.generators.push_back(
        {{}, split(row.str(2), ", \n"), operators_in(row.str(1), transforms)});
  }
  return structure;
}

/// gemmi would skip or misread atoms and operators out of their columns, and skip operators in
/// lower case.
void check_pdb_records(const Path& path, const Texts& lines) {
  constexpr std::size_t number_columns = 66;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::string record = trimmed(lines[i]);
    const std::string lower = lower_case(record);
    const bool is_operator =
        lower.starts_with("remark") && lower.find("biomt") != std::string::npos;
    if (!is_operator && !lower.starts_with("atom") && !lower.starts_with("hetatm")) continue;
    const bool moved = !lines[i].starts_with(record) || record.find('\t') < number_columns;
    const bool small =
        lower.starts_with("remark 350   biomt") && !record.starts_with("REMARK 350   BIOMT");
    if (!moved && !small) continue;
    throw InputError(fmt::format(
        "{}, line {} {}.\nPDB has fixed columns, filled with blanks, and its keywords are in "
        "capitals.",
        path.string(), i + 1, moved ? "is indented, or has a tab" : "is in lower case"));
  }
}

gemmi::Structure parse_structure(const Path& path) {
  const Texts lines = io::read_lines(path, "a PDB, mmCIF or MRC file");
  const bool is_cif = std::ranges::any_of(lines, [](const std::string& line) {
    return lower_case(trimmed(line).substr(0, 5)) == "data_";
  });
  if (!is_cif) check_pdb_records(path, lines);
  const std::string text = fmt::format("{}\n", fmt::join(lines, "\n"));
  try {
    return is_cif ? parse_mmcif(text) : gemmi::read_pdb_string(text, path.filename());
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& fault) {
    throw InputError(fmt::format("cannot read {} as {}: {}.\nMend that, or download it again.",
                                 path.string(), is_cif ? "mmCIF" : "PDB",
                                 split(std::string(fault.what()) + " ", "\n").at(0)));
  }
}

Scatterer scatterer_of(const gemmi::Atom& atom, const gemmi::Residue& residue,
                       const gemmi::Chain& chain, const Path& path) {
  const auto refuse = [&](const std::string& finding) {
    throw InputError(fmt::format("{}: atom {} ({} of {} {} in chain {}) has {}", path.string(),
                                 atom.serial, atom.name, residue.name, residue.seqid.str(),
                                 chain.name, finding));
  };
  if (atom.element.atomic_number() == 0)
    refuse(
        "an unknown element.\nGive its symbol, in columns 77 and 78 or as type_symbol, or remove "
        "it.");
  if (!(atom.pos.length() < 1e6 && atom.occ >= 0 && atom.occ <= 100 && std::abs(atom.b_iso) < 1e6))
    refuse("a place, an occupancy or a B-factor that cannot be.\nMend or remove it.");
  return {{atom.pos.x, atom.pos.y, atom.pos.z},
          atom.occ * static_cast<float>(atom.element.atomic_number()),
          std::max(atom.b_iso, 0.0F)};
}

/// PDB names a generator's parts by their chains, and mmCIF by their subchains. Null takes all.
std::vector<Scatterer> atoms_in(const gemmi::Model& model, const gemmi::Assembly::Gen* generator,
                                const Path& path) {
  std::vector<Scatterer> atoms;
  for (const gemmi::Chain& chain : model.chains) {
    for (const gemmi::Residue& residue : chain.residues) {
      const bool is_named = generator == nullptr ||
                            std::ranges::count(generator->chains, chain.name) > 0 ||
                            std::ranges::count(generator->subchains, residue.subchain) > 0;
      if (!is_named || residue.is_water()) continue;
      for (const gemmi::Atom& atom : residue.atoms)
        atoms.push_back(scatterer_of(atom, residue, chain, path));
    }
  }
  return atoms;
}

void assemble_atoms(const gemmi::Structure& structure, const std::string& name,
                    Molecule& molecule) {
  const auto assembly = std::ranges::find(structure.assemblies, name, &gemmi::Assembly::name);
  if (assembly == structure.assemblies.end()) {
    Texts names{"none"};
    for (const gemmi::Assembly& other : structure.assemblies) names.push_back(other.name);
    throw InputError(fmt::format("{} has no assembly \"{}\".\nGive --assembly one of: {}.",
                                 molecule.name, name, fmt::join(names, ", ")));
  }
  for (const gemmi::Assembly::Gen& generator : assembly->generators) {
    const std::vector<Scatterer> atoms = atoms_in(structure.models[0], &generator, molecule.name);
    if (molecule.atoms.size() + atoms.size() * generator.operators.size() > most_atoms) {
      throw InputError(fmt::format("assembly {} of {} has over {} atoms.\nUse a map of it.", name,
                                   molecule.name, most_atoms));
    }
    for (const gemmi::Assembly::Operator& copy : generator.operators) {
      for (Scatterer atom : atoms) {
        const gemmi::Vec3 place =
            copy.transform.apply({atom.place[0], atom.place[1], atom.place[2]});
        if (!(place.length() < 1e6)) {
          throw InputError(fmt::format("{}: operator {} of assembly {} cannot be.\nMend it.",
                                       molecule.name, copy.name, name));
        }
        atom.place = {place.x, place.y, place.z};
        molecule.atoms.push_back(atom);
      }
    }
  }
}

}  // namespace

Molecule read_atoms(const Path& path, std::string& assembly) {
  const gemmi::Structure structure = parse_structure(path);
  if (assembly.empty())
    assembly = structure.assemblies.empty() ? "none" : structure.assemblies[0].name;
  Molecule molecule{path, {}};
  if (!structure.models.empty() && lower_case(assembly) == "none") {
    molecule.atoms = atoms_in(structure.models[0], nullptr, path);
  } else if (!structure.models.empty()) {
    assemble_atoms(structure, assembly, molecule);
  }
  if (molecule.electrons() == 0) {
    throw InputError(
        fmt::format("{} has no atoms, other than waters or with an occupancy of 0.\nName a PDB, "
                    "mmCIF or MRC file, or another --assembly.",
                    path.string()));
  }
  molecule.centre();
  return molecule;
}

bool reads_atoms() {
  return true;
}

}  // namespace ff::emc

#else

ff::emc::Molecule ff::emc::read_atoms(const Path& path, std::string&) {
  throw InputError(
      fmt::format("reading {} needs gemmi, which this build lacks.\nInstall gemmi-dev and "
                  "tao-pegtl-dev, or conda-forge's gemmi, and build again.",
                  path.string()));
}

bool ff::emc::reads_atoms() {
  return false;
}

#endif
