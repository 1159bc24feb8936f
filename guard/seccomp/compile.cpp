#include <seccomp.h>
#include <sys/mman.h>

#include <memory>

#include "common/sys/file.hpp"
#include "guard/seccomp/condense.hpp"
#include "guard/seccomp/policy.hpp"

namespace lanekeep::guard {
namespace {

class Compiler {
 public:
  static Result<Compiler> make(const std::string& architecture, std::uint32_t otherwise) {
    // The filter is for the kernel that will load it. Asking this one fails under qemu-user, in a
    // cross-build.
    ::seccomp_api_set(5);
    Compiler made;
    made.context_.reset(::seccomp_init(otherwise));
    auto* context = made.context_.get();
    const auto token =
        architecture.empty() ? ::seccomp_arch_native() : ::seccomp_arch_resolve_name(architecture.c_str());
    made.architecture_ = token;
    made.native_ = token == ::seccomp_arch_native();
    // A 32-bit or x32 program numbers its calls otherwise, so no table here would mean anything for it.
    if (context == nullptr || token == 0 ||
        ::seccomp_attr_set(context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS) != 0 ||
        ::seccomp_attr_set(context, SCMP_FLTATR_CTL_OPTIMIZE, 2) != 0 ||
        (!made.native_ && (::seccomp_arch_add(context, token) != 0 ||
                           ::seccomp_arch_remove(context, SCMP_ARCH_NATIVE) != 0))) {
      return fail("libseccomp cannot make a filter for ",
                  architecture.empty() ? "this machine" : architecture);
    }
    return made;
  }

  Result<> add(std::string_view calls, std::uint32_t action,
               std::initializer_list<Condition> conditions = {}) {
    std::vector<scmp_arg_cmp> tests;
    for (const auto& [test, argument, value, mask] : conditions) {
      if (test == Condition::Test::kMaskedEqual) tests.push_back({argument, SCMP_CMP_MASKED_EQ, mask, value});
      if (test == Condition::Test::kAbove) tests.push_back({argument, SCMP_CMP_GT, value, 0});
      if (test == Condition::Test::kNotEqual) tests.push_back({argument, SCMP_CMP_NE, value, 0});
    }
    for (const auto& name : split(calls, ' ')) {
      int number = ::seccomp_syscall_resolve_name(name.c_str());
      if (number == __NR_SCMP_ERROR) {
        number = recent_call_number(name);
        if (number < 0) return fail("the policy names an unknown system call: ", name);
        if (!native_) continue;  // libseccomp translates between architectures by name.
      }
      if (number < 0 && native_) continue;  // Another architecture's.
      const int error = ::seccomp_rule_add_array(context_.get(), action, number,
                                                 static_cast<unsigned>(tests.size()), tests.data());
      if (error != 0) return fail("libseccomp refused the rule for ", name, ": ", std::strerror(-error));
    }
    return {};
  }

  [[nodiscard]] std::uint32_t architecture() const { return architecture_; }

  Result<Instructions> finish() {
    const UniqueFd file(::memfd_create("filter", MFD_CLOEXEC));
    if (::seccomp_export_bpf(context_.get(), file.get()) != 0)
      return fail("libseccomp cannot export a filter");
    ::lseek(file.get(), 0, SEEK_SET);
    const auto bytes = TRY(read_all(file.get()));
    Instructions program(bytes.size() / sizeof(sock_filter));
    std::memcpy(program.data(), bytes.data(), bytes.size());
    return program;
  }

 private:
  std::unique_ptr<void, decltype(&::seccomp_release)> context_{nullptr, ::seccomp_release};
  std::uint32_t architecture_ = 0;
  bool native_ = true;
};

}  // namespace

Result<Instructions> compile_filter(Filter filter, const std::string& architecture) {
  auto refusals = TRY(Compiler::make(architecture, SCMP_ACT_ALLOW));
  for (const auto& row : refused_calls()) {
    if ((row.filters & only(filter)) == 0) continue;
    const auto action = row.error == kCallerAnswers ? SCMP_ACT_NOTIFY : SCMP_ACT_ERRNO(row.error);
    TRY(refusals.add(row.calls, action, {row.when, row.and_when}));
  }
  auto program = TRY(refusals.finish());
  if (filter != Filter::kStandard && filter != Filter::kCompat) return program;

  auto allowlist = TRY(Compiler::make(architecture, SCMP_ACT_ERRNO(ENOSYS)));
  for (const auto& row : allowed_calls()) {
    if ((row.filters & only(filter)) != 0) TRY(allowlist.add(row.calls, SCMP_ACT_ALLOW));
  }
  // libseccomp cannot say "allow, except with this argument" in one filter, and loading two costs twice.
  // So what the refusals let through, which is of this architecture, jumps on into the allowlist.
  for (std::size_t at = 0; at < program.size(); ++at) {
    if (program[at].code == (BPF_RET | BPF_K) && program[at].k == SCMP_ACT_ALLOW) {
      program[at] = {BPF_JMP | BPF_JA, 0, 0, static_cast<std::uint32_t>(program.size() - at - 1)};
    }
  }
  const auto rest = TRY(condense(TRY(allowlist.finish()), allowlist.architecture()));
  program.insert(program.end(), rest.begin(), rest.end());
  return program;
}

}  // namespace lanekeep::guard
