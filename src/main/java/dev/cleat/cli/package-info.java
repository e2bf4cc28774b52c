/** What {@code java -jar} runs. It is no part of the API. */
@NullMarked
package dev.cleat.cli;

import org.jspecify.annotations.NullMarked;
