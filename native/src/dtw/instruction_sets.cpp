#include <atomic>
#include <stdexcept>

#include "instantiate.hpp"

namespace trodden::dtw {

// Two doubles wide: SSE2 on x86-64 and NEON on Arm, which every such processor has.
const Kernels kBaseline = kKernelsOfWidth<2>;

namespace {

struct InstructionSet {
  std::string name;
  const Kernels* kernels;
};

std::vector<InstructionSet> available() {
  std::vector<InstructionSet> sets = {{"baseline", &kBaseline}};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    sets.push_back({"avx2", &kAvx2});
  if (__builtin_cpu_supports("avx512dq")) sets.push_back({"avx512", &kAvx512});
#endif
  return sets;
}

std::atomic<const Kernels*>& in_use() {
  static std::atomic<const Kernels*> chosen = available().back().kernels;
  return chosen;
}

}  // namespace

const Kernels& kernels() { return *in_use(); }

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const auto& set : available()) names.push_back(set.name);
  return names;
}

void use_instruction_set(const std::string& name) {
  const auto sets = available();
  const auto set = std::ranges::find(sets, name, &InstructionSet::name);
  if (set == sets.end()) throw std::invalid_argument("this processor cannot run " + name);
  in_use() = set->kernels;
}

}  // namespace trodden::dtw
