// A tensor as text.

#include <algorithm>
#include <array>
#include <charconv>
#include <ostream>

#include "core/numbers.hpp"
#include "core/text.hpp"
#include "einloom/tensor.hpp"

namespace einloom::detail {
namespace {

/// The fewest digits that read back as the same number.
template <class T>
std::string number_text(T value) {
  if constexpr (std::is_same_v<T, BoolByte>) {
    return value.byte != 0 ? "True" : "False";
  } else if constexpr (is_half_type<T>) {
    return number_text(widen(value));
  } else if constexpr (is_complex_type<T>) {
    const std::string imaginary = number_text(value.imag());
    return concat(number_text(value.real()), imaginary[0] == '-' ? "" : "+", imaginary, "j");
  } else {
    std::array<char, 32> digits{};
    return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
  }
}

class TensorPrinter {
 public:
  explicit TensorPrinter(const View& tensor) : tensor_(tensor), shown_(tensor.shape()) {
    if (tensor.size() <= most_elements) return;
    // Many short axes would defeat a limit on each, so the outer ones share what is left.
    std::int64_t room = most_elements;
    for (std::size_t axis = shown_.size(); axis-- > 0;) {
      shown_[axis] = std::min({shown_[axis], most_per_axis, room});
      room /= shown_[axis];
    }
  }

  std::string text() {
    if (tensor_.size() == 0) return "[]" + description();
    add(0, 0);  // Only to learn the width of a column.
    text_.clear();
    add(0, 0);
    return text_ + (shown_ == tensor_.shape() ? "" : description());
  }

 private:
  static constexpr std::int64_t most_elements = 1000;
  static constexpr std::int64_t most_per_axis = 6;

  std::string description() const {
    return concat("\n", name_of(tensor_.dtype()), " of shape ", to_text(tensor_.shape()));
  }

  void add_element(std::int64_t offset) {
    const std::string number = visit_dtype(tensor_.dtype(), [&]<class T>(T) {
      const T stored = static_cast<const T*>(tensor_.data())[offset];
      if constexpr (is_complex_type<T>) {
        if (tensor_.layout().conjugated()) return number_text(std::conj(stored));
      }
      return number_text(stored);
    });
    width_ = std::max(width_, number.size());
    text_.append(width_ - number.size(), ' ').append(number);
  }

  void add(std::size_t axis, std::int64_t offset) {
    if (axis == tensor_.rank()) return add_element(offset);
    const std::size_t inner_axes = tensor_.rank() - axis - 1;
    const std::string separator =
        inner_axes == 0 ? ", "
                        : concat(inner_axes == 1 ? ",\n" : ",\n\n", std::string(axis + 1, ' '));
    const std::int64_t size = tensor_.shape()[axis];
    const std::int64_t skipped = size - shown_[axis];
    text_ += '[';
    for (std::int64_t index = 0; index < size; ++index) {
      if (index > 0) text_ += separator;
      if (skipped > 0 && index == (shown_[axis] + 1) / 2) {
        text_ += "...";
        index += skipped - 1;
      } else {
        add(axis + 1, offset + index * tensor_.strides()[axis]);
      }
    }
    text_ += ']';
  }

  const View& tensor_;
  Dims shown_;
  std::size_t width_ = 0;
  std::string text_;
};

}  // namespace

std::ostream& print(std::ostream& stream, const View& view) {
  return stream << TensorPrinter(view).text();
}

}  // namespace einloom::detail
