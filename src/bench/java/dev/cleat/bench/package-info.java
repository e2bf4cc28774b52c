/** Measures Cleat beside the JavaCPP presets, JCuda and plain C++. See docs/performance.md. */
@NullMarked
package dev.cleat.bench;

import org.jspecify.annotations.NullMarked;
