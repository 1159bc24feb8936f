#include "lane/agents/own/belongings.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "common/git/wildcard.hpp"
#include "common/secrets/file_names.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/wire/lane_card.hpp"
#include "envscrub/scrub.hpp"
#include "lane/agents/instructions.hpp"
#include "lane/agents/own/formats.hpp"
#include "lane/policy/combined.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::agents {
namespace {

constexpr std::size_t kLargestCopied = std::size_t{1} << 20;
constexpr std::size_t kMostBytesCopied = std::size_t{6} << 20;
constexpr std::size_t kMostFilesCopied = 5000;

// Under these keys a setting holds a command, or a part of one.
constexpr std::string_view kCommandKeys = "command args notify plugin";
constexpr std::string_view kScripts = "*.sh *.bash *.zsh *.py *.js *.mjs *.cjs *.ts *.rb *.pl *.jar";

// `apiKey` and `--api-key` as a variable would be called.
std::string as_variable(std::string_view key) {
  std::string name;
  for (const char c : key.substr(std::min(key.find_first_not_of('-'), key.size()))) {
    if (std::isupper(static_cast<unsigned char>(c)) != 0 && !name.empty() &&
        std::islower(static_cast<unsigned char>(name.back())) != 0)
      name += '_';
    name += c == '-' ? '_' : c;
  }
  return to_upper(name);
}

// A reference to a variable is no credential, and finds none in the lane.
bool is_credential(std::string_view key, std::string_view value) {
  const auto name = as_variable(key);
  return !value.empty() && !value.starts_with('$') && !value.starts_with("{env:") &&
         !git::fits_any("ENV_KEY *_ENV_VAR", name) && envscrub::rule_on(name, value, {}).secret;
}

void replace_all(std::string& text, const std::string& from, const std::string& to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
}

}  // namespace

std::string text_at(const Json& object, const std::string& key) {
  return object.contains(key) && object[key].is_string() ? object[key].get<std::string>() : "";
}

Belongings::Belongings(run::Task& task, const Preset& preset, const broker::Setting& host,
                       envscrub::Redactor redactor, Brought& brought)
    : task_(task),
      preset_(preset),
      host_(host),
      reach_(host),
      redactor_(std::move(redactor)),
      brought_(brought),
      home_(variable(host.environment, "HOME")),
      folder_(folder_on_host(preset, host.environment)) {
  if (folder_.ends_with("/.")) folder_.resize(folder_.size() - 2);
}

std::string Belongings::on_host(const std::string& name) const { return path_join(folder_, name); }

void Belongings::note(const std::string& what, std::string_view why) {
  auto line = concat(is_within(what, home_) ? '~' + what.substr(home_.size()) : what, ": ", why);
  if (std::ranges::count(brought_.left_out, line) == 0) brought_.left_out.push_back(std::move(line));
}

std::optional<std::string> Belongings::trusted(const std::string& path) {
  auto target = real_path(path);
  if (!target) return std::nullopt;
  if (!reach_.touches(path)) return std::move(*target);
  note(path, "a lane could have written it");
  return std::nullopt;
}

Json Belongings::read(const std::string& name) {
  const auto path = on_host(name);
  const auto target = trusted(path);
  if (!target) return Json::object();
  auto settings =
      read_file(*target).and_then([&](const std::string& text) { return parse_settings(text, path); });
  if (settings && settings->is_object()) return std::move(*settings);
  // A parser's message may quote a credential.
  note(path, "it cannot be read as settings; see whether the agent itself starts");
  return Json::object();
}

void Belongings::leave_out(Json& settings, const std::string& key, std::string_view why) {
  if (settings.is_object() && settings.erase(key) > 0) note(key, why);
}

void Belongings::adapt(Json& settings, const std::string& where) {
  if (!settings.is_object()) return;
  Strings credentials;
  for (auto& [key, value] : settings.get_ref<Json::object_t&>()) {
    const auto place = concat(where, where.empty() ? "" : ".", key);
    if (value.is_array()) adapt_list(value, key, place);
    adapt(value, place);
    if (!value.is_string()) continue;
    auto& text = value.get_ref<std::string&>();
    // A command is masked, and stays.
    if (is_credential(key, text) && !git::fits_any(kCommandKeys, key)) {
      credentials.push_back(key);
      note(place, "it is a credential");
    } else {
      adapt_text(text, key, place);
    }
  }
  for (const auto& key : credentials) settings.erase(key);
}

void Belongings::adapt_list(Json& list, const std::string& key, const std::string& where) {
  std::string flag;
  for (auto& item : list) {
    if (item.is_array()) adapt_list(item, key, where);
    adapt(item, where);
    if (!item.is_string()) continue;
    auto& text = item.get_ref<std::string&>();
    const auto before = std::exchange(flag, text.starts_with('-') && !contains(text, "=") ? text : "");
    const auto equals = text.find('=');
    const bool is_joined =
        equals != std::string::npos && is_credential(text.substr(0, equals), text.substr(equals + 1));
    if (git::fits_any(kCommandKeys, key) &&
        (is_joined || (flag.empty() && !before.empty() && is_credential(before, text)))) {
      text.resize(is_joined ? equals + 1 : 0);
      note(where, "one of these is a credential");
    }
    adapt_text(text, key, where);
  }
}

