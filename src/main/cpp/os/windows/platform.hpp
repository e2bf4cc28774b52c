#pragma once

#include <array>
#include <chrono>
#include <condition_variable>

namespace cleat::os {

/// conda-forge puts a toolkit under Library. CUDA 13 has its DLLs in bin/x64, and 12 in bin.
inline constexpr std::array kHeaderFolders{"include", "Library/include"};
inline constexpr std::array kArchiveFolders{"", "lib/x64", "lib", "Library/lib/x64", "Library/lib"};
inline constexpr std::array kLibraryFolders{"", "bin/x64", "bin", "Library/bin/x64", "Library/bin"};
inline constexpr const char* kJavaCppClassifier = "windows-x86_64";
inline constexpr const char* kCondaPlatform = "win-64";

inline constexpr const char* kDriverLibrary = "nvcuda.dll";
inline constexpr const char* kNvmlLibrary = "nvml.dll";
inline constexpr const char* kDeviceRuntimeArchive = "cudadevrt.lib";
inline constexpr std::array kRuntimeLibraries{"cudart64_13.dll", "cudart64_12.dll",
                                              "cudart64_110.dll"};

inline constexpr const char* kAdviceOnNoDevice =
    "Check that nvidia-smi lists one, and that Device Manager shows it without an error.";

inline constexpr const char* kCachesVariable = "LOCALAPPDATA";

/// No name of a file may have an asterisk.
inline constexpr const char* kImpossibleFolder = "C:/*cleat/";

/// Sleep() would wait for the next tick of the system's clock, up to 16 milliseconds.
void sleep_for(std::chrono::nanoseconds time) noexcept;
inline constexpr std::chrono::nanoseconds kOversleep = std::chrono::microseconds(600);

/// Windows itself takes a time-out as a length of time.
using ConditionVariable = std::condition_variable;

/// A slim reader/writer lock. MinGW's std::mutex has a constructor and a destructor.
class StaticMutex {
 public:
  void lock() noexcept;
  void unlock() noexcept;

 private:
  void* lock_ = nullptr;
};

/// True in what ExitProcess runs, such as the destructors of a DLL's static objects.
bool exit_has_ended_threads() noexcept;

/// True in DllMain, and in the constructors and destructors of a DLL's static objects.
bool holds_loader_lock() noexcept;

}  // namespace cleat::os
