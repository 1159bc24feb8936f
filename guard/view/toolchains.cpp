#include "guard/view/toolchains.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <set>

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/sys/spawn.hpp"
#include "guard/view/listing.hpp"

namespace lanekeep::guard {
namespace {

constexpr std::string_view kToolchain = "part of a toolchain that PATH leads to";

// A tool that keeps several versions under one root, and finds that root through HOME.
struct Manager {
  const char* variable;
  const char* root;       // Below HOME, where the variable is not set.
  const char* parts;      // What is shown of the root; empty for all of it.
  const char* program;    // On PATH, it leads here too. A folder on PATH below the root always does.
  const char* home_file;  // Chooses the default version.
};

constexpr std::array kManagers{
    Manager{"RUSTUP_HOME", ".rustup", "toolchains settings.toml update-hashes", "rustup", ""},
    Manager{"PYENV_ROOT", ".pyenv", "", "pyenv", ""},
    Manager{"RBENV_ROOT", ".rbenv", "", "rbenv", ""},
    Manager{"NODENV_ROOT", ".nodenv", "", "nodenv", ""},
    Manager{"GOENV_ROOT", ".goenv", "", "goenv", ""},
    Manager{"JENV_ROOT", ".jenv", "", "jenv", ""},
    Manager{"NVM_DIR", ".nvm", "nvm.sh nvm-exec alias", "",
            ""},  // Each version's etc/npmrc may hold a token.
    Manager{"VOLTA_HOME", ".volta", "", "volta", ""},
    Manager{"ASDF_DATA_DIR", ".asdf", "", "asdf", ".tool-versions"},
    Manager{"MISE_DATA_DIR", ".local/share/mise", "installs shims plugins", "mise", ".tool-versions"},
    Manager{"PNPM_HOME", ".local/share/pnpm", "", "", ""},
    Manager{"ELAN_HOME", ".elan", "", "elan", ""},
    Manager{"OPAMROOT", ".opam", "", "opam", ""},
    Manager{"rvm_path", ".rvm", "bin gems rubies scripts wrappers", "", ""},
};

// Where nodenv, asdf, mise, Volta and pnpm keep their versions of Node.
constexpr std::array kNodeFolders{"versions", "installs/nodejs", "installs/node", "tools/image/node",
                                  "nodejs"};

// What is shown of any other installation. Its root, etc/ and conf/ are where credentials are kept:
// ~/.cargo/credentials.toml, ~/.docker/config.json, PREFIX/etc/npmrc, a conda root's .condarc.
constexpr std::array<std::string_view, 11> kInstallationParts{
    "bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share", "man", "boot", "pyvenv.cfg"};

// Installations with a layout of their own, known by a file that only they have.
struct OwnShape {
  std::string_view mark;
  const char* parts;
};

constexpr std::array kOwnShapes{
    OwnShape{"VERSION", "VERSION go.env api misc pkg/tool pkg/include"},  // Go, and `src` if it has tools
    OwnShape{"release",
             "release conf/security conf/net.properties conf/logging.properties jmods jre"},  // JDK
    OwnShape{"conda-meta", "conda-meta condabin ssl x86_64-conda-linux-gnu aarch64-conda-linux-gnu"},
    OwnShape{"boot", "conf/logging"},  // Maven
    OwnShape{"Cellar", "Cellar opt Homebrew"},
    OwnShape{"sdk", "sdk host shared packs sdk-manifests templates"},  // .NET
    OwnShape{"gems", "gems specifications extensions"},
};

// Each names an installation whose programs need not be on PATH.
constexpr std::array kInstallationVariables{"JAVA_HOME", "GOROOT", "VIRTUAL_ENV", "CONDA_PREFIX"};

// Their thousands of symlinks stay within the system, and following them would cost more than all else.
constexpr std::array<std::string_view, 4> kDistributionFolders{"/usr/bin", "/usr/sbin", "/bin", "/sbin"};

class Finder {
 public:
  Finder(View& view, const Surroundings& surroundings) : view_(view), around_(surroundings) {}

