// Asks the driver what a device is, what it can do and which OpenCL C it speaks, without making a context.
#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "wavefold/backend/device.hpp"
#include "wavefold/backend/opencl/api.hpp"
#include "wavefold/backend/vendor.hpp"
#include "wavefold/emit/opencl_c.hpp"

namespace wavefold::detail::backend::opencl {

struct description {
  device_info info;
  device_capabilities capabilities;
  emit::opencl_dialect dialect;
  std::string language_option;  ///< Such as "-cl-std=CL3.0".
  std::string build_options;    ///< With that one.
  std::string compiler_version;
  bool usable = false;  ///< Available, little-endian, at least OpenCL 1.2, and with a compiler.
  bool pocl = false;
  bool places_buffers = false;    ///< It has cl_nv_create_buffer.
  bool fill_needs_event = false;  ///< Apple's clEnqueueFillBuffer breaks unless it returns an event.

  bool intel_cpu() const { return info.vendor == "intel" && info.kind == device_kind::cpu && !pocl; }
  bool nvidia() const { return dialect.subgroups == emit::opencl_dialect::subgroup_calls::ptx; }
};

inline bool mentions(std::string_view whole, std::string_view part) { return whole.find(part) != whole.npos; }

/// Apple's driver and mobile ones put a product number where the vendor's belongs.
inline std::string_view vendor_of(cl_uint vendor_id, std::string_view vendor_name) {
  if (mentions(vendor_name, "Apple")) return "apple";
  if (mentions(vendor_name, "QUALCOMM")) return "qualcomm";
  return vendor_name == "ARM" ? "arm" : backend::vendor_of(vendor_id);
}

/// AMD's drivers name a GPU by its code name or its instruction set, and Intel's by its product number.
inline std::string architecture_of(std::string_view vendor, std::string_view name) {
  using mark = std::pair<const char*, const char*>;
  static constexpr mark amd[] = {{"gfx7", "gcn2"},   {"Bonaire", "gcn2"}, {"Hawaii", "gcn2"},   {"Spectre", "gcn2"},
                                 {"Spooky", "gcn2"}, {"Kalindi", "gcn2"}, {"Mullins", "gcn2"},  {"gfx8", "gcn3"},
                                 {"Tonga", "gcn3"},  {"Fiji", "gcn3"},    {"Iceland", "gcn3"},  {"Carrizo", "gcn3"},
                                 {"Baffin", "gcn3"}, {"gfx1", "rdna"},    {"Ellesmere", "gcn3"}};
  static constexpr mark intel[] = {{"Gen9", "gen9"},         {"Graphics 51", "gen9"}, {"Graphics 52", "gen9"},
                                   {"Graphics 530", "gen9"}, {"Graphics 54", "gen9"}, {"Graphics 58", "gen9"},
                                   {"Graphics 6", "gen9"}};
  // Some have no product number, as in "Intel(R) UHD Graphics [0x9b41]".
  if (const std::size_t at = name.find("[0x"); at != name.npos) {
    u32 pci_device = 0;
    std::from_chars(name.data() + at + 3, name.data() + name.size(), pci_device, 16);
    return std::string(backend::architecture_of(vendor, pci_device));
  }
  // Intel's products with four digits are older than those with three.
  const std::size_t number = name.find_first_of("0123456789");
  const bool older =
      number != name.npos && std::min(name.find_first_not_of("0123456789", number), name.size()) == number + 4;
  std::span<const mark> marks;
  if (vendor == "amd") marks = amd;
  if (vendor == "intel" && !older) marks = intel;
  for (const auto& [part, architecture] : marks) {
    if (mentions(name, part)) return architecture;
  }
  return {};
}

class inquiry {
 public:
  inquiry(const api& cl, cl_device_id id)
      : cl_(cl),
        id_(id),
        extensions_(' ' + words(CL_DEVICE_EXTENSIONS) + ' '),
        version_(version_in(words(CL_DEVICE_VERSION))) {}