void Belongings::adapt_text(std::string& text, const std::string& key, const std::string& where) {
  if (auto masked = redactor_.redact(text); masked != text) {
    text = std::move(masked);
    note(where, "a credential in it is masked");
  }
  if (git::fits_any(kCommandKeys, key)) {
    auto words = text;
    std::erase_if(words, [](char c) { return c == '"' || c == '\''; });
    bring_program(std::string(words), text);  // A path may have spaces in it.
    std::ranges::replace_if(
        words,
        [](char c) {
          return contains(";|&()<>\t\n", {&c, 1});
        },
        ' ');
    for (const auto& word : split(words, ' ')) bring_program(word, text);
  }
  replace_all(text, folder_ + '/', concat(wire::kPrivateHome, '/', preset_.folder, '/'));
}

// Only programs: an argument may just as well name a folder of documents.
void Belongings::bring_program(const std::string& word, std::string& text) {
  auto path = word.substr(word.starts_with("file://") ? 7 : 0);
  for (const std::string start : {"~", "$HOME", "${HOME}"}) {
    if (is_within(path, start)) path.replace(0, start.size(), home_);
  }
  const bool is_the_agents = is_within(path, folder_);
  struct stat status {};
  if ((!is_the_agents && (home_.size() < 2 || !is_within(path, home_))) || is_within(path, host_.worktree) ||
      contains(path, "/../") || ::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
      ((status.st_mode & S_IXUSR) == 0 && !git::fits_any(kScripts, name_of(path))))
    return;
  if (is_the_agents) {
    // With the files beside it, which it may need.
    const auto below = path.substr(folder_.size() + 1);
    const auto top = below.substr(0, below.find('/'));
    return top == "plugins" ? void() : copy(top);
  }
  for (auto folder = parent_of(path); folder != home_; folder = parent_of(folder)) {
    const auto is_there = [&](const char* name) { return path_exists(path_join(folder, name)); };
    if (std::ranges::any_of(std::array{"package.json", "pyproject.toml", "pyvenv.cfg"}, is_there))
      return show(folder);
  }
  if (std::cmp_greater(status.st_size, kLargestCopied)) return show(path);
  const auto below = path.substr(home_.size() + 1);
  copy_to(path, below, task_.renewed_files);
  replace_all(text, path, path_join(wire::kPrivateHome, below));
}

void Belongings::copy(const std::string& name) {
  copy_to(on_host(name), path_join(preset_.folder, name), task_.renewed_files);
}

void Belongings::copy_once(const std::string& name) {
  copy_to(on_host(name), path_join(preset_.folder, name), task_.home_files);
}

void Belongings::copy_to(const std::string& from, const std::string& to, Files& files) {
  const auto target = trusted(from);
  struct stat status {};
  if (!target || files.contains(to) || ::stat(target->c_str(), &status) != 0) return;
  if (visited_.size() + files.size() >= kMostFilesCopied)
    return note(folder_, concat("it has over ", kMostFilesCopied, " files to copy"));
  if (S_ISDIR(status.st_mode)) {
    if (!visited_.insert(*target).second) return;
    for (const auto& name : list_folder(*target).value_or(Strings{})) {
      if (git::fits_any("node_modules .venv", name)) {
        show(path_join(from, name));
      } else if (!git::fits_any(".git __pycache__ .DS_Store", name)) {
        copy_to(path_join(from, name), path_join(to, name), files);
      }
    }
    return;
  }
  if (!S_ISREG(status.st_mode)) return;
  for (const auto& path : {from, *target}) {
    if (secrets::kind_of_secret_file(path) ||
        git::fits_any("*credentials*.json auth.json oauth_creds.json", name_of(path)))
      return note(from, "it holds secrets");
  }
  auto text = read_file(*target, std::min(kLargestCopied, kMostBytesCopied - bytes_));
  if (!text) return text.error().code == EFBIG ? show(from) : note(from, "it cannot be read");
  bytes_ += text->size();
  const bool is_text = !contains(*text, {"\0", 1});
  if (auto masked = is_text ? redactor_.redact(*text) : *text; masked != *text) {
    *text = std::move(masked);
    note(from, "a credential in it is masked");
  }
  if (is_text) replace_all(*text, folder_ + '/', concat(wire::kPrivateHome, '/', preset_.folder, '/'));
  files[to] = std::move(*text);
}

void Belongings::show(const std::string& name) {
  const auto path = on_host(name);
  if (!trusted(path)) return;
  if (workspace::traits_of(task_.place).starts_afresh)
    return note(path, "a VM is shown no folder of the host's");
  if (is_within(path, folder_) && folder_ != path_join(home_, preset_.folder))
    return note(path, concat("it is too large to copy, and can be shown only from ~/", preset_.folder));
  auto& boundary = task_.policy.boundary;
  if (std::ranges::count(boundary.read, path) > 0) return;
  boundary.read.push_back(path);
  for (const auto& entry : list_folder(path).value_or(Strings{})) {
    if (!secrets::kind_of_secret_file(entry) && entry != ".npmrc") continue;
    boundary.hide.push_back(path_join(path, entry));
    note(path_join(path, entry), "it holds secrets");
  }
}

Result<> Belongings::write(const std::string& path, Json settings) {
  for (auto* files : {&task_.home_files, &task_.renewed_files}) {
    if (const auto presets = files->extract(path))
      policy::lay_on(settings, TRY(parse_settings(presets.mapped(), path)));
  }
  task_.renewed_files[path] = format_settings(settings, path);
  return {};
}

}  // namespace lanekeep::agents