  Toolchains find() {
    const auto search_path = variable(around_.environment, "PATH");
    for (const auto& folder : split(search_path, ':')) follow_folder(folder);
    for (const char* name : kInstallationVariables) {
      if (const auto root = variable(around_.environment, name); !root.empty()) follow_folder(root + "/bin");
    }
    for (const char* name : {".venv", "venv"}) follow_virtual_environment(path_join(around_.worktree, name));
    follow_program(find_program(around_.program, search_path).value_or(around_.program));
    return std::move(found_);
  }

 private:
  // A folder that holds much besides one installation.
  [[nodiscard]] bool is_too_wide(const std::string& folder) const {
    if (is_within(around_.worktree, folder) || parent_of(folder) == "/" || folder == "/var/tmp") return true;
    return std::ranges::any_of(around_.homes, [&](const std::string& home) {
      return is_within(home, folder) || folder == home + "/.local" || folder == home + "/.local/share" ||
             folder == home + "/.config";
    });
  }

  void show_parts(const std::string& root, std::string_view parts) {
    for (const auto& part : split(parts, ' ')) show_if_present(view_, path_join(root, part), kToolchain);
  }

  void cover(const std::string& spelled, std::string_view why) {
    const auto path = real_path(spelled);
    if (path && view_.is(*path, Kind::kReadOnly))
      view_.put(*path, {.kind = Kind::kHidden, .why = why, .folder = is_folder(*path)});
  }

  void follow_folder(const std::string& spelled) {
    if (!spelled.starts_with('/') || std::ranges::count(kDistributionFolders, spelled) != 0) return;
    if (!seen_.insert(spelled).second) return;
    const auto route = trace(spelled);
    if (!route || !S_ISDIR(route->mode) || planted_link(view_, *route) != nullptr) return;
    const auto& folder = route->end;
    if (view_.is(folder, Kind::kWritable)) return follow_virtual_environment(parent_of(folder));
    if (is_too_wide(folder) || (folder != spelled && !seen_.insert(folder).second)) {
      return show_links(view_, *route, kToolchain);
    }
    if (!view_.shows(folder)) show_installation(folder);
    if (!view_.shows(folder)) {
      show_if_present(view_, folder, "on PATH");
      cover(folder + "/.git", "the git folder of another repository");
    }
    show_links(view_, *route, kToolchain);
    for (const auto& [name, type] : list_with_types(folder)) {
      for (const auto& manager : kManagers) {
        if (name == manager.program) show_manager(manager);
      }
      if (type == DT_LNK) follow_link(folder, name);
    }
  }

  void follow_link(const std::string& folder, const std::string& name) {
    // Most lead to a neighbour, which has its own turn.
    const auto content = read_link(path_join(folder, name)).value_or("");
    if (!contains(content, "/") || (content.starts_with("/usr/") && view_.shows(content))) return;
    follow_program(path_join(folder, name));
  }

  void follow_program(const std::string& path) {
    if (!path.starts_with('/')) return;
    const auto route = trace(path);
    if (route && planted_link(view_, *route) == nullptr) show_program(*route);
  }

  void show_program(const Route& route) {
    if (!S_ISREG(route.mode) || (route.mode & 0111) == 0) return;
    const auto& program = route.end;
    if (!view_.shows(program)) {
      if (const auto at = program.find("/node_modules/"); at != std::string::npos) {
        // A package's dependencies lie in it or beside it.
        show_if_present(view_, program.substr(0, at) + "/node_modules", kToolchain);
      } else if (const auto folder = parent_of(program); name_of(folder) == "bin" && is_installed(folder)) {
        follow_folder(folder);
      } else if (!is_too_wide(folder)) {
        show_installation(folder);
      }
      show_if_present(view_, program, "a program that PATH or the command leads to");
    }
    show_links(view_, route, kToolchain);
  }

  [[nodiscard]] bool is_installed(const std::string& bin) const {
    return !is_too_wide(parent_of(bin)) && !path_exists(parent_of(bin) + "/.git");
  }

