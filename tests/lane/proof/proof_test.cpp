// A signed proof covers the commits that passed the gate, and nothing else.
#include "common/sys/base64.hpp"
#include "lane/proof/envelope.hpp"
#include "lane/proof/statement.hpp"
#include "tests/lane/gate/gate_space.hpp"

namespace lanekeep::test {
namespace {

const std::string kEdit = "echo more >>src/main.c";
const std::string kAttest = "--attest ../key.pem";
const std::string kVerify = "lane verify start.. --key ../key.pub";
const std::string kNotes = "git notes --ref lanekeep ";

class Proof : public ::testing::Test {
 protected:
  void SetUp() override {
    space.ok("git tag start");
    make_key("key");
  }

  void make_key(const std::string& name, const std::string& algorithm = "ed25519") const {
    space.ok(concat("openssl genpkey -algorithm ", algorithm, " -out ../", name, ".pem; openssl pkey -in ../",
                    name, ".pem -pubout -out ../", name, ".pub"));
  }

  void land(const std::string& name = "one", const std::string& policy = {}) const {
    space.lane(name, "", kEdit, policy);
    space.commit(name, kAttest);
  }

  [[nodiscard]] Json envelope() const { return space.json(kNotes + "show HEAD"); }
  [[nodiscard]] std::string payload() const { return from_base64(envelope().value("payload", "")); }

  void put_note(const std::string& text) const {
    space.write("../note", text);
    space.ok(kNotes + "add -f -C $(git hash-object -w ../note) HEAD 2>&1");
  }

  void expect_uncovered(const std::string& reason, const std::string& command = kVerify) const {
    const auto ran = space.sh(command);
    EXPECT_THAT(ran, Exits(1));
    EXPECT_THAT(ran.out, HasSubstr(reason));
  }

