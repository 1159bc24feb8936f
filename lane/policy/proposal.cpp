#include "lane/policy/proposal.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <set>

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"

namespace lanekeep::policy {
namespace {

struct ProjectSign {
  std::string_view kind;  // Of each kind, the first sign that is found counts.
  std::string_view file;
  std::string_view registry;
  std::string_view setup;
  std::string_view tests;
};

// A setup is skipped where your checkout has its dependencies, since a lane has those too.
constexpr auto kProjectSigns = std::to_array<ProjectSign>({
    {"node", "pnpm-lock.yaml", "npm", "test -d node_modules || pnpm install --frozen-lockfile", "pnpm test"},
    {"node", "yarn.lock", "npm", "test -d node_modules || yarn install", "yarn test"},
    {"node", "bun.lock", "npm", "test -d node_modules || bun install --frozen-lockfile", "bun run test"},
    {"node", "package-lock.json", "npm", "test -d node_modules || npm ci", "npm test"},
    {"node", "package.json", "npm", "test -d node_modules || npm install --no-package-lock", "npm test"},
    {"python", "uv.lock", "pypi", "test -d .venv || uv sync --locked", "uv run --no-sync pytest"},
    {"python", "pyproject.toml", "pypi",
     "test -d .venv || { python3 -m venv .venv && .venv/bin/pip install -e . pytest; }",
     ".venv/bin/python -m pytest"},
    {"python", "requirements.txt", "pypi",
     "test -d .venv || { python3 -m venv .venv && .venv/bin/pip install -r requirements.txt pytest; }",
     ".venv/bin/python -m pytest"},
    {"rust", "Cargo.toml", "cargo", "", "cargo test"},
    {"go", "go.mod", "go", "", "go test ./..."},
    {"other", "CMakeLists.txt", "", "", "cmake -B build && cmake --build build && ctest --test-dir build"},
    {"other", "Makefile", "", "", "make test"},
});

// Where each kind of project usually keeps its tests, and the files that can switch them off.
constexpr auto kUsualTestFiles = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"node",
     "test/** tests/** **/__tests__/** **/__snapshots__/** **/*.test.* **/*.spec.* jest.config.* "
     "vitest.config.* .mocharc.*"},
    {"python", "test/** tests/** **/test_*.py **/*_test.py **/conftest.py pytest.ini"},
    {"rust", "**/tests/**"},
    {"go", "**/*_test.go **/testdata/**"},
    {"other", "test/** tests/**"},
});

void add_test_files(std::string_view kind, Strings& globs) {
  for (const auto& [its_kind, usual] : kUsualTestFiles) {
    if (its_kind != kind) continue;
    for (auto& glob : split(usual, ' ')) {
      if (std::ranges::count(globs, glob) == 0) globs.push_back(std::move(glob));
    }
  }
}

bool has_tests(const ProjectSign& sign, const std::string& worktree) {
  const auto text_of = [&](std::string_view name) {
    const auto file = open_file(path_join(worktree, name), O_RDONLY | O_NONBLOCK);
    return file ? read_all(file->get(), std::size_t{1} << 20).value_or("") : "";
  };
  if (sign.kind == "node")
    return contains(text_of("package.json"), "\"test\":") &&
           !contains(text_of("package.json"), "no test specified");
  if (sign.kind == "python")
    return is_folder(worktree + "/tests") || is_folder(worktree + "/test") ||
           contains(text_of("pyproject.toml"), "pytest");
  if (sign.file == "Makefile") return contains('\n' + text_of("Makefile"), "\ntest:");
  return sign.file != "CMakeLists.txt" || contains(to_lower(text_of(sign.file)), "test");
}

}  // namespace

Policy propose_for(const std::string& worktree) {
  Policy policy;
  std::set<std::string_view> kinds;
  for (const auto& sign : kProjectSigns) {
    // A Makefile beside another tool's file most often only calls that tool.
    if (!path_exists(path_join(worktree, sign.file)) || (sign.kind == "other" && !policy.tests.empty()) ||
        !kinds.insert(sign.kind).second)
      continue;
    if (!sign.registry.empty()) policy.registries.emplace_back(sign.registry);
    if (!sign.setup.empty()) policy.setup.emplace_back(sign.setup);
    if (!has_tests(sign, worktree)) continue;
    policy.tests.emplace_back(sign.tests);
    add_test_files(sign.kind, policy.test_files);
  }
  return policy;
}

}  // namespace lanekeep::policy
