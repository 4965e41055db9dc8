#pragma once

#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "einloom/error.hpp"
#include "einloom/tensor.hpp"

namespace einloom::detail {

/// A borrowed list of a program's tensors, as a parameter only. They are in order, as in `{a, b}`
/// or a vector, or they have names, as in `{{"a", a}, {"b", b}}` or a map.
template <class AnyView>
class ProgramViews {
 public:
  struct Entry {
    Entry(std::string_view given_name, const AnyView& given) : name(given_name), view(given) {}

    /// It may be a temporary.
    template <class Source>
      requires std::convertible_to<const Source&, AnyView>
    Entry(std::string_view given_name, const Source& source) : name(given_name), view(source) {}

    template <class Name, class Source>
    Entry(const std::pair<Name, Source>& pair) : Entry(pair.first, pair.second) {}

    std::string_view name;
    AnyView view;
  };

  ProgramViews() = default;
  ProgramViews(std::initializer_list<AnyView> views) : ordered_(views.begin(), views.end()) {}
  ProgramViews(std::initializer_list<Entry> entries) : named_(entries.begin(), entries.end()) {}
  ProgramViews(const std::map<std::string, AnyView>& views) : mapped_(&views) {}

  /// For a list with a temporary among it. The caller's default argument lasts as long as that.
  template <std::same_as<View> Own = AnyView>
  ProgramViews(std::initializer_list<Argument> views, std::vector<Own>&& room = {})
      : ordered_(room = {views.begin(), views.end()}) {}

  template <class Range>
    requires std::convertible_to<const Range&, std::span<const AnyView>>
  ProgramViews(const Range& views) : ordered_(views) {}

  std::span<const AnyView> ordered() const { return ordered_; }
  std::size_t size() const {
    return mapped_ != nullptr ? mapped_->size() : ordered_.size() + named_.size();
  }

  /// Null unless one has this name. It looks at `hint` first.
  const AnyView* find(const std::string& name, std::size_t hint) const {
    if (mapped_ != nullptr) {
      const auto found = mapped_->find(name);
      return found != mapped_->end() ? &found->second : nullptr;
    }
    if (hint < named_.size() && named_[hint].name == name) return &named_[hint].view;
    for (const Entry& entry : named_) {
      if (entry.name == name) return &entry.view;
    }
    return nullptr;
  }

  std::map<std::string, AnyView> by_name() const {
    if (!ordered_.empty())
      throw Error(ErrorKind::argument, R"(these tensors need names, as in {{"x", x}, {"y", y}})");
    if (mapped_ != nullptr) return *mapped_;
    std::map<std::string, AnyView> all;
    for (const Entry& entry : named_) all.emplace(entry.name, entry.view);
    return all;
  }

 private:
  std::span<const AnyView> ordered_;
  std::span<const Entry> named_;
  const std::map<std::string, AnyView>* mapped_ = nullptr;
};

}  // namespace einloom::detail
