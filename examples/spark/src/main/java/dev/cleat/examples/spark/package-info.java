/** A Spark job whose tasks run on the GPUs that Spark gives them. */
@NullMarked
package dev.cleat.examples.spark;

import org.jspecify.annotations.NullMarked;
