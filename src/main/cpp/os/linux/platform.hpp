#pragma once

#include <array>
#include <chrono>
#include <mutex>
#include <thread>

#include "os/linux/condition_variable.hpp"

namespace cleat::os {

#if defined(__x86_64__)
/// Where a CUDA toolkit may keep its headers, its static libraries and its shared ones.
inline constexpr std::array kHeaderFolders{"include", "targets/x86_64-linux/include"};
inline constexpr std::array kArchiveFolders{"", "lib64", "lib", "targets/x86_64-linux/lib",
                                            "lib/x86_64-linux-gnu"};
/// What others call this platform.
inline constexpr const char* kJavaCppClassifier = "linux-x86_64";
inline constexpr const char* kCondaPlatform = "linux-64";
#elif defined(__aarch64__)
/// targets/aarch64-linux is Jetson's.
inline constexpr std::array kHeaderFolders{"include", "targets/sbsa-linux/include",
                                           "targets/aarch64-linux/include"};
inline constexpr std::array kArchiveFolders{"",
                                            "lib64",
                                            "lib",
                                            "targets/sbsa-linux/lib",
                                            "targets/aarch64-linux/lib",
                                            "lib/aarch64-linux-gnu"};
inline constexpr const char* kJavaCppClassifier = "linux-arm64";
inline constexpr const char* kCondaPlatform = "linux-aarch64";
#else
#error "Cleat is for x86-64 and aarch64."
#endif
inline constexpr std::array kLibraryFolders{"", "lib64", "lib"};

inline constexpr const char* kDriverLibrary = "libcuda.so.1";
inline constexpr const char* kNvmlLibrary = "libnvidia-ml.so.1";
inline constexpr const char* kDeviceRuntimeArchive = "libcudadevrt.a";
inline constexpr std::array kRuntimeLibraries{"libcudart.so.13", "libcudart.so.12",
                                              "libcudart.so.11.0"};

inline constexpr const char* kAdviceOnNoDevice =
    "Check that nvidia-smi lists one, and that this user may open /dev/nvidia*.";

inline constexpr const char* kCachesVariable = "XDG_CACHE_HOME";

/// A folder that cannot exist.
inline constexpr const char* kImpossibleFolder = "/proc/cleat/";

inline void sleep_for(std::chrono::nanoseconds time) noexcept { std::this_thread::sleep_for(time); }

/// How much longer a sleep takes than it was asked to.
inline constexpr std::chrono::nanoseconds kOversleep = std::chrono::microseconds(60);

/// A mutex that needs no constructor or destructor to run, for a constinit variable.
using StaticMutex = std::mutex;

/// Whether the system has ended all other threads for an exit, wherever they were. Linux never
/// does.
constexpr bool exit_has_ended_threads() noexcept { return false; }

/// Whether this thread holds a lock without which no thread can start or end. Linux has none.
constexpr bool holds_loader_lock() noexcept { return false; }

}  // namespace cleat::os
