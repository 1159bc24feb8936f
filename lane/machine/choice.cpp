#include "lane/machine/choice.hpp"

#include <algorithm>

#include "common/sys/environment.hpp"

namespace lanekeep::machine {

Result<Kind> parse_kind(std::string_view name) {
  const auto lower = to_lower(name);
  const auto* found = std::ranges::find(kKindNames, lower == "k8s" ? "kubernetes" : lower);
  if (found == kKindNames.end())
    return fail("there is no machine '", name, "'; give local, lima, docker, podman or kubernetes");
  return static_cast<Kind>(found - kKindNames.begin());
}

Result<Choice> checked(Choice choice) {
  if (choice.is_container() && choice.image.empty()) choice.image = variable("LANEKEEP_CONTAINER_IMAGE");
  if (choice.is_container() && choice.image.empty()) {
    return fail("--on ", to_text(choice.kind),
                " needs an image that holds the command and its tools; add --image REF, or set "
                "LANEKEEP_CONTAINER_IMAGE");
  }
  struct Field {
    std::string_view flag;
    const std::string& value;
    bool has_use;
    std::string_view machines;
  };
  constexpr std::string_view kContainers = "docker, podman or kubernetes";
  for (const auto& [flag, value, has_use, machines] :
       {Field{"--image", choice.image, choice.kind != Kind::kLocal, "lima, docker, podman or kubernetes"},
        Field{"--runtime", choice.runtime, choice.is_container(), kContainers},
        Field{"--context", choice.context, choice.is_container(), kContainers},
        Field{"--namespace", choice.name_space, choice.kind == Kind::kKubernetes, "kubernetes"}}) {
    if (!value.empty() && !has_use)
      return fail(flag, " goes with --on ", machines, "; add that, or leave it out");
    // It becomes an argument of the engine's.
    if (value.starts_with('-'))
      return fail(flag, " is '", value, "', which looks like a flag; give it a value");
  }
  return choice;
}

registry::Place place_on(Kind kind, registry::Place otherwise) {
  if (kind == Kind::kLocal) return otherwise;
  return kind == Kind::kLima ? registry::Place::kVm : registry::Place::kContainer;
}

Kind usual_kind_for(registry::Place place) {
  return place == registry::Place::kVm ? Kind::kLima : Kind::kLocal;
}

Strings encode(const Choice& choice) {
  return {std::string(to_text(choice.kind)), choice.image, choice.runtime, choice.context, choice.name_space};
}

Result<Choice> decode_choice(const Strings& words) {
  if (words.size() != encode({}).size())
    return fail("the machine is not one that this lanekeep knows; upgrade");
  return Choice{TRY(parse_kind(words[0])), words[1], words[2], words[3], words[4]};
}

}  // namespace lanekeep::machine
