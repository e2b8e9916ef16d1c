// The disk cache by itself: what it keeps, and that a broken one gives nothing rather than something wrong.
#include <doctest/doctest.h>

#include <thread>
#include <wavefold/tuning/cache.hpp>

#include "support/text.hpp"
#include "tuning/fixtures.hpp"
#include "tuning/version_1.hpp"

namespace wavefold::detail::tuning::cache_test {
namespace {

using test::content_of;

device_info sample_device(std::string driver = "Sample driver 1.0") {
  return {"opencl:0", "Sample \"GPU\" #1", "opencl", "other", "", driver, device_kind::discrete_gpu, 0};
}

void unlogged(const std::string& /*line*/) {}

const section news = read_table(test::version_1_file)[0];

TEST_CASE("a version 1 cache opens") {
  const test::temporary_folder folder;
  bench::save(folder.path / test::version_1_name, test::version_1_file);
  const disk_cache cache(folder.name(), sample_device(), unlogged);
  CHECK(cache.load().rows.size() == 2);
  CHECK(cache.load() == news);
}

TEST_CASE("a cache that release 1.0 wrote opens whole, and loses nothing when it is rewritten") {
  const test::temporary_folder folder;
  bench::save(folder.path / test::released_cache_name, test::released_cache);
  device_info lavapipe = sample_device("llvmpipe Mesa 22.3.6 (LLVM 15.0.6)");
  lavapipe.backend = "vulkan";
  lavapipe.name = "llvmpipe (LLVM 15.0.6, 256 bits)";
  const disk_cache cache(folder.name(), lavapipe, [](const std::string& line) { FAIL_CHECK(line); });
  section expected = cache.load();
  CHECK((expected.rows == read_table(test::released_export).at(0).rows));
  CHECK(expected.verdicts.size() == 6);

  expected.rows.push_back({kernel_family::store});
  cache.save({{}, {expected.rows.back()}});
  CHECK(cache.load() == expected);
  REQUIRE(folder.files().size() == 1);
  CHECK(content_of(folder.files()[0]).starts_with("wavefold-tuning 2\n"));
}

TEST_CASE("rewriting a cache keeps the rows of a later release") {
  const test::temporary_folder folder;
  const disk_cache cache(folder.name(), sample_device(), unlogged);
  const std::string later = "unheard_of size=huge depth=3";
  const std::string content = write_table({&news, 1}) + later + '\n';
  bench::save(cache.text_path(),
              text(content, "\n# length ", hexadecimal(content.size()), " hash ", hexadecimal(hash_of(content)), '\n'));
  cache.save({{}, {}, {{7, true}}});
  CHECK((cache.load().rows == news.rows));
  CHECK(cache.load().verdicts.size() == 3);
  CHECK((cache.load().skipped_rows == std::vector{later}));
}

TEST_CASE("32- and 64-bit programs share their rows but not their binaries") {
  const test::temporary_folder folder;
  const disk_cache narrow(folder.name(), sample_device(), unlogged, 1 << 20, 32);
  const disk_cache wide(folder.name(), sample_device(), unlogged, 1 << 20, 64);
  narrow.save(news);
  narrow.save_program("kernel", "narrow");
  CHECK(wide.load() == news);
  CHECK(wide.load_program("kernel").empty());
  wide.save_program("kernel", "wide");
  CHECK(narrow.load_program("kernel") == "narrow");
  CHECK(wide.load_program("kernel") == "wide");
}

TEST_CASE("a cache makes the folders that it lacks") {
  const test::temporary_folder folder;
  const disk_cache cache(folder.name() + "/one/two", sample_device(), unlogged);
  cache.save(news);
  CHECK(cache.load() == news);
}

TEST_CASE("a cache folder's name may have any letters, also in the environment") {
  const test::temporary_folder folder;
  const std::filesystem::path own = folder.path / u8"Zo\u00eb \u6f22\u5b57";
#ifdef _WIN32
  _wputenv((L"WAVEFOLD_TEST_FOLDER=" + own.native()).c_str());
#else
  setenv("WAVEFOLD_TEST_FOLDER", own.c_str(), 1);
#endif
  const disk_cache cache(environment_variable("WAVEFOLD_TEST_FOLDER").value_or(""), sample_device(), unlogged);
  cache.save(news);
  cache.save_program("kernel", "binary");
  CHECK((cache.load().rows == news.rows));
  CHECK(cache.load_program("kernel") == "binary");
  CHECK((folder.files() == std::vector{own}));
}

TEST_CASE("a cache file that is cut short or has a flipped bit gives nothing") {
  const test::temporary_folder folder;
  const disk_cache cache(folder.name(), sample_device(), unlogged);
  cache.save(news);
  cache.save_program("kernel", "binary");
  REQUIRE(cache.load_program("kernel") == "binary");
  const auto damage = [](const std::string& path, const auto& is_ignored) {
    const std::string whole = content_of(path);
    for (std::size_t at = 0; at < whole.size(); ++at) {
      std::string flipped = whole;
      flipped[at] = static_cast<char>(flipped[at] ^ 1 << at % 8);
      for (const std::string& broken : {whole.substr(0, at), flipped}) {
        std::filesystem::remove(path);
        bench::save(path, broken);
        CHECK(is_ignored());
      }
    }
  };
  damage(cache.text_path(), [&] { return cache.load() == section{news.devices}; });
  damage(cache.program_path("kernel"), [&] { return cache.load_program("kernel").empty(); });
  cache.save(news);
  CHECK(cache.load() == news);
}

TEST_CASE("a cache file of another driver or kernel is ignored, even under this one's name") {
  const test::temporary_folder folder;
  const disk_cache old(folder.name(), sample_device(), unlogged);
  const disk_cache updated(folder.name(), sample_device("Sample driver 1.0.1"), unlogged);
  old.save(news);
  old.save_program("kernel", "binary");
  std::filesystem::copy(old.text_path(), updated.text_path());
  std::filesystem::copy(old.program_path("kernel"), updated.program_path("kernel"));
  std::filesystem::copy(old.program_path("kernel"), old.program_path("kern"));
  CHECK(updated.load().verdicts.empty());
  CHECK(updated.load_program("kernel").empty());
  CHECK(old.load_program("kern").empty());
}

TEST_CASE("a cache file of a newer version is left alone") {
  const test::temporary_folder folder;
  const disk_cache cache(folder.name(), sample_device(), unlogged);
  for (const char* newer : {"wavefold-tuning 3\nunheard of\n", "wavefold-tuning 3 compressed\n"}) {
    bench::save(cache.text_path(), newer);
    cache.save(news);
    CHECK(cache.load().rows.empty());
    CHECK(content_of(cache.text_path()) == newer);
  }
}

TEST_CASE("a cache that cannot be written says so in the log and leaves nothing behind") {
  const test::temporary_folder folder;
  bench::save(folder.path / "file", "mine");
  std::filesystem::create_directory(disk_cache(folder.name(), sample_device(), unlogged).text_path());
  for (const std::string& place : {folder.name(), folder.name() + "/file", folder.name() + "/file/below"}) {
    std::string log;
    const disk_cache cache(place, sample_device(), [&](const std::string& line) { log += line; });
    cache.save(news);
    CHECK(cache.load().rows.empty());
    CHECK(log.starts_with("cannot write"));
  }
  CHECK(folder.files().size() == 2);
  CHECK(content_of(folder.path / "file") == "mine");
}

TEST_CASE("an Android application's cache is in its own folder") {
  CHECK(android_cache_folder("com.example.game", 10123) == "/data/user/0/com.example.game/cache/wavefold");
  CHECK(android_cache_folder("com.example.game:render", 1010123) == "/data/user/10/com.example.game/cache/wavefold");
  CHECK(android_cache_folder("./tool.bin", 10123).empty());
  CHECK(android_cache_folder("tool.bin", 2000).empty());
  CHECK(android_cache_folder("", 10123).empty());
}

#ifdef __linux__
TEST_CASE("a process finds its own name") { CHECK(process_name().ends_with("wavefold-tests")); }

TEST_CASE("the cache is in the user's folder for caches, or nowhere without HOME") {
  const auto set = [](const char* name, const std::string& value) {
    value.empty() ? unsetenv(name) : setenv(name, value.c_str(), 1);
  };
  const auto folder_with = [&](const std::string& home, const std::string& caches) {
    set("HOME", home);
    set("XDG_CACHE_HOME", caches);
    return user_cache_folder();
  };
  const std::string home = test::environment("HOME");
  const std::string caches = test::environment("XDG_CACHE_HOME");
  CHECK(folder_with("/home/a", "/caches") == "/caches/wavefold");
  CHECK(folder_with("/home/a", "relative") == "/home/a/.cache/wavefold");
  CHECK(folder_with("", "").empty());
  folder_with(home, caches);
}
#endif

TEST_CASE("16 writers at once leave whole cache files and no others") {
  const test::temporary_folder folder;
  const disk_cache reading(folder.name(), sample_device(), unlogged);
  reading.save(news);
  std::atomic<int> complaints = 0;
  std::vector<std::thread> writers;
  for (u64 writer = 0; writer < 16; ++writer) {
    writers.emplace_back([&, writer] {
      const disk_cache cache(folder.name(), sample_device(), [&](const std::string&) { ++complaints; });
      for (u64 round = 0; round < 5; ++round) {
        cache.save({{}, {}, {{writer * 5 + round, true}}});
        cache.save_program("kernel", std::string(5000, static_cast<char>('a' + writer)));
      }
    });
  }
  for (std::thread& writer : writers) writer.join();
  CHECK(complaints == 0);
  CHECK((reading.load().rows == news.rows));
  CHECK(reading.load().verdicts.size() >= 3);
  CHECK(reading.load_program("kernel").size() == 5000);
  CHECK(folder.files().size() == 2);
}

TEST_CASE("the cache stays within its size and removes only its own files") {
  const test::temporary_folder folder;
  bench::save(folder.path / "program.bin", "mine");
  const disk_cache cache(folder.name(), sample_device(), unlogged, 100000);
  for (int kernel = 0; kernel < 100; ++kernel) cache.save_program(text(kernel), std::string(5000, 'b'));
  u64 total = 0;
  for (const auto& file : folder.files()) total += std::filesystem::file_size(file);
  CHECK(total <= 100000);
  CHECK(total > 50000);
  CHECK(cache.load_program("99").size() == 5000);
  CHECK(content_of(folder.path / "program.bin") == "mine");

  section many;
  for (u64 i = 0; i < disk_cache::most_verdicts + 2; ++i) many.verdicts.push_back({i, true});
  cache.save(many);
  CHECK(cache.load().verdicts.size() == disk_cache::most_verdicts);
  CHECK(cache.load().verdicts.front().kernels == 2);
}

}  // namespace
}  // namespace wavefold::detail::tuning::cache_test
