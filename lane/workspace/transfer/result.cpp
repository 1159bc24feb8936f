// The archive that comes back from another machine. Nothing in it is believed: not its names, sizes or order.
#include <set>

#include "common/host/interruption.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/units.hpp"
#include "common/tar/reader.hpp"
#include "common/wire/transfer_layout.hpp"
#include "lane/workspace/transfer/path_rules.hpp"
#include "lane/workspace/transfer/stored_result.hpp"
#include "lane/workspace/transfer/transfer.hpp"
#include "lane/workspace/transfer/tree.hpp"

namespace lanekeep::transfer {
namespace {

namespace layout = wire::layout;
using PathSet = std::set<std::string, std::less<>>;

tl::unexpected<Error> refuse(std::string_view path, std::string_view fault) {
  constexpr std::size_t kLongestShown = 200;
  return fail("'", path.substr(0, kLongestShown), path.size() > kLongestShown ? "...' " : "' ", fault);
}

std::optional<std::string_view> entry_fault(const tar::Entry& entry) {
  if (entry.kind == tar::Kind::kDevice) return "is a device";
  if (entry.kind == tar::Kind::kFifo) return "is a FIFO";
  if (entry.kind == tar::Kind::kHardLink) return "is a hard link";
  if (entry.kind == tar::Kind::kFolder) return "is a folder, and only files and symlinks come back";
  if ((entry.mode & (S_ISUID | S_ISGID | S_ISVTX)) != 0) return "has a setuid, setgid or sticky bit";
  if (entry.kind == tar::Kind::kSymlink && (entry.target.empty() || entry.target.size() > kLongestPath)) {
    return "is a symlink whose target is empty or too long";
  }
  return path_fault(entry.name.starts_with(layout::kTree) ? entry.name.substr(layout::kTree.size())
                                                          : entry.name);
}

class Receiver {
 public:
  Receiver(tar::Reader& reader, const Tree& files, const evidence::Baseline& baseline, HiddenPaths hidden,
           const ResultLimits& limits)
      : reader_(reader), files_(files), baseline_(baseline), hidden_(std::move(hidden)), limits_(limits) {
    for (auto& path : baseline.paths()) before_.insert(before_.end(), std::move(path));
  }

  Result<> take(const tar::Entry& entry) {
    const bool in_tree = entry.name.starts_with(layout::kTree);
    const auto path = entry.name.substr(in_tree ? layout::kTree.size() : 0);
    if (const auto fault = entry_fault(entry)) return refuse(path, *fault);
    if (entry.size > limits_.bytes - bytes_) {
      return refuse(path, concat("takes it past the limit of ", format_size(limits_.bytes),
                                 ", which LANEKEEP_VM_COPY_OUT sets"));
    }
    bytes_ += entry.size;
    if (in_tree) return take_file(path, entry);
    if (entry.name != layout::kDeleted || std::exchange(has_deletions_, true)) {
      return refuse(path, "is no part of a result");
    }
    return take_deletions();
  }

  // The overlay, laid on the baseline, must be a tree: no path in it is both a file and a folder.
  [[nodiscard]] Result<> check_against_baseline() const {
    for (const auto& folder : folders_) {
      if (survives(folder)) return refuse(folder, "is a file or symlink, and would be written through");
    }
    for (const auto& path : stored_) {
      const auto below = path + '/';
      for (auto old = before_.lower_bound(below); old != before_.end() && old->starts_with(below); ++old) {
        if (survives(*old)) return refuse(path, concat("would replace the folder that holds ", *old));
      }
      if (deleted_.contains(path)) return refuse(path, "is both written and deleted");
    }
    return {};
  }

  [[nodiscard]] Strings deleted() const { return {deleted_.begin(), deleted_.end()}; }
  [[nodiscard]] Strings withheld() const { return {withheld_.begin(), withheld_.end()}; }

 private:
  [[nodiscard]] bool survives(const std::string& path) const {
    return before_.contains(path) && !deleted_.contains(path);
  }

  Result<> count_one() {
    if (++entries_ <= limits_.entries) return {};
    return fail("it has more than ", limits_.entries, " files and folders");
  }

