package dev.cleat.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.lwjgl.opengl.GL45C.GL_DEPTH_COMPONENT24;
import static org.lwjgl.opengl.GL45C.GL_DYNAMIC_COPY;
import static org.lwjgl.opengl.GL45C.GL_FLOAT;
import static org.lwjgl.opengl.GL45C.GL_R16;
import static org.lwjgl.opengl.GL45C.GL_RED;
import static org.lwjgl.opengl.GL45C.GL_RGB8;
import static org.lwjgl.opengl.GL45C.GL_RGBA;
import static org.lwjgl.opengl.GL45C.GL_RGBA32F;
import static org.lwjgl.opengl.GL45C.GL_RGBA8;
import static org.lwjgl.opengl.GL45C.GL_RGBA8_SNORM;
import static org.lwjgl.opengl.GL45C.GL_TEXTURE_3D;
import static org.lwjgl.opengl.GL45C.GL_UNSIGNED_BYTE;
import static org.lwjgl.opengl.GL45C.GL_UNSIGNED_SHORT;
import static org.lwjgl.opengl.GL45C.glCreateBuffers;
import static org.lwjgl.opengl.GL45C.glCreateTextures;
import static org.lwjgl.opengl.GL45C.glDeleteBuffers;
import static org.lwjgl.opengl.GL45C.glGetError;
import static org.lwjgl.opengl.GL45C.glGetTextureImage;
import static org.lwjgl.opengl.GL45C.glNamedBufferData;
import static org.lwjgl.opengl.GL45C.glTextureStorage3D;
import static org.lwjgl.opengl.GL45C.glTextureSubImage2D;

import dev.cleat.Cleat;
import dev.cleat.CudaArray;
import dev.cleat.CudaBorrow;
import dev.cleat.CudaContext;
import dev.cleat.CudaDevice;
import dev.cleat.CudaModule;
import dev.cleat.CudaStream;
import dev.cleat.DeviceBuffer;
import dev.cleat.Dim3;
import dev.cleat.LaunchConfig;
import dev.cleat.LiveResource;
import dev.cleat.PinnedBuffer;
import dev.cleat.Sampler;
import dev.cleat.Surface;
import dev.cleat.TexelFormat;
import dev.cleat.Texture;
import dev.cleat.examples.host.HeadlessGl;
import dev.cleat.gl.CudaGl;
import dev.cleat.gl.GlBuffer;
import dev.cleat.gl.GlTexture;
import dev.cleat.testing.Kernels;
import java.io.Serializable;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Data that goes between CUDA and OpenGL, and is read back through OpenGL. */
class GlSharingTest {
  private interface Scenario extends Serializable {
    void run(Rig rig) throws Exception;
  }

