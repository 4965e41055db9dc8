#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/files/npy.hpp"

namespace einloom::detail {

/// An .npy file, mapped if it can be. Faults are reported with the file's name.
class NpyFile {
 public:
  explicit NpyFile(const std::string& path);

  const Layout& layout() const { return contents_->layout; }

  /// Valid while this lives. Copies only elements that are misaligned or in the other byte order.
  View view();

 private:
  std::shared_ptr<const void> storage_;
  std::optional<NpyContents> contents_;
  std::optional<Tensor> copy_;
};

}  // namespace einloom::detail
