// Include this after switching an instruction set on, to compile every kernel for it.
#pragma once

#include "antidiagonals.hpp"
#include "bounds.hpp"
#include "lanes.hpp"
#include "wavefront.hpp"

namespace trodden::dtw {

template <int Width>
constexpr Kernels kKernelsOfWidth = {wavefront<Width>, antidiagonals<Width>,     lanes<Width>,
                                     bounds<Width>,    largest_magnitude<Width>, Width};

}  // namespace trodden::dtw