  description answers() const {
    description d;
    const std::string platform = platform_words(CL_PLATFORM_NAME);
    d.info = identity(platform);
    // Mali names its build only in the device's version, and Apple only in the platform's.
    d.compiler_version = words(CL_DEVICE_VERSION) + '\n' + platform_words(CL_PLATFORM_VERSION);
    d.usable = version_ >= 120 && number<cl_bool>(CL_DEVICE_AVAILABLE) != 0 &&
               number<cl_bool>(CL_DEVICE_COMPILER_AVAILABLE) != 0 && number<cl_bool>(CL_DEVICE_ENDIAN_LITTLE) != 0;
    d.pocl = d.dialect.volatile_shared = platform == "Portable Computing Language";
    d.places_buffers = has("cl_nv_create_buffer");
    d.fill_needs_event = platform == "Apple";
    d.capabilities = limits();
    d.capabilities.cuts_long_loops = cuts_long_loops(d.info.name);
    bound_work(d.info, d.capabilities);
    d.capabilities.has_few_registers = has_few_registers(d.info);
    // Inline PTX is outside the standard: other drivers for NVIDIA's cards do not take it.
    if (platform == "NVIDIA CUDA") {
      add_warps(d);
    } else {
      add_language(d);
    }
    d.build_options = d.language_option + (d.nvidia() ? " -w -cl-nv-verbose" : " -w");
    if ((number<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0) {
      d.build_options += " -cl-fp32-correctly-rounded-divide-sqrt";
    }
    return d;
  }

 private:
  using calls = emit::opencl_dialect::subgroup_calls;

  // The queries that OpenCL 1.2's header lacks.
  static constexpr cl_device_info language_versions = 0x1066;
  static constexpr cl_device_info preferred_multiple = 0x1067;
  static constexpr cl_device_info language_features = 0x106f;
  static constexpr cl_device_info nvidia_major = 0x4000;
  static constexpr cl_device_info nvidia_minor = 0x4001;
  static constexpr cl_device_info amd_wavefront_width = 0x4043;
  static constexpr cl_device_info intel_subgroup_sizes = 0x4108;

  struct name_version {
    cl_uint version;
    char name[64];
  };

  std::string bytes(cl_device_info what) const {
    return query_bytes("clGetDeviceInfo", cl_.clGetDeviceInfo, id_, what);
  }
  std::string words(cl_device_info what) const { return trimmed(bytes(what)); }
  std::string platform_words(cl_platform_info what) const {
    return trimmed(
        query_bytes("clGetPlatformInfo", cl_.clGetPlatformInfo, number<cl_platform_id>(CL_DEVICE_PLATFORM), what));
  }

  template <class T>
  std::vector<T> list(cl_device_info what) const {
    const std::string answer = bytes(what);
    std::vector<T> items(answer.size() / sizeof(T));
    if (!items.empty()) std::memcpy(items.data(), answer.data(), items.size() * sizeof(T));
    return items;
  }

  /// The first of them, or 0 if the driver does not know the question.
  template <class T>
  T number(cl_device_info what) const {
    std::string answer = bytes(what);
    answer.resize(sizeof(T));
    T first{};
    std::memcpy(&first, answer.data(), answer.size());
    return first;
  }

  bool has(const std::string& extension) const { return mentions(extensions_, ' ' + extension + ' '); }

  /// 120 for "OpenCL 1.2 ..." and for "OpenCL C 1.2 ...".
  static u32 version_in(std::string_view answer) {
    const std::size_t dot = answer.find('.');
    if (dot == 0 || dot == answer.npos || dot + 1 == answer.size()) return 0;
    return static_cast<u32>((answer[dot - 1] - '0') * 100 + (answer[dot + 1] - '0') * 10);
  }

  device_info identity(const std::string& platform) const {
    device_info info;
    info.name = words(CL_DEVICE_NAME);
    info.backend = "opencl";
    info.vendor = vendor_of(number<cl_uint>(CL_DEVICE_VENDOR_ID), words(CL_DEVICE_VENDOR));
    info.driver = platform + ' ' + words(CL_DRIVER_VERSION);
    info.memory_bytes = number<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE);
    const auto type = number<cl_device_type>(CL_DEVICE_TYPE);
    // A simulator claims to be of every type.
    if ((type & CL_DEVICE_TYPE_CPU) != 0) {
      info.kind = device_kind::cpu;
    } else if ((type & CL_DEVICE_TYPE_GPU) != 0) {
      const bool unified = number<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
      info.kind = unified ? device_kind::integrated_gpu : device_kind::discrete_gpu;
      info.architecture = architecture_of(info.vendor, info.name);
    }
    return info;
  }

