// The choice between the two kinds of split-K, which the host and the kernels share.
#pragma once

namespace tilework {

/// How the blocks of a tile add up their sums.
enum class Reduction {
  parallel,  ///< each stores its own, and a second kernel adds them
  serial,    ///< each in turn adds its own to one running total, and the last finishes the tile
};

}  // namespace tilework
