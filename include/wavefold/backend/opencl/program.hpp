// One built OpenCL kernel, and the arguments that it was last given.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "wavefold/backend/opencl/context.hpp"

namespace wavefold::detail::backend::opencl {

static_assert(emit::opencl_offset_unit == binding_alignment);

class built_kernel final : public program {
 public:
  built_kernel(std::shared_ptr<context> home, const ir::kernel& kernel, const std::string& binary)
      : program(kernel),
        workgroup_size(kernel.workgroup_size),
        home_(std::move(home)),
        cl_(home_->cl),
        entry_point_(kernel.entry_point()),
        bound_(kernel.buffers.size()),
        words_(emit::opencl_argument_words(kernel)) {
    home_->drivers.require_compiler();
    const device_capabilities& capabilities = home_->facts.capabilities;
    if (workgroup_size > capabilities.max_workgroup_size || u64{kernel.shared_words} * 4 > capabilities.shared_bytes) {
      refuse("its workgroup or its shared memory is too large");
    }
    // PoCL builds such a kernel, and it gives wrong answers.
    if (kernel.subgroup_size > workgroup_size) refuse("they are smaller than its subgroups");
    source_ = emit::opencl_c(kernel, home_->facts.dialect);
    options_ = options_for(kernel, home_->facts);
    is_from_binary = !binary.empty() && load(binary);
    if (!is_from_binary) compile();
    life_cycle::watch_for_exit();
    check_shape(kernel);
  }

  /// Another cl_kernel of the same program, which so keeps arguments of its own.
  explicit built_kernel(const std::shared_ptr<built_kernel>& model)
      : program({.body = {}, .buffers = model->uses, .name = model->name}),
        workgroup_size(model->workgroup_size),
        home_(model->home_),
        cl_(home_->cl),
        entry_point_(model->entry_point_),
        model_(model),
        bound_(model->bound_.size()),
        words_(model->words_.size()) {
    home_->require_driver();
    check(create_kernel(), "clCreateKernel");
  }

  /// PoCL compiles a second, generic kernel to answer this, and keeps a cache of its own.
  std::string binary() const override { return home_->facts.pocl ? std::string() : driver_binary(); }

  std::vector<artifact> artifacts() const override {
    std::vector<artifact> all{{"cl", source_}};
    if (std::string code = binary(); !code.empty()) {
      all.push_back(home_->facts.nvidia() ? artifact{"ptx", trimmed(code)} : artifact{"bin", code});
    }
    if (std::string messages = log(); !messages.empty()) all.push_back({"log", messages});
    return all;
  }

  /// Tells the driver of the arguments that have changed. The caller holds `context::enqueueing`.
  cl_kernel with_arguments(std::span<const binding> bindings, std::span<const u32> arguments) {
    std::size_t at = 0;
    const auto put = [&](u32 word) { words_stale_ = std::exchange(words_[at++], word) != word || words_stale_; };
    for (const u32 word : arguments) put(word);
    for (cl_uint slot = 0; slot < bindings.size(); ++slot) {
      put(static_cast<u32>(bindings[slot].offset / binding_alignment));
      const buffer& storage = buffer_of(bindings[slot].storage);
      if (bindings[slot].idle) {
        if (bound_[slot] != no_buffer) bind(slot, nullptr, no_buffer);
      } else if (storage.serial != bound_[slot]) {
        bind(slot, usable(slot, storage), storage.serial);
      }
    }
    if (words_stale_) set(static_cast<cl_uint>(bound_.size()), words_.size() * sizeof(u32), words_.data());
    words_stale_ = false;
    return kernel_.get();
  }

  /// A CPU's driver may compile a kernel as it is first launched, and PoCL again for its first large launch.
  void note_launch(std::size_t invocations) {
    if (model_) return model_->note_launch(invocations);
    bool& seen = launched_[invocations >= 65535 && home_->facts.pocl ? 1 : 0];
    if (!seen && home_->facts.info.kind == device_kind::cpu) home_->drivers.require_compiler();
    seen = true;
  }

  const std::size_t workgroup_size;

 private:
  /// The serial of a null argument. Each real one costs NVIDIA's driver 0.5 us at every launch.
  static constexpr u64 no_buffer = ~u64{0};

  void set(cl_uint index, std::size_t bytes, const void* argument) {
    check(cl_.clSetKernelArg(kernel_.get(), index, bytes, argument), "clSetKernelArg");
  }

  cl_mem usable(cl_uint slot, const buffer& storage) const {
    if (is_written(uses[slot]) ? !storage.writable : !storage.readable) {
      fail(errc::invalid_argument,
           "an input is CL_MEM_WRITE_ONLY, or an output is CL_MEM_READ_ONLY; create the buffer "
           "with CL_MEM_READ_WRITE");
    }
    return storage.native();
  }

  void bind(cl_uint slot, cl_mem handle, u64 serial) {
    bound_[slot] = 0;
    set(slot, sizeof(cl_mem), &handle);
    bound_[slot] = serial;
  }

  /// The optimiser of Intel's CPU runtime writes to freed memory once a kernel has 48 regions between barriers.
  static std::string options_for(const ir::kernel& kernel, const description& facts) {
    constexpr u32 most_barriers = 40;
    if (emit::limits_registers(kernel, facts.dialect))
      return text(facts.build_options, " -cl-nv-maxrregcount=", kernel.most_registers);
    u32 barriers = 0;
    for (const ir::instruction& i : kernel.body.code)
      barriers += i.op == ir::opcode::barrier ? 1 : i.op == ir::opcode::workgroup_reduce ? 2 : 0;
    return facts.build_options + (facts.intel_cpu() && barriers > most_barriers ? " -cl-opt-disable" : "");
  }

