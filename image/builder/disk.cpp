#include "image/builder/disk.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <set>

#include "common/host/advice.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/spawn.hpp"

namespace lanekeep::image {
namespace {

// The base has this much room to spare, whatever is in it.
constexpr std::uint64_t kSpareBytes = std::uint64_t{200} << 20;
// mke2fs gave the base one inode for each 16 KiB, and growing it keeps that rate.
constexpr std::uint64_t kBytesPerEntry = 16 << 10;

// Homebrew keeps e2fsprogs off PATH.
std::string disk_search_path() {
  return variable("PATH") + ":/usr/sbin:/sbin:/opt/homebrew/opt/e2fsprogs/sbin:/usr/local/opt/e2fsprogs/sbin";
}

Program disk_program(Strings argv) {
  return {.argv = std::move(argv),
          .environment = Environment{{"PATH", disk_search_path()}, {"LC_ALL", "C"}},
          .dies_with_parent = true};
}

// One word of a debugfs command.
std::string debugfs_word(std::string_view text) {
  std::string word = "\"";
  for (const char c : text) word.append(c == '"' ? 2 : 1, c);
  return word + '"';
}

// debugfs exits 0 whatever happens, so its complaints, after a line with its version, are the result.
Result<Strings> debugfs_complaints(const std::string& raw, const std::string& script) {
  const auto ran = TRY(capture(disk_program({"debugfs", "-w", "-f", "-", raw}),
                               {.input = script, .limit = std::size_t{1} << 30}));
  if (ran.status != 0) return fail("debugfs exited with status ", ran.status, ": ", trim(ran.err));
  auto lines = split(ran.err, '\n');
  std::erase_if(lines, [](const std::string& line) { return line.starts_with("debugfs 1."); });
  return lines;
}

Result<std::set<std::string>> absent_paths(const std::string& raw, const Layer& layer) {
  std::string script;
  for (const auto& entry : layer) script += concat("imap ", debugfs_word(entry.path), '\n');
  std::set<std::string> absent;
  for (const auto& line : TRY(debugfs_complaints(raw, script))) {
    const auto end = line.rfind(": File not found");
    if (end == std::string::npos) return fail("cannot add to the image: ", line);
    absent.insert(line.substr(0, end));
  }
  return absent;
}

std::string writing_script(const Layer& layer, const std::set<std::string>& absent) {
  std::string script;
  for (const auto& entry : layer) {
    const bool exists = !absent.contains(entry.path);
    if (exists && entry.kind == tar::Kind::kFolder) continue;
    const auto name = debugfs_word("./" + name_of(entry.path));
    script += concat("cd ", debugfs_word(parent_of(entry.path) + "/."), '\n');
    if (exists) script += concat("rm ", name, '\n');
    if (entry.kind == tar::Kind::kFolder) {
      script += concat("mkdir ", name, '\n');
    } else if (entry.kind == tar::Kind::kSymlink) {
      script += concat("symlink ", name, ' ', debugfs_word(entry.source), '\n');
    } else {
      script += concat("write ", debugfs_word(entry.source), ' ', name, '\n');
      script += concat("set_inode_field ", name, " mode ", S_IFREG | entry.mode, '\n');
    }
  }
  return script;
}

Result<> make_room(const std::string& raw, std::uint64_t size, const Layer& layer) {
  std::uint64_t needed = 0;
  for (const auto& entry : layer) {
    struct stat status {};
    const bool sized = entry.kind == tar::Kind::kFile && ::stat(entry.source.c_str(), &status) == 0;
    needed += kBytesPerEntry + (sized ? status.st_size : 0);
  }
  if (needed < kSpareBytes / 2) return {};
  TRY(output_of(disk_program({"resize2fs", "-f", raw, concat((size + needed / 10 * 11) >> 20, 'M')})));
  return {};
}

}  // namespace

Result<> check_disk_programs() {
  for (const auto& [program, debian, homebrew] :
       {std::tuple{"qemu-img", "qemu-utils", "qemu"}, {"debugfs", "e2fsprogs", "e2fsprogs"}}) {
    if (!find_program(program, disk_search_path()))
      return fail("building an image needs ", program, "; ", how_to_install(debian, homebrew));
  }
  return {};
}

Result<> write_disk(const std::string& base, const Layer& layer, const std::string& disk) {
  const auto entries = with_folders(layer);
  for (const auto& entry : entries) {
    if (concat(entry.path, entry.source).find_first_of("\r\n") != std::string::npos) {
      return fail("cannot add ", entry.path, ": a name with a line break cannot go in an image; rename it");
    }
  }
  const auto raw = disk + ".raw";
  TRY(output_of(disk_program({"qemu-img", "convert", "-f", "qcow2", "-O", "raw", base, raw})));
  TRY(make_room(raw, TRY(virtual_size(base)), entries));
  const auto script = writing_script(entries, TRY(absent_paths(raw, entries)));
  const auto complaints = TRY(debugfs_complaints(raw, script));
  if (!complaints.empty()) return fail("cannot add to the image: ", complaints[0]);
  TRY(output_of(disk_program({"qemu-img", "convert", "-f", "raw", "-O", "qcow2", raw, disk})));
  return remove_tree(raw);
}

Result<std::uint64_t> virtual_size(const std::string& qcow2) {
  const auto fd = TRY(open_file(qcow2, O_RDONLY));
  std::array<unsigned char, 8> big_endian{};
  if (::pread(fd.get(), big_endian.data(), big_endian.size(), 24) != 8) return fail(qcow2, " is cut short");
  std::uint64_t size = 0;
  for (const auto byte : big_endian) size = size << 8 | byte;
  return size;
}

}  // namespace lanekeep::image
