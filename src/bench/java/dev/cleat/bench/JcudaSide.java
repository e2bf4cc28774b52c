package dev.cleat.bench;

import static dev.cleat.bench.PresetsSide.check;
import static java.util.Objects.requireNonNull;

import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.util.Arrays;
import jcuda.Pointer;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUfunction;
import jcuda.driver.CUgraph;
import jcuda.driver.CUgraphExec;
import jcuda.driver.CUmodule;
import jcuda.driver.CUstream;
import jcuda.driver.CUstreamCaptureMode;
import jcuda.driver.CUstream_flags;
import jcuda.driver.JCudaDriver;
import org.jspecify.annotations.Nullable;

/**
 * JCuda's driver API, with every holder made once. It takes arrays only in the synchronous copies.
 * It cannot set a pool's release threshold, so it is given the pool that the presets have set up.
 */
final class JcudaSide implements Side {
  private static final CUfunction ADD = new CUfunction();

  static {
    PresetsSide.enter();
    CUmodule module = new CUmodule();
    check(JCudaDriver.cuModuleLoad(module, Side.file("kernel.ptx").toString()));
    check(JCudaDriver.cuModuleGetFunction(ADD, module, "add"));
  }

  private final CUstream stream = new CUstream();
  private final CUstream defaultStream = new CUstream();
  private final CUdeviceptr address = new CUdeviceptr();
  private final Pointer pinned = new Pointer();
  private final CUdeviceptr[] slots;
  private final boolean[] filled;
  private long pinnedSize;
  private @Nullable Pointer parameters;
  private @Nullable CUgraphExec graph;

  JcudaSide(int slots) {
    this.slots = new CUdeviceptr[slots];
    this.filled = new boolean[slots];
    Arrays.setAll(this.slots, slot -> new CUdeviceptr());
    PresetsSide.enter();
    check(JCudaDriver.cuStreamCreate(stream, CUstream_flags.CU_STREAM_NON_BLOCKING));
  }

  @Override
  public void takeThread() {
    PresetsSide.enter();
  }

  @Override
  public void allocateAndFree(int times) {
    for (int i = 0; i < times; i++) {
      check(JCudaDriver.cuMemAllocAsync(address, MIB, stream));
      check(JCudaDriver.cuMemFreeAsync(address, stream));
    }
  }

  @Override
  public void allocatePinnedAndFree() {
    check(JCudaDriver.cuMemAllocHost(pinned, MIB));
    check(JCudaDriver.cuMemFreeHost(pinned));
  }

  @Override
  public void allocate(int slot, long size) {
    check(JCudaDriver.cuMemAllocAsync(slots[slot], size, stream));
    filled[slot] = true;
  }

  @Override
  public void free(int slot) {
    if (filled[slot]) {
      check(JCudaDriver.cuMemFreeAsync(slots[slot], stream));
      filled[slot] = false;
    }
  }

  @Override
  public void launch(int times) {
    if (parameters == null) {
      parameters =
          Pointer.to(
              Pointer.to(slots[TOTAL]), Pointer.to(slots[STEP]), Pointer.to(new int[] {FACTOR}));
    }
    for (int i = 0; i < times; i++) {
      check(JCudaDriver.cuLaunchKernel(ADD, 1, 1, 1, 1, 1, 1, 0, stream, parameters, null));
    }
  }

  @Override
  public void capture(int launches) {
    CUgraph captured = new CUgraph();
    graph = new CUgraphExec();
    int relaxed = CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED;
    check(JCudaDriver.cuStreamBeginCapture(stream, relaxed));
    launch(launches);
    check(JCudaDriver.cuStreamEndCapture(stream, captured));
    check(JCudaDriver.cuGraphInstantiate(graph, captured, 0));
    check(JCudaDriver.cuGraphDestroy(captured));
  }

  @Override
  public void replay(int times) {
    for (int i = 0; i < times; i++) {
      check(JCudaDriver.cuGraphLaunch(requireNonNull(graph), stream));
    }
  }

  /** The driver's blocking copy returns once it has staged the last piece, before that arrives. */
  @Override
  public void upload(float[] from, int offset, int length, int slot) {
    Pointer source = Pointer.to(from).withByteOffset(4L * offset);
    check(JCudaDriver.cuMemcpyHtoD(slots[slot], source, 4L * length));
    check(JCudaDriver.cuStreamSynchronize(defaultStream));
  }

  @Override
  public void download(int slot, float[] to, int length) {
    check(JCudaDriver.cuMemcpyDtoH(Pointer.to(to), slots[slot], 4L * length));
  }

  @Override
  public void pin(float[] from, int offset, int length) {
    pinnedSize = 4L * length;
    check(JCudaDriver.cuMemAllocHost(pinned, pinnedSize));
    pinnedFloats().put(from, offset, length);
  }

  @Override
  public void readPinned(float[] to, int length) {
    pinnedFloats().get(to, 0, length);
  }

  private FloatBuffer pinnedFloats() {
    return pinned.getByteBuffer(0, pinnedSize).order(ByteOrder.nativeOrder()).asFloatBuffer();
  }

  @Override
  public void copyPinned(int slot, boolean upload) {
    check(
        upload
            ? JCudaDriver.cuMemcpyHtoDAsync(slots[slot], pinned, pinnedSize, stream)
            : JCudaDriver.cuMemcpyDtoHAsync(pinned, slots[slot], pinnedSize, stream));
    check(JCudaDriver.cuStreamSynchronize(stream));
  }

  /** The synchronous copies run on the default stream, which ours does not wait for. */
  @Override
  public void synchronize() {
    check(JCudaDriver.cuCtxSynchronize());
  }

  @Override
  public void close() {
    for (int slot = 0; slot < slots.length; slot++) {
      free(slot);
    }
    synchronize();
    if (graph != null) {
      check(JCudaDriver.cuGraphExecDestroy(graph));
    }
    if (pinnedSize != 0) {
      check(JCudaDriver.cuMemFreeHost(pinned));
    }
    check(JCudaDriver.cuStreamDestroy(stream));
    PresetsSide.trimPool();
  }
}