  // Shows what the programs in `folder` need.
  void show_installation(const std::string& folder) {
    for (const auto& manager : kManagers) {
      if (is_within(folder, root_of(manager))) show_manager(manager);
    }
    if (view_.shows(folder)) return;
    const auto name = name_of(folder);
    const auto root = name == "bin" || name == "sbin" || name == "condabin" ? parent_of(folder) : folder;
    if (!around_.homes.empty() && root == around_.homes.front() + "/.local") return show_user_packages(root);
    if (is_too_wide(root)) return;
    const auto listed = list_with_types(root);
    if (std::ranges::count(listed, ".git", &Listed::name) != 0) return;  // Another repository stays unseen.
    for (const auto& entry : listed) {
      if (std::ranges::count(kInstallationParts, entry.name) != 0) show_parts(root, entry.name);
      for (const auto& shape : kOwnShapes) {
        if (entry.name == shape.mark) show_parts(root, shape.parts);
      }
    }
    if (view_.shows(root + "/pkg/tool")) show_parts(root, "src");
    follow_virtual_environment(root);
  }

  // `pip install --user` puts programs in ~/.local/bin and their code here.
  void show_user_packages(const std::string& local) {
    for (const auto& entry : list_with_types(local + "/lib")) {
      if (!entry.name.starts_with("python")) continue;
      show_if_present(view_, concat(local, "/lib/", entry.name), kToolchain);
      found_.variables.emplace("PYTHONUSERBASE", local);
    }
  }

  // An earlier lane may have written this environment, so it can lead to a Python and to nothing else.
  void follow_virtual_environment(const std::string& root) {
    struct stat status {};
    const auto settings = root + "/pyvenv.cfg";
    if (::lstat(settings.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;
    Strings candidates{root + "/bin/python"};
    for (const auto& line : split(read_file(settings, 1 << 16).value_or(""), '\n')) {
      if (line.starts_with("home = /")) candidates.push_back(concat(trim(line.substr(7)), "/python3"));
    }
    for (const auto& candidate : candidates) {
      auto route = trace(candidate);
      if (!route || !is_python(route->end)) continue;
      show_program(*route);
    }
  }

  static bool is_python(const std::string& program) {
    const auto name = name_of(program);
    const auto root = parent_of(parent_of(program));
    if (!name.starts_with("python") && !name.starts_with("pypy")) return false;
    return std::ranges::any_of(list_with_types(root + "/lib"), [&](const Listed& entry) {
      return path_exists(concat(root, "/lib/", entry.name, "/os.py"));
    });
  }

  [[nodiscard]] std::string root_of(const Manager& manager) const {
    auto named = variable(around_.environment, manager.variable);
    if (named.starts_with('/') || around_.homes.empty()) return named;
    return path_join(around_.homes.front(), manager.root);
  }

  void show_manager(const Manager& manager) {
    if (found_.variables.contains(manager.variable)) return;
    const auto root = root_of(manager);
    if (!root.starts_with('/') || is_too_wide(real_path(root).value_or("/"))) return;
    found_.variables.emplace(manager.variable, root);
    show_parts(root, *manager.parts == '\0' ? "." : manager.parts);
    for (const auto* nodes : kNodeFolders) {
      for (const auto& version : list_with_types(path_join(root, nodes))) {
        const auto settings = concat(root, '/', nodes, '/', version.name, "/etc");
        if (path_exists(settings + "/npmrc")) cover(settings, "npm's settings, which may hold a token");
      }
    }
    if (*manager.home_file == '\0' || around_.homes.empty()) return;
    const auto file = path_join(around_.homes.front(), manager.home_file);
    show_if_present(view_, file, kToolchain);
    if (path_exists(file)) found_.home_files.push_back(file);
  }

  View& view_;
  const Surroundings& around_;
  std::set<std::string> seen_;
  Toolchains found_;
};

}  // namespace

Toolchains show_toolchains(View& view, const Surroundings& surroundings) {
  return Finder(view, surroundings).find();
}

}  // namespace lanekeep::guard
