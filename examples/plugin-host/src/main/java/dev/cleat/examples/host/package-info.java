/** A host that loads the volume renderer as two plugins, each of which draws into OpenGL. */
@NullMarked
package dev.cleat.examples.host;

import org.jspecify.annotations.NullMarked;
