/** Streams a CT volume to a GPU, ray-casts it there, and writes the picture. */
@NullMarked
package dev.cleat.examples.volume;

import org.jspecify.annotations.NullMarked;
