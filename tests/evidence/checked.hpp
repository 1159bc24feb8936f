// A repository that `lane-evidence` watches.
#pragma once

#include "evidence/findings.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {

enum class Git { kSystem, kNewest };

// The JSON of a check, boiled down.
struct Report {
  int code = -1;
  Strings reasons;
  Strings changes;  // "KIND PATH", or "renamed OLD>NEW"; with a final "!" if flagged.
  Strings ignored;
  Strings unexamined;
  std::string notes;
};

class Checked : public Workspace {
 public:
  explicit Checked(Git git = Git::kSystem, User user = current_user());

  // Where the work tree is, from repo(); scripts of `lane` run there.
  std::string tree = ".";

  // Waits until all that was written lies in an earlier tick, so that stamps are trusted, and has git refresh
  // its index.
  void settle() const;
  void snapshot(const std::string& options = "") const;
  void lane(const std::string& script) const;
  // With the snapshot, as a lane that owns everything.
  [[nodiscard]] Report check(const std::string& options = "") const;
  [[nodiscard]] Report check_without_snapshot(const std::string& options = "") const;
  [[nodiscard]] Report after(const std::string& script) const;  // snapshot, lane, check.

  // Each file below `folder` but git's own, with its type and content.
  [[nodiscard]] std::string listing(const std::string& folder) const;
};

// Gives this process a workspace's HOME and PATH, for tests that call the library.
class AsIn {
 public:
  explicit AsIn(const Workspace& space);
  AsIn(const AsIn&) = delete;
  ~AsIn();

 private:
  Environment saved_ = current_environment();
};

// A fixture whose tests run with the system's git and with the newest.
class ForEachGit : public ::testing::TestWithParam<Git> {
 protected:
  void SetUp() override;
};

#define FOR_EACH_GIT(Suite)                                                                              \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::Values(Git::kSystem, Git::kNewest), [](const auto& git) { \
    return git.param == Git::kSystem ? "SystemGit" : "NewestGit";                                        \
  })

// A way in which real repositories differ. Its script turns init_repo's into one, with the work tree at
// `tree`.
struct Shape {
  std::string name;
  std::string script;
  std::string tree = ".";
  bool needs_newest_git = false;
};
const std::vector<Shape>& shapes();

// Runs once for each shape and git.
class ForEachShape : public ::testing::TestWithParam<std::tuple<std::size_t, Git>> {
 protected:
  void SetUp() override;
  [[nodiscard]] static const Shape& shape() { return shapes()[std::get<0>(GetParam())]; }
  Checked space{std::get<1>(GetParam())};
};

// A shape that needs the newest git gets it in any case.
std::vector<ForEachShape::ParamType> shapes_and_gits(const std::vector<Git>& gits);
std::string name_of_shape(const ::testing::TestParamInfo<ForEachShape::ParamType>& info);

#define FOR_EACH_SHAPE(Suite, ...) \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::ValuesIn(shapes_and_gits(__VA_ARGS__)), name_of_shape)

Strings described(const std::vector<evidence::Change>& changes);

}  // namespace lanekeep::test