  device_capabilities limits() const {
    device_capabilities c;
    c.compute_units = std::max<u32>(number<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS), 1);
    c.max_workgroup_size =
        static_cast<u32>(std::min<std::size_t>({number<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE),
                                                number<std::size_t>(CL_DEVICE_MAX_WORK_ITEM_SIZES), 1024}));
    c.max_groups = (u32{1} << 21) - 1;  // Keeps the global size within 31 bits.
    c.shared_bytes = static_cast<u32>(std::min<u64>(number<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE), 65536));
    c.max_buffers = 16;
    // A kernel is told its offsets in one word each, and indexes a binding's bytes with another.
    const u64 reach = std::min<u64>(binding_alignment << 32, ~std::size_t{0});
    c.max_allocation_bytes =
        round_down(std::min<u64>(number<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE), reach), binding_alignment);
    c.max_binding_bytes = std::min(c.max_allocation_bytes, u64{1} << 32);
    c.int64 = words(CL_DEVICE_PROFILE) == "FULL_PROFILE" || has("cles_khr_int64");
    c.float64 = c.int64 && has("cl_khr_fp64");
    c.converts_half_exactly = true;               // vload_half and vstore_half may not flush.
    c.full_range_math = c.full_range_exp = true;  // A double's quotient and root are rounded correctly.
    c.fuses_multiply_add = true;
    c.images = number<cl_bool>(CL_DEVICE_IMAGE_SUPPORT) != 0;
    return c;
  }

  void add_warps(description& d) const {
    d.language_option = "-cl-std=CL1.2";
    d.dialect.subgroups = calls::ptx;
    d.info.architecture = text("sm", number<cl_uint>(nvidia_major), number<cl_uint>(nvidia_minor));
    d.capabilities.subgroup_size = 32;
    d.capabilities.pins_subgroup_size = d.capabilities.subgroup_shuffle = d.capabilities.single_launch = true;
    d.capabilities.shared_bytes -= 64;  // The compiler takes a few bytes for itself.
  }

  void add_language(description& d) const {
    // From 3.0 on, the old query names only the newest language that is complete, which is commonly 1.2.
    u32 language = version_in(words(CL_DEVICE_OPENCL_C_VERSION)) >= 200 ? 200 : 120;
    std::string features;
    if (version_ >= 300) {
      for (const name_version& listed : list<name_version>(language_versions)) {
        language = std::max(language, (listed.version >> 22) * 100 + (listed.version >> 12 & 1023) * 10);
      }
      features = bytes(language_features);
    }
    const auto capabilities = [&](std::string feature) {
      return language >= 300 && mentions(features, feature += '\0');
    };
    d.language_option = text("-cl-std=CL", language / 100, '.', language / 10 % 10);
    d.capabilities.workgroup_reduce = language == 200 || capabilities("__opencl_c_work_group_collective_functions");
    d.capabilities.single_launch = d.dialect.device_atomics =
        language == 200 ||
        (capabilities("__opencl_c_atomic_order_acq_rel") && capabilities("__opencl_c_atomic_scope_device"));

    const bool khronos = capabilities("__opencl_c_subgroups") || (language >= 200 && has("cl_khr_subgroups"));
    const bool shuffles = khronos && (language >= 310 || has("cl_khr_subgroup_shuffle"));
    const bool intel = has("cl_intel_subgroups");
    if (!khronos && !intel) return;
    d.dialect.subgroups = shuffles || !intel ? calls::khronos : calls::intel;
    d.capabilities.subgroup_shuffle = shuffles || intel;
    d.capabilities.subgroup_reduce = true;
    d.capabilities.subgroup_reduce_64 = d.capabilities.int64;
    add_subgroup_size(d);
  }

  void add_subgroup_size(description& d) const {
    u32& size = d.capabilities.subgroup_size;
    if (has("cl_intel_required_subgroup_size")) {
      // The widest that fits one vector register of a CPU, or leaves a lane of Intel's GPUs enough registers.
      const u32 wanted = d.info.kind == device_kind::cpu ? 8 : 16;
      for (const std::size_t listed : list<std::size_t>(intel_subgroup_sizes)) {
        const bool closer = listed <= wanted ? listed > size || size > wanted : size == 0 || listed < size;
        if (closer) size = static_cast<u32>(listed);
      }
      d.dialect.size_attribute = size != 0;
    } else if (has("cl_amd_device_attribute_query")) {
      size = number<cl_uint>(amd_wavefront_width);
    }
    d.capabilities.pins_subgroup_size = size != 0;
    // Otherwise only a compiled kernel knows, and this is a hint.
    if (size == 0 && version_ >= 300) size = static_cast<u32>(number<std::size_t>(preferred_multiple));
    if (!std::has_single_bit(size)) size = 32;
  }

  const api& cl_;
  cl_device_id id_;
  std::string extensions_;
  u32 version_;
};

inline description describe(const api& cl, cl_device_id id) { return inquiry(cl, id).answers(); }

}  // namespace wavefold::detail::backend::opencl
