// The test program's entry point, which ends a run with "N passed, N failed, N skipped".
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <algorithm>
#include <cstdio>
#include <initializer_list>

#include "support/devices.hpp"

namespace {

/// What the listener has heard. doctest makes and deletes the listener itself, so `main` reads it here.
struct findings {
  int passed = 0;
  int failed = 0;
  bool any_case_ran = false;
  unsigned cases_counted = 0;  ///< By the last run with --count.
};

findings& found() {
  static findings all;
  return all;
}

class tally : public doctest::IReporter {
 public:
  explicit tally(const doctest::ContextOptions& /*options*/) {}

  void test_case_start(const doctest::TestCaseData& test) override {
    current_ = &test;
    skips_before_ = wavefold::test::skips();
  }
  void test_case_end(const doctest::CurrentTestCaseStats& stats) override {
    found().any_case_ran = true;
    if (!stats.testCaseSuccess) {
      ++found().failed;
    } else if (stats.numAssertsCurrentTest != 0) {
      ++found().passed;
    } else if (wavefold::test::skips() > skips_before_) {
      return;
    } else if (wavefold::test::opened_only_the_host()) {
      // Many cases pass over the host, which has no kernels. A run with a driver tells them from empty ones.
      wavefold::test::skip("this needs a device other than the host");
    } else {
      ++found().failed;
      std::printf("%s:%u: ERROR: \"%s\" made no assertion and did not skip\n", current_->m_file.c_str(),
                  current_->m_line, current_->m_name);
    }
  }
  void test_run_end(const doctest::TestRunStats& /*stats*/) override { ran_ = true; }
  void report_query(const doctest::QueryData& query) override {
    if (query.run_stats != nullptr) found().cases_counted = query.run_stats->numTestCasesPassingFilters;
  }

  // Listeners hear of the end before the console does, and this line must come last.
  ~tally() override {
    if (ran_)
      std::printf("%d passed, %d failed, %d skipped\n", found().passed, found().failed, wavefold::test::skips());
  }

  void test_run_start() override {}
  void test_case_reenter(const doctest::TestCaseData& /*test*/) override {}
  void test_case_exception(const doctest::TestCaseException& /*exception*/) override {}
  void test_case_skipped(const doctest::TestCaseData& /*test*/) override {}
  void subcase_start(const doctest::SubcaseSignature& /*subcase*/) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData& /*assertion*/) override {}
  void log_message(const doctest::MessageData& /*message*/) override {}

 private:
  const doctest::TestCaseData* current_ = nullptr;
  int skips_before_ = 0;
  bool ran_ = false;
};

/// How many cases doctest would run with these arguments.
unsigned count_cases(const std::vector<std::string>& arguments) {
  std::vector<const char*> argv;
  for (const std::string& argument : arguments) argv.push_back(argument.c_str());
  argv.insert(argv.end(), {"--count", "--quiet"});
  doctest::Context(static_cast<int>(argv.size()), argv.data()).run();
  return found().cases_counted;
}

/// Splits a filter as doctest does: at each comma that has no backslash before it.
std::vector<std::string> patterns_of(std::string_view filter) {
  std::vector<std::string> patterns(1);
  bool escaped = false;
  for (const char c : filter) {
    if (c == ',' && !escaped) {
      patterns.emplace_back();
    } else {
      patterns.back() += c;
    }
    escaped = c == '\\' && !escaped;
  }
  return patterns;
}

/// After a file or a case is renamed, a pattern that names it would otherwise drop it from the run unnoticed. One that
/// selects must add a case to this run, and one that excludes must match a case of the program.
bool every_pattern_matches(const std::vector<std::string>& arguments) {
  bool all_match = true;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::size_t equals = arguments[i].find('=');
    if (equals == std::string::npos) continue;
    const std::string option = arguments[i].substr(0, equals);
    const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
      return std::ranges::any_of(names, [&](std::string_view name) { return option.ends_with(name); });
    };
    const bool selects = is_one_of({"-source-file", "-test-case", "-test-suite", "-sf", "-tc", "-ts"});
    const bool excludes = is_one_of({"-file-exclude", "-case-exclude", "-suite-exclude", "-sfe", "-tce", "-tse"});
    if (!selects && !excludes) continue;
    for (const std::string& pattern : patterns_of(arguments[i].substr(equals + 1))) {
      std::vector<std::string> narrowed = arguments;
      narrowed[i] = option + '=' + pattern;
      if (selects ? count_cases(narrowed) != 0 : count_cases({narrowed[i]}) < count_cases({})) continue;
      std::printf("ERROR: %s matches no test case\n", narrowed[i].c_str());
      all_match = false;
    }
  }
  return all_match;
}

}  // namespace

DOCTEST_REGISTER_LISTENER("tally", 0, tally);

int main(int argc, char** argv) {
  if (!every_pattern_matches({argv + 1, argv + argc})) return 1;
  doctest::Context context(argc, argv);
  const int status = context.run();
  wavefold::test::close_devices();
  return found().failed == 0 && (found().any_case_ran || context.shouldExit()) ? status : 1;
}
