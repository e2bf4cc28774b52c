package dev.cleat.interop;

import static org.bytedeco.cuda.global.cudart.cudaEventCreate;
import static org.bytedeco.cuda.global.cudart.cudaEventDestroy;
import static org.bytedeco.cuda.global.cudart.cudaEventRecord;
import static org.bytedeco.cuda.global.cudart.cudaEventSynchronize;
import static org.bytedeco.cuda.global.cudart.cudaFree;
import static org.bytedeco.cuda.global.cudart.cudaFreeHost;
import static org.bytedeco.cuda.global.cudart.cudaGetDeviceProperties;
import static org.bytedeco.cuda.global.cudart.cudaGetErrorName;
import static org.bytedeco.cuda.global.cudart.cudaGetLastError;
import static org.bytedeco.cuda.global.cudart.cudaLaunchKernel;
import static org.bytedeco.cuda.global.cudart.cudaLibraryGetKernel;
import static org.bytedeco.cuda.global.cudart.cudaLibraryLoadData;
import static org.bytedeco.cuda.global.cudart.cudaLibraryUnload;
import static org.bytedeco.cuda.global.cudart.cudaMalloc;
import static org.bytedeco.cuda.global.cudart.cudaMallocHost;
import static org.bytedeco.cuda.global.cudart.cudaMemcpy;
import static org.bytedeco.cuda.global.cudart.cudaMemcpyAsync;
import static org.bytedeco.cuda.global.cudart.cudaMemcpyDeviceToHost;
import static org.bytedeco.cuda.global.cudart.cudaMemcpyHostToDevice;
import static org.bytedeco.cuda.global.cudart.cudaSetDevice;
import static org.bytedeco.cuda.global.cudart.cudaStreamCreate;
import static org.bytedeco.cuda.global.cudart.cudaStreamDestroy;

import java.util.Arrays;
import org.bytedeco.cuda.cudart.CUevent_st;
import org.bytedeco.cuda.cudart.CUkern_st;
import org.bytedeco.cuda.cudart.CUlib_st;
import org.bytedeco.cuda.cudart.CUstream_st;
import org.bytedeco.cuda.cudart.cudaDeviceProp;
import org.bytedeco.cuda.cudart.dim3;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.IntPointer;
import org.bytedeco.javacpp.LongPointer;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.PointerPointer;

/** A program that knows only the presets. It squares some numbers, and makes one mistake. */
final class PresetsProgram {
  static final String SQUARE =
      """
      .version 8.0
      .target sm_75
      .address_size 64
      .visible .entry square(.param .u64 cells) {
        .reg .b32 %r<3>;
        .reg .b64 %rd<3>;
        ld.param.u64 %rd0, [cells];
        mov.u32 %r0, %tid.x;
        mul.wide.u32 %rd1, %r0, 4;
        add.s64 %rd2, %rd0, %rd1;
        ld.u32 %r1, [%rd2];
        mul.lo.s32 %r2, %r1, %r1;
        st.u32 [%rd2], %r2;
        ret;
      }
      """;

  private PresetsProgram() {}

  static void check(int status) {
    if (status != 0) {
      throw new AssertionError(cudaGetErrorName(status).getString());
    }
  }

  public static void main(String[] args) {
    cudaDeviceProp properties = new cudaDeviceProp();
    check(cudaGetDeviceProperties(properties, 0));
    System.out.println("result: warps of " + properties.warpSize());

    CUlib_st library = new CUlib_st();
    CUkern_st kernel = new CUkern_st();
    IntPointer none = new IntPointer();
    PointerPointer<Pointer> noValues = new PointerPointer<>();
    check(
        cudaLibraryLoadData(
            library, new BytePointer(SQUARE), none, noValues, 0, none, noValues, 0));
    check(cudaLibraryGetKernel(kernel, library, "square"));

    int[] numbers = {1, -2, 3, 40};
    long bytes = (long) numbers.length * Integer.BYTES;
    Pointer cells = new Pointer();
    IntPointer pinned = new IntPointer();
    CUstream_st stream = new CUstream_st();
    CUevent_st done = new CUevent_st();
    check(cudaMalloc(cells, bytes));
    check(cudaMallocHost(pinned, bytes));
    check(cudaStreamCreate(stream));
    check(cudaEventCreate(done));
    check(cudaMemcpy(cells, new IntPointer(numbers), bytes, cudaMemcpyHostToDevice));
    LongPointer address = new LongPointer(new long[] {cells.address()});
    PointerPointer<Pointer> arguments = new PointerPointer<>(new Pointer[] {address});
    check(cudaLaunchKernel(kernel, new dim3(1, 1, 1), new dim3(4, 1, 1), arguments, 0, stream));
    check(cudaMemcpyAsync(pinned, cells, bytes, cudaMemcpyDeviceToHost, stream));
    check(cudaEventRecord(done, stream));
    check(cudaEventSynchronize(done));
    pinned.get(numbers);
    System.out.println("result: " + Arrays.toString(numbers));

    int mistake = cudaSetDevice(1000);
    System.out.println(
        "result: " + cudaGetErrorName(mistake).getString() + " " + cudaGetLastError());
    check(cudaEventDestroy(done));
    check(cudaStreamDestroy(stream));
    check(cudaFreeHost(pinned));
    check(cudaFree(cells));
    check(cudaLibraryUnload(library));
  }
}
