#include "subscripts/index_data.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/dtypes.hpp"
#include "oracle/elements.hpp"

namespace einloom::differential {
namespace {

using oracle::Random;

enum class Spread : std::uint8_t { sorted, reversed, banded, distinct, crowded, runs, uniform };

/// From 0 to `last`.
std::vector<std::int64_t> spread_out(std::int64_t count, std::int64_t last, Random& random) {
  std::vector<std::int64_t> places(count);
  for (std::int64_t& place : places) place = random.between(0, last);
  const std::int64_t width = random.one_of({1, 2, 3, 20});
  switch (random.one_of({Spread::sorted, Spread::sorted, Spread::reversed, Spread::banded,
                         Spread::distinct, Spread::crowded, Spread::runs, Spread::uniform})) {
    case Spread::sorted:
      std::ranges::sort(places);
      // Sorted but for one entry, which a glance at the ends would miss.
      if (count > 0 && random.chance(0.2))
        places[random.between(0, count - 1)] = random.between(0, last);
      break;
    case Spread::reversed:
      std::ranges::sort(places, std::greater());
      break;
    case Spread::banded:
      for (std::int64_t entry = 0; entry < count; ++entry) {
        const std::int64_t middle = entry * (last + 1) / count;
        places[entry] = std::clamp<std::int64_t>(middle + random.between(-width, width), 0, last);
      }
      break;
    case Spread::distinct: {
      std::vector<std::int64_t> all(last + 1);
      std::iota(all.begin(), all.end(), 0);
      if (random.chance(0.7)) random.shuffle(all);
      for (std::int64_t entry = 0; entry < count; ++entry) places[entry] = all[entry % (last + 1)];
      break;
    }
    case Spread::crowded:
      for (std::int64_t entry = width; entry < count; ++entry) {
        if (random.chance(0.98)) places[entry] = places[random.between(0, width - 1)];
      }
      break;
    case Spread::runs:
      for (std::int64_t entry = 1; entry < count; ++entry) {
        if (random.between(0, 4 * width) > 0) places[entry] = places[entry - 1];
      }
      break;
    case Spread::uniform:
      break;
  }
  return places;
}

}  // namespace

DType index_dtype(const IndexRange& range, Random& random) {
  while (true) {
    const DType dtype =
        random.one_of({DType::int8, DType::int16, DType::int32, DType::int32, DType::int64,
                       DType::int64, DType::uint8, DType::uint16, DType::uint32, DType::uint64});
    const bool is_signed = detail::is_signed_integer(dtype);
    const std::size_t bits = std::min<std::size_t>(8 * size_of(dtype) - (is_signed ? 1 : 0), 62);
    if (range.most < std::int64_t{1} << bits && (is_signed || range.least >= 0)) return dtype;
  }
}

std::shared_ptr<const Tensor> random_indices(const Layout& layout, const IndexRange& range,
                                             Random& random) {
  const auto tensor = std::make_shared<Tensor>(layout);
  const std::vector<std::int64_t> places =
      spread_out(layout.size(), range.most - range.least, random);
  auto next = places.begin();
  for (const std::int64_t offset : oracle::offsets_of(layout))
    oracle::store(*tensor, offset, static_cast<double>(range.least + *next++));
  return tensor;
}

std::shared_ptr<const Tensor> with_stray_index(const Tensor& indices, const IndexRange& range,
                                               Random& random) {
  const auto tensor = std::make_shared<Tensor>(indices.layout());
  oracle::copy_elements(indices, *tensor);
  const std::vector<std::int64_t> offsets = oracle::offsets_of(indices.layout());
  const std::int64_t last = std::ssize(offsets) - 1;
  const std::int64_t offset = offsets[random.one_of<std::int64_t>(
      {0, last, random.between(0, last), random.between(0, last)})];
  const auto bytes = static_cast<std::int64_t>(size_of(indices.dtype()));
  const std::uint64_t sign = std::uint64_t{1} << (8 * bytes - 1);
  const auto most = static_cast<std::uint64_t>(range.most);
  // The last is in range once it is cut to half its width.
  const auto bits =
      random.one_of<std::uint64_t>({most + 1, most + 1, static_cast<std::uint64_t>(range.least - 1),
                                    sign, sign - 1, most + (std::uint64_t{1} << 4 * bytes)});
  std::memcpy(static_cast<std::byte*>(tensor->data()) + offset * bytes, &bits, bytes);
  return tensor;
}

}  // namespace einloom::differential
