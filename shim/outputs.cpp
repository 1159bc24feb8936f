#include "shim/outputs.hpp"

#include <algorithm>

#include "common/sys/path.hpp"
#include "shim/command_tables.hpp"

namespace lanekeep::shim {
namespace {

constexpr std::size_t kEveryOperand = SIZE_MAX;

// An option that is not in `syntax` rules the call out, unless git leaves it to a later parser.
struct Writer {
  std::string_view names;
  Syntax syntax;
  std::string_view files{};    // Options that name a file to write,
  std::string_view folders{};  // or a folder to make files in.
  std::size_t operands = 0;    // So many of the first operands are written.
  std::string_view needs{};    // One of these options must be given,
  std::string_view barred{};   // and none of these.
  std::string_view stores{};   // The variables that must lead it away from the repository's own files.
};

constexpr std::string_view kIndex = "GIT_INDEX_FILE";
constexpr std::string_view kObjects = "GIT_OBJECT_DIRECTORY";
constexpr std::string_view kIndexAndObjects = "GIT_INDEX_FILE GIT_OBJECT_DIRECTORY";

constexpr auto kWriters = std::to_array<Writer>({
    {.names = "archive", .syntax = syntax::kArchive, .files = "output", .barred = "remote exec"},
    {.names = "bundle",
     .syntax = {"q,quiet progress all-progress all-progress-implied version=", Parsing::kBeforeOperands},
     .operands = 1},
    {.names = "checkout-index",
     .syntax = {"a,all f,force q,quiet n,no-create z stdin ignore-skip-worktree-bits prefix="},
     .files = "prefix",
     .needs = "prefix"},
    {.names = "fast-export", .syntax = syntax::kFastExport, .files = "export-marks"},
    {.names = "format-patch", .syntax = syntax::kFormatPatch, .folders = "output-directory"},
    {.names = "interpret-trailers", .syntax = syntax::kInterpretTrailers, .operands = kEveryOperand},
    {.names = "mailinfo", .syntax = {"k b u n m,message-id encoding= scissors"}, .operands = kEveryOperand},
    {.names = "mailsplit", .syntax = {"o? b f? d? keep-cr mboxrd"}, .folders = "o"},
    {.names = "merge-file", .syntax = syntax::kMergeFile, .operands = 1, .barred = "object-id"},
    {.names = "pack-objects",
     .syntax = {"q,quiet revs all delta-base-offset include-tag progress window= depth="},
     .operands = 1},
    // What a clone of the lane's repository talks to.
    {.names = "upload-pack upload-archive", .syntax = {"stateless-rpc advertise-refs strict timeout="}},

    {.names = "read-tree",
     .syntax = {"m i v q,quiet reset empty trivial aggressive prefix= index-output="},
     .files = "index-output",
     .stores = kIndex},
    {.names = "add stage",
     .syntax = {"A,all u,update f,force v,verbose N,intent-to-add ignore-errors renormalize sparse"},
     .stores = kIndexAndObjects},
    {.names = "update-index",
     .syntax = {"q z add remove force-remove replace refresh stdin index-info cacheinfo= chmod="},
     .stores = kIndexAndObjects},
    {.names = "write-tree", .syntax = {"missing-ok prefix="}, .stores = kIndexAndObjects},
    {.names = "hash-object", .syntax = syntax::kHashObject, .stores = kObjects},
    {.names = "merge-tree", .syntax = syntax::kMergeTree, .stores = kObjects},
    {.names = "mktree", .syntax = {"z missing batch"}, .stores = kObjects},
});

// Whatever might be diff's --output counts, even where git would take it for something else.
Strings diff_outputs(Words words) {
  Strings files;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i].starts_with("--output=")) files.push_back(words[i].substr(9));
    if (words[i] == "--output" && i + 1 < words.size()) files.push_back(words[i + 1]);
  }
  return files;
}

std::optional<Strings> named_by(const Writer& writer, const Invocation& call, Words words) {
  const auto parsed = parse_options(writer.syntax, words);
  if (!parsed.unlisted.empty() || !parsed.unclear.empty() || parsed.possibly(writer.barred) != nullptr ||
      (!writer.needs.empty() && parsed.value(writer.needs).empty())) {
    return std::nullopt;
  }
  auto files = diff_outputs(words);
  if (!writer.folders.empty() && parsed.surely(writer.folders) == nullptr && files.empty())
    files.emplace_back("(new)");
  for (const auto& option : parsed.given) {
    if (option.negated) continue;
    if (among(writer.folders, option.name)) files.push_back(path_join(option.value, "(new)"));
    if (among(writer.files, option.name)) files.emplace_back(option.value);
  }
  for (std::size_t i = 0; i < std::min(writer.operands, parsed.operands.size()); ++i) {
    if (writer.names != "bundle" || parsed.operands[i] != "-") files.push_back(parsed.operands[i]);
  }
  for (const auto& name : split(writer.stores, ' ')) {
    files.push_back(variable(call.environment, name));
    if (!files.back().starts_with('/')) return std::nullopt;
  }
  return files;
}

std::optional<Strings> named_by(const Invocation& call) {
  const auto name = call.subcommand();
  const auto words = call.arguments();
  const std::string first = words.empty() ? "" : words[0];
  if (among(kRevisionReads, name) || among(kRearrangingReads, name) ||
      (name == "reflog" && !among(kReflogChanges, first)) || (name == "stash" && among("list show", first))) {
    return diff_outputs(words);
  }
  // Git leaves out the parts of a patch that lie outside the current folder.
  if (name == "apply") {
    const auto parsed = parse_options(syntax::kApply, words);
    const bool plain =
        parsed.unlisted.empty() && parsed.unclear.empty() && call.git_dir.empty() &&
        parsed.possibly("index cached intent-to-add 3way unsafe-paths build-fake-ancestor") == nullptr;
    return plain ? std::optional(Strings{"./"}) : std::nullopt;
  }
  if (name == "bundle" && first != "create") return std::nullopt;
  for (const auto& writer : kWriters) {
    if (among(writer.names, name)) return named_by(writer, call, words.subspan(name == "bundle" ? 1 : 0));
  }
  return std::nullopt;
}

}  // namespace

std::optional<Strings> outputs_of(const Invocation& call) {
  auto files = named_by(call);
  if (!files) return files;
  for (auto& file : *files) {
    const auto path = resolve_path(path_join(call.folder, file));
    if (!path) return std::nullopt;
    file = file.ends_with('/') ? *path + '/' : *path;
  }
  return files;
}

}  // namespace lanekeep::shim
