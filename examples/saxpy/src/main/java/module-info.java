/** Leave this file out to use Cleat on the class path. */
@org.jspecify.annotations.NullMarked
module saxpy {
  requires dev.cleat;
}
