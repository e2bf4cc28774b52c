#pragma once

#include <atomic>

namespace cleat::memory {

class TextureObject;
struct TextureKey;

/// The objects that stay with some memory. It only grows, so it takes no lock. See Note [Textures].
class TextureList {
 public:
  TextureList() = default;
  TextureList(const TextureList&) = delete;
  TextureList& operator=(const TextureList&) = delete;
  ~TextureList();

  const TextureObject* find(const TextureKey& key) const noexcept;

  /// Takes a reference of its own, unless it is full. Returns whether it did.
  bool add(TextureObject& object) noexcept;

 private:
  std::atomic<TextureObject*> latest_{nullptr};
};

}  // namespace cleat::memory
