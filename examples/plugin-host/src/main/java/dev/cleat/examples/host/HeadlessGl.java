package dev.cleat.examples.host;

import static com.google.common.base.Preconditions.checkState;
import static org.lwjgl.system.MemoryUtil.NULL;
import static org.lwjgl.system.MemoryUtil.memASCIISafe;
import static org.lwjgl.system.MemoryUtil.memAddress;

import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.lwjgl.BufferUtils;
import org.lwjgl.PointerBuffer;
import org.lwjgl.opengl.GL;
import org.lwjgl.system.Configuration;
import org.lwjgl.system.FunctionProvider;
import org.lwjgl.system.JNI;
import org.lwjgl.system.linux.DynamicLinkLoader;

/**
 * An OpenGL 4.5 context that needs no window, through EGL. It is current until it is closed.
 *
 * <p>It calls EGL by name. With NVIDIA's driver 580, initialising LWJGL's own class for EGL ahead
 * of the display leaves contexts that CUDA refuses, and a process that can crash at exit.
 */
public final class HeadlessGl implements AutoCloseable {
  private static final int EGL_NONE = 0x3038;
  private static final int EGL_EXTENSIONS = 0x3055;
  private static final int EGL_CONTEXT_MAJOR_VERSION = 0x3098;
  private static final int EGL_OPENGL_API = 0x30A2;
  private static final int EGL_CONTEXT_MINOR_VERSION = 0x30FB;
  private static final int EGL_PLATFORM_DEVICE = 0x313F;

  private static final FunctionProvider FUNCTIONS = openEgl();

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
      return device().isPresent();
    }

    private OptionalLong device() {
      PointerBuffer devices = BufferUtils.createPointerBuffer(32);
      IntBuffer count = BufferUtils.createIntBuffer(1);
      JNI.callPPI(devices.capacity(), devices.address(), memAddress(count), egl("QueryDevicesEXT"));
      return IntStream.range(0, count.get(0))
          .mapToLong(devices::get)
          .filter(this::marks)
          .findFirst();
    }

    private boolean marks(long device) {
      String extensions =
          memASCIISafe(JNI.callPP(device, EGL_EXTENSIONS, egl("QueryDeviceStringEXT")));
      return extensions != null && extensions.contains(extension);
    }
  }

  private final long display;
  private final long context;

  /** Makes a context, and makes it current. */
  public HeadlessGl(Renderer renderer) {
    OptionalLong device = renderer.device();
    checkState(device.isPresent(), "EGL has no device with %s.", renderer.extension);
    display =
        JNI.callPPP(EGL_PLATFORM_DEVICE, device.getAsLong(), NULL, egl("GetPlatformDisplayEXT"));
    check(JNI.callPPPI(display, NULL, NULL, egl("Initialize")));
    check(JNI.callI(EGL_OPENGL_API, egl("BindAPI")));
    int[] version = {EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 5, EGL_NONE};
    context = JNI.callPPPPP(display, NULL, NULL, version, egl("CreateContext"));
    check(context);
    makeCurrent();
  }

  /** Makes it this thread's context. No other thread may have it. */
  public void makeCurrent() {
    check(JNI.callI(EGL_OPENGL_API, egl("BindAPI")));
    check(JNI.callPPPPI(display, NULL, NULL, context, egl("MakeCurrent")));
    GL.createCapabilities();
  }

  /** Leaves this thread without a context. */
  public void release() {
    check(JNI.callPPPPI(display, NULL, NULL, NULL, egl("MakeCurrent")));
    GL.setCapabilities(null);
  }

  @Override
  public void close() {
    release();
    check(JNI.callPPI(display, context, egl("DestroyContext")));
  }

  private static FunctionProvider openEgl() {
    long library = DynamicLinkLoader.dlopen("libEGL.so.1", DynamicLinkLoader.RTLD_NOW);
    checkState(library != NULL, "libEGL.so.1 is missing.");
    long find = DynamicLinkLoader.dlsym(library, "eglGetProcAddress");
    FunctionProvider functions = (ByteBuffer name) -> JNI.callPP(memAddress(name), find);
    Configuration.OPENGL_EXPLICIT_INIT.set(true);
    GL.create(functions);
    return functions;
  }

  private static long egl(String function) {
    return FUNCTIONS.getFunctionAddress("egl" + function);
  }

  private static void check(long result) {
    checkState(result != 0, "EGL's error is %s.", JNI.callI(egl("GetError")));
  }
}
