#include "guard/view/pnpm_store.hpp"

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/sys/spawn.hpp"
#include "common/wire/lane_card.hpp"
#include "guard/view/listing.hpp"
#include "guard/view/project.hpp"

namespace lanekeep::guard {
namespace {

constexpr std::string_view kOwnStore = "the lane has its own pnpm store, which starts empty";
constexpr const char* kStoreInHome = ".local/share/pnpm/store";

// The value of the first line that starts with `key`, in YAML, in JSON as pnpm lays it out, or in an npmrc.
std::string pnpm_setting(const std::string& text, std::string_view key) {
  for (auto at = text.find(key); at != std::string::npos; at = text.find(key, at + 1)) {
    if (text.find_first_not_of(" \"", text.rfind('\n', at) + 1) != at) continue;
    const auto line = text.substr(at + key.size(), text.find('\n', at) - at - key.size());
    const auto begin = line.find_first_not_of(" :=\"'");
    const auto end = line.find_last_not_of(" \r,\"'");
    if (begin != std::string::npos && end >= begin) return line.substr(begin, end + 1 - begin);
  }
  return {};
}

std::string installed_from(const Layout& layout, const std::string& folder) {
  for (const auto& project : folders_up_to(layout.worktree, folder)) {
    const auto store = pnpm_setting(plain_text_of(project + "/node_modules/.modules.yaml"), "storeDir");
    if (!store.empty()) return parent_of(store);  // Its last name is the version of the store's format.
  }
  return {};
}

std::string operators_store(const Environment& environment) {
  const auto home = variable(environment, "HOME");
  const auto named_or = [&](const char* name, const std::string& usual) {
    const auto named = variable(environment, name);
    return named.empty() ? usual : named;
  };
  const auto settings = named_or("XDG_CONFIG_HOME", home + "/.config") + "/pnpm/";
  const auto in_file = [](const std::string& file, std::string_view key) {
    return pnpm_setting(plain_text_of(real_path(file).value_or(file)), key);
  };
  for (const auto& store :
       {variable(environment, "pnpm_config_store_dir"), variable(environment, "npm_config_store_dir"),
        in_file(settings + "config.yaml", "storeDir"), in_file(settings + "rc", "store-dir"),
        in_file(home + "/.npmrc", "store-dir")}) {
    if (!store.empty()) return store.starts_with("~/") ? home + store.substr(1) : store;
  }
  return named_or("PNPM_HOME", named_or("XDG_DATA_HOME", home + "/.local/share") + "/pnpm") + "/store";
}

// A lane may have chosen `path`, so the store covers nothing but the store in pnpm's own folder.
bool put_store_at(Layout& layout, const std::string& path) {
  auto& view = layout.view;
  const auto* item = view.governing(path);
  if (item != nullptr && item->second.kind == Kind::kWritable) return true;
  if (is_reserved(path) || is_within(path, "/dev") || view.shows_something_within(path)) return false;
  if (item == nullptr || (item->first != path && starts_empty(item->second))) {
    const auto own = path_join(wire::kPrivateHome, kStoreInHome);
    view.put(path, {.kind = Kind::kLink, .source = own, .why = kOwnStore, .folder = false});
    layout.home_files.push_back({.path = concat(kStoreInHome, '/')});
    return true;
  }
  const auto pnpm_home = real_path(variable(layout.toolchains.variables, "PNPM_HOME")).value_or("");
  if (item->first != pnpm_home || path != pnpm_home + "/store" || real_path(path).value_or("") != path)
    return false;
  view.put(path, {.kind = Kind::kScratch, .why = kOwnStore});
  // Programs that pnpm has installed for the user run from here.
  for (const auto& format : list_with_types(path)) {
    show_if_present(view, concat(path, '/', format.name, "/links"), "programs that pnpm has installed");
  }
  return true;
}

}  // namespace

void place_pnpm_store(Layout& layout, const Environment& environment, const std::string& folder) {
  auto store = installed_from(layout, folder);
  if (store.empty() && find_program("pnpm", variable(environment, "PATH"))) {
    store = operators_store(environment);
  }
  constexpr std::size_t kLongestName = 255;  // So that the link can be made.
  if (store.size() > kLongestName || store != '/' + join(split(store, '/'), "/") ||
      contains(store + '/', "/../") || contains(store + '/', "/./") || contains(store, {"\0", 1})) {
    return;
  }
  if (!put_store_at(layout, layout.view.is(store, Kind::kLink) ? resolve_path(store).value_or("/") : store))
    return;
  // Up to version 10 pnpm reads the file. The variable that it would read makes npm warn.
  layout.home_files.push_back({.path = ".config/pnpm/rc", .content = concat("store-dir=", store, '\n')});
  layout.toolchains.variables["pnpm_config_store_dir"] = store;
}

}  // namespace lanekeep::guard
