#include "runtime/cache/plan_cache.hpp"

#include <bit>

namespace lazuli::runtime {

// Rotating and adding keeps the hash of a long key off the critical path; whole keys are compared.
std::size_t PlanCache::Hash::operator()(Key key) const {
  std::uint64_t hash = 0;
  for (const std::uint64_t word : key) hash = std::rotl(hash, 5) + word * 0x9e3779b97f4a7c15;
  return hash;
}

std::shared_ptr<Executable> PlanCache::find(Key key) {
  if (!entries_.empty() && Equal()(key, entries_.front().key)) return entries_.front().plan;
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found->second);
  return found->second->plan;
}

PlanCache::Dropped PlanCache::insert(Key key, std::shared_ptr<Executable> plan,
                                     std::size_t weight) {
  Dropped dropped;
  if (const auto found = by_key_.find(key); found != by_key_.end()) erase(found->second, dropped);
  while (!entries_.empty() && weight_ + weight > capacity)
    erase(std::prev(entries_.end()), dropped);
  entries_.push_front({{key.begin(), key.end()}, std::move(plan), weight});
  by_key_.emplace(entries_.front().key, entries_.begin());
  weight_ += weight;
  return dropped;
}

PlanCache::Dropped PlanCache::clear() {
  Dropped dropped;
  while (!entries_.empty()) erase(entries_.begin(), dropped);
  return dropped;
}

void PlanCache::erase(std::list<Entry>::iterator entry, Dropped& dropped) {
  dropped.push_back(entry->plan);
  weight_ -= entry->weight;
  by_key_.erase(entry->key);
  entries_.erase(entry);
}

}  // namespace lazuli::runtime
