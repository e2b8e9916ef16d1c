// The test program's entry point, which ends a run with "N passed, N failed, N skipped".
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdio>

#include "support/devices.hpp"

namespace {

bool& any_case_ran() {
  static bool ran = false;
  return ran;
}

class tally : public doctest::IReporter {
 public:
  explicit tally(const doctest::ContextOptions& /*options*/) {}

  void test_case_start(const doctest::TestCaseData& /*test*/) override { skips_before_ = wavefold::test::skips(); }
  void test_case_end(const doctest::CurrentTestCaseStats& stats) override {
    any_case_ran() = true;
    const bool only_skipped = stats.numAssertsCurrentTest == 0 && wavefold::test::skips() > skips_before_;
    if (!stats.testCaseSuccess) {
      ++failed_;
    } else if (!only_skipped) {
      ++passed_;
    }
  }
  void test_run_end(const doctest::TestRunStats& /*stats*/) override { ran_ = true; }

  // Listeners hear of the end before the console does, and this line must come last.
  ~tally() override {
    if (ran_) std::printf("%d passed, %d failed, %d skipped\n", passed_, failed_, wavefold::test::skips());
  }

  void report_query(const doctest::QueryData& /*query*/) override {}
  void test_run_start() override {}
  void test_case_reenter(const doctest::TestCaseData& /*test*/) override {}
  void test_case_exception(const doctest::TestCaseException& /*exception*/) override {}
  void test_case_skipped(const doctest::TestCaseData& /*test*/) override {}
  void subcase_start(const doctest::SubcaseSignature& /*subcase*/) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData& /*assertion*/) override {}
  void log_message(const doctest::MessageData& /*message*/) override {}

 private:
  int passed_ = 0;
  int failed_ = 0;
  int skips_before_ = 0;
  bool ran_ = false;
};

}  // namespace

DOCTEST_REGISTER_LISTENER("tally", 0, tally);

int main(int argc, char** argv) {
  doctest::Context context(argc, argv);
  const int status = context.run();
  wavefold::test::close_devices();
  // A filter that matches nothing must not pass.
  return any_case_ran() || context.shouldExit() ? status : 1;
}
