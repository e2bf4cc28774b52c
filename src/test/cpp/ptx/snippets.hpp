#pragma once

#include <cuda.h>
#include <gmock/gmock.h>

#include <functional>

#include "host_device.hpp"

namespace cleat::sim::ptx {

/// One line, so that the lines of what follows are easy to count.
inline const std::string kHead = ".version 8.0 .target sm_90 .address_size 64\n";

/// A kernel whose body starts on the line after its head. %out holds its parameter, %me its
/// thread's x, and %cell the address of the 32-bit word that belongs to that thread.
inline std::string kernel(const std::string& body, const std::string& name = "k") {
  return ".visible .entry " + name +
         "(.param .u64 out) { .reg .pred %p<4>; .reg .b32 %r<8>, %me; .reg .b64 %d<4>, %out, %cell;"
         "ld.param.u64 %out, [out]; mov.u32 %me, %tid.x; mad.wide.u32 %cell, %me, 4, %out;\n" +
         body + "\n}\n";
}

inline std::shared_ptr<const Program> program_of(const std::string& text) {
  return Program::load((kHead + text).c_str(), CUDA_VERSION);
}

/// Runs kernel k in one block, and returns a word for each thread.
inline std::vector<unsigned> words_from(const std::string& text, unsigned threads = 1) {
  HostDevice device(program_of(text));
  auto* out = device.allocate<unsigned>(threads);
  device.run("k", {.block = {threads, 1, 1}}, out);
  return {out, out + threads};
}

inline void expect_failure(int status, std::initializer_list<std::string> phrases,
                           const std::function<void()>& action) {
  try {
    action();
    ADD_FAILURE() << "nothing failed, where \"" << *phrases.begin() << "\" was expected";
  } catch (const Failure& failure) {
    EXPECT_EQ(failure.status, status) << failure.what();
    for (const std::string& phrase : phrases)
      EXPECT_THAT(failure.what(), testing::HasSubstr(phrase));
  }
}

}  // namespace cleat::sim::ptx
