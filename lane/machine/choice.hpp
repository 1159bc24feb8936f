// Which machine a lane asks for.
#pragma once

#include <array>

#include "common/sys/result.hpp"
#include "lane/registry/lane.hpp"

namespace lanekeep::machine {

enum class Kind { kLocal, kLima, kDocker, kPodman, kKubernetes };
inline constexpr std::array<std::string_view, 5> kKindNames{"local", "lima", "docker", "podman",
                                                            "kubernetes"};

inline std::string_view to_text(Kind kind) { return kKindNames.at(static_cast<std::size_t>(kind)); }

// An empty field is left to the usual settings.
struct Choice {
  Kind kind = Kind::kLocal;
  std::string image;       // A VM image's name, or a container image's reference.
  std::string runtime;     // An OCI runtime, or a RuntimeClass.
  std::string context;     // Docker's or kubectl's context, or Podman's connection.
  std::string name_space;  // In a cluster.

  [[nodiscard]] bool is_container() const { return kind != Kind::kLocal && kind != Kind::kLima; }
};

// Fails, naming the flag, for a field that this kind has no use for, or lacks. Fills in the usual image.
Result<Choice> checked(Choice choice);
Result<Kind> parse_kind(std::string_view name);

// Where such a machine puts a lane's files. On this one, that is `otherwise`.
registry::Place place_on(Kind kind, registry::Place otherwise);
// For a lane that was stored without a choice.
Kind usual_kind_for(registry::Place place);

// As a task and the ledger of containers store it.
Strings encode(const Choice& choice);
Result<Choice> decode_choice(const Strings& words);

}  // namespace lanekeep::machine
