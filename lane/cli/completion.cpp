// What a shell may offer for the operands and values of `lane`.
#include <array>
#include <set>

#include "common/git/repository.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/install.hpp"
#include "guard/profile.hpp"
#include "image/builder/store.hpp"
#include "lane/cli/commands.hpp"
#include "lane/policy/policy.hpp"
#include "lane/registry/approvals.hpp"
#include "vmctl/ledger.hpp"

namespace lanekeep::cli {
namespace {

using Terms = std::vector<usage::Term>;

Terms bare_terms(const Strings& names) {
  Terms terms;
  for (const auto& name : names) terms.push_back({name});
  return terms;
}

Result<registry::Registry> existing_registry() {
  if (!is_folder(TRY(state_folder(current_environment())) + "/lanes")) return fail("no lane has run");
  return registry::Registry::open();
}

// Those that `lane list` shows.
Result<Terms> lane_terms() {
  Terms terms;
  const auto here = git::find_repository(".").value_or(git::Repository{}).common_folder;
  for (const auto& lane : TRY(TRY(existing_registry()).list(here)))
    terms.push_back({lane.name, std::string(to_text(lane.state))});
  return terms;
}

Result<Terms> request_terms() {
  auto registry = TRY(existing_registry());
  Terms terms;
  for (const auto& request : TRY(registry::pending_requests(registry)))
    terms.push_back({request.subject, request.content});
  return terms;
}

Result<Terms> vm_terms() {
  const auto state = TRY(state_folder(current_environment()));
  Terms terms;
  if (!vm::Ledger::exists(state)) return terms;
  const auto entries = TRY(TRY(vm::Ledger::open(state)).entries());
  for (const auto& entry : entries.sound) terms.push_back({entry.name, entry.lane});
  return terms;
}

Result<Terms> image_terms() {
  const auto listing = TRY(image::list_images(TRY(cache_folder(current_environment()))));
  std::set<std::string> names;
  for (const auto& built : listing.images) names.insert(built.name);
  return bare_terms({names.begin(), names.end()});
}

Result<Terms> preset_terms() {
  auto names = TRY(list_folder(TRY(this_install()).share("agents")));
  for (auto& name : names) name = name.substr(0, name.find('.'));
  return bare_terms(names);
}

struct ValueSource {
  std::string_view commands;  // How their names start.
  std::string_view option;
  Result<Terms> (*terms)();
};

constexpr std::array kValueSources{
    ValueSource{"", "LANE", lane_terms},
    ValueSource{"", "--about", lane_terms},
    ValueSource{"", "REQUEST", request_terms},
    ValueSource{"vm ", "NAME", vm_terms},
    ValueSource{"image ", "NAME", image_terms},
    ValueSource{"image ", "--name", image_terms},
    ValueSource{"", "--image", image_terms},
    ValueSource{"", "--agent", preset_terms},
    ValueSource{"", "--profile", []() -> Result<Terms> { return bare_terms(guard::profile_names()); }},
    ValueSource{"", "--allow-registry",
                []() -> Result<Terms> { return bare_terms(policy::package_registry_names()); }},
};

}  // namespace

std::vector<usage::Term> existing_values(const usage::Form& form, const usage::Option& option) {
  for (const auto& source : kValueSources) {
    if (form.name.starts_with(source.commands) && option.name == source.option)
      return source.terms().value_or(Terms{});
  }
  return {};
}

}  // namespace lanekeep::cli
