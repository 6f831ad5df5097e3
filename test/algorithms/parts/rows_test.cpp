// TMA on packed rows, and the bulk sum.
#include "support/target.hpp"
// After the simulator's keywords.
#include <numeric>

#include "tilework/parts.hpp"

using namespace tilework;

namespace {

using Tile = Layout<Shape<_8, _4>, Stride<_4, _1>>;

/// Loads a tile up to the row `loaded_end`, stores it in the other matrix up to `stored_end`, and adds it twice to
/// `sums`.
template <class Load, class Store>
__global__ void move_rows(__grid_constant__ Load const load, __grid_constant__ Store const store, int first,
                          int loaded_end, int stored_end, float* sums) {
  __shared__ alignas(128) float data[cosize_v<Tile>];
  __shared__ std::uint64_t landed;
  Tensor tile = make_tensor(make_smem_ptr(data), Tile{});
  initialize_barrier(landed);
  fence_barrier_init();
  set_barrier_transaction_bytes(landed, sizeof(data));
  copy(load.tma.with(landed), load.tile(first, loaded_end, 0), tile);
  wait_barrier(landed, 0);
  copy(store.tma, tile, store.tile(first, stored_end, 1));
  for (int i = 0; i < 2; ++i) copy(SM90_BULK_REDUCE_ADD{}, tile, make_tensor(make_gmem_ptr(sums), Tile{}));
  tma_store_arrive();
  tma_store_wait<0>();
}

TEST(PackedRows, StopAtTheEndThatACopyGives) {
  REQUIRE_HOPPER();
  constexpr int rows = 20;
  std::vector<float> counting(2 * rows * 4);
  std::iota(counting.begin(), counting.end(), 1.F);
  for (auto const [first, loaded_end, stored_end] :
       {std::array{0, 3, 5}, {2, 20, 20}, {15, 20, 18}, {7, 7, 9}, {9, 4, 0}}) {
    Buffer<float> matrices(counting);
    Buffer<float> sums(std::vector<float>(cosize_v<Tile>, 1));
    Tensor global = make_tensor(matrices.get(), make_shape(rows, 4, 2), make_stride(4, _1{}, 4 * rows));
    auto const load = make_packed_rows(SM90_TMA_LOAD{}, global, Tile{});
    auto const store = make_packed_rows(SM90_TMA_STORE{}, global, Tile{});
    launch(move_rows<decltype(load), decltype(store)>, 1, 1, load, store, first, loaded_end, stored_end, sums.get());

    std::vector<float> stored = counting;
    std::vector<float> summed(cosize_v<Tile>);
    for (int i = 0; i < cosize_v<Tile>; ++i) {
      float const loaded = first + i / 4 < loaded_end ? counting[4 * first + i] : 0;
      if (first + i / 4 < stored_end) stored[4 * (rows + first) + i] = loaded;
      summed[i] = 1 + 2 * loaded;
    }
    EXPECT_EQ(matrices.to_host(), stored) << "from row " << first;
    EXPECT_EQ(sums.to_host(), summed) << "from row " << first;
  }
}

}  // namespace
