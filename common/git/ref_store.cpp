#include "common/git/ref_store.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "common/git/config.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"

namespace lanekeep::git {
namespace {

// HEAD sorts before `refs/`, so it is among a table's first few records.
constexpr std::size_t kStartOfTable = 4096;
constexpr int kLongestRefChain = 5;  // As in git.

// The first block of a reftable: https://git-scm.com/docs/reftable. Past its end, all reads as zero.
class TableStart {
 public:
  explicit TableStart(const std::string& path) : bytes_(kStartOfTable, '\0') {
    const auto fd = open_file(path, O_RDONLY | O_NONBLOCK);
    const auto count = fd ? ::read(fd->get(), bytes_.data(), bytes_.size()) : 0;
    bytes_.resize(count < 0 ? 0 : count);
  }

  // What HEAD names, which is empty if it is not symbolic. Nothing if this table has no record of it.
  std::optional<std::string> head() {
    if (take(4) != "REFT") return std::nullopt;
    const bool second_version = number(1) == 2;
    take(19);
    const std::size_t id_size = second_version && take(4) == "s256" ? 32 : 20;
    if (take(1) != "r") return std::nullopt;
    auto end = number(3);
    if (end >= 2 && end <= bytes_.size()) {  // The records are followed by offsets, and then their count.
      const auto records = std::exchange(at_, end - 2);
      end -= std::min(end, 2 + 3 * number(2));
      at_ = records;
    }
    for (std::string name; at_ < std::min(end, bytes_.size());) {
      name.resize(std::min(varint(), name.size()));
      const auto size_and_type = varint();
      name += take(size_and_type >> 3);
      varint();  // When it was written.
      const auto type = size_and_type & 7;
      const auto value = take(type == 3 ? varint() : type * id_size);
      if (name == "HEAD") return std::string(type == 3 ? value : "");
    }
    return std::nullopt;
  }

 private:
  std::string_view take(std::size_t count) {
    const auto taken = std::string_view(bytes_).substr(at_, count);
    at_ += taken.size();
    return taken;
  }
  std::size_t number(std::size_t size) {
    std::size_t value = 0;
    for (const char byte : take(size)) value = value << 8 | static_cast<unsigned char>(byte);
    return value;
  }
  std::size_t varint() {
    auto byte = number(1);
    auto value = byte & 0x7F;
    while (byte > 0x7F) {
      byte = number(1);
      value = (value + 1) << 7 | (byte & 0x7F);
    }
    return value;
  }

  std::string bytes_;
  std::size_t at_ = 0;
};

std::string head_in_tables(const RefStore& store) {
  const auto folder = store.own + "/reftable/";
  auto tables = split(read_file(folder + "tables.list").value_or(""), '\n');
  for (; !tables.empty(); tables.pop_back()) {
    if (auto head = TableStart(folder + tables.back()).head()) return *head;
  }
  return {};
}

std::string head_in_files(const RefStore& store) {
  std::string ref;
  auto file = store.own + "/HEAD";
  for (int depth = 0; depth < kLongestRefChain; ++depth) {
    // With core.preferSymlinkRefs, a symbolic ref is a symlink.
    const auto target = read_link(file).value_or("");
    const auto text = target.starts_with("refs/") ? "ref:" + target : read_file(file).value_or("");
    if (!text.starts_with("ref:")) break;
    ref = trim(std::string_view(text).substr(4));
    file = concat(store.shared, '/', ref);
  }
  return ref;
}

}  // namespace

std::string common_folder_for(const std::string& git_folder) {
  const auto named = read_file(git_folder + "/commondir");
  return named ? real_path(path_join(git_folder, trim(*named))).value_or(git_folder) : git_folder;
}

RefStore ref_store_of(const std::string& git_folder) {
  const auto common = common_folder_for(git_folder);
  // Git follows no include for a repository's format.
  const auto settings = parse_config(read_file(common + "/config").value_or("")).value_or(Settings{});
  const auto value = value_of(settings, "extensions.refstorage").value_or("files");
  const auto colon = value.find("://");
  if (colon == std::string::npos) return {value, common, git_folder};
  const auto folder = path_join(common, value.substr(colon + 3));
  return {value.substr(0, colon), folder,
          common == git_folder ? folder : concat(folder, "/worktrees/", name_of(git_folder))};
}

std::string branch_of(const std::string& git_folder) {
  constexpr std::string_view kBranches = "refs/heads/";
  const auto store = ref_store_of(git_folder);
  const auto ref = store.format == "reftable" ? head_in_tables(store) : head_in_files(store);
  return ref.starts_with(kBranches) ? ref.substr(kBranches.size()) : "";
}

}  // namespace lanekeep::git
