// Include this after switching an instruction set on, to compile every kernel for it.
#pragma once

#include "lanes.hpp"
#include "wavefront.hpp"

namespace trodden::dtw {

template <int Width>
constexpr Kernels kKernelsOfWidth = {wavefront<Width>, lanes<Width>, Width};

}  // namespace trodden::dtw
