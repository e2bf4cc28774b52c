// The OpenGL, EGL and VDPAU entries, declared here because their headers need those of each API.
#pragma once

#include <cuda_runtime_api.h>

struct EglPlane {
  unsigned width, height, depth, pitch, channels;
  cudaChannelFormatDesc format;
  unsigned reserved[4];
};

struct EglFrame {
  cudaPitchedPtr memory[3];  // or, in its first bytes, three arrays
  EglPlane planes[3];
  unsigned plane_count;
  int type;  // 0 for arrays, 1 for pitched memory
  int colour_format;
};

using EglConnection = void*;
using GraphicsResource = cudaGraphicsResource_t;

extern "C" {
cudaError_t cudaGLGetDevices(unsigned* count, int* devices, unsigned room, int which);
cudaError_t cudaGLSetGLDevice(int device);
cudaError_t cudaGraphicsGLRegisterBuffer(GraphicsResource*, unsigned buffer, unsigned flags);
cudaError_t cudaGraphicsGLRegisterImage(GraphicsResource*, unsigned image, unsigned target,
                                        unsigned flags);
cudaError_t cudaGLRegisterBufferObject(unsigned buffer);
cudaError_t cudaGLUnregisterBufferObject(unsigned buffer);
cudaError_t cudaGLSetBufferObjectMapFlags(unsigned buffer, unsigned flags);
cudaError_t cudaGLMapBufferObject(void** memory, unsigned buffer);
cudaError_t cudaGLUnmapBufferObject(unsigned buffer);
cudaError_t cudaGLMapBufferObjectAsync(void** memory, unsigned buffer, cudaStream_t);
cudaError_t cudaGLUnmapBufferObjectAsync(unsigned buffer, cudaStream_t);

cudaError_t cudaGraphicsEGLRegisterImage(GraphicsResource*, void* image, unsigned flags);
cudaError_t cudaGraphicsResourceGetMappedEglFrame(EglFrame*, GraphicsResource, unsigned index,
                                                  unsigned level);
cudaError_t cudaEventCreateFromEGLSync(cudaEvent_t*, void* sync, unsigned flags);
cudaError_t cudaEGLStreamConsumerConnect(EglConnection*, void* stream);
cudaError_t cudaEGLStreamConsumerConnectWithFlags(EglConnection*, void* stream, unsigned flags);
cudaError_t cudaEGLStreamConsumerDisconnect(EglConnection*);
cudaError_t cudaEGLStreamConsumerAcquireFrame(EglConnection*, GraphicsResource*, cudaStream_t*,
                                              unsigned timeout);
cudaError_t cudaEGLStreamConsumerReleaseFrame(EglConnection*, GraphicsResource, cudaStream_t*);
cudaError_t cudaEGLStreamProducerConnect(EglConnection*, void* stream, int width, int height);
cudaError_t cudaEGLStreamProducerDisconnect(EglConnection*);
cudaError_t cudaEGLStreamProducerPresentFrame(EglConnection*, EglFrame, cudaStream_t*);
cudaError_t cudaEGLStreamProducerReturnFrame(EglConnection*, EglFrame*, cudaStream_t*);

using VdpLookup = int(unsigned device, unsigned function, void** address);
cudaError_t cudaVDPAUGetDevice(int* device, unsigned vdp_device, VdpLookup*);
cudaError_t cudaVDPAUSetVDPAUDevice(int device, unsigned vdp_device, VdpLookup*);
cudaError_t cudaGraphicsVDPAURegisterVideoSurface(GraphicsResource*, unsigned surface,
                                                  unsigned flags);
cudaError_t cudaGraphicsVDPAURegisterOutputSurface(GraphicsResource*, unsigned surface,
                                                   unsigned flags);
}
