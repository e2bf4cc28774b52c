#pragma once

#include <map>
#include <memory>
#include <type_traits>
#include <variant>

#include "cleat/array.hpp"

namespace cleat::inline CLEAT_RELEASE_NAMESPACE {

namespace detail {

template <typename T>
concept AnyImage = std::is_same_v<T, Texture> || std::is_same_v<T, Surface>;

/// An argument that is not a KernelStruct.
template <typename T>
cleat_value value_of(std::uint16_t parameter, const T& argument) noexcept {
  const auto plain = [&](std::uint16_t kind) {
    return cleat_plain_value(parameter, kind, std::addressof(argument), sizeof(T));
  };
  if constexpr (AnySpan<T>) {
    return cleat_buffer_value(parameter, Access::span(argument));
  } else if constexpr (AnyImage<T>) {
    return Access::value(argument, parameter);
  } else if constexpr (std::is_null_pointer_v<T>) {
    return value_of(parameter, static_cast<void*>(nullptr));
  } else if constexpr (std::is_pointer_v<T>) {
    return plain(CLEAT_VALUE_ADDRESS);
  } else if constexpr (std::is_enum_v<T>) {
    return plain(std::is_signed_v<std::underlying_type_t<T>> ? CLEAT_VALUE_SIGNED
                                                             : CLEAT_VALUE_UNSIGNED);
  } else if constexpr (std::is_same_v<T, bool>) {
    return plain(CLEAT_VALUE_BOOL);
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
    return plain(std::is_signed_v<T> ? CLEAT_VALUE_SIGNED : CLEAT_VALUE_UNSIGNED);
  } else if constexpr (std::is_member_object_pointer_v<T>) {
    return plain(CLEAT_VALUE_SIGNED);
  } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return plain(CLEAT_VALUE_FLOAT);
  } else {
    static_assert(!std::is_base_of_v<ArrayView, T> && !std::is_same_v<T, ArrayRegion>,
                  "A kernel takes an array as a texture or a surface.");
    static_assert(!std::is_same_v<T, Rows>, "A kernel takes rows as a slice and a pitch.");
    static_assert(std::is_trivially_copyable_v<T>, "A kernel argument is a buffer or plain data.");
    return cleat_struct_value(parameter, std::addressof(argument), sizeof(T));
  }
}

template <typename T>
cleat_value* put_argument(cleat_value* out, std::uint16_t parameter, const T& argument) noexcept;

}  // namespace detail

/// A struct that a kernel takes by value, with buffers, textures or surfaces in some fields. A
/// launch uses those as it does its other arguments.
///
///     auto image = cleat::KernelStruct(Image{.width = 640}).with(&Image::pixels, pixels);
///     stream.launch(blur, config, image);
template <typename T>
class KernelStruct {
 public:
  explicit KernelStruct(const T& plain) : plain_(plain) {}

  template <typename Pointee, detail::AnySpan Span>
  KernelStruct with(Pointee* T::* pointer, const Span& buffer) const {
    return with(offset_of(pointer), buffer);
  }

  template <detail::AnyImage Image>
  KernelStruct with(unsigned long long T::* object, const Image& image) const {
    return with(offset_of(object), image);
  }

  /// For a field in a nested struct or an array. Take the offset from offsetof.
  template <detail::AnySpan Span>
  KernelStruct with(std::size_t offset, const Span& buffer) const {
    return with_field(offset, detail::Access::span(buffer));
  }

  template <detail::AnyImage Image>
  KernelStruct with(std::size_t offset, const Image& image) const {
    return with_field(offset, image);
  }

 private:
  template <typename Argument>
  friend cleat_value* detail::put_argument(cleat_value*, std::uint16_t, const Argument&) noexcept;

  using Field = std::variant<cleat_span, Texture, Surface>;

  template <typename Member>
  std::size_t offset_of(Member T::* member) const noexcept {
    return reinterpret_cast<const char*>(std::addressof(plain_.*member)) -
           reinterpret_cast<const char*>(std::addressof(plain_));
  }

  KernelStruct with_field(std::size_t offset, const Field& field) const {
    if (offset % 8 != 0 || offset / 8 >= sizeof(T) / 8) {
      throw std::invalid_argument("A struct of " + std::to_string(sizeof(T)) +
                                  " bytes has no aligned pointer at offset " +
                                  std::to_string(offset) + ".");
    }
    KernelStruct changed = *this;
    changed.fields_.insert_or_assign(offset, field);
    return changed;
  }

  static cleat_value value_of(std::uint16_t parameter, const Field& field) noexcept {
    if (const auto* span = std::get_if<cleat_span>(&field)) {
      return cleat_buffer_value(parameter, *span);
    }
    const auto* texture = std::get_if<Texture>(&field);
    return texture != nullptr ? detail::value_of(parameter, *texture)
                              : detail::value_of(parameter, *std::get_if<Surface>(&field));
  }

  cleat_value* put(cleat_value* out, std::uint16_t parameter) const noexcept {
    *out++ = detail::value_of(parameter, plain_);
    for (const auto& [offset, field] : fields_) {
      *out++ =
          cleat_field(value_of(parameter, field), static_cast<std::uint16_t>(offset), sizeof(T));
    }
    return out;
  }

  T plain_;
  /// By their offsets.
  std::map<std::size_t, Field> fields_;
};

namespace detail {

template <typename T>
inline constexpr bool kIsKernelStruct = false;
template <typename T>
inline constexpr bool kIsKernelStruct<KernelStruct<T>> = true;

/// The most values that an argument takes.
template <typename T>
inline constexpr std::size_t kValueCount = 1;
template <typename T>
inline constexpr std::size_t kValueCount<KernelStruct<T>> = 1 + sizeof(T) / 8;

/// Writes one argument's values, and returns their end.
template <typename T>
cleat_value* put_argument(cleat_value* out, std::uint16_t parameter, const T& argument) noexcept {
  if constexpr (kIsKernelStruct<T>) {
    return argument.put(out, parameter);
  } else {
    *out = value_of(parameter, argument);
    return out + 1;
  }
}

}  // namespace detail

}  // namespace cleat::inline CLEAT_RELEASE_NAMESPACE
