// OpenGL and EGL on a headless display, where the host has NVIDIA's EGL, and the refusals of all
// the graphics entries without one.
#include "graphics.hpp"

#include <dlfcn.h>

#include "fixtures.hpp"

namespace {

constexpr unsigned kGlArrayBuffer = 0x8892, kGlDynamicDraw = 0x88E8, kGlTexture2d = 0x0DE1,
                   kGlRgba8 = 0x8058, kEglDevicePlatform = 0x313F, kEglOpenGl = 0x30A2;
constexpr int kEglNone = 0x3038, kEglFifoLength = 0x31FC, kEglCudaDevice = 0x323A;
constexpr int kAllGlDevices = 1, kArgb = 6;

// Calls a function of EGL or OpenGL. Without the library or the function, the result is zero.
template <class Result = unsigned, class... Arguments>
Result gl(const char* name, Arguments... arguments) {
  static void* library = dlopen("libEGL.so.1", RTLD_NOW);
  if (library == nullptr) return {};
  void* function =
      reinterpret_cast<void* (*)(const char*)>(dlsym(library, "eglGetProcAddress"))(name);
  if (function == nullptr) return {};
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

void* open_display() {
  void* devices[16] = {};
  int count = 0;
  gl("eglQueryDevicesEXT", 16, devices, &count);
  for (int i = 0; i < count; ++i) {
    long ordinal = -1;
    if (gl("eglQueryDeviceAttribEXT", devices[i], kEglCudaDevice, &ordinal) == 0 || ordinal != 0)
      continue;
    void* display = gl<void*>("eglGetPlatformDisplayEXT", kEglDevicePlatform, devices[i], nullptr);
    if (gl("eglInitialize", display, nullptr, nullptr) != 0) return display;
  }
  return nullptr;
}

bool open_gl_context(void* display) {
  if (display == nullptr) return false;
  gl("eglBindAPI", kEglOpenGl);
  void* context = gl<void*>("eglCreateContext", display, nullptr, nullptr, nullptr);
  return context != nullptr && gl("eglMakeCurrent", display, nullptr, nullptr, context) != 0;
}

unsigned new_gl_buffer() {
  unsigned buffer = 0;
  gl("glGenBuffers", 1, &buffer);
  gl("glBindBuffer", kGlArrayBuffer, buffer);
  gl("glBufferData", kGlArrayBuffer, 256L, host_bytes(256, 1), kGlDynamicDraw);
  return buffer;
}

void show_frame(const EglFrame& frame) {
  const EglPlane& plane = frame.planes[0];
  print(DIFFERENTIAL_SITE("frame"), "",
        "%u planes, type %d, colours %d, %u by %u by %u, pitch %u, %u channels", frame.plane_count,
        frame.type, frame.colour_format, plane.width, plane.height, plane.depth, plane.pitch,
        plane.channels);
  SHOW(plane.format);
  if (frame.type == 1)
    SHOW(cudaExtent{frame.memory[0].pitch, frame.memory[0].xsize, frame.memory[0].ysize});
}

void exercise_gl_buffers(cudaStream_t stream) {
  GraphicsResource resource = nullptr;
  void* memory = nullptr;
  std::size_t size = 0;
  cudaArray_t array = nullptr;
  int first = 0;
  OK(cudaGraphicsGLRegisterBuffer, &resource, new_gl_buffer(), cudaGraphicsRegisterFlagsNone);
  TRY(cudaGraphicsResourceGetMappedPointer, &memory, &size, resource);
  TRY(cudaGraphicsUnmapResources, 1, &resource, stream);
  TRY(cudaGraphicsResourceSetMapFlags, resource, kBadFlags);
  OK(cudaGraphicsResourceSetMapFlags, resource, cudaGraphicsMapFlagsNone);
  OK(cudaGraphicsMapResources, 1, &resource, stream);
  TRY(cudaGraphicsMapResources, 1, &resource, stream);
  OK(cudaGraphicsResourceGetMappedPointer, &memory, &size, resource);
  EXPECT(size == 256 && same_bytes(memory, host_bytes(256, 1), 256));
  TRY(cudaGraphicsSubResourceGetMappedArray, &array, resource, 0, 0);
  OK(cudaMemsetAsync, memory, 6, 4, stream);
  OK(cudaGraphicsUnmapResources, 1, &resource, stream);
  gl("glGetBufferSubData", kGlArrayBuffer, 0L, 4L, &first);
  EXPECT(first == 0x06060606);
  OK(cudaGraphicsUnregisterResource, resource);
  TRY(cudaGraphicsGLRegisterBuffer, &resource, 12345, 0);

  const unsigned buffer = new_gl_buffer();
  OK(cudaGLRegisterBufferObject, buffer);
  OK(cudaGLSetBufferObjectMapFlags, buffer, 0);
  OK(cudaGLMapBufferObject, &memory, buffer);
  EXPECT(same_bytes(memory, host_bytes(256, 1), 256));
  OK(cudaGLUnmapBufferObject, buffer);
  OK(cudaGLMapBufferObjectAsync, &memory, buffer, stream);
  OK(cudaGLUnmapBufferObjectAsync, buffer, stream);
  OK(cudaGLUnregisterBufferObject, buffer);
}

void exercise_gl_images() {
  unsigned texture = 0;
  gl("glGenTextures", 1, &texture);
  gl("glBindTexture", kGlTexture2d, texture);
  gl("glTexStorage2D", kGlTexture2d, 2, kGlRgba8, 16, 8);
  GraphicsResource resource = nullptr;
  cudaArray_t array = nullptr;
  cudaMipmappedArray_t mipmap = nullptr;
  cudaExtent extent{};
  EglFrame frame{};
  TRY(cudaGraphicsGLRegisterImage, &resource, texture, kGlArrayBuffer, 0);
  OK(cudaGraphicsGLRegisterImage, &resource, texture, kGlTexture2d, 0);
  OK(cudaGraphicsMapResources, 1, &resource, nullptr);
  OK(cudaGraphicsSubResourceGetMappedArray, &array, resource, 0, 1);
  OK(cudaArrayGetInfo, nullptr, &extent, nullptr, array);
  EXPECT(extent.width == 8 && extent.height == 4);
  OK(cudaGraphicsResourceGetMappedMipmappedArray, &mipmap, resource);
  TRY(cudaGraphicsSubResourceGetMappedArray, &array, resource, 0, 9);
  TRY(cudaGraphicsResourceGetMappedEglFrame, &frame, resource, 0, 0);
  if (succeeded()) show_frame(frame);
  OK(cudaGraphicsUnmapResources, 1, &resource, nullptr);
  OK(cudaGraphicsUnregisterResource, resource);
}

void pass_frames(void* display, bool with_flags) {
  const int settings[] = {kEglFifoLength, 2, kEglNone};
  void* egl_stream = gl<void*>("eglCreateStreamKHR", display, settings);
  SHOW(egl_stream != nullptr);
  EglConnection consumer = nullptr, producer = nullptr;
  cudaStream_t stream = new_stream();
  if (with_flags) {
    TRY(cudaEGLStreamConsumerConnectWithFlags, &consumer, egl_stream, 1);
  } else {
    TRY(cudaEGLStreamConsumerConnect, &consumer, egl_stream);
  }
  if (!succeeded()) return;
  TRY(cudaEGLStreamProducerConnect, &producer, egl_stream, 128, 16);
  if (!succeeded()) return;
  EglFrame got{};
  GraphicsResource resource = nullptr;
  // The consumer keeps its latest frame, so only a second one lets the first go back.
  for (int round = 0; round < 2; ++round) {
    char* pixels = device_bytes(512 * 16, 2 + round);
    const EglFrame sent{{{pixels, 512, 512, 16}}, {{128, 16, 1, 512, 4, kByte4}}, 1, 1, kArgb};
    TRY(cudaEGLStreamProducerPresentFrame, &producer, sent, &stream);
    TRY(cudaEGLStreamConsumerAcquireFrame, &consumer, &resource, &stream, 100000);
    if (!succeeded()) break;
    OK(cudaGraphicsResourceGetMappedEglFrame, &got, resource, 0, 0);
    show_frame(got);
    if (got.type == 1) EXPECT(same_bytes(got.memory[0].ptr, pixels, 512));
    OK(cudaEGLStreamConsumerReleaseFrame, &consumer, resource, &stream);
  }
  OK(cudaDeviceSynchronize);
  got = {};
  TRY(cudaEGLStreamProducerReturnFrame, &producer, &got, &stream);
  if (succeeded()) show_frame(got);
  TRY(cudaEGLStreamProducerDisconnect, &producer);
  TRY(cudaEGLStreamConsumerDisconnect, &consumer);
}

}  // namespace

CASE(opengl_and_egl, kGpuOnly) {
  void* display = open_display();
  const bool has_opengl = open_gl_context(display);
  SHOW(has_opengl);
  if (!has_opengl) return;
  unsigned count = 0;
  int device = -1;
  OK(cudaGLGetDevices, &count, &device, 1, kAllGlDevices);
  EXPECT(count == 1 && device == 0);
  TRY(cudaGLGetDevices, &count, &device, 1, 999);
  OK(cudaGLSetGLDevice, 0);
  exercise_gl_buffers(new_stream());
  exercise_gl_images();
  pass_frames(display, false);
  pass_frames(display, true);
}

CASE(graphics_refusals, kGpuOnly) {
  GraphicsResource resource = nullptr;
  void* memory = nullptr;
  std::size_t size = 0;
  unsigned count = 0;
  int device = -1;
  cudaArray_t array = nullptr;
  cudaMipmappedArray_t mipmap = nullptr;
  OK(cudaSetDevice, 0);
  TRY(cudaGLGetDevices, &count, &device, 1, kAllGlDevices);
  TRY(cudaGraphicsGLRegisterBuffer, &resource, 1, 0);
  TRY(cudaGraphicsGLRegisterImage, &resource, 1, kGlTexture2d, 0);
  TRY(cudaGLRegisterBufferObject, 1);
  TRY(cudaGLSetBufferObjectMapFlags, 1, 0);
  TRY(cudaGLMapBufferObject, &memory, 1);
  TRY(cudaGLMapBufferObjectAsync, &memory, 1, nullptr);
  TRY(cudaGLUnmapBufferObject, 1);
  TRY(cudaGLUnmapBufferObjectAsync, 1, nullptr);
  TRY(cudaGLUnregisterBufferObject, 1);
  TRY(cudaGraphicsMapResources, 0, nullptr, nullptr);
  TRY(cudaGraphicsMapResources, 1, &resource, nullptr);
  TRY(cudaGraphicsUnmapResources, 1, &resource, nullptr);
  TRY(cudaGraphicsResourceSetMapFlags, nullptr, 0);
  TRY(cudaGraphicsResourceGetMappedPointer, &memory, &size, nullptr);
  TRY(cudaGraphicsSubResourceGetMappedArray, &array, nullptr, 0, 0);
  TRY(cudaGraphicsResourceGetMappedMipmappedArray, &mipmap, nullptr);
  TRY(cudaGraphicsUnregisterResource, nullptr);

  EglConnection connection = nullptr;
  EglFrame frame{{}, {{16, 16, 1, 64, 4, kByte4}}, 1, 1, kArgb};
  cudaEvent_t event = nullptr;
  TRY(cudaGraphicsEGLRegisterImage, &resource, nullptr, 0);
  TRY(cudaGraphicsResourceGetMappedEglFrame, &frame, nullptr, 0, 0);
  TRY(cudaEventCreateFromEGLSync, &event, nullptr, 0);
  TRY(cudaEGLStreamConsumerConnect, nullptr, nullptr);
  TRY(cudaEGLStreamConsumerConnectWithFlags, nullptr, nullptr, 0);
  TRY(cudaEGLStreamProducerConnect, nullptr, nullptr, 16, 16);
  TRY(cudaEGLStreamConsumerAcquireFrame, &connection, &resource, nullptr, 0);
  TRY(cudaEGLStreamConsumerReleaseFrame, &connection, nullptr, nullptr);
  TRY(cudaEGLStreamProducerPresentFrame, &connection, frame, nullptr);
  TRY(cudaEGLStreamProducerReturnFrame, &connection, &frame, nullptr);
  TRY(cudaEGLStreamConsumerDisconnect, &connection);
  TRY(cudaEGLStreamProducerDisconnect, &connection);

  VdpLookup* const finds_nothing = [](unsigned, unsigned, void**) { return 1; };
  TRY(cudaGraphicsVDPAURegisterVideoSurface, &resource, 1, 0);
  TRY(cudaGraphicsVDPAURegisterOutputSurface, &resource, 1, 0);
  TRY(cudaVDPAUGetDevice, &device, 1, finds_nothing);
  TRY(cudaVDPAUSetVDPAUDevice, kNoDevice, 1, finds_nothing);
  TRY(cudaVDPAUSetVDPAUDevice, 0, 1, finds_nothing);
  TRY(cudaGLSetGLDevice, kNoDevice);
  TRY(cudaGLSetGLDevice, 0);
  TRY(cudaMalloc, &memory, 16);
}

// Without a current GL context, NVIDIA's runtime fails this call and the next, with
// cudaErrorDevicesUnavailable.
CASE(gl_device_before_gl, kGpuOnly) {
  void* memory = nullptr;
  TRY(cudaGLSetGLDevice, 0);
  TRY(cudaMalloc, &memory, 16);
}
