/** The binding and the machinery behind the API. Nothing here is for other programs to use. */
@NullMarked
package dev.cleat.internal;

import org.jspecify.annotations.NullMarked;
