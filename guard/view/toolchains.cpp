#include "guard/view/toolchains.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <set>

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/sys/spawn.hpp"
#include "guard/view/git_programs.hpp"
#include "guard/view/listing.hpp"
#include "guard/view/project.hpp"

namespace lanekeep::guard {
namespace {

constexpr std::string_view kToolchain = "part of a toolchain that PATH leads to";

// A tool that keeps several versions under one root, and finds that root through HOME.
struct Manager {
  const char* variable;
  const char* root;     // Below HOME, where the variable is not set.
  const char* parts;    // What is shown of the root; empty for all of it.
  const char* program;  // On PATH, it leads here too. A folder on PATH below the root always does.
  const char* pins;     // Files that choose a version, in a project or any folder above it.
};

constexpr std::array kManagers{
    Manager{"RUSTUP_HOME", ".rustup", "toolchains settings.toml update-hashes", "rustup",
            "rust-toolchain rust-toolchain.toml"},
    Manager{"PYENV_ROOT", ".pyenv", "", "pyenv", ".python-version"},
    Manager{"UV_PYTHON_INSTALL_DIR", ".local/share/uv/python", "", "uv", ".python-version"},
    Manager{"RBENV_ROOT", ".rbenv", "", "rbenv", ".ruby-version"},
    Manager{"NODENV_ROOT", ".nodenv", "", "nodenv", ".node-version"},
    Manager{"GOENV_ROOT", ".goenv", "", "goenv", ".go-version"},
    Manager{"JENV_ROOT", ".jenv", "", "jenv", ".java-version"},
    Manager{"NVM_DIR", ".nvm", "nvm.sh nvm-exec alias versions", "", ".nvmrc"},
    Manager{"VOLTA_HOME", ".volta", "", "volta", ""},
    Manager{"ASDF_DATA_DIR", ".asdf", "", "asdf", ".tool-versions"},
    Manager{"MISE_DATA_DIR", ".local/share/mise", "installs shims plugins migrations", "mise",
            ".tool-versions"},
    Manager{"PNPM_HOME", ".local/share/pnpm", "", "", ""},
    Manager{"ELAN_HOME", ".elan", "", "elan", "lean-toolchain"},
    Manager{"OPAMROOT", ".opam", "", "opam", ""},
    Manager{"rvm_path", ".rvm", "bin gems rubies scripts wrappers", "", ".ruby-version"},
};

// Where a manager lists its versions. One of them may be a symlink to an installation elsewhere.
constexpr std::array kVersionFolders{"versions", "toolchains"};

// Where corepack and pnpm keep the package managers that a package.json pins, as NAME/VERSION. Each version
// is linked into the lane's HOME, which leaves the tool free to add others there.
struct PinnedPrograms {
  const char* program;
  const char* variable;  // Moves the root.
  const char* root;      // Below HOME.
  const char* folder;
  const char* defaults;  // A file in the root that the tool also writes, and that is therefore copied.
};

constexpr std::array kPinnedPrograms{
    PinnedPrograms{"corepack", "COREPACK_HOME", ".cache/node/corepack", "v1", "lastKnownGood.json"},
    PinnedPrograms{"pnpm", "PNPM_HOME", ".local/share/pnpm", ".tools", ""},
};

// Where nodenv, nvm, asdf, mise, Volta and pnpm keep their versions of Node.
constexpr std::array kNodeFolders{"versions",      "versions/node",    "installs/nodejs",
                                  "installs/node", "tools/image/node", "nodejs"};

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

// The plain versions in mise's settings. Its other tables, and a tool's options, can hold keys.
std::string versions_for_mise(std::string_view settings) {
  std::string versions = "[tools]\n";
  bool in_tools = false;
  std::ptrdiff_t depth = 0;
  for (const auto& line : split(settings, '\n')) {
    const auto text = trim(std::string_view(line).substr(0, line.find('#')));
    const bool was_inside = depth != 0;
    for (const char byte : text)
      depth += byte == '[' || byte == '{' ? 1 : byte == ']' || byte == '}' ? -1 : 0;
    if (was_inside || depth != 0) continue;
    if (text.starts_with('[')) {
      in_tools = text == "[tools]";
    } else if (in_tools && !contains(text, "{") && !contains(text, "://")) {
      versions += concat(text, '\n');
    }
  }
  return versions;
}

class Finder {
 public:
  Finder(View& view, const Surroundings& surroundings, Toolchains& found)
      : view_(view), around_(surroundings), found_(found) {}

