package dev.cleat;

import static com.google.common.base.Preconditions.checkArgument;

import dev.cleat.internal.Program;
import dev.cleat.internal.Source;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The template kernels of a compiled module. One that its source does not instantiate is compiled
 * when it is first asked for, into a further module that closes with the first.
 */
final class TemplateKernels {
  private final CudaContext context;
  private final Source source;
  private final List<Program> loaded = new ArrayList<>();
  private final CudaScope modules = new CudaScope();
  private final Map<String, Kernel> kernels = new HashMap<>();

  TemplateKernels(CudaContext context, Source source, Program original) {
    this.context = context;
    this.source = source;
    loaded.add(original);
  }

  synchronized Kernel find(CudaModule module, String name) {
    return kernels.computeIfAbsent(name, unknown -> instantiate(module, name));
  }

  void close() {
    modules.close();
  }

  private Kernel instantiate(CudaModule module, String name) {
    Program program;
    try {
      program = source.compile(name);
    } catch (CudaException e) {
      throw new IllegalArgumentException(
          "The module has no kernel \"" + name + "\". " + e.getMessage(), e);
    }
    try {
      // The source may have instantiated it under another spelling.
      return Kernel.find(module, module.handle(), program.symbol(), name);
    } catch (IllegalArgumentException notInstantiated) {
      List<String> shared =
          loaded.stream()
              .flatMap(other -> program.variablesSharedWith(other).stream())
              .distinct()
              .toList();
      checkArgument(
          shared.isEmpty(),
          "Kernel %s uses the variables %s, and compiled by itself would have copies of"
              + " them. Instantiate it in the source: template __global__ void %s(...);",
          name,
          shared,
          name);
      CudaModule further = modules.add(new CudaModule(context.load(program), null));
      loaded.add(program);
      return Kernel.find(module, further.handle(), program.symbol(), name);
    }
  }
}
