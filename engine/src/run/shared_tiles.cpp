#include "run/shared_tiles.hpp"

namespace einloom::detail {

SharedTiles::SharedTiles(const Step& step, int threads, const L3Map& l3s) : step_(step), l3s_(l3s) {
  if (threads <
      std::min(step.packing[side_a].shared_from_threads, step.packing[side_b].shared_from_threads))
    return;
  try {
    reserve(threads);
  } catch (const std::exception&) {
    copy_bytes_ = 0;  // A result may be half written by now, and threads can pack for themselves.
  }
}

void SharedTiles::reserve(int threads) {
  // The system may spread the threads evenly, and one that is alone would pack what it never reads.
  const int copies = l3s_.count();
  const int sharers = threads / copies;
  if (copies > 1 && sharers < 2) return;
  for (const Side side : {side_a, side_b}) {
    const Packing& packing = step_.packing[side];
    if (sharers >= packing.shared_from_threads)
      bytes_[side] = step_.k_blocks_per_round * packing.tiles_per_k_block * packing.tile_bytes;
  }
  // With pages of its own, a copy lies in the memory nearest to the threads that first write it.
  copy_bytes_ = round_up(bytes_[side_a] + bytes_[side_b], copies > 1 ? huge_page_bytes : 1);
  if (copy_bytes_ == 0) return;
  copies_ = std::vector<Copy>(copies);
  memory_.emplace(Lease::Use::shared_packing, copies * copy_bytes_, false);
}

std::int64_t SharedTiles::begin_round(const Pass& pass) {
  for (Copy& copy : copies_) copy.next_tile = 0;
  for (const Side side : {side_a, side_b}) {
    if (holds(side))
      tiles_[side] =
          (pass.end_k_block - pass.first_k_block) * step_.packing[side].tiles_per_k_block;
  }
  return tiles_[side_a] + tiles_[side_b];
}

void SharedTiles::pack(Pass pass, std::byte* scratch, Pace& pace) {
  const int copy = this_copy();
  point_to(copy, pass);
  TileRunner runner(step_, pass, scratch, pace);
  std::atomic<std::int64_t>& next = copies_[copy].next_tile;
  for (std::int64_t tile = next++; tile < tiles_[side_a] + tiles_[side_b]; tile = next++) {
    const bool is_of_a = tile < tiles_[side_a];
    runner.pack_shared(is_of_a ? side_a : side_b, is_of_a ? tile : tile - tiles_[side_a]);
  }
}

Pass SharedTiles::for_this_thread(Pass pass) const {
  if (is_empty()) return pass;
  if (const int copy = this_copy(); copies_[copy].next_tile > 0) point_to(copy, pass);
  return pass;
}

void SharedTiles::point_to(int copy, Pass& pass) const {
  std::byte* const start = memory_->data() + copy * copy_bytes_;
  if (holds(side_a)) pass.shared[side_a] = start;
  if (holds(side_b)) pass.shared[side_b] = start + bytes_[side_a];
}

}  // namespace einloom::detail
