// The examples on tensors, for operators.py. The parameters' types say which arrays they take.
#include <tilework.hpp>

#include "../attention.hpp"
#include "../transpose.hpp"

using namespace tilework;

template <class Word>
void transpose_matrix(GlobalTensor<Word const, Shape<int, int>> from, GlobalTensor<Word, Shape<int, int>> to) {
  // The stride of a single row is arbitrary.
  auto const leading = [](auto const& matrix) { return std::max<int64_t>(stride<0>(matrix), size<1>(matrix)); };
  transpose::run(from.data().get(), leading(from), to.data().get(), leading(to), size<0>(from), size<1>(from));
}

/// (batch, head, position, feature), with rows that start at multiples of 16 bytes.
using Aligned = MultipleOf<8, int64_t>;
template <class T, int Features>
using Heads = GlobalTensor<T, Shape<int, int, int, Int<Features>>, Stride<Aligned, Aligned, Aligned, _1>>;

template <class T, int Features>
void attention_forward(Heads<T const, Features> q, Heads<T const, Features> k, Heads<T const, Features> v,
                       Heads<T, Features> out, float scale, bool causal) {
  auto const heads = []<TensorLike Array>(Array const& x) {
    return attention::Heads<typename Array::element_type>{x.data().get(), stride<0>(x), stride<1>(x), stride<2>(x)};
  };
  attention::forward<Features, T>(
      {heads(q), heads(k), heads(v), heads(out), size<0>(q), size<1>(q), size<2>(q), size<2>(k), scale, causal});
}
