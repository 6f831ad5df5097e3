#!/usr/bin/env bash
# Each conversion that cannot be does not compile, and gives the sentence in its comment.
# Usage: mdspan_refusals.sh COMPILER ARGUMENTS...
set -euo pipefail
source=$(cat <<'END'
#include <algorithms/mdspan.hpp>
#include <layout/computed.hpp>
#include <layout/swizzle.hpp>
using namespace tilework;
namespace cs = cuda::std;
using Four = cs::extents<int, 4>;

struct Unstrided {
  template <class Extents>
  struct mapping : cs::layout_right::mapping<Extents> {
    using layout_type = Unstrided;
    static constexpr bool is_always_strided() { return false; }
  };
};
struct Doubling : cs::default_accessor<int> {
  using reference = int;
  int access(int* data, std::size_t i) const { return 2 * data[i]; }
};

void refused(int* data, int4_t* nibbles, cs::mdspan<int, Four, Unstrided> unstrided,
             cs::mdspan<int, Four, cs::layout_right, Doubling> doubling) {
  using Nested = Layout<Shape<_4, Shape<_2, _3>>, Stride<_2, Stride<_1, _8>>>;
  make_mdspan(make_tensor(data, Nested{}));  // make_mdspan((4,(2,3)):(2,(1,8))): the mode (2,3):(1,8) has no single stride
  make_mdspan(make_tensor(data, composition(Swizzle<1, 0, 1>{}, Layout<_4>{})));  // and no swizzle
  make_mdspan(make_tensor(data, Layout<_4, _0>{}));  // strides are positive, but a mode is 4:0
  make_mdspan<cs::layout_right>(make_tensor(data, Shape<_4, _6>{}));  // layout_right is row-major without gaps
  make_mdspan(make_tensor(nibbles, _4{}));  // cannot point at packed elements
  make_mdspan(make_identity_tensor(Shape<_4>{}));  // no pointer holds this tensor
  make_tensor(unstrided);  // mapping has no strides
  make_tensor(doubling);  // accessor does more than index a pointer
  make_tensor(cs::mdspan<int4_t, Four>(nibbles));  // a tensor packs sub-byte elements
}
END
)
if output=$(sed 's|  // .*||' <<<"$source" | LC_ALL=C "$@" -fsyntax-only -x c++ - 2>&1); then
  echo "FAILED: the mistakes compile"
  exit 1
fi
echo "$output"
mapfile -t sentences < <(sed -n 's|.*;  // ||p' <<<"$source")
for sentence in "${sentences[@]}"; do
  grep -qF -- "$sentence" <<<"${output//\\/}" || { echo "FAILED: no \"$sentence\""; exit 1; }
done
errors=$(grep -c 'error:' <<<"$output")
((errors == ${#sentences[@]})) || { echo "FAILED: $errors errors for ${#sentences[@]} mistakes"; exit 1; }