  cl_int build() { return cl_.clBuildProgram(program_.get(), 1, &home_->id, options_.c_str(), nullptr, nullptr); }

  cl_int create_kernel() {
    cl_int status = CL_SUCCESS;
    kernel_ = own(cl_.clCreateKernel((model_ ? model_->program_ : program_).get(), entry_point_.c_str(), &status),
                  cl_.clReleaseKernel);
    return status;
  }

  bool load(const std::string& binary) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    const std::size_t size = binary.size();
    cl_int status = CL_SUCCESS;
    program_ = own(cl_.clCreateProgramWithBinary(home_->handle.get(), 1, &home_->id, &size, &bytes, nullptr, &status),
                   cl_.clReleaseProgram);
    return status == CL_SUCCESS && build() == CL_SUCCESS && create_kernel() == CL_SUCCESS;
  }

  void compile() {
    const char* source = source_.c_str();
    cl_int status = CL_SUCCESS;
    program_ =
        own(cl_.clCreateProgramWithSource(home_->handle.get(), 1, &source, nullptr, &status), cl_.clReleaseProgram);
    check(status, "clCreateProgramWithSource");
    status = build();
    // Mali's compiler says that it is out of resources when it gives up on a kernel.
    bool is_refused = status == CL_BUILD_PROGRAM_FAILURE || status == CL_INVALID_BUILD_OPTIONS ||
                      status == CL_INVALID_BINARY || status == CL_OUT_OF_RESOURCES;
    if (status == CL_SUCCESS) {
      // Apple's finishes compiling here, and reports a refusal under several codes.
      status = create_kernel();
      is_refused = status != CL_SUCCESS && status != CL_OUT_OF_HOST_MEMORY;
    }
    if (is_refused) {
      fail(errc::build_failed, home_->facts.info.driver, " could not build a kernel (OpenCL error ", status, "):\n",
           log());
    }
    check(status, "clBuildProgram or clCreateKernel");
  }

  void check_shape(const ir::kernel& kernel) const {
    const description& facts = home_->facts;
    const auto ask = [&](cl_kernel_work_group_info what) {
      return query<std::size_t>("clGetKernelWorkGroupInfo", cl_.clGetKernelWorkGroupInfo, kernel_.get(), home_->id,
                                what);
    };
    // NVIDIA answers 256 for kernels that run at 1024; its compiler fits the registers to reqd_work_group_size.
    if (!facts.nvidia() && ask(CL_KERNEL_WORK_GROUP_SIZE) < workgroup_size) refuse("it needs too many registers");
    if (kernel.subgroup_size == 0 || facts.dialect.size_attribute) return;
    // Without the attribute a size is a wish, which holds if the compiler chose the hardware's usual width.
    const std::size_t width =
        facts.nvidia() ? facts.capabilities.subgroup_size : ask(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
    if (!facts.capabilities.pins_subgroup_size || width != kernel.subgroup_size)
      refuse("its subgroup size cannot be had");
  }

  [[noreturn]] void refuse(const char* reason) const {
    fail(errc::unsupported, home_->facts.info.name, " cannot run a kernel in workgroups of ", workgroup_size, ": ",
         reason);
  }

  /// A compiler that ran out of resources may have none.
  std::string log() const {
    const auto ask = [&](std::size_t room, void* to, std::size_t* size) {
      const cl_int status = cl_.clGetProgramBuildInfo(program_.get(), home_->id, CL_PROGRAM_BUILD_LOG, room, to, size);
      return status == CL_INVALID_PROGRAM ? CL_SUCCESS : status;
    };
    return trimmed(query_bytes("clGetProgramBuildInfo", ask));
  }

  /// A program has an entry for each device of its context, and an adopted context may have several.
  std::string driver_binary() const {
    const auto ask = [&](cl_program_info what, std::size_t bytes, void* answer) {
      check(cl_.clGetProgramInfo(program_.get(), what, bytes, answer, nullptr), "clGetProgramInfo");
    };
    cl_uint count = 0;
    ask(CL_PROGRAM_NUM_DEVICES, sizeof count, &count);
    std::vector<std::size_t> sizes(count);
    ask(CL_PROGRAM_BINARY_SIZES, count * sizeof(std::size_t), sizes.data());
    std::vector<char*> places(count);
    std::string code;
    // Only the device that it was built for has any.
    const auto found = std::max_element(sizes.begin(), sizes.end());
    if (found == sizes.end() || *found == 0) return code;
    code.resize(*found);
    places[static_cast<std::size_t>(found - sizes.begin())] = code.data();
    ask(CL_PROGRAM_BINARIES, count * sizeof(char*), places.data());
    return code;
  }

  std::shared_ptr<context> home_;
  const api& cl_;
  std::string entry_point_, source_;
  std::string options_;
  std::shared_ptr<built_kernel> model_;  ///< If set, it has the program.
  owned<cl_program> program_;
  owned<cl_kernel> kernel_;
  std::vector<u64> bound_;  ///< The serial of the buffer in each slot, or 0.
  std::vector<u32> words_;
  bool words_stale_ = true;
  bool launched_[2] = {};
};

}  // namespace wavefold::detail::backend::opencl
