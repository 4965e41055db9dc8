#include "model/timings.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "machine/profiles.hpp"

namespace einloom::bench {
namespace {

using namespace detail;
using json::Node;
using Json = nlohmann::ordered_json;

constexpr std::array<std::string_view, format_count> format_names{
    "plain", "bf16", "f16", "i8", "u8", "bf16x2", "i16x2", "i8x4", "u8x4"};

Json json_of(const KernelSet& kernels) {
  Json formats = Json::array();
  for (int format = 0; format < format_count; ++format) {
    if (kernels.finder(static_cast<InputFormat>(format)) != nullptr)
      formats.push_back(format_names[format]);
  }
  if (kernels.matrix_unit != nullptr && kernels.matrix_unit() != nullptr)
    formats.push_back("matrix");
  return {{"name", kernels.name},
          {"vector_bytes", kernels.vector_bytes},
          {"vector_registers", kernels.vector_registers},
          {"free_masks", kernels.free_masks},
          {"fuses_pairs", kernels.fuses_pairs},
          {"fours_mix_signs", kernels.fours_mix_signs},
          {"pairs_round_alike", kernels.pairs_round_alike},
          {"inputs", formats}};
}

std::int64_t read_positive(const Node& node) {
  if (node.integer() < 1) node.fail("expected a positive integer");
  return node.integer();
}

const MatrixKernels* idle_matrix_unit() {
  constexpr Microkernel idle = [](const BlockTables&, const BlockOperands&, Lookahead&) {};
  static constexpr MatrixKernels unit{idle, {{idle, idle}, {idle, idle}}};
  return &unit;
}

std::shared_ptr<const KernelSet> read_kernels(const Node& node) {
  struct Named : KernelSet {
    std::string text;
  };
  const auto kernels = std::make_shared<Named>();
  kernels->text = node.at("name").string();
  kernels->name = kernels->text.c_str();
  kernels->vector_bytes = static_cast<int>(read_positive(node.at("vector_bytes")));
  kernels->vector_registers = static_cast<int>(read_positive(node.at("vector_registers")));
  kernels->free_masks = node.at("free_masks").boolean();
  kernels->fuses_pairs = node.at("fuses_pairs").boolean();
  kernels->fours_mix_signs = node.at("fours_mix_signs").boolean();
  kernels->pairs_round_alike = node.at("pairs_round_alike").boolean();
  for (const Node& format : node.at("inputs").items()) {
    if (format.string() == "matrix") {
      kernels->matrix_unit = idle_matrix_unit;
      continue;
    }
    const auto index = std::ranges::find(format_names, format.string()) - format_names.begin();
    if (index == format_count) format.fail("unknown kind of input");
    kernels->finder(static_cast<InputFormat>(index)) = [](const BlockShape&) {
      return Microkernel{};
    };
  }
  return kernels;
}

Json json_of(const TimedStep& step) {
  const Nest& nest = step.nest;
  Json result{{"name", step.name}, {"dtype", name_of(nest.arithmetic)}, {"axes", Json::array()}};
  for (const auto& [extent, stride, group] : nest.axes)
    result["axes"].push_back({extent, stride[side_a], stride[side_b], stride[side_c]});
  for (const Side side : all_sides) {
    const Descriptor& descriptor = nest.descriptors[side];
    const std::string key(1, "abc"[side]);
    if (side == side_a && !nest.has_a) continue;
    result[key] = Json::object();
    if (descriptor.stored != nest.arithmetic) result[key]["stored"] = name_of(descriptor.stored);
    if (descriptor.via != nest.arithmetic) result[key]["via"] = name_of(descriptor.via);
    if (descriptor.bytes_since_use > 0) result[key]["bytes_since_use"] = descriptor.bytes_since_use;
  }
  if (step.may_copy) result["may_copy"] = true;
  if (!step.is_parallel) result["serial"] = true;
  for (const auto& [scheme, chunks, splits, nanoseconds] : step.decisions) {
    Json row = std::vector(chunks.begin(), chunks.end());
    row.push_back(splits);
    row.push_back(std::llround(nanoseconds));
    result["times"][scheme].push_back(row);
  }
  return result;
}

DType read_dtype(const Node& node) {
  if (const auto dtype = dtype_named(node.string())) return *dtype;
  node.fail("unknown dtype");
}

Nest read_nest(const Node& node) {
  Nest nest;
  nest.arithmetic = read_dtype(node.at("dtype"));
  nest.has_a = node.find("a").has_value();
  for (const Side side : all_sides) {
    if (side == side_a && !nest.has_a) continue;
    const Node tensor = node.at(std::string(1, "abc"[side]));
    tensor.allow_keys({"stored", "via", "bytes_since_use"});
    Descriptor& descriptor = nest.descriptors[side] = {nest.arithmetic, nest.arithmetic};
    if (const auto dtype = tensor.find("stored")) descriptor.stored = read_dtype(*dtype);
    if (const auto dtype = tensor.find("via")) descriptor.via = read_dtype(*dtype);
    if (const auto bytes = tensor.find("bytes_since_use"))
      descriptor.bytes_since_use = bytes->number();
  }
  for (const Node& axis : node.at("axes").items()) {
    const std::vector<std::int64_t> row = axis.integers();
    if (row.size() != 4 || row[0] < 2) axis.fail("expected an extent over 1, and three strides");
    if (nest.axes.size() == max_step_axes) axis.fail("too many axes");
    nest.axes.push_back({row[0], {row[1], row[2], row[3]}, {}});
  }
  normalise(nest);
  return nest;
}

TimedStep read_step(const Node& node) {
  node.allow_keys({"name", "dtype", "axes", "a", "b", "c", "may_copy", "serial", "times"});
  const auto has = [&](std::string_view key) { return node.find(key) && node.at(key).boolean(); };
  TimedStep step{node.at("name").string(), read_nest(node), has("may_copy"), !has("serial")};
  const int axes = step.nest.axes.size();
  const Node times = node.at("times");
  for (const std::string& scheme : times.keys()) {
    for (const Node& timed : times.at(scheme).items()) {
      const std::vector<std::int64_t> row = timed.integers();
      if (std::ssize(row) != axes + 2 || std::ranges::min(row) < 1)
        timed.fail("expected a chunk for each axis, the splits and the nanoseconds, all positive");
      Chunks chunks(axes, 1);
      std::copy_n(row.begin(), axes, chunks.begin());
      step.decisions.push_back({scheme, chunks, row[axes], static_cast<double>(row.back())});
    }
  }
  if (step.decisions.empty()) times.fail("nothing was timed");
  return step;
}

}  // namespace

std::string key_of(const SchemeChoice& scheme) {
  if (scheme.copies) return "copy";
  constexpr PerGroup<const char*> lanes{"batch", "m", "n", "k"};
  std::string packs;
  for (const Side side : all_sides) packs.append(scheme.packed[side] ? 1 : 0, "abc"[side]);
  return concat(lanes[scheme.lane_group], scheme.swaps ? " swap" : "",
                scheme.sweeps ? " sweep" : "", scheme.straddles ? " straddle" : "",
                scheme.on_matrix_unit ? " matrix" : "", packs.empty() ? "" : " pack-", packs,
                scheme.format == InputFormat::plain
                    ? ""
                    : concat(" ", format_names[static_cast<std::size_t>(scheme.format)]));
}

// One step to a line, so that a message's line number names the step.
std::string text_of(const StoredTimings& timings) {
  Json caches = Json::array();
  for (const Cache& cache : timings.machine.caches)
    caches.push_back({{"bytes", std::llround(cache.bytes)}, {"cores", cache.threads}});
  const Json head{{"version", timings_version},
                  {"bound", {{"mean", timings.bound.mean}, {"worst", timings.bound.worst}}},
                  {"profile", timings.machine.name},
                  {"threads", timings.threads},
                  {"caches", caches},
                  {"kernels", json_of(*timings.machine.kernels)}};
  std::string text = "{\n";
  for (const auto& member : head.items())
    text += concat("\"", member.key(), "\":", member.value().dump(), ",\n");
  text += "\"steps\":[";
  for (const TimedStep& step : timings.steps)
    text += concat(&step == timings.steps.data() ? "\n" : ",\n", json_of(step).dump());
  return text + "\n]}\n";
}

StoredTimings read_timings(const Node& root) {
  if (const Node version = root.at("version"); version.integer() != timings_version)
    version.fail(concat("this program reads version ", timings_version));
  root.allow_keys({"version", "bound", "profile", "threads", "caches", "kernels", "steps"});
  const auto profile = std::ranges::find(profiles(), root.at("profile").string(), &Machine::name);
  if (profile == profiles().end()) root.at("profile").fail("there is no such profile");
  const Node bound = root.at("bound");
  StoredTimings timings{*profile,
                        static_cast<int>(read_positive(root.at("threads"))),
                        {bound.at("mean").number(), bound.at("worst").number()}};
  timings.kernels = read_kernels(root.at("kernels"));
  timings.machine.kernels = timings.kernels.get();
  const std::vector<Node> caches = root.at("caches").items();
  if (caches.size() != timings.machine.caches.size()) root.at("caches").fail("expected three");
  for (std::size_t level = 0; level < caches.size(); ++level) {
    timings.machine.caches[level] = {static_cast<double>(read_positive(caches[level].at("bytes"))),
                                     static_cast<int>(read_positive(caches[level].at("cores")))};
  }
  for (const Node& step : root.at("steps").items()) timings.steps.push_back(read_step(step));
  if (timings.steps.empty()) root.at("steps").fail("there are no steps");
  return timings;
}

std::vector<std::filesystem::path> timing_files(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".json") files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace einloom::bench
