package dev.cleat;

/** What a texture gives past an edge. */
public enum AddressMode {
  // In the order of cleat/c/texture.h.

  /** The texel at the edge. */
  CLAMP,
  /** The texture again. It needs normalised coordinates. */
  WRAP,
  /** The texture again, reversed each time. It needs normalised coordinates. */
  MIRROR,
  /** The border colour, which is zero unless the sampler has another. */
  BORDER
}