  void find() {
    const auto search_path = variable(around_.environment, "PATH");
    for (const auto& folder : split(search_path, ':')) follow_folder(folder);
    for (const char* name : kInstallationVariables) {
      if (const auto root = variable(around_.environment, name); !root.empty()) follow_folder(root + "/bin");
    }
    for (const auto& manager : kManagers) {
      // nvm is a function of the shell, and a distribution's folders are not listed.
      if (around_.environment.contains(manager.variable) ||
          (*manager.program != '\0' && path_exists(concat("/usr/bin/", manager.program)))) {
        show_manager(manager);
      }
    }
    for (const auto& pinned : kPinnedPrograms) link_pinned(pinned, search_path);
    for (const auto& root : virtual_environments(around_.worktree, around_.folder)) {
      follow_virtual_environment(root);
    }
    follow_program(find_program(around_.program, search_path).value_or(around_.program));
  }

  void find_for_git(const Strings& repository_configs) {
    if (around_.homes.empty()) return;
    const auto& home = around_.homes.front();
    for (const auto& file : {home + "/.gitconfig", folder_in("XDG_CONFIG_HOME", ".config") + "/git/config"}) {
      for (const auto& word : programs_in_git_config(view_, file, home)) follow_program(reach_in_home(word));
    }
    // Whoever made the repository wrote these, so they lead to a program or a Python, and to no other folder.
    for (const auto& file : repository_configs) {
      for (const auto& word : programs_in_git_config(view_, file, home)) {
        const auto path = reach_in_home(word);
        const auto route = trace(path);
        if (!path.starts_with('/') || !route || planted_link(view_, *route) != nullptr) continue;
        if (is_python(route->end)) {
          follow_folder(parent_of(path));
        } else if (S_ISREG(route->mode) && (route->mode & 0111) != 0) {
          show_if_present(view_, path, "a program that git's config names");
        }
      }
    }
  }

 private:
  // What the variable names, or else `usual` below HOME.
  [[nodiscard]] std::string folder_in(const char* name, std::string_view usual) const {
    auto named = variable(around_.environment, name);
    if (named.starts_with('/') || around_.homes.empty()) return named;
    return path_join(around_.homes.front(), usual);
  }

  // The host's path for a word that a shell would look for in HOME, where the lane then gets a link.
  std::string reach_in_home(const std::string& word) {
    for (const std::string_view start : {"~/", "$HOME/", "${HOME}/"}) {
      if (!word.starts_with(start)) continue;
      const auto below = word.substr(start.size());
      auto path = concat(around_.homes.front(), '/', below);
      if (!is_folder(path)) found_.home_files.push_back({.path = below, .link = path});
      return path;
    }
    return word;
  }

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
    return root_in(manager.variable, manager.root);
  }

  // As `folder_in`, for a tool whose usual place moves with the XDG variables.
  [[nodiscard]] std::string root_in(const char* name, std::string_view usual) const {
    for (const auto& [base, moved_by] :
         {std::pair{std::string_view(".local/share"), "XDG_DATA_HOME"}, {".cache", "XDG_CACHE_HOME"}}) {
      if (is_within(usual, base) && !around_.environment.contains(name))
        return concat(folder_in(moved_by, base), usual.substr(base.size()));
    }
    return folder_in(name, usual);
  }

