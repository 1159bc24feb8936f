// What the operator asks of a lane, from a policy file and from flags.
//
// lane/policy/ reads, compares and approves policies. It trusts flags, but not a file: that may have come
// with the repository, or from a lane.
#pragma once

#include "broker/rules.hpp"
#include "common/wire/boundary.hpp"

namespace lanekeep::policy {

inline constexpr int kPolicyVersion = 1;

// For the integration gate.
struct Integration {
  Strings tests;
  Strings migrations;  // These two must leave no diff.
  Strings generated;
  Strings docs;         // Normalised globs.
  bool shadow = false;  // A missing verification record is only reported.
};

struct Policy {
  std::string name;
  std::string brief;
  Strings own;  // Normalised. None means `**`.
  wire::Boundary boundary;
  wire::EnvironmentRules environment;
  broker::Rules broker;
  Strings carry;               // Plain relative paths.
  Strings setup;               // Shell lines.
  broker::Rules setup_broker;  // What the setup gets besides `broker`.
  std::string agent;           // A preset's name, or a path to one. `agents::equip` acts on these three.
  Strings registries;          // Of packages, named as in the policy file.
  Strings setup_registries;
  bool web_tools = false;  // The preset's model may be asked to search the web, or to fetch from it.
  bool containers = false;
  Strings redact;
  Strings tests;
  Strings test_files;         // Normalised globs.
  std::uint64_t commits = 1;  // The most that the lane may make.
  bool consequential = false;
  Integration integration;
};

// An error starts with FILE:LINE:COLUMN.
Result<Policy> parse_policy(std::string_view bytes, const std::string& file_name);

// A policy file that reads back as `policy`.
std::string to_text(const Policy& policy);

std::string_view to_text(wire::Profile profile);

// The names of the secrets whose use is consequential.
Strings consequential_keys(const Policy& policy);

// A count of processes or processors.
Result<std::uint64_t> parse_count(std::string_view text);

// The package registries that can be opened.
Strings package_registry_names();
Result<std::string> parse_package_registry(std::string_view text);

// Whether a policy's `agent` is a path, and not the name of a built-in preset.
bool is_preset_path(std::string_view agent);

// Gives `to` the network and the keys of `from`, in place of its own.
void copy_network(const Policy& from, Policy& to);

// Adds the network and the keys of `from` to those of `to`. An agent that `to` names stays.
void add_network(const Policy& from, Policy& to);

// For a follow-up that names a policy again. Its commands and its `carry` replace the lane's, where it has
// any. What it shows, hides, sets or redacts is added, so nothing that a flag asked for is lost.
void mend(const Policy& from, Policy& to);

// Makes the boundary's paths absolute: `~` is the user's home, and a relative path starts at `base`.
void anchor_paths(wire::Boundary& boundary, const std::string& base, const std::string& home);

// Makes the boundary's paths in the work tree `from` name the same places in `to`.
void move_paths(wire::Boundary& boundary, const std::string& from, const std::string& to);

// What the policy gives a lane beyond the default, a line each. Its paths must be anchored; they are
// judged by where they lead.
Strings grants(const Policy& policy, const std::string& worktree);

}  // namespace lanekeep::policy
