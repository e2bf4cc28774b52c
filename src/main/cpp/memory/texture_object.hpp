#pragma once

#include "cleat/c/texture.h"
#include "memory/region.hpp"
#include "memory/shared_states.hpp"

/// Note [Textures]
/// To a program, a texture or a surface is a view: some memory, and how it is read. The first
/// launch that names one makes the driver's object, which then stays with the memory. Memory keeps
/// a limited number. Past that, each launch makes its own, which ends with it or with its graph.
namespace cleat::memory {

/// All that tells two objects of the same memory apart. It has no padding.
struct TextureKey {
  enum class Kind : std::int64_t { texture, texture_of_one_row, surface };

  Kind kind;
  std::int64_t offset;
  std::int64_t size;
  cleat_texture texture;
};

/// The driver's texture or surface object. It is a Region so that a graph can keep it.
class TextureObject final : public Region {
 public:
  TextureObject(SharedStateRef shared, const TextureKey& key, std::uint64_t id) noexcept
      : Region(lifetime::Kind::texture), shared_(std::move(shared)), key_(key), id_(id) {}

  /// What the kernel is given.
  std::uint64_t id() const noexcept { return id_; }

  lifetime::DriverContext& context() const noexcept override { return shared_->context(); }
  void dispose(lifetime::ReleaseScope& scope) noexcept override;

 private:
  friend class TextureList;

  void retire() noexcept override { shared_->release_queue().add(*this); }

  const SharedStateRef shared_;
  const TextureKey key_;
  const std::uint64_t id_;
  TextureObject* earlier_ = nullptr;
  unsigned place_ = 0;
};

}  // namespace cleat::memory