  void show_manager(const Manager& manager) {
    if (found_.variables.contains(manager.variable)) return;
    const auto root = root_of(manager);
    if (!root.starts_with('/') || is_too_wide(real_path(root).value_or("/"))) return;
    found_.variables.emplace(manager.variable, root);
    show_parts(root, *manager.parts == '\0' ? "." : manager.parts);
    for (const auto* nodes : kNodeFolders) {
      const auto versions = list_or_fail(path_join(root, nodes));
      if (!versions && path_exists(path_join(root, nodes)))
        cover(path_join(root, nodes), "it cannot be searched for npm's settings");
      for (const auto& version : versions.value_or(std::vector<Listed>{})) {
        const auto settings = concat(root, '/', nodes, '/', version.name, "/etc");
        if (path_exists(settings + "/npmrc")) cover(settings, "npm's settings, which may hold a token");
      }
    }
    for (const auto* folder : kVersionFolders) {
      for (const auto& version : list_with_types(path_join(root, folder))) {
        if (version.type == DT_LNK) follow_folder(concat(root, '/', folder, '/', version.name, "/bin"));
      }
    }
    for (const auto& name : split(manager.pins, ' ')) show_pins(name);
    if (std::string_view(manager.program) == "mise") set_up_mise();
  }

  // A folder above may be another project's work tree, so only the home's own file may be a symlink.
  void show_pins(const std::string& name) {
    constexpr std::string_view kPin = "chooses a version of a toolchain";
    for (const auto& folder : folders_up_to("/", parent_of(around_.worktree))) {
      const auto route = trace(path_join(folder, name));
      if (route && route->links.empty() && S_ISREG(route->mode)) show_if_present(view_, route->end, kPin);
    }
    if (around_.homes.empty()) return;
    const auto file = path_join(around_.homes.front(), name);
    if (!path_exists(file) || is_folder(file)) return;
    show_if_present(view_, file, kPin);
    found_.home_files.push_back({.path = name, .link = file});
  }

  void set_up_mise() {
    // mise asks before a project's file may run code, and a lane runs the project's code in any case.
    found_.variables.emplace("MISE_TRUSTED_CONFIG_PATHS", around_.worktree);
    const auto settings = trusted_text_of(folder_in("XDG_CONFIG_HOME", ".config") + "/mise/config.toml");
    if (settings.empty()) return;
    found_.home_files.push_back({.path = ".config/mise/config.toml", .content = versions_for_mise(settings)});
  }

  [[nodiscard]] std::string trusted_text_of(const std::string& path) const {
    const auto route = trace(path);
    return route && planted_link(view_, *route) == nullptr ? plain_text_of(route->end) : "";
  }

  void link_pinned(const PinnedPrograms& pinned, const std::string& search_path) {
    const auto root = root_in(pinned.variable, pinned.root);
    const auto folder = path_join(root, pinned.folder);
    if (!root.starts_with('/') || view_.shows(folder) || !is_folder(folder) ||
        !find_program(pinned.program, search_path)) {
      return;
    }
    show_if_present(view_, folder, kToolchain);
    if (!view_.shows(real_path(folder).value_or(""))) return;
    for (const auto& program : list_with_types(folder)) {
      for (const auto& version : list_with_types(path_join(folder, program.name))) {
        const auto below = concat('/', pinned.folder, '/', program.name, '/', version.name);
        found_.home_files.push_back({.path = pinned.root + below, .link = root + below});
      }
    }
    if (auto text = trusted_text_of(path_join(root, pinned.defaults)); !text.empty()) {
      found_.home_files.push_back(
          {.path = path_join(pinned.root, pinned.defaults), .content = std::move(text)});
    }
  }

  View& view_;
  const Surroundings& around_;
  std::set<std::string> seen_;
  Toolchains& found_;
};

}  // namespace

Toolchains show_toolchains(View& view, const Surroundings& surroundings) {
  Toolchains found;
  Finder(view, surroundings, found).find();
  return found;
}

void show_git_programs(View& view, const Surroundings& surroundings, const Strings& repository_configs,
                       Toolchains& toolchains) {
  Finder(view, surroundings, toolchains).find_for_git(repository_configs);
}

}  // namespace lanekeep::guard