  Result<> take_file(const std::string& path, const tar::Entry& entry) {
    TRY(count_one());
    if (hidden_.covers(path)) {
      withheld_.insert(path);
      return {};
    }
    if (baseline_.ignores(path)) return {};

    for (auto& folder : folders_above(path)) {
      if (stored_.contains(folder)) return refuse(path, concat("would be written through ", folder));
      if (folders_.insert(std::move(folder)).second) TRY(count_one());
    }
    if (folders_.contains(path) || !stored_.insert(path).second) return refuse(path, "comes twice");

    if (entry.kind == tar::Kind::kSymlink) return files_.create_link(path, entry.target);
    const auto file = TRY(files_.create_file(path, (entry.mode & S_IXUSR) != 0 ? 0700 : 0600));
    for (auto piece = TRY(reader_.piece()); !piece.empty(); piece = TRY(reader_.piece())) {
      if (!write_all(file.get(), piece)) return fail_errno("cannot write ", files_.full(path));
    }
    return {};
  }

  Result<> take_deletions() {
    std::string path;
    for (auto piece = TRY(reader_.piece()); !piece.empty(); piece = TRY(reader_.piece())) {
      for (const char c : piece) {
        if (c != '\0' && path.size() <= kLongestPath) {
          path += c;
          continue;
        }
        if (const auto fault = path_fault(path)) return refuse(path, *fault);
        TRY(count_one());
        if (before_.contains(path) && !hidden_.covers(path)) deleted_.insert(path);
        path.clear();
      }
    }
    if (!path.empty()) return fail("its list of deletions is cut short");
    return {};
  }

  tar::Reader& reader_;
  const Tree& files_;
  const evidence::Baseline& baseline_;
  HiddenPaths hidden_;
  ResultLimits limits_;
  PathSet before_, stored_, folders_, deleted_, withheld_;
  std::uint64_t bytes_ = 0;
  std::uint64_t entries_ = 0;
  bool has_deletions_ = false;
};

Result<> receive(tar::Reader& reader, const std::string& folder, const evidence::Baseline& baseline,
                 const Hiding& hidden, const ResultLimits& limits) {
  auto entry = TRY(reader.next());
  if (!entry || entry->name != layout::kVersion || entry->size != layout::kResultVersion.size() ||
      TRY(reader.content()) != layout::kResultVersion) {
    return fail(
        "it is not of a version that this lane reads; `lane image build` makes an image that matches");
  }
  TRY(make_folders(folder + "/files"));
  const auto files = TRY(Tree::open(folder + "/files"));
  Receiver receiver(reader, files, baseline, HiddenPaths::of(baseline, hidden), limits);
  while ((entry = TRY(reader.next())) && entry->name != layout::kEnd) TRY(receiver.take(*entry));
  if (!entry || entry->size != 0) return fail("it is cut short");
  TRY(receiver.check_against_baseline());
  return write_result_index(folder, receiver.deleted(), receiver.withheld());
}

}  // namespace

Result<evidence::Overlay> read_result(int fd, const std::string& folder, const evidence::Baseline& baseline,
                                      const Hiding& hidden, const ResultLimits& limits,
                                      const std::function<void(tar::Reader&)>& read_rest) {
  const auto as_refusal = [](Error error) {
    if (error.code == 0) error.message.insert(0, "the lane's result is refused: ");
    return error;
  };
  TRY(make_folders(parent_of(folder)));
  const auto draft = TRY(TempFolder::make(folder + ".draft-"));
  auto reader = TRY(tar::Reader::open(fd, interruption::check).map_error(as_refusal));
  TRY(receive(reader, draft.path(), baseline, hidden, limits).map_error(as_refusal));
  if (!read_rest && TRY(reader.next().map_error(as_refusal)))
    return tl::unexpected(as_refusal({"it goes on after its end"}));
  TRY(swap_in(draft.path(), folder));
  if (read_rest) read_rest(reader);
  return load_result(folder);
}

}  // namespace lanekeep::transfer
