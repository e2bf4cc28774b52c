#pragma once

#include <string>
#include <vector>

/// Kernels by their names in the source.
namespace cleat::work {

/// "void ns::scale<float>(float*, int)" for its symbol. A name that is not mangled stays as it is.
std::string readable_name(const std::string& symbol);

/// The symbols that a name such as "ns::scale<float>" stands for. It may have a list of parameters,
/// and its spaces do not matter.
std::vector<std::string> symbols_named(const std::string& name,
                                       const std::vector<std::string>& symbols);

}  // namespace cleat::work
