#include "memory/texture_object.hpp"

#include <cstring>

namespace cleat::memory {

void TextureObject::dispose(lifetime::ReleaseScope& scope) noexcept {
  if (scope.intact() && key_.kind == TextureKey::Kind::surface) {
    CLEAT_GIVE_BACK(cuSurfObjectDestroy, id_);
  } else if (scope.intact()) {
    CLEAT_GIVE_BACK(cuTexObjectDestroy, id_);
  }
  delete this;
}

TextureList::~TextureList() {
  for (TextureObject* each = latest_; each != nullptr;) std::exchange(each, each->earlier_)->drop();
}

const TextureObject* TextureList::find(const TextureKey& key) const noexcept {
  const TextureObject* each = latest_.load(std::memory_order_acquire);
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a NaN in a border must find itself.
  while (each != nullptr && std::memcmp(&each->key_, &key, sizeof key) != 0) each = each->earlier_;
  return each;
}

bool TextureList::add(TextureObject& object) noexcept {
  constexpr unsigned kMostObjects = 64;
  object.earlier_ = latest_;
  do {
    object.place_ = object.earlier_ == nullptr ? 0 : object.earlier_->place_ + 1;
    if (object.place_ == kMostObjects) return false;
  } while (!latest_.compare_exchange_weak(object.earlier_, &object));
  object.add_ref();
  return true;
}

}  // namespace cleat::memory
