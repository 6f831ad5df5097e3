// Nesting and static leaves where operands have run-time parts. The expected output is what CuTe prints.
#include <lib.hpp>
using namespace lib;

#define SHOW(...) (printf("%s = ", #__VA_ARGS__), print(__VA_ARGS__), printf("\n"))

int main(int argc, char**) {
  int const m = 63 + argc, n = 47 + argc, ld = 79 + argc, four = 3 + argc;
  auto rows = make_layout(make_shape(m, n), make_stride(ld, _1{}));
  auto tile = make_layout(Shape<_64, _32>{}, make_stride(ld, _1{}));
  auto batch = make_layout(make_shape(m, n, four));
  SHOW(batch);
  SHOW(make_layout(make_shape(_2{}, m, _4{}), LayoutRight{}));
  SHOW(make_ordered_layout(make_shape(_2{}, m, _4{}), Step<_1, _2, _0>{}));
  SHOW(make_tuple(size(rows), cosize(rows), cosize(tile), size(tile), rows(_0{}, _3{}), rows(_1{}, _3{})));
  SHOW(coalesce(tile));
  SHOW(filter(make_layout(make_shape(m, _4{}), make_stride(_1{}, _0{}))));
  SHOW(composition(tile, Layout<Shape<_8, _16>, Stride<_16, _128>>{}));
  SHOW(composition(rows, make_tile(_, Layout<_4, _2>{})));
  SHOW(composition(rows, Layout<_128>{}));
  SHOW(composition(Layout<Shape<_8, _8>, Stride<_8, _1>>{}, make_layout(4 * four)));
  SHOW(complement(Layout<_4, _2>{}, m));
  SHOW(complement(make_layout(four), m));
  SHOW(complement(make_layout(four, _2{}), _64{}));
  SHOW(logical_divide(make_layout(m), four));
  SHOW(logical_divide(rows, make_tile(_, _8{})));
  SHOW(zipped_divide(batch, Shape<_16, _8>{}));
  SHOW(flat_divide(batch, make_shape(four, _8{})));
  SHOW(tiled_divide(make_layout(m), Shape<_16>{}));
  SHOW(flat_divide(make_layout(m), Shape<_16>{}));
  SHOW(logical_product(Layout<_4>{}, make_layout(m)));
  SHOW(blocked_product(Layout<Shape<_2, _4>>{}, make_layout(make_shape(m, n))));
  SHOW(tile_to_shape(Layout<Shape<_8, _16>, Stride<_16, _1>>{}, make_shape(m, n)));
  SHOW(right_inverse(tile));
  SHOW(make_layout_like(tile));
  SHOW(make_fragment_like(make_layout(Shape<_2, _4, _8>{}, make_stride(_64{}, ld, _1{}))));
  SHOW(downcast<2>(rows));
  SHOW(max_common_vector(tile, Layout<Shape<_64, _32>, Stride<_32, _1>>{}));
  SHOW(idx2crd(100, shape(batch)));
  SHOW(ceil_div(shape(batch), Shape<_16, _32>{}));
  SHOW(slice(make_coord(_, 1, _), batch));

  static float storage[80 * 64];
  Tensor whole = make_tensor(&storage[0], batch);
  SHOW(local_tile(whole, Shape<_16, _8>{}, make_coord(1, _)).layout());
  SHOW(local_tile(whole(_, 0, 0), Shape<_16>{}, make_coord(_)).layout());
  SHOW(local_tile(whole(_, _, 0), Shape<_16, _8>{}, 3).layout());
  SHOW(local_partition(whole, Layout<Shape<_8, _4>>{}, 5).layout());
  SHOW(local_partition(whole(_, 0, 0), Layout<_8>{}, 5).layout());
  SHOW(recast<double>(make_tensor(&storage[0], tile)).layout());

  auto mma = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Shape<_4, _1, _1>>{}, Tile<_64, _16, _16>{});
  SHOW(mma.get_layoutB_TV());
  SHOW(mma.get_slice(5).partition_C(make_tensor(&storage[0], tile)).layout());
  SHOW(mma.get_slice(5).partition_B(make_tensor(&storage[0], tile)).layout());
  Tensor b = mma.get_slice(5).partition_fragment_B(make_tensor(&storage[0], Shape<_64, _32>{}, LayoutRight{}));
  SHOW(b.layout());
  SHOW(make_tiled_copy_B(Copy_Atom<SM75_U32x4_LDSM_N, half_t>{}, mma).get_slice(5).retile_D(b).layout());
  auto store = make_tiled_copy_C(Copy_Atom<DefaultCopy, float>{}, mma);
  SHOW(store.get_slice(5).partition_D(make_tensor(&storage[0], tile)).layout());
  Tensor c = partition_fragment_C(mma, Shape<_64, _32>{});
  SHOW(store.get_slice(5).retile_S(c).layout());
  auto load = make_tiled_copy(Copy_Atom<UniversalCopy<uint128_t>, float>{}, Layout<Shape<_16, _4>, Stride<_4, _1>>{},
                              Layout<Shape<_2, _4>>{});
  SHOW(load.get_slice(5).partition_S(whole).layout());
}
