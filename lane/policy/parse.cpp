// Reads a policy. Each object is a table of keys, and of what reads each key's value.
#include <algorithm>
#include <functional>
#include <set>

#include "common/sys/units.hpp"
#include "envscrub/redactor.hpp"
#include "evidence/verdict.hpp"
#include "guard/profile.hpp"
#include "lane/policy/document.hpp"
#include "lane/policy/policy.hpp"
#include "lane/registry/registry.hpp"

namespace lanekeep::policy {
namespace {

using Kind = Node::Kind;
using Read = std::function<Result<>(const Node&)>;
using Check = std::function<Result<std::string>(const std::string&)>;

struct Key {
  std::string name;
  Read read;
};

Result<std::string> not_blank(const std::string& text) {
  if (trim(text).empty()) return fail("this is empty; fill it in, or remove it");
  return text;
}

Result<std::string> variable_name(const std::string& text) {
  if (trim(text).empty() || contains(text, "=")) return fail("'", text, "' is not the name of a variable");
  return std::string(trim(text));
}

Result<std::string> redaction_pattern(const std::string& text) {
  TRY(envscrub::Redactor::make({.patterns = {TRY(not_blank(text))}}));
  return text;
}

Result<std::string> carried_path(const std::string& text) {
  auto names = split(trim(text), '/');
  std::erase(names, ".");
  const auto is_refused = [](const std::string& name) { return name == ".." || to_lower(name) == ".git"; };
  if (names.empty() || trim(text).starts_with('/') || std::ranges::any_of(names, is_refused) ||
      text.find_first_of("*?\\") != std::string::npos) {
    return fail("'", text,
                "' cannot be carried; give a path from the repository's root, with / and no wildcard");
  }
  return join(names, "/");
}

Result<std::string> lane_name(const std::string& text) {
  TRY(registry::validate_name(trim(text)));
  return std::string(trim(text));
}

Result<std::string> known_version(const std::string& text) {
  if (text == concat(kPolicyVersion)) return text;
  return fail("this lanekeep reads policies of version ", kPolicyVersion, ", not ", text, "; upgrade it");
}

// A limit of 0 would be taken for no limit.
template <typename Parse>
auto above_zero(Parse parse) {
  return [parse](const std::string& text) {
    auto amount = parse(text);
    if (amount && *amount == std::remove_cvref_t<decltype(*amount)>{}) {
      amount = fail("a limit must be above 0; remove it to have none");
    }
    return amount;
  };
}

class PolicyReader {
 public:
  explicit PolicyReader(const Document& document) : document_(document) {}

  Result<Policy> read() const {
    Policy policy;
    auto& [profile, readable, writable, hidden, shown, limits, effort] = policy.boundary;
    std::string ignored;
    // A newer file's keys mean nothing here, so its version is the first thing to report.
    for (const auto& member : document_.root().children) {
      if (to_lower(member.key) == "version") TRY(value(ignored, known_version)(member));
    }
    TRY(object({
        {"$schema", text(ignored)},
        {"version", text(ignored)},
        {"name", value(policy.name, lane_name)},
        {"brief", text(policy.brief)},
        {"own", owned(policy.own)},
        {"profile", value(profile, guard::parse_profile)},
        {"files", object({{"read", list(readable)},
                          {"write", list(writable)},
                          {"hide", list(hidden)},
                          {"show", list(shown)}})},
        {"env", object({{"keep", list(policy.environment.keep, variable_name)},
                        {"drop", list(policy.environment.drop, variable_name)},
                        {"set", variables(policy.environment.set)}})},
        {"network", exceptions(policy.broker.network)},
        {"secrets",
         each([&](const Node& node) { return secret(node, policy.broker.secrets.emplace_back()); })},
        {"agent", value(policy.agent, not_blank)},
        {"web_tools", yes_or_no(policy.web_tools)},
        {"registries", list(policy.registries, parse_package_registry)},
        {"containers", yes_or_no(policy.containers)},
        {"carry", list(policy.carry, carried_path)},
        {"setup", setup(policy)},
        {"redact", list(policy.redact, redaction_pattern)},
        {"limits", object({{"time", value(limits.time, above_zero(parse_duration))},
                           {"memory", value(limits.memory, above_zero(parse_size))},
                           {"cpus", value(limits.cpus, parse_count)},
                           {"processes", value(limits.processes, parse_count)},
                           {"disk", value(limits.disk, above_zero(parse_size))}})},
        {"tests", list(policy.tests)},
        {"test_files", list(policy.test_files, evidence::normalise_glob)},
        {"commits", value(policy.commits, parse_count)},
        {"consequential", yes_or_no(policy.consequential)},
        {"integration", object({{"tests", list(policy.integration.tests)},
                                {"migrations", list(policy.integration.migrations)},
                                {"generated", list(policy.integration.generated)},
                                {"docs", list(policy.integration.docs, evidence::normalise_glob)},
                                {"shadow", yes_or_no(policy.integration.shadow)}})},
    })(document_.root()));
    TRY(at(document_.root(), broker::validate(policy.broker)));
    return policy;
  }

 private:
  Read exceptions(std::vector<broker::Exception>& to) const {
    return each([this, &to](const Node& node) -> Result<> {
      auto& exception = to.emplace_back();
      TRY(object({{"to", text(exception.to)},
                  {"purpose", text(exception.purpose)},
                  {"requests", requests(exception.requests)}})(node));
      return at(node, broker::validate(exception));
    });
  }

