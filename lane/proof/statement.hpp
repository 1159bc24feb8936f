// What a proof says of one commit, as an in-toto statement. Its fields in JSON are a stored format, and are
// spelled only in statement.cpp. docs/how-to/proof.md describes them.
#pragma once

#include <map>

#include "common/sys/result.hpp"

namespace lanekeep::proof {

inline constexpr std::string_view kPredicateType = "urn:lanekeep:commit:v1";

struct Subject {
  std::string commit;
  std::string sha256;  // Of the commit object, as `git cat-file commit` prints it.
  std::string tree;

  bool operator==(const Subject&) const = default;
};

// `object` is the commit's.
Subject subject_of(const std::string& commit, std::string_view object);
Strings parents_in(std::string_view object);

struct Row {
  std::string id;
  std::string status;
  bool ran = false;
  bool warns = false;
  std::string detail;
};

struct Statement {
  Subject subject;
  std::string tested_commit;  // The gate's tests ran on this one's tree: the last of those made together.
  std::string lane;
  std::string release;  // Of lanekeep.
  std::string machine;
  std::string policy_digest;
  Strings own;
  Strings tests;
  Strings test_files;
  std::map<std::string, std::string> contract;  // Each protection's weakest status in any of the lane's runs.
  Strings reached;                              // Through the broker.
  int verdict = -1;
  std::string summary;
  std::string patch_digest;
  std::vector<Row> gate;
  std::string audit_head;
  std::uint64_t audit_length = 0;
};

std::string to_payload(const Statement& statement);
Result<Statement> parse_statement(std::string_view payload);

// Fails unless `name` is a protection that was enforced, or a row that ran and passed with no warning.
Result<> check_requirement(const Statement& statement, const std::string& name);

// `text` with "[path]" for each path that starts at the root or at a home, and for each of `folders`, whose
// names may have spaces in them.
std::string without_local_paths(std::string text, const Strings& folders);

}  // namespace lanekeep::proof
