#include "common/sys/quote.hpp"
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {
namespace {

// Markup, Markdown and an escape sequence, in a file's name, its content, and a refused call.
constexpr const char* kUnrulyLane = R"sh(
text=$(printf '<img src=x onerror=alert(1)></details>\033[31m``` @someone [a](b) <script>')
printf '%s\n```\n# not a heading\ntoken = ghp_madeUpMadeUpMadeUpMadeUp0123\n' "$text" >"src/$(echo "$text" | tr / _)"
printf 'a\0b' >src/blob; echo caf >"$(printf 'src/caf\351 "x"')"; mv src/main.c src/moved.c
echo more >>README.md; echo 'echo hi' >.envrc
git commit -m "$text"; curl -s https://denied.invalid; curl -s https://denied.invalid; true)sh";

struct Reported : LaneSpace {
  explicit Reported(const std::string& script = kUnrulyLane) {
    write("build/agent", script);
    sh("lane run --name one --own src --brief 'Fix <b>it</b>' -- sh build/agent");
  }
};

TEST(Report, TheTerminalGetsEverySectionInOrderAndNoEscape) {
  const Reported space;
  const auto text = space.ok("lane report one");
  EXPECT_THAT(text, StartsWith("one: FAIL: Git boundary violation"));
  std::size_t at = 0;
  for (const auto* part :
       {"Flagged files", ".envrc", "Changed and not owned", "README.md  +1 -0", "Changed and owned",
        "src/caf\\xe9 \"x\"  +1 -0", "src/main.c -> src/moved.c", "Timeline", "git commit -m",
        "denied.invalid:443", "(2 times)", "Contract", "Approvals: none"}) {
    at = text.find(part, at);
    ASSERT_NE(at, std::string::npos) << part << '\n' << text;
  }
  EXPECT_THAT(text, Not(HasSubstr("\x1b")));
}

TEST(Report, MarkdownRendersNoMarkupOfTheLanes) {
  const Reported space;
  const auto html = space.ok("lane report one --markdown | cmark-gfm --unsafe -e autolink");
  EXPECT_THAT(html,
              AllOf(HasSubstr("&lt;img src=x"), HasSubstr("+# not a heading"), HasSubstr("binary content")));
  for (const auto* markup : {"<img", "<script", "<a ", "<b>", "<h1", "\x1b", "madeUp"}) {
    EXPECT_THAT(html, Not(HasSubstr(markup)));
  }
}

TEST(Report, AnEditedRecordIsCalledUnverified) {
  const Reported space;
  for (const std::string file : {"audit.jsonl", "changes.patch"}) {
    const auto path = concat(space.state(), "/lanes/one/", file);
    EXPECT_THAT(space.ok(concat("sed -i.bak 's/more\\|commit/else/' ", path, "; lane report one; mv ", path,
                                ".bak ", path)),
                StartsWith("one: UNVERIFIED: "));
  }
}

// Opens the report in a frame, with no network, and returns what `expression` makes of its document `page`.
std::string in_chromium(const Workspace& space, const std::string& expression,
                        const std::string& flags = {}) {
  space.write(
      "build/probe.html",
      concat("<iframe src=report.html width=1200 height=900 onload=\"const page = this.contentDocument; "
             "document.body.textContent = '[[' + (",
             expression, ") + ']]'\"></iframe>"));
  const auto dom = space.ok(
      concat("lane report one --html build/report.html; unshare -Urn \"$(command -v chromium || command -v "
             "google-chrome)\" --headless "
             "--no-sandbox --disable-gpu --no-first-run --disable-background-networking "
             "--allow-file-access-from-files ",
             flags, " --user-data-dir=\"$HOME/browser\" --dump-dom \"file://$PWD/build/probe.html\""));
  const auto start = dom.find("<body>[[");
  return start == std::string::npos ? dom : dom.substr(start + 8, dom.rfind("]]") - start - 8);
}

class Page : public ::testing::Test {
 protected:
  void SetUp() override {
    if (Workspace().sh("command -v chromium || command -v google-chrome").status == 0) return;
    ASSERT_FALSE(in_ci()) << "there is no chromium on PATH";
    GTEST_SKIP() << "there is no chromium on PATH";
  }
};

TEST_F(Page, ShowsTheLanesTextAsTextInLightAndDark) {
  const Reported space;
  const std::string probe =
      "[page.querySelectorAll('img, script, a, b, link, iframe').length, "
      "page.body.firstElementChild.innerText.slice(0, 4), "
      "page.querySelector('.diff').closest('details').innerText.includes('.envrc'), "
      "page.body.textContent.includes('onerror=alert(1)'), getComputedStyle(page.body).backgroundColor]";
  EXPECT_EQ(in_chromium(space, probe), "0,FAIL,true,true,rgb(255, 255, 255)");
  EXPECT_EQ(in_chromium(space, probe, "--blink-settings=preferredColorScheme=0"),
            "0,FAIL,true,true,rgb(18, 22, 28)");
}

TEST_F(Page, HoldsALongDiffWholeAndLaysOutOnlyWhatIsSeen) {
  const Reported space("seq 50000 >src/long");
  EXPECT_EQ(
      in_chromium(space,
                  "[page.body.textContent.includes('+50000'), page.querySelectorAll('*').length < 1000, "
                  "[...page.querySelectorAll('ins')].pop().checkVisibility({contentVisibilityAuto: true})]"),
      "true,true,false");
}

TEST(Report, ItIsStillRedactedOnceTheRepositoryIsGone) {
  const LaneSpace space;
  space.write("../policy.json", R"({"redact": ["ACME-[0-9]{8}"]})");
  space.ok(
      "lane run --name one --own src --policy ../policy.json -- sh -c 'echo id ACME-$((12345677 + 1)) "
      ">src/new'; rm -rf .git");
  EXPECT_THAT(space.ok("lane diff one"), HasSubstr("ACME-12345678"));
  EXPECT_THAT(space.ok("lane report one --markdown"),
              ::testing::AllOf(HasSubstr("+id "), Not(HasSubstr("ACME-12345678"))));
}

TEST(Unreadable, AClosedFolderIsNotTakenForOneWithNoImagesOrVms) {
  const LaneSpace space(User::kOrdinary);
  const std::string in_closed = "LANEKEEP_HOME=~/closed/state LANEKEEP_CACHE=~/closed/cache ";
  for (const auto* command : {"lane image list", "lane vm list"}) {
    space.ok(concat("mkdir -p ~/closed; chmod 700 ~/closed; ", in_closed, command, "; chmod 0 ~/closed"));
    const auto ran = space.sh(in_closed + command);
    EXPECT_THAT(ran, Exits(125)) << command;
    EXPECT_THAT(ran.err, HasSubstr("Permission denied")) << command;
  }
}

}  // namespace
}  // namespace lanekeep::test
