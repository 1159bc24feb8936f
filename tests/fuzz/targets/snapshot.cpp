// The input is a snapshot: its packed bytes, a baseline's file, or the JSON that `lane-evidence snapshot`
// prints.
#include <fcntl.h>

#include "common/sys/file.hpp"
#include "evidence/baseline.hpp"
#include "evidence/tree/capture.hpp"
#include "evidence/tree/stored.hpp"
#include "tests/fuzz/support/target.hpp"

namespace lanekeep::fuzz::snapshot {
namespace {

using evidence::Snapshot;

const std::string& folder() {
  static const auto made = scratch_folder();
  return made;
}

std::string packed(const Snapshot& snapshot) {
  std::string bytes;
  sure(pack_snapshot(snapshot, evidence::append_to(bytes)));
  return bytes;
}

std::string written_as_json(const Snapshot& snapshot) {
  auto path = folder() + "/json";
  sure(write_snapshot_json(snapshot, sure(open_file(path, O_WRONLY | O_CREAT | O_TRUNC)).get()));
  return path;
}

void check_folders(const Snapshot& snapshot) {
  for (const auto& each : snapshot.folders) {
    REQUIRE(snapshot.folder(each.path) == &each, each.path);
    const auto entries = each.entries();
    if (!entries) continue;
    std::string again;
    for (const auto& entry : *entries) entry.append_to(again);
    REQUIRE(again == each.packed);
  }
}

// Each form gives back what it was given, and what reads a baseline can rely on it.
void check_accepted(const Snapshot& snapshot) {
  const auto bytes = packed(snapshot);
  const auto& head = snapshot.scopes.front().git.head.id;
  if (printable(head) == head) {
    REQUIRE(packed(sure(evidence::read_snapshot_json(written_as_json(snapshot)))) == bytes);
  }
  sure(save_snapshot(snapshot, folder() + "/snapshot"));
  REQUIRE(packed(sure(evidence::load_snapshot(folder() + "/snapshot"))) == bytes);

  check_folders(snapshot);
  const auto baseline = sure(evidence::Baseline::load(folder()));
  REQUIRE(!baseline.ignore_scopes().empty());
  for (const auto& path : baseline.paths()) (void)baseline.ignores(path + "/new");
}

void check(std::string_view input) {
  if (Snapshot snapshot; unpack_snapshot(input, snapshot)) return check_accepted(snapshot);
  const auto path = folder() + "/input";
  sure(write_file(path, input));
  const auto whole =
      input.starts_with('{') ? evidence::read_snapshot_json(path) : evidence::load_snapshot(path);
  if (whole) check_accepted(*whole);
  if (const auto part = evidence::load_snapshot_around(path, {"a"}, {"out/o"})) check_folders(*part);
}

Strings seeds() {
  Strings inputs;
  for (const auto* script : {"",
                             "mkdir -p a/b out; echo out >.gitignore; touch a/b/c out/o gone; ln -s a l\n"
                             "git add .; git commit -qm one; rm gone; git init -q --template= a/inner"}) {
    auto snapshot =
        sure(evidence::capture_snapshot(sure(git::repository_at(scratch_repository(script))), {}));
    inputs.insert(inputs.end(), {packed(snapshot), sure(read_file(written_as_json(snapshot)))});
    sure(save_snapshot(snapshot, folder() + "/seed"));
    inputs.push_back(sure(read_file(folder() + "/seed")));
    snapshot.folders.push_back(snapshot.folders.front());  // Out of order.
    inputs.push_back(packed(snapshot));
  }
  return inputs;
}

const Registration kTarget{"snapshot",
                           {check, seeds, R"("data" "crc32": "version": "head": null == a/b **/ ../)"}};

}  // namespace
}  // namespace lanekeep::fuzz::snapshot
