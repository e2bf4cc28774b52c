#include "work/kernel_names.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <memory>

namespace cleat::work {
namespace {

std::string bare(std::string name) {
  // Only a template's symbol says what it returns.
  if (name.starts_with("void ")) name.erase(0, 5);
  if (name.starts_with("::")) name.erase(0, 2);
  std::erase(name, ' ');
  return name;
}

}  // namespace

std::string readable_name(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
  return text ? text.get() : symbol;
}

std::vector<std::string> symbols_named(const std::string& name,
                                       const std::vector<std::string>& symbols) {
  const std::string wanted = bare(name);
  std::vector<std::string> found;
  std::ranges::copy_if(symbols, std::back_inserter(found), [&](const std::string& symbol) {
    const std::string whole = bare(readable_name(symbol));
    return whole == wanted || (!wanted.empty() && whole.starts_with(wanted + '('));
  });
  return found;
}

}  // namespace cleat::work
