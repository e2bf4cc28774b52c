#pragma once

#include <memory>
#include <vector>

#include "memory/access_history.hpp"
#include "memory/address_range.hpp"
#include "memory/shared_states.hpp"

/// Note [Registered memory]
/// The driver registers any bytes, even two ranges in one page, but no byte twice. So ranges that
/// overlap share the registration of their common bytes, and a copy is cut where two registrations
/// meet, since the driver refuses one that crosses there.
///
/// Unregistering is a blocking free, and so comes some time after the close. By then the program
/// may have freed the memory, and got the same addresses back with other pages behind them. So a
/// registration is shared only while some range in it is open. Otherwise it is ended first.
namespace cleat::memory {

/// Ranges may overlap in any way, so they all have one history.
const std::shared_ptr<AccessHistory>& history_of_pinned_ranges();

/// Until it has, that history is empty.
bool has_ever_pinned() noexcept;

/// Keeps a range of the program's own memory registered with the driver.
class RegisteredRange {
 public:
  /// `validity` is kept until the driver has let go of all the bytes that this registers. It may
  /// wait for running kernels, if a range that has been closed overlaps.
  RegisteredRange(const SharedStateRef& shared, const AddressRange& range, bool read_only,
                  std::shared_ptr<void> validity);
  RegisteredRange(const RegisteredRange&) = delete;
  RegisteredRange& operator=(const RegisteredRange&) = delete;

  /// No queued work may need the memory. It never waits.
  ~RegisteredRange() = default;

  /// Says that no new work can use it. It neither locks nor calls the driver.
  void close() noexcept;

  /// Where its registrations meet, in order.
  const std::vector<CUdeviceptr>& seams() const noexcept { return seams_; }

  struct Registration;

 private:
  /// Returns false if a registration that nothing has open is in the way, and then its state.
  bool try_register(const SharedStateRef& shared, const AddressRange& range, bool read_only,
                    SharedStateRef& in_the_way);

  const std::shared_ptr<void> validity_;
  std::vector<std::shared_ptr<Registration>> registrations_;
  std::vector<CUdeviceptr> seams_;
};

}  // namespace cleat::memory