  GateSpace space;
};

TEST_F(Proof, NeedsOnlyACloneItsNotesAndAKey) {
  land("one", R"("tests": ["true"])");
  land("two", R"("tests": ["true"])");
  space.ok("git clone -q . ../clone; git clone -q --mirror . ../bare; rm -r " + space.state());
  expect_uncovered("git fetch origin refs/notes/lanekeep:", "cd ../clone; " + kVerify);
  space.ok("git -C ../clone fetch -q origin refs/notes/lanekeep:refs/notes/lanekeep");
  for (const auto* folder : {"clone", "bare"}) {
    EXPECT_THAT(space.ok(concat("cd ../", folder, "; ", kVerify, " --require network,tests")),
                HasSubstr("PASS: 2 commits covered"));
  }
  EXPECT_FALSE(space.exists(space.state()));
  space.ok("git fsck --strict 2>&1");
}

TEST_F(Proof, BindsTheCommitItsTreeAndTheAuditLog) {
  land();
  const auto found = space.json(kVerify + " --json").at("commits").at(0);
  EXPECT_EQ(found.at("statement"), must(parse_json(payload())));
  const auto& subject = found.at("statement").at("subject");
  EXPECT_EQ(subject.at(0).at("digest").at("gitCommit"), space.head());
  EXPECT_EQ(subject.at(1).at("digest").at("gitTree"),
            std::string(trim(space.ok("git rev-parse HEAD^{tree}"))));
  const auto& audit = found.at("statement").at("predicate").at("audit");
  const auto lines = split(space.read(space.state() + "/lanes/one/audit.jsonl"), '\n');
  const auto length = audit.at("length").get<std::size_t>();
  EXPECT_EQ(must(parse_json(lines.at(length - 1))).at("type"), "gate");
  EXPECT_EQ(must(parse_json(lines.at(length))).at("prev"), audit.at("head"));
}

TEST_F(Proof, CosignAcceptsEachKindOfKey) {
  const auto cosign = variable("LANEKEEP_TEST_COSIGN");
  if (cosign.empty() && !in_ci()) GTEST_SKIP() << "LANEKEEP_TEST_COSIGN is not set";
  const auto check =
      concat(kNotes, "show HEAD >../proof.json; unshare -rn ", cosign,
             " verify-blob-attestation --key ../key.pub --signature ../proof.json --type ",
             proof::kPredicateType, " --insecure-ignore-tlog --new-bundle-format=false ../commit");
  int count = 0;
  for (const auto* algorithm : {"ed25519", "EC -pkeyopt ec_paramgen_curve:P-256", "RSA"}) {
    make_key("key", algorithm);
    land(concat("lane", ++count));
    space.ok("lane verify 'HEAD^!' --key ../key.pub");
    EXPECT_THAT(space.sh("git cat-file commit HEAD >../commit; " + check), Exits(0)) << algorithm;
  }
  EXPECT_THAT(space.sh("git cat-file commit HEAD~ >../commit; " + check), Exits(1));
}

TEST_F(Proof, CountsOnlyWithAKeyThatWasGiven) {
  land();
  make_key("other");
  expect_uncovered("signed by none of these keys", "lane verify start.. --key ../other.pub");
  EXPECT_THAT(space.ok("lane verify start.. --key ../other.pub --key ../key.pub"),
              HasSubstr("key ../key.pub"));
}

TEST_F(Proof, OneCommitWithoutAProofFailsTheRange) {
  land();
  space.ok("git commit -q --allow-empty -m \"$(printf 'Mine\\033[2J')\"");
  land("two");
  expect_uncovered("Mine\\x1");
  expect_uncovered("FAIL: 1 of 3 commits not covered");
  expect_uncovered("no commit in HEAD..", "lane verify HEAD.. --key ../key.pub");
  // Neither a replacement nor a shallow clone hides it.
  space.ok("git replace --graft HEAD start");
  expect_uncovered("FAIL: 1 of 3 commits not covered");
  space.ok(
      "git replace -d HEAD; git clone -q --depth 1 file://$PWD ../shallow;"
      "git -C ../shallow fetch -q origin refs/notes/lanekeep:refs/notes/lanekeep");
  expect_uncovered("shallow", "cd ../shallow; lane verify HEAD --key ../key.pub");
}

TEST_F(Proof, DoesNotFollowARewrittenCommit) {
  land();
  const auto signed_commit = space.head();
  space.ok("echo slipped >>README.md; git commit -qa --amend --no-edit");
  expect_uncovered("was rewritten since");
  space.ok(concat(kNotes, "copy ", signed_commit, " HEAD"));
  expect_uncovered("its proof is of another commit");
}

TEST_F(Proof, AnAlteredOrMalformedNoteCoversNothing) {
  land();
  const auto good = envelope();
  const auto with = [&](const char* field, const Json& value) {
    auto changed = good;
    changed[field] = value;
    return to_json_text(changed) + '\n';
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {with("payload", to_base64(payload() + ' ')), "has been altered"},
      {with("payload", "!"), "not base64"},
      {with("payloadType", "text/plain"), "no in-toto statement"},
      {with("signatures", Json::array()), "none of these keys"},
      {with("signatures", Json::array_t(9, good.at("signatures").at(0))), "more than 8 signatures"},
      {std::string(100'000, '['), "not an envelope"},
      {"7\n", "malformed envelope"},
      {join(Strings(17, "{}"), "\n"), "more than 16 lines"},
      {std::string(proof::kLongestNote + 1, 'x'), "over 256 KiB"}};
  for (const auto& [note, reason] : cases) {
    put_note(note);
    expect_uncovered(reason);
  }
  put_note(concat("damaged\n\n", cases[0].first, to_json_text(good)));
  space.ok(kVerify);
}

TEST_F(Proof, ARequirementHoldsOnlyIfItRanAndPassedCleanly) {
  space.ok(
      "mkdir tests; echo '! grep more src/main.c' >tests/run; git add -A; git commit -qm Tests; git tag -f "
      "start");
  space.lane("one", "", kEdit + "; echo true >tests/run",
             R"("tests": ["sh tests/run"], "test_files": ["tests"])");
  space.commit("one", kAttest + " --accept-test-changes 'More is wanted'");
  EXPECT_THAT(space.ok(kVerify + " --require tests --require files,git"),
              HasSubstr("accepted: More is wanted"));
  expect_uncovered("was waived", kVerify + " --require old_tests");
  expect_uncovered("has a warning", kVerify + " --require new_tests");
  expect_uncovered("tells only of", kVerify + " --require netwrok");
  EXPECT_THAT(space.sh(kVerify + " --require ''"), Exits(125));
  land("two");
  expect_uncovered("did not run", kVerify + " --require tests");
}

TEST_F(Proof, AProtectionCountsOnlyIfEveryRunHadIt) {
  space.lane("one", "", kEdit);
  space.ok("lane resume one --timeout 1m -- true");
  space.commit("one", kAttest);
  expect_uncovered("that protection was off", kVerify + " --require time_limit");
  space.lane("two", "--timeout 1m", kEdit);
  space.commit("two", kAttest);
  space.ok("lane verify HEAD~.. --key ../key.pub --require time_limit");
}

TEST_F(Proof, CoversEachCommitThatIsKept) {
  space.lane("one", "--copy --git private",
             concat(kEdit, "; git commit -qam A; ", kEdit, "; git commit -qam B; ", kEdit),
             R"("tests": ["true"])");
  space.commit("one", kAttest + " --keep-commits");
  EXPECT_THAT(space.ok("lane verify main..lane/one --key ../key.pub --require tests"),
              HasSubstr("3 commits covered"));
  space.ok("lane verify main..lane/one~ --key ../key.pub");
  expect_uncovered("ran on a later commit", "lane verify main..lane/one~ --key ../key.pub --require tests");
}

TEST_F(Proof, OtherLanesAreNotBlamedForTheNotes) {
  space.lane("one", "--worktree --own src", kEdit);
  space.lane("two", "--own README.md", "echo more >>README.md");
  space.lane("three", "--copy --own new", "touch new");
  space.ok(
      concat("lane commit one -m One ", kAttest, " & lane commit three -m Three ", kAttest, "; wait $!"));
  space.ok("lane resume two -- true");
  space.commit("two", kAttest);
  EXPECT_THAT(space.ok("lane verify ^start main lane/one lane/three --key ../key.pub"),
              HasSubstr("3 commits covered"));
}

TEST_F(Proof, HoldsNoSecretAndNoLocalPath) {
  space.environment["DEPLOY_TOKEN"] = "made-up-0123456789abcdef";
  land(
      "one",
      concat(
          R"("redact": ["ACME-[0-9]+"], "env": {"set": {"PLAIN": "set-by-policy"}}, "brief": "Private brief",)",
          R"("tests": ["true made-up-0123456789abcdef ACME-1234 /opt/private/tool )", space.repo(),
          R"(/src"])"));
  const auto text = payload();
  EXPECT_THAT(text, HasSubstr("[path] [path]"));
  for (const auto& kept_out :
       Strings{space.root(), "/opt/private", "made-up", "ACME-1234", "set-by-policy", "Private"})
    EXPECT_THAT(text, Not(HasSubstr(kept_out)));
}

TEST_F(Proof, AKeyThatCannotBeUsedCommitsNothing) {
  space.ok(
      "mkdir ../shown; cp ../key.pem ../shown; cp ../key.pem .git; echo text >../text;"
      "openssl pkey -in ../key.pem -aes256 -passout pass:made-up -out ../locked.pem");
  make_key("wide", "EC -pkeyopt ec_paramgen_curve:P-384");
  space.lane("one", "--read ../shown", kEdit);
  const auto before = space.head();
  const std::map<std::string, std::string> cases{{"../none", "No such file"},
                                                 {"../text", "no private key"},
                                                 {"../key.pub", "it is a public key"},
                                                 {"../locked.pem", "KEY_PASSWORD"},
                                                 {"../wide.pem", "P-256"},
                                                 {"../shown/key.pem", "a lane can read"},
                                                 {".git/key.pem", "a lane can read"}};
  for (const auto& [key, reason] : cases) {
    const auto ran = space.sh("lane commit one -m Work --attest " + key);
    EXPECT_THAT(ran, Exits(125));
    EXPECT_THAT(ran.err, HasSubstr(reason));
  }
  EXPECT_EQ(space.head(), before);
  space.ok("cat ../locked.pem | LANEKEEP_KEY_PASSWORD=made-up lane commit one -m Work --attest /dev/stdin; " +
           kVerify);
  EXPECT_THAT(space.sh("lane verify start.. --key ../key.pem").err, HasSubstr("give the public one"));
  EXPECT_THAT(space.sh("lane verify nowhere.. --key ../key.pub"), Exits(125));
}

TEST_F(Proof, NoCommitLandsWithoutItsProof) {
  space.lane("one", "", kEdit);
  const auto before = space.head();
  space.ok("mkdir .git/refs/notes; touch .git/refs/notes/lanekeep.lock");
  EXPECT_THAT(space.sh("lane commit one -m Work " + kAttest).err,
              HasSubstr("nothing was committed: the proof"));
  EXPECT_EQ(space.head(), before);
  space.ok("rm .git/refs/notes/lanekeep.lock");
  space.commit("one", kAttest);
  space.commit("one", kAttest);
  space.ok(kVerify);
}

TEST_F(Proof, ARepeatedCommandClaimsNoProofThatWasNotMade) {
  space.lane("one", "", kEdit);
  space.commit("one");
  const auto ran = space.sh("lane commit one -m 'Work of one' " + kAttest);
  EXPECT_THAT(ran, Exits(125));
  EXPECT_THAT(ran.err, HasSubstr("no proof by this key"));
}

TEST_F(Proof, LaneItselfLoadsNoOpenSsl) {
  EXPECT_THAT(space.ok("ldd " + space.install().libexec("lane-signer")), HasSubstr("libcrypto"));
  EXPECT_THAT(space.ok("ldd " + space.install().bin("lane")), Not(HasSubstr("libcrypto")));
}

TEST(ProofText, LocalPathsAreLeftOutAndOthersStay) {
  const std::map<std::string, std::string> cases{
      {"/usr/bin/make -C src/a", "[path] -C src/a"},
      {"cc -I/opt/x A=/b:/c '/d'", "cc -I[path] A=[path] '[path]'"},
      {"cat ~/notes ~me/x", "cat ~[path] ~me[path]"},
      {"in /srv/my work/tree/x; next", "in [path]; next"},
      {"file:///etc/x", "file:[path]"},
      {"./run **/a refs/heads/b https://example.com/c 1 / 2",
       "./run **/a refs/heads/b https://example.com/c 1 / 2"}};
  for (const auto& [text, expected] : cases)
    EXPECT_EQ(proof::without_local_paths(text, {"/srv/my work", "/", ""}), expected);
}

TEST(ProofText, ALaterFormatIsRefusedByName) {
  auto payload = to_payload(proof::Statement{});
  must(proof::parse_statement(payload));
  payload.replace(payload.find("commit:v1"), 9, "commit:v2");
  EXPECT_THAT(error_of(proof::parse_statement(payload)), HasSubstr("newer lanekeep"));
}

}  // namespace
}  // namespace lanekeep::test
