#include "lane/gate/artifacts.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "common/secrets/file_names.hpp"
#include "common/sys/path.hpp"
#include "common/sys/units.hpp"
#include "envscrub/scrub.hpp"
#include "evidence/tree/walk.hpp"
#include "lane/gate/attributes.hpp"
#include "lane/gate/new_secrets.hpp"
#include "lane/workspace/transfer/path_rules.hpp"
#include "lane/workspace/transfer/tree.hpp"

namespace lanekeep::gate {
namespace {

Result<bool> looks_binary(const transfer::Tree& files, const std::string& path) {
  std::array<char, 8000> start;
  const auto count = ::read(TRY(files.open_to_read(path)).get(), start.data(), start.size());
  if (count < 0) return fail_errno("cannot read ", path);
  return std::string_view(start.data(), count).find('\0') != std::string_view::npos;
}

// A new file with what `commit` has at `path`, which is empty if it has no file there.
Result<std::string> committed_version(const Git& git, const std::string& commit, const std::string& path) {
  auto file = TRY(git.new_folder()) + "/committed";
  TRY(write_file(file, ""));
  if (commit.empty()) return file;
  const auto entry = TRY(git.output({"ls-tree", "-z", commit, "--", path}));
  const auto fields = split(entry.substr(0, entry.find('\t')), ' ');  // MODE TYPE ID
  if (fields.size() == 3 && fields[1] == "blob")
    TRY(git.output({"cat-file", "blob", fields[2]}, {.into = file}));
  return file;
}

// What is wrong with the file, to follow its path; empty if nothing is.
Result<std::string> fault_of(const Git& git, const transfer::Tree& files, const std::string& path,
                             const Inspection& inspection, const SecretFinder& finder) {
  const auto status = TRY(files.examine(path));
  if (!status || S_ISDIR(status->st_mode)) return std::string();
  if (const auto what = secrets::kind_of_secret_file(path)) return concat(" is ", *what);
  const auto size = static_cast<std::uint64_t>(status->st_size);
  // Under LFS, git itself holds only a pointer.
  if (size > kLargestBinary && TRY(looks_binary(files, path)) &&
      parse_number(TRY(git.line({"cat-file", "-s", concat(inspection.tree, ':', path)}))) > kLargestBinary) {
    return concat(" is a binary of ", format_size(size), ", over the limit of ", format_size(kLargestBinary));
  }
  auto file = files.full(path);
  if (S_ISLNK(status->st_mode)) {
    file = TRY(git.new_folder()) + "/target";
    TRY(write_file(file, TRY(files.link_target(path))));
  }
  return finder.first_new(file, [&] { return committed_version(git, inspection.parent, path); });
}

// One rule can bear on thousands of files, so the operator may vouch for the file that holds it.
bool is_under_allowed_rules(const std::string& path, const Strings& allowed) {
  return std::ranges::any_of(allowed, [&](const std::string& file) {
    return name_of(file) == ".gitattributes" && path.starts_with(file.substr(0, file.rfind('/') + 1));
  });
}

}  // namespace

Strings secrets_of_the_operator() {
  Strings values;
  for (const auto& [name, value] : current_environment()) {
    if (envscrub::rule_on(name, value, {}).secret) values.push_back(value);
  }
  return values;
}

Observation check_artifacts(const Git& git, const Content& content, const Inspection& inspection) {
  const auto finder = TRY(SecretFinder::make(secrets_of_the_operator(), inspection.patterns));
  const auto files = TRY(transfer::Tree::open(content.after));
  const auto is_allowed = [&](const std::string& path) {
    return std::ranges::count(inspection.allowed, path) > 0;
  };
  Strings found(content.paths.size());
  TRY(evidence::in_slices(found.size(), evidence::kFilesInASlice, [&](std::size_t i) -> Result<> {
    found[i] = TRY(fault_of(git, files, content.paths[i], inspection, finder));
    return {};
  }));
  Strings faults, unfiltered, excused;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const auto& path = content.paths[i];
    if (!found[i].empty()) (is_allowed(path) ? excused : faults).push_back(path + found[i]);
  }
  if (!faults.empty())
    return fail(transfer::some_of(faults), "; take it out, or if it is harmless add --allow-file PATH");
  for (const auto& [path, why] : TRY(unfiltered_files(git, content, inspection.parent, inspection.tree)))
    (is_allowed(path) || is_under_allowed_rules(path, inspection.allowed) ? excused : unfiltered)
        .push_back(path + why);
  if (!unfiltered.empty()) {
    return fail(
        transfer::some_of(unfiltered),
        "; mend the rule or the filter, or to store it without, add --allow-file with its path or that of a "
        ".gitattributes above it");
  }
  return excused.empty() ? "" : "allowed by name: " + join(excused, ", ");
}

}  // namespace lanekeep::gate
