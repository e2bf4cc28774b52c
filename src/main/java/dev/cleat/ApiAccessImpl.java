package dev.cleat;

import dev.cleat.internal.lifetime.ApiAccess;
import dev.cleat.internal.lifetime.Handle;
import dev.cleat.internal.lifetime.Region;

/** Opens this package's constructors and handles to {@link ApiAccess}. */
final class ApiAccessImpl extends ApiAccess {
  @Override
  public Handle queue(Object stream) {
    return ((CudaStream) stream).queue();
  }

  @Override
  public Object array(Region region) {
    return CudaArray.over(region);
  }

  @Override
  public Object deviceBuffer(Region region) {
    return new DeviceBuffer(region);
  }
}
