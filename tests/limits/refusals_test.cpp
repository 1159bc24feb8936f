// Each limit, at the figure that docs/reference/limits.md gives and just past it.
#include <fcntl.h>

#include "broker/destination.hpp"
#include "broker/key_source.hpp"
#include "broker/server/message_reader.hpp"
#include "common/git/config.hpp"
#include "common/secrets/mask.hpp"
#include "common/tar/reader.hpp"
#include "common/wire/contract.hpp"
#include "common/wire/frame.hpp"
#include "common/wire/json.hpp"
#include "common/wire/words.hpp"
#include "envscrub/redactor.hpp"
#include "evidence/git/index.hpp"
#include "evidence/guard_log.hpp"
#include "guest/transfer/walk.hpp"
#include "lane/policy/policy.hpp"
#include "lane/workspace/transfer/path_rules.hpp"
#include "shim/judge.hpp"
#include "tests/limits/page.hpp"

namespace lanekeep::test {
namespace {

const std::string kAccepted = error_of(Result<>{});

std::string repeated(std::string_view text, std::size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

// `start`, filled up to `size` bytes with `filler`.
std::string filled(const std::string& start, std::size_t size, std::string_view filler) {
  return (start + repeated(filler, size / filler.size() + 1)).substr(0, size);
}

std::string word_of(std::size_t number) {
  return {static_cast<char>(number >> 24), static_cast<char>(number >> 16), static_cast<char>(number >> 8),
          static_cast<char>(number)};
}

class Limit : public ::testing::Test {
 protected:
  // `attempt` gives an input of that size to the product, and returns the error, or kAccepted.
  static void holds(std::string_view place, std::string_view constant,
                    const std::function<std::string(std::size_t)>& attempt) {
    const auto limit = documented(place, constant);
    EXPECT_EQ(attempt(limit.figure), kAccepted) << constant;
    const auto refusal = attempt(limit.figure + 1);
    EXPECT_TRUE(names(refusal, limit)) << constant << ": " << refusal.substr(0, 300);
  }

  // A file of NULs that takes no room.
  [[nodiscard]] std::string hole(std::size_t size) const {
    space.write("hole", "");
    auto path = space.repo() + "/hole";
    EXPECT_EQ(::truncate(path.c_str(), static_cast<off_t>(size)), 0);
    return path;
  }

  Workspace space;
};

TEST_F(Limit, OfWhatTheOperatorWrites) {
  holds("lane/policy", "kLongestDocument",
        [](auto size) { return error_of(policy::parse_policy(filled("{}", size, "        "), "p")); });
  holds("evidence", "kLongestGlob",
        [](auto size) { return error_of(evidence::normalise_glob(repeated("a", size))); });
  holds("envscrub", "kMostPatterns",
        [](auto count) { return error_of(envscrub::Redactor::make({.patterns = Strings(count, "a")})); });
  holds("common/sys", "kDefaultReadLimit", [&](auto size) { return error_of(read_file(hole(size))); });
}

TEST_F(Limit, OfNesting) {
  holds("common/wire", "kDeepestJson",
        [](auto depth) { return error_of(parse_json(repeated("[", depth) + repeated("]", depth))); });
  holds("common/wire", "kDeepestJson", [](auto depth) {
    return error_of(decoding("plan", [&] { return from_msgpack(repeated("\x91", depth) + '\1'); }));
  });
  holds("guest/transfer", "kDeepestFolder", [&](auto depth) {
    must(make_folders(space.repo() + repeated("/d", depth)));
    std::function<Result<>(const guest::Found&)> descend;
    descend = [&](const guest::Found& folder) { return guest::for_each_in(folder, descend); };
    return error_of(descend(must(guest::Found::root(space.repo()))));
  });
}

TEST_F(Limit, OfComparingGlobs) {
  const auto numbered = [](std::string_view before, std::string_view after, int count) {
    Strings globs;
    for (int i = 0; i < count; ++i) globs.push_back(concat(before, i, after));
    return globs;
  };
  EXPECT_FALSE(must(evidence::overlap(numbered("src/a", "/**", 500), numbered("src/b", "/**", 500))));
  const auto intricate = '*' + repeated("a", 300);
  const auto refusal =
      error_of(evidence::overlap(numbered(intricate, "x", 100), numbered(intricate, "y", 100)));
  EXPECT_TRUE(names(refusal, documented("evidence", "kMostOverlapSteps"))) << refusal;
}

TEST_F(Limit, OfKeysAndHosts) {
  holds("broker", "kMostSecrets", [](auto count) {
    broker::Rules rules;
    while (count-- > 0)
      rules.secrets.push_back({.name = concat('K', count), .from = "env:K", .commands = {"a"}});
    return error_of(validate(rules));
  });
  for (const auto& source : {concat("env:K"), concat("file:", space.home(), "/key")}) {
    holds("broker", "kLongestKey", [&](auto size) {
      space.write("../home/key", repeated("k", size));
      return error_of(
          broker::resolve_key({.name = "K", .from = source},
                              {.worktree = space.repo(), .environment = {{"K", repeated("k", size)}}}));
    });
  }
  holds("broker", "kLongestName",
        [](auto size) { return error_of(broker::normalise_host(filled("", size, "abcd."))); });
  holds("broker", "kLongestLabel",
        [](auto size) { return error_of(broker::normalise_host(repeated("a", size) + ".example")); });
}

TEST_F(Limit, OfGitsConfig) {
  const auto read = [&] { return error_of(git::read_config({space.repo() + "/0"}, {})); };
  holds("common/git", "kDeepestInclude", [&](auto depth) {
    for (std::size_t i = 0; i < depth; ++i) space.write(concat(i), concat("[include]\npath = ", i + 1));
    return read();
  });
  holds("common/git", "kMostIncludes", [&](auto count) {
    space.write("0", repeated("[include]\npath = absent\n", count - 1));
    return read();
  });
}

TEST_F(Limit, OfAliases) {
  struct NothingStored final : shim::Lookups {
    git::Settings stored_settings(const shim::Invocation&) override { return {}; }
    git::Settings named_settings(const shim::Invocation&) override { return {}; }
    bool knows_every_option() override { return true; }
    std::string current_branch(const shim::Invocation&) override { return "main"; }
  } lookups;
  holds("shim", "kLongestAliasChain", [&](auto length) {
    shim::Invocation call{.settings = {{"alias.a1", "status"}}, .command = {concat('a', length)}};
    for (; length > 1; --length)
      call.settings.push_back({concat("alias.a", length), concat('a', length - 1)});
    const auto ruling = judge(call, lookups).ruling;
    return ruling.reads() ? kAccepted : ruling.rule;
  });
}

TEST_F(Limit, OfGitsOwnFiles) {
  holds("evidence/tree", "kLongestText",
        [&](auto size) { return error_of(evidence::text_if_any(hole(size))); });
  holds("evidence/tree", "kLongestPath", [&](auto size) {
    // One entry of version 4, and a checksum.
    space.write("index", concat("DIRC", word_of(4), word_of(1), repeated(word_of(0100644), 15),
                                std::string(3, '\0'), repeated("a", size), std::string(21, '\0')));
    return error_of(evidence::Index::read(space.repo(), evidence::HashKind::kSha1));
  });
}

TEST_F(Limit, OfTheChannel) {
  holds("common/wire", "kLongestPayload", [](auto size) {
    const auto header = '\1' + word_of(1) + word_of(size);
    std::string_view bytes = header;
    return error_of(wire::take_frame(bytes));
  });
  holds("common/wire", "kLongestWords", [](auto size) {
    auto header = word_of(size);
    return error_of(wire::take_words(header));
  });
  holds("common/wire", "kMostProtections", [](auto count) {
    wire::Contract contract;
    while (count-- > 0) contract.push_back({concat(count)});
    return error_of(wire::decode_contract(encode(contract)));
  });
  holds("common/wire", "kLongestProtectionName", [](auto size) {
    return error_of(wire::decode_contract(encode(wire::Contract{{repeated("n", size)}})));
  });
}

TEST_F(Limit, OfAGuardLog) {
  const auto counted = [](const std::string& path) {
    return join(must(evidence::read_guard_log(path)).subcommands, " ");
  };
  holds("evidence", "kLongestLine", [&](auto size) {
    space.write("log", filled(R"({"read_intent": true, "argv": [])", size - 1, "        ") + '}');
    const auto changes = counted(space.repo() + "/log");
    return changes.empty() ? kAccepted : changes;
  });
  const auto whole = documented("evidence", "kLongestLog");
  EXPECT_FALSE(names(counted(hole(whole.figure)), whole));
  EXPECT_TRUE(names(counted(hole(whole.figure + 1)), whole));
  const auto malformed = documented("evidence", "kMostMalformed").figure;
  space.write("log", repeated("?\n", malformed + 1));
  EXPECT_EQ(must(evidence::read_guard_log(space.repo() + "/log")).changes, malformed);
}

TEST_F(Limit, OfAnArchive) {
  const auto fault = [](const std::string& path) {
    return std::string(transfer::path_fault(path).value_or(kAccepted));
  };
  holds("lane/workspace/transfer", "kLongestPath",
        [&](auto size) { return fault(filled("", size, "abcd/")); });
  holds("lane/workspace/transfer", "kLongestName", [&](auto size) { return fault(repeated("a", size)); });

  const auto header_of = [&](std::size_t size) {
    const auto file = must(open_file(space.repo() + "/tar", O_RDWR | O_CREAT | O_TRUNC));
    tar::Writer writer(file.get());
    must(writer.add({.name = repeated("n", size)}));
    must(writer.finish());
    ::lseek(file.get(), 0, SEEK_SET);
    return error_of(must(tar::Reader::open(file.get())).next());
  };
  const auto limit = documented("common/tar", "kLongestHeader");
  EXPECT_EQ(header_of(limit.figure), kAccepted);
  EXPECT_TRUE(names(header_of(limit.figure + 2 * tar::Reader::kPiece), limit));
}

TEST_F(Limit, OfARequest) {
  const auto read = [](std::string head) {
    std::string body;
    return error_of(broker::MessageReader::make(broker::MessageReader::Expect::kRequest)->feed(head, body));
  };
  holds("broker", "kLongestHead",
        [&](auto size) { return read(filled("GET / HTTP/1.1\r\nA: ", size - 4, "a") + "\r\n\r\n"); });
  holds("broker", "kMostFields",
        [&](auto count) { return read("GET / HTTP/1.1\r\n" + repeated("A: b\r\n", count) + "\r\n"); });
}

// At these sizes, quadratic work would not end within the test's time.
TEST(WideInput, OfJsonIsReadInOnePass) {
  constexpr std::size_t kCount = 150'000;
  std::string members = R"({"first": 1)";
  for (std::size_t i = 0; i < kCount; ++i) members += concat(",\"", i, "\":0");
  const auto object = must(parse_json(members + R"(,"first": 2})"));
  EXPECT_EQ(object.size(), kCount + 1);
  EXPECT_EQ(object.front(), 2);
  EXPECT_EQ(must(parse_json('[' + repeated("{},", kCount) + "{}]")).size(), kCount + 1);
}

TEST(WideInput, OfUrlsIsMaskedInOnePass) {
  const auto urls = repeated("a://b:c/", 100'000);
  EXPECT_EQ(secrets::mask_credentials(urls + " a://me:pass/word@host"), urls + " a://[REDACTED]@host");
}

}  // namespace
}  // namespace lanekeep::test
