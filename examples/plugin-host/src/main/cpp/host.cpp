// Usage: host FIRST.so SECOND.so
// Starts each plugin on a thread of its own, before that has OpenGL, and has it draw. Then it
// unloads the first, and has the second draw again. It knows nothing of CUDA.
#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <future>
#include <numeric>
#include <vector>

namespace {

constexpr int kSide = 32;
constexpr unsigned kEglExtensions = 0x3055, kEglDevicePlatform = 0x313F, kEglOpenGl = 0x30A2,
                   kTexture2d = 0x0DE1, kRgba8 = 0x8058, kRgba = 0x1908, kUnsignedByte = 0x1401;

constexpr std::array kOpenGl45 = {0x3098, 4, 0x30FB, 5, 0x3038};

void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "host: %s\n", what);
  std::_Exit(1);
}

/// Calls EGL or OpenGL by name, so that this builds without their headers.
template <typename Result = unsigned, typename... Arguments>
Result gl(const char* name, Arguments... arguments) {
  static void* const egl = dlopen("libEGL.so.1", RTLD_NOW);
  require(egl != nullptr, "libEGL.so.1 is missing");
  void* function = reinterpret_cast<void* (*)(const char*)>(dlsym(egl, "eglGetProcAddress"))(name);
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

/// NVIDIA's device, or for the simulator Mesa's software one.
void* open_display() {
  const char* driver = std::getenv("CLEAT_DRIVER");
  const bool simulated = driver != nullptr && std::strcmp(driver, "sim") == 0;
  const char* mark = simulated ? "EGL_MESA_device_software" : "EGL_NV_device_cuda";
  std::array<void*, 32> devices{};
  int count = 0;
  gl("eglQueryDevicesEXT", static_cast<int>(devices.size()), devices.data(), &count);
  for (int i = 0; i < count; ++i) {
    const char* extensions = gl<const char*>("eglQueryDeviceStringEXT", devices[i], kEglExtensions);
    if (extensions == nullptr || std::strstr(extensions, mark) == nullptr) continue;
    void* display = gl<void*>("eglGetPlatformDisplayEXT", kEglDevicePlatform, devices[i], nullptr);
    if (gl("eglInitialize", display, nullptr, nullptr) != 0) return display;
  }
  require(false, "EGL has no suitable device");
  return nullptr;
}

void draw_and_check(void* plugin, unsigned first) {
  static void* const display = open_display();
  gl("eglBindAPI", kEglOpenGl);
  void* context = gl<void*>("eglCreateContext", display, nullptr, nullptr, kOpenGl45.data());
  require(gl("eglMakeCurrent", display, nullptr, nullptr, context) != 0, "EGL made no context");
  unsigned texture = 0;
  gl<void>("glCreateTextures", kTexture2d, 1, &texture);
  gl<void>("glTextureStorage2D", texture, 1, kRgba8, kSide, kSide);
  const auto draw =
      reinterpret_cast<int (*)(unsigned, int, unsigned)>(dlsym(plugin, "plugin_draw"));
  require(draw(texture, kSide, first) == 0, "a plugin could not draw");

  std::vector<unsigned> texels(kSide * kSide);
  std::vector<unsigned> expected(texels.size());
  std::iota(expected.begin(), expected.end(), first);
  gl<void>("glGetTextureImage", texture, 0, kRgba, kUnsignedByte, 4 * kSide * kSide, texels.data());
  require(texels == expected, "OpenGL sees the wrong texels");
  gl("eglMakeCurrent", display, nullptr, nullptr, nullptr);
  gl("eglDestroyContext", display, context);
}

void* load_and_draw(const char* file, unsigned first) {
  void* plugin = dlopen(file, RTLD_NOW | RTLD_LOCAL);
  if (plugin == nullptr) require(false, dlerror());
  const auto start = reinterpret_cast<int (*)()>(dlsym(plugin, "plugin_start"));
  require(start != nullptr && start() == 0, "a plugin could not start");
  draw_and_check(plugin, first);
  return plugin;
}

}  // namespace

int main(int count, char** files) {
  require(count == 3, "usage: host FIRST.so SECOND.so");
  void* first = std::async(std::launch::async, load_and_draw, files[1], 1000).get();
  void* second = std::async(std::launch::async, load_and_draw, files[2], 2000).get();
  dlclose(first);
  require(dlopen(files[1], RTLD_NOW | RTLD_NOLOAD) == nullptr, "the first plugin is still loaded");
  std::async(std::launch::async, draw_and_check, second, 3000).get();
  std::puts("Both plugins drew, and the second went on alone.");
}
