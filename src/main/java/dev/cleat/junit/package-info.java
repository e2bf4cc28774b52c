/** Help for testing GPU code: a JUnit 5 extension, and the simulator's controls. */
@NullMarked
package dev.cleat.junit;

import org.jspecify.annotations.NullMarked;