  private static void run(Scenario scenario) throws Exception {
    OpenGl.child()
        .runQuietly(
            () -> {
              try (HeadlessGl gl = OpenGl.context();
                  Rig rig = new Rig()) {
                scenario.run(rig);
                assertThat(glGetError()).as("OpenGL's error").isZero();
              }
            });
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aKernelChangesABufferWhicheverOfCudaAndOpenGlStartedFirst(boolean cudaFirst)
      throws Exception {
    OpenGl.child()
        .runQuietly(
            () -> {
              Rig early = cudaFirst ? new Rig() : null;
              try (HeadlessGl gl = OpenGl.context();
                  Rig rig =
                      cudaFirst ? early : new Rig(CudaContext.builder(CudaGl.device().ordinal()))) {
                assertThat(CudaGl.device()).as("OpenGL's device").isEqualTo(CudaDevice.of(0));
                int name = OpenGl.buffer(1, 2, 3);
                GlBuffer shared = CudaGl.registerBuffer(rig.gpu, name);
                assertThat(Cleat.liveResources())
                    .extracting(LiveResource::kind)
                    .contains("GlBuffer");
                for (int frame = 1; frame <= 3; frame++) {
                  try (GlBuffer.Mapping mapped = shared.map(rig.stream)) {
                    rig.add(rig.stream, mapped.buffer(), mapped.buffer(), 10);
                  }
                  int added = 10 * frame;
                  assertThat(OpenGl.read(name, 3)).containsExactly(1 + added, 2 + added, 3 + added);
                }
              }
            });
  }

  @Test
  void texturesAreCopiedBothWays() throws Exception {
    run(
        rig -> {
          int[] pixels = new Random(1).ints(13 * 7).toArray();
          int flat = OpenGl.texture(GL_RGBA8, 13, 7);
          try (GlTexture.Mapping texture = CudaGl.registerTexture2D(rig.gpu, flat).map(rig.stream);
              DeviceBuffer source = rig.stream.upload(pixels)) {
            assertThat(
                    List.of(
                        texture.width(), texture.height(), texture.depth(), texture.texelSize()))
                .containsExactly(13, 7, 1, 4);
            assertThatIllegalArgumentException()
                .isThrownBy(() -> texture.copyFrom(source.slice(0, 8)))
                .withMessageContainingAll("8 bytes", "364");
            assertThatIllegalArgumentException()
                .isThrownBy(() -> texture.copyTo(source.slice(0, 8)));
            texture.copyFrom(source);
          }
          int[] seen = new int[pixels.length];
          glGetTextureImage(flat, 0, GL_RGBA, GL_UNSIGNED_BYTE, seen);
          assertThat(seen).isEqualTo(pixels);

          float[] colours = {0.5f, -1, 2, 3, 4, 5, 6, 7};
          int drawn = OpenGl.texture(GL_RGBA32F, 1, 2);
          GlTexture registered = CudaGl.registerTexture2D(rig.gpu, drawn);
          glTextureSubImage2D(drawn, 0, 0, 0, 1, 2, GL_RGBA, GL_FLOAT, colours);
          try (GlTexture.Mapping texture = registered.map(rig.stream);
              PinnedBuffer target = rig.gpu.allocatePinned(4 + texture.size())) {
            float[] copied = new float[colours.length];
            texture.copyTo(target.slice(4, texture.size()));
            target.get(4, copied);
            assertThat(copied).isEqualTo(colours);
          }

          int rgb = OpenGl.texture(GL_RGB8, 2, 2);
          try (GlTexture.Mapping texture = CudaGl.registerTexture2D(rig.gpu, rgb).map(rig.stream)) {
            assertThat(texture.texelSize()).isEqualTo(4);
          }
        });
  }

  @Test
  void aMappedTextureIsAnArrayForRegionsTexturesAndSurfaces() throws Exception {
    run(
        rig -> {
          CudaModule kernels = Kernels.loadSampling(rig.gpu);
          int name = OpenGl.texture(GL_RGBA8, 2, 2);
          GlTexture registered = CudaGl.registerTexture2D(rig.gpu, name);
          for (int frame = 0; frame < 3; frame++) {
            glTextureSubImage2D(
                name,
                0,
                0,
                0,
                2,
                2,
                GL_RGBA,
                GL_UNSIGNED_BYTE,
                new int[] {0, 0xFF0000FF, 0, frame});
            float[] colour = new float[4];
            Surface surface;
            try (GlTexture.Mapping mapping = registered.map(rig.stream);
                CudaStream other = rig.gpu.newStream();
                DeviceBuffer out = other.allocate(16)) {
              CudaArray array = mapping.array();
              assertThat(array.format()).isEqualTo(TexelFormat.UINT8.withChannels(4));
              Texture texture = array.texture(Sampler.nearest().normalizedValues());
              surface = array.surface();
              LaunchConfig one = LaunchConfig.of(1, 1);
              other.launch(kernels.kernel("sample_colour"), one, texture, 1.5f, 0.5f, out);
              other.launch(kernels.kernel("store_2d"), one, surface, 0, 1, 77);
              other.copy(new int[] {55}, array.region(0, 0, 0, Dim3.of(1)));
              other.copy(out, colour);
              array.close();
            }
            int[] seen = new int[4];
            glGetTextureImage(name, 0, GL_RGBA, GL_UNSIGNED_BYTE, seen);
            assertThat(colour).containsExactly(1, 0, 0, 1);
            assertThat(seen).containsExactly(55, 0xFF0000FF, 77, frame);
            assertThatIllegalStateException()
                .isThrownBy(
                    () ->
                        rig.stream.launch(
                            kernels.kernel("store_2d"), LaunchConfig.of(1, 1), surface, 0, 0, 1))
                .withMessageContaining("is closed");
          }
        });
  }

  @Test
  void aVolumeGoesIntoA3dTextureAndBack() throws Exception {
    run(
        rig -> {
          short[] voxels = new short[6 * 5 * 4];
          for (int i = 0; i < voxels.length; i++) {
            voxels[i] = (short) (257 * i);
          }
          int name = glCreateTextures(GL_TEXTURE_3D);
          glTextureStorage3D(name, 1, GL_R16, 6, 5, 4);
          GlTexture volume = CudaGl.registerTexture3D(rig.gpu, name);
          try (GlTexture.Mapping texture = volume.map(rig.stream)) {
            assertThat(
                    List.of(
                        texture.width(), texture.height(), texture.depth(), texture.texelSize()))
                .containsExactly(6, 5, 4, 2);
            try (DeviceBuffer source = rig.stream.upload(voxels)) {
              texture.copyFrom(source);
            }
          }
          short[] seen = new short[voxels.length];
          glGetTextureImage(name, 0, GL_RED, GL_UNSIGNED_SHORT, seen);
          assertThat(seen).isEqualTo(voxels);

          short[] copied = new short[voxels.length];
          GlTexture.Mapping texture = volume.map(rig.stream);
          try (DeviceBuffer target = rig.stream.allocate(texture.size())) {
            texture.copyTo(target);
            texture.close();
            rig.stream.copy(target, copied);
            assertThatIllegalStateException()
                .isThrownBy(() -> texture.copyTo(target))
                .withMessage("The array is closed.");
          }
          assertThat(copied).isEqualTo(voxels);
        });
  }

  @Test
  void openGlSeesWorkThatIsStillQueuedOnAnyStreamWhenTheScopeEnds() throws Exception {
    run(
        rig -> {
          int name = OpenGl.buffer(1, 1);
          GlBuffer shared = CudaGl.registerBuffer(rig.gpu, name);
          CudaStream slow = rig.gpu.newStream();
          for (boolean closeTheMappingStream : List.of(false, true)) {
            CudaStream mapping = rig.gpu.newStream();
            try (GlBuffer.Mapping mapped = shared.map(mapping);
                DeviceBuffer flags = slow.upload(new int[3])) {
              slow.launch(rig.module.kernel("stall"), LaunchConfig.of(1, 1), flags, 100_000_000L);
              rig.add(slow, mapped.buffer(), mapped.buffer(), 1);
              if (closeTheMappingStream) {
                mapping.close();
              }
            }
            assertThat(OpenGl.read(name, 2)).containsOnly(closeTheMappingStream ? 3 : 2);
          }
        });
  }

  @Test
  void theMappedMemoryCannotOutliveItsScope() throws Exception {
    run(
        rig -> {
          int name = OpenGl.buffer(5);
          GlBuffer shared = CudaGl.registerBuffer(rig.gpu, name);
          GlBuffer.Mapping mapped = shared.map(rig.stream);
          DeviceBuffer memory = mapped.buffer();
          assertThatIllegalStateException()
              .isThrownBy(() -> shared.map(rig.stream))
              .withMessageContaining("mapped already");
          assertThatIllegalStateException()
              .isThrownBy(() -> rig.stream.capture(() -> rig.stream.fillInts(memory, 0)))
              .withMessageContaining("cannot be captured");
          memory.close();
          rig.stream.fillInts(memory, 6);
          try (CudaBorrow raw = rig.stream.borrow(memory)) {
            assertThatIllegalStateException()
                .isThrownBy(mapped::close)
                .withMessageContaining("borrow");
          }

          try (GlBuffer.Mapping again = shared.map(rig.stream)) {
            mapped.close();
            assertThatIllegalStateException().isThrownBy(() -> rig.stream.fillInts(memory, 0));
            DeviceBuffer flags = rig.stream.upload(new int[3]);
            rig.stream.launch(
                rig.module.kernel("stall"), LaunchConfig.of(1, 1), flags, 100_000_000L);
            rig.add(rig.stream, again.buffer(), again.buffer(), 1);
            shared.close();
            assertThatIllegalStateException()
                .isThrownBy(() -> rig.stream.fillInts(again.buffer(), 0));
          }
          assertThat(OpenGl.read(name, 1)).containsExactly(7);
          assertThatIllegalStateException()
              .isThrownBy(() -> shared.map(rig.stream))
              .withMessageContaining("closed");
        });
  }

  @Test
  void anObjectThatCannotBeSharedIsRefusedWithTheReason() throws Exception {
    run(
        rig -> {
          assertThatIllegalArgumentException()
              .isThrownBy(() -> CudaGl.registerBuffer(rig.gpu, 999))
              .withMessage("The current context has no OpenGL buffer 999.");
          assertThatIllegalArgumentException()
              .isThrownBy(() -> CudaGl.registerBuffer(rig.gpu, glCreateBuffers()))
              .withMessageContaining("no storage");
          assertThatIllegalArgumentException()
              .isThrownBy(() -> CudaGl.registerTexture3D(rig.gpu, OpenGl.texture(GL_RGBA8, 2, 2)))
              .withMessageContaining("no OpenGL 3D texture");
          for (int format : List.of(GL_DEPTH_COMPONENT24, GL_RGBA8_SNORM)) {
            assertThatIllegalArgumentException()
                .isThrownBy(() -> CudaGl.registerTexture2D(rig.gpu, OpenGl.texture(format, 2, 2)))
                .withMessageContaining("colour formats");
          }

          int name = OpenGl.buffer(1);
          GlBuffer shared = CudaGl.registerBuffer(rig.gpu, name);
          try (CudaContext apart = CudaContext.builder(0).isolated().open()) {
            assertThatIllegalArgumentException().isThrownBy(() -> shared.map(apart.stream()));
          }
          assertThatIllegalStateException()
              .isThrownBy(() -> rig.stream.capture(() -> shared.map(rig.stream)))
              .withMessageContaining("captured");
          glNamedBufferData(name, 64, GL_DYNAMIC_COPY);
          assertThatIllegalStateException()
              .isThrownBy(() -> shared.map(rig.stream))
              .withMessageContaining("resized");
          glDeleteBuffers(name);
          assertThatIllegalStateException()
              .isThrownBy(() -> shared.map(rig.stream))
              .withMessageContaining("deleted");
          rig.assertWorks(rig.stream);
        });
  }
}
