package dev.cleat.examples.host;

import static com.google.common.base.Preconditions.checkState;
import static org.lwjgl.egl.EGL10.EGL_NONE;
import static org.lwjgl.egl.EGL10.EGL_NO_CONTEXT;
import static org.lwjgl.egl.EGL10.EGL_NO_SURFACE;
import static org.lwjgl.egl.EGL10.eglDestroyContext;
import static org.lwjgl.egl.EGL10.eglGetError;
import static org.lwjgl.egl.EGL10.eglInitialize;
import static org.lwjgl.egl.EGL10.eglMakeCurrent;
import static org.lwjgl.egl.EGL12.eglBindAPI;
import static org.lwjgl.egl.EGL14.EGL_OPENGL_API;

import java.nio.IntBuffer;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.lwjgl.BufferUtils;
import org.lwjgl.PointerBuffer;
import org.lwjgl.egl.EGL;
import org.lwjgl.egl.EGL10;
import org.lwjgl.egl.EGL15;
import org.lwjgl.egl.EXTDeviceBase;
import org.lwjgl.egl.EXTPlatformBase;
import org.lwjgl.egl.EXTPlatformDevice;
import org.lwjgl.opengl.GL;
import org.lwjgl.system.Configuration;
import org.lwjgl.system.JNI;
import org.lwjgl.system.MemoryStack;
import org.lwjgl.system.MemoryUtil;
import org.lwjgl.system.linux.DynamicLinkLoader;

/** An OpenGL context that needs no window, through EGL. It is current until it is closed. */
public final class HeadlessGl implements AutoCloseable {
  static {
    // In a process that has LWJGL, NVIDIA's driver moves OpenGL to a thread of its own, and CUDA
    // then
    // finds no EGL context. A program that has a start script would set the variable there.
    long libc = DynamicLinkLoader.dlopen("libc.so.6", DynamicLinkLoader.RTLD_NOW);
    long setenv = DynamicLinkLoader.dlsym(libc, "setenv");
    try (MemoryStack stack = MemoryStack.stackPush()) {
      long name = MemoryUtil.memAddress(stack.ASCII("__GL_THREADED_OPTIMIZATIONS"));
      JNI.invokePPI(name, MemoryUtil.memAddress(stack.ASCII("0")), 1, setenv);
    }
    Configuration.OPENGL_CONTEXT_API.set("EGL");
  }

  /** What draws, by the extension that marks its EGL device. */
  public enum Renderer {
    NVIDIA("EGL_NV_device_cuda"),
    SOFTWARE("EGL_MESA_device_software");

    private final String extension;

    Renderer(String extension) {
      this.extension = extension;
    }

    /** The one that suits the driver that {@code CLEAT_DRIVER} selects. */
    public static Renderer forTheDriver() {
      return "sim".equals(System.getenv("CLEAT_DRIVER")) ? SOFTWARE : NVIDIA;
    }

    /** Whether this machine has it. */
    public boolean isPresent() {
      return device(this).isPresent();
    }
  }

  private final long display;
  private final long context;

  /** Makes a context, and makes it current. */
  public HeadlessGl(Renderer renderer) {
    long device =
        device(renderer)
            .orElseThrow(
                () -> new IllegalStateException("EGL has no device with " + renderer.extension));
    display =
        EXTPlatformBase.eglGetPlatformDisplayEXT(
            EXTPlatformDevice.EGL_PLATFORM_DEVICE_EXT, device, new int[] {EGL_NONE});
    check(eglInitialize(display, new int[1], new int[1]) && eglBindAPI(EGL_OPENGL_API));
    // LWJGL's own wrapper insists on a configuration, which a context without surfaces does not
    // need.
    long create = EGL.getCapabilities().eglCreateContext;
    int[] version = {
      EGL15.EGL_CONTEXT_MAJOR_VERSION, 4, EGL15.EGL_CONTEXT_MINOR_VERSION, 5, EGL_NONE
    };
    context = JNI.callPPPPP(display, MemoryUtil.NULL, EGL_NO_CONTEXT, version, create);
    check(context != EGL_NO_CONTEXT);
    makeCurrent();
  }

  /** Makes it this thread's context. No other thread may have it. */
  public void makeCurrent() {
    check(eglBindAPI(EGL_OPENGL_API));
    check(eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context));
    GL.createCapabilities();
  }

  /** Leaves this thread without a context. */
  public void release() {
    check(eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT));
    GL.setCapabilities(null);
  }

  @Override
  public void close() {
    release();
    check(eglDestroyContext(display, context));
  }

  private static OptionalLong device(Renderer renderer) {
    PointerBuffer devices = BufferUtils.createPointerBuffer(32);
    IntBuffer count = BufferUtils.createIntBuffer(1);
    EXTDeviceBase.eglQueryDevicesEXT(devices, count);
    return IntStream.range(0, count.get(0))
        .mapToLong(devices::get)
        .filter(
            device ->
                String.valueOf(EXTDeviceBase.eglQueryDeviceStringEXT(device, EGL10.EGL_EXTENSIONS))
                    .contains(renderer.extension))
        .findFirst();
  }

  private static void check(boolean succeeded) {
    checkState(succeeded, "EGL's error is %s.", eglGetError());
  }
}