  // An empty list reads as "none", and would be taken for "all".
  Read requests(Strings& to) const {
    return [this, &to](const Node& node) -> Result<> {
      TRY(list(to)(node));
      if (!to.empty()) return {};
      return document_.fault(node.offset, "\"requests\" is empty; list some, or leave it out to allow all");
    };
  }

  Read setup(Policy& to) const {
    return [this, &to](const Node& node) {
      if (node.kind == Kind::kArray || node.kind == Kind::kString) return list(to.setup)(node);
      return object({{"run", list(to.setup)},
                     {"network", exceptions(to.setup_broker.network)},
                     {"registries", list(to.setup_registries, parse_package_registry)}})(node);
    };
  }

  Result<> secret(const Node& node, broker::Secret& to) const {
    TRY(object({{"name", text(to.name)},
                {"from", text(to.from)},
                {"upstream", text(to.upstream)},
                {"url_env", text(to.url_env)},
                {"commands", list(to.commands)},
                {"network", list(to.network)},
                {"requests", requests(to.requests)},
                {"as_file", yes_or_no(to.as_file)},
                {"consequential", yes_or_no(to.consequential)}})(node));
    if (to.consequential && !to.upstream.empty()) {
      return document_.fault(
          node.offset, "a key with an upstream is used unasked; mark the whole policy consequential instead");
    }
    return at(node, broker::validate(to));
  }

  template <typename T>
  Result<T> at(const Node& node, Result<T> result) const {
    if (!result) return document_.fault(node.offset, result.error().message);
    return result;
  }

  template <typename T, typename Parse>
  Read value(T& to, Parse parse) const {
    return [this, &to, parse = std::move(parse)](const Node& node) -> Result<> {
      if (node.kind != Kind::kString && node.kind != Kind::kNumber) {
        return document_.fault(node.offset, "expected text in double quotes, or a number");
      }
      to = TRY(at(node, parse(node.text)));
      return {};
    };
  }

  Read text(std::string& to) const {
    return value(to, [](const std::string& written) { return Result<std::string>(written); });
  }

  Read yes_or_no(bool& to) const {
    return [this, &to](const Node& node) -> Result<> {
      const auto word = to_lower(trim(node.text));
      if (word != "true" && word != "false") return document_.fault(node.offset, "expected true or false");
      to = word == "true";
      return {};
    };
  }

  // One item alone is taken for a list of one.
  static Read each(const Read& read_item) {
    return [read_item](const Node& node) -> Result<> {
      if (node.kind != Kind::kArray) return read_item(node);
      for (const auto& item : node.children) TRY(read_item(item));
      return {};
    };
  }

  Read list(Strings& to, const Check& check = not_blank) const {
    return each([this, &to, check](const Node& item) { return value(to.emplace_back(), check)(item); });
  }

  // An empty list reads as "nothing", while no list means everything.
  Read owned(Strings& to) const {
    return [this, &to](const Node& node) -> Result<> {
      TRY(list(to, evidence::normalise_glob)(node));
      if (!to.empty()) return {};
      return document_.fault(node.offset,
                             "\"own\" is empty; name a path, or remove it and run with --read-only");
    };
  }

  Read variables(Environment& to) const {
    return [this, &to](const Node& node) -> Result<> {
      if (node.kind != Kind::kObject) return document_.fault(node.offset, R"(expected {"NAME": "value"})");
      for (const auto& member : node.children) {
        const auto name = TRY(at(member, variable_name(member.key)));
        if (to.contains(name)) return given_twice(member);
        to[name] = member.text;
        if (member.kind != Kind::kBoolean) TRY(text(to[name])(member));
      }
      return {};
    };
  }

  // Keys are matched in any letter case, and null leaves the default.
  Read object(const std::vector<Key>& keys) const {
    return [this, keys](const Node& node) -> Result<> {
      Strings names;
      for (const auto& key : keys) names.push_back(key.name);
      if (node.kind != Kind::kObject) {
        return document_.fault(node.offset, "expected { } with keys among: " + join(names, ", "));
      }
      std::set<std::string> seen;
      for (const auto& member : node.children) {
        const auto name = to_lower(trim(member.key));
        const auto key = std::ranges::find(keys, name, &Key::name);
        if (key == keys.end()) return unknown_key(member, names);
        if (!seen.insert(name).second) return given_twice(member);
        if (member.kind != Kind::kNull) TRY(key->read(member));
      }
      return {};
    };
  }

  [[nodiscard]] tl::unexpected<Error> given_twice(const Node& member) const {
    return document_.fault(member.key_offset, concat('"', member.key, "\" is given twice; keep one"));
  }

  [[nodiscard]] tl::unexpected<Error> unknown_key(const Node& member, const Strings& names) const {
    const auto meant = nearest(member.key, names);
    return document_.fault(member.key_offset, concat("unknown key \"", member.key.substr(0, 80), "\"; ",
                                                     meant ? concat("did you mean \"", *meant, "\"?")
                                                           : "use one of: " + join(names, ", ")));
  }

  const Document& document_;
};

}  // namespace

Result<Policy> parse_policy(std::string_view bytes, const std::string& file_name) {
  const auto document = TRY(Document::parse(bytes, file_name));
  return PolicyReader(document).read();
}

}  // namespace lanekeep::policy
