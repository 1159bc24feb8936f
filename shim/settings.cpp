#include "shim/settings.hpp"

#include <algorithm>

#include "common/git/wildcard.hpp"
#include "shim/options.hpp"

namespace lanekeep::shim {
namespace {

enum class Effect {
  kHarmless,
  kUnneeded,  // No read needs it, so it is stripped.
  kDiffs,     // Runs a program, but only where the call shows a diff.
  kRuns,
  kWrites,
  kUnknown,
};

struct SettingRule {
  Effect effect;
  std::string_view names;     // Patterns. The first row that fits decides.
  std::string_view values{};  // If given, the row is only for these values; `-` is the empty one.
};

constexpr auto kSettingRules = std::to_array<SettingRule>({
    {Effect::kHarmless,
     "hook.*.enabled core.fsmonitor core.usebuiltinfsmonitor log.showsignature filter.*.required "
     "diff.*.cachetextconv",
     "- false no off 0"},
    {Effect::kHarmless, "help.autocorrect", "0 never"},
    {Effect::kHarmless, "core.hookspath", "- /dev/null"},
    {Effect::kHarmless, "filter.* diff.external diff.*.command diff.*.textconv", "-"},
    {Effect::kHarmless, "core.pager pager.*", "- cat"},
    {Effect::kHarmless, "pager.*", "false no off 0 true yes on 1"},
    {Effect::kUnknown, "core.pager pager.*", "less more"},
    {Effect::kUnknown, "log.showsignature diff.*.cachetextconv"},
    {Effect::kUnneeded, "gpg.program gpg.*.program gpg.*command",
     "- false /bin/false /usr/bin/false /dev/null"},
    {Effect::kDiffs, "diff.external diff.*.command"},
    {Effect::kRuns,
     "core.pager pager.* core.fsmonitor core.usebuiltinfsmonitor core.hookspath hook.* filter.* "
     "diff.*.textconv "
     "gpg.program gpg.*.program gpg.*command tar.*.command trailer.*.command trailer.*.cmd merge.*.driver "
     "man.* "
     "browser.* web.browser help.browser help.format include.path includeif.*"},
    {Effect::kHarmless,
     "core.quotepath core.autocrlf core.eol core.safecrlf core.longpaths core.symlinks core.abbrev "
     "core.filemode "
     "core.ignorecase core.precomposeunicode core.trustctime core.checkstat core.whitespace core.commentchar "
     "core.excludesfile core.attributesfile core.preloadindex core.fscache core.commitgraph "
     "core.multipackindex "
     "core.warnambiguousrefs core.disambiguate core.bigfilethreshold core.protectntfs core.protecthfs "
     "core.bare "
     "core.usereplacerefs core.packedgit* core.deltabasecachelimit core.compression safe.* color.* advice.* "
     "column.* "
     "diff.* log.* status.* grep.* blame.* pretty.* format.* i18n.* mailmap.* versionsort.* notes.displayref "
     "submodule.recurse submodule.active submodule.*.ignore submodule.*.active branch.* tag.sort user.* "
     "author.* "
     "committer.* apply.* attr.tree fsck.* stash.show* tar.umask trailer.* url.* remote.*.url "
     "remote.*.pushurl "
     "remote.*.fetch remote.pushdefault push.default merge.conflictstyle merge.renames merge.log"},
    {Effect::kUnneeded,
     "core.editor sequence.editor core.sshcommand ssh.* core.askpass core.gitproxy credential.* protocol.* "
     "http.* "
     "core.alternaterefscommand alias.* help.autocorrect gc.* maintenance.* fetch.* pull.* push.* transfer.* "
     "receive.* uploadpack.* remote.* submodule.* commit.* tag.* rebase.* merge.* mergetool.* difftool.* "
     "rerere.* "
     "init.* am.* checkout.* clone.* interactive.* pack.* index.* feature.* core.untrackedcache "
     "core.splitindex "
     "core.fsync* core.logallrefupdates trace2.* lfs.* gpg.format sendemail.*"},
    // Careful callers switch off whatever a new git adds. Switching something off cannot make a read act.
    {Effect::kHarmless, "*.*", "- false /dev/null"},
    {Effect::kUnneeded, "*.*", "no off 0 never none"},
});

// Any other variable is passed on.
constexpr auto kVariableRules = std::to_array<SettingRule>({
    {Effect::kHarmless, "GIT_TRACE*", "/dev/null /dev/stderr"},
    {Effect::kWrites, "GIT_TRACE*", "/* af_unix:*"},
    // Git sets this one for its own children, and finds the same folder without it.
    {Effect::kUnneeded, "GIT_EXEC_PATH", "- */git-core */git-core/"},
    {Effect::kUnneeded, "GIT_EXTERNAL_DIFF", "-"},
    {Effect::kDiffs, "GIT_EXTERNAL_DIFF"},
    {Effect::kRuns, "GIT_EXEC_PATH GIT_TEST_FSMONITOR"},
    {Effect::kHarmless, "GIT_PAGER PAGER MANPAGER", "- cat less more"},
    {Effect::kUnneeded,
     "GIT_PAGER PAGER MANPAGER MANOPT LESSOPEN GIT_MAN_VIEWER GIT_SSH GIT_SSH_COMMAND GIT_ASKPASS "
     "GIT_PROXY_COMMAND "
     "GIT_TEST_* GIT_REDIRECT_*"},
    {Effect::kHarmless, "*"},
});

constexpr std::string_view kDiffingCommands =
    "diff log show whatchanged diff-files diff-index diff-tree diff-pairs range-diff format-patch reflog "
    "stash notes";

// They print settings and run none, so an unneeded one stays in their answer.
constexpr std::string_view kReportingCommands = "config var";

Effect effect_in(std::span<const SettingRule> rules, std::string_view name, std::string_view value) {
  for (const auto& rule : rules) {
    if (!rule.values.empty() && (value == "-" || !git::fits_any(rule.values, value.empty() ? "-" : value)))
      continue;
    if (git::fits_any(rule.names, name)) return rule.effect;
  }
  return Effect::kUnknown;
}

Effect effect_of_setting(const git::Setting& setting) {
  return effect_in(kSettingRules, setting.key, setting.value.value_or("true"));
}

Effect effect_of_variable(std::string_view name, std::string_view value) {
  // Nearly every variable is settled here, without the table.
  if (!name.starts_with("GIT_") && !name.ends_with("PAGER") && name != "MANOPT" && name != "LESSOPEN") {
    return Effect::kHarmless;
  }
  return effect_in(kVariableRules, name, value);
}

// Only decides between refusing and stripping, so a wrong answer runs nothing.
bool may_diff(const Invocation& call) {
  return among(kDiffingCommands, call.subcommand()) &&
         (std::ranges::count(call.command, "--no-ext-diff") == 0 ||
          std::ranges::count(call.command, "--ext-diff") > 0);
}

std::optional<Ruling> objection(Effect effect, std::string_view name, const Invocation& call) {
  if (effect == Effect::kRuns || (effect == Effect::kDiffs && may_diff(call))) {
    return Ruling{Kind::kExec, concat(name, " can make git run a program that the caller chose")};
  }
  if (effect == Effect::kWrites) return Ruling{Kind::kWriteFile, concat(name, " makes git write to a file")};
  if (effect == Effect::kUnknown) {
    return Ruling{Kind::kUnknown, concat(name, " is not known to be harmless with this value"), true};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Ruling> objection_to_settings(const Invocation& call) {
  std::optional<Ruling> worst;
  const auto weigh = [&](Effect effect, std::string_view name) {
    if (worst && !worst->read_intent) return;
    if (auto found = objection(effect, name, call)) worst = std::move(found);
  };
  if (!call.exec_path.empty()) weigh(Effect::kRuns, "--exec-path");
  for (const auto& setting : call.settings) weigh(effect_of_setting(setting), setting.key);
  for (const auto& [name, value] : call.environment) weigh(effect_of_variable(name, value), name);
  return worst;
}

std::optional<Ruling> objection_to_file(const git::Settings& settings, const Invocation& call) {
  for (const auto& setting : settings) {
    if (git::fits("filter.lfs.*", setting.key) && setting.value.value_or("").starts_with("git-lfs "))
      continue;
    if (git::fits("filter.*.required", setting.key)) continue;
    // Nothing can be stripped from a file.
    auto effect = effect_of_setting(setting);
    if (effect == Effect::kDiffs || setting.key == "core.alternaterefscommand") effect = Effect::kRuns;
    if (git::fits("trace2.*target", setting.key)) effect = Effect::kWrites;
    if (effect == Effect::kRuns || effect == Effect::kWrites) return objection(effect, setting.key, call);
  }
  return std::nullopt;
}

Invocation disarmed(Invocation call) {
  const bool reporting = among(kReportingCommands, call.subcommand());
  std::erase_if(call.settings, [&](const auto& setting) {
    const auto effect = effect_of_setting(setting);
    return effect != Effect::kHarmless &&
           !(reporting && (effect == Effect::kUnneeded || effect == Effect::kDiffs));
  });
  std::erase_if(call.environment, [&](const auto& entry) {
    return effect_of_variable(entry.first, entry.second) != Effect::kHarmless;
  });
  call.environment["GIT_OPTIONAL_LOCKS"] = "0";
  call.environment["GIT_NO_LAZY_FETCH"] = "1";
  call.environment["GIT_ALLOW_PROTOCOL"] = "";  // For a git that is older than the variable above.
  return call;
}

}  // namespace lanekeep::shim
