/** Cleat beside other CUDA libraries for Java. */
@NullMarked
package dev.cleat.interop;

import org.jspecify.annotations.NullMarked;
