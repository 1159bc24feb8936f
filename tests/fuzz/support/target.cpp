#include "tests/fuzz/support/target.hpp"

#include <deque>
#include <random>

#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/spawn.hpp"

namespace lanekeep::fuzz {

std::map<std::string, Target>& targets() {
  static std::map<std::string, Target> all;
  return all;
}

std::string fields(const Strings& parts) { return join(parts, "\0"s); }

std::string take_field(std::string_view& input) {
  std::string field(input.substr(0, input.find('\0')));
  input.remove_prefix(std::min(field.size() + 1, input.size()));
  return field;
}

std::vector<std::string_view> pieces_of(std::string_view bytes, std::size_t longest) {
  std::minstd_rand random(std::hash<std::string_view>()(bytes));
  std::vector<std::string_view> pieces;
  for (; !bytes.empty(); bytes.remove_prefix(pieces.back().size())) {
    pieces.push_back(bytes.substr(0, 1 + random() % longest));
  }
  return pieces;
}

std::string big_endian(std::uint64_t number, int bytes) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(number >> (8 * bytes));
  return text;
}

std::string scratch_folder() {
  static std::deque<TempFolder> folders;
  const auto temp = variable("TMPDIR");
  folders.push_back(sure(TempFolder::make(path_join(temp.empty() ? "/tmp" : temp, "lanekeep-fuzz-"))));
  return sure(real_path(folders.back().path()));
}

std::string scratch_repository(const std::string& script) {
  const auto home = scratch_folder();
  constexpr std::string_view kStart =
      "git config --global user.name Test; git config --global user.email test@example.com\n"
      "git init -q --template= -b main repo; cd repo\n";
  sure(output_of(
      {.argv = {"sh", "-ec", concat(kStart, script)},
       .environment = Environment{{"PATH", variable("PATH")}, {"HOME", home}, {"GIT_CONFIG_NOSYSTEM", "1"}},
       .folder = home}));
  return home + "/repo";
}

}  // namespace lanekeep::fuzz
