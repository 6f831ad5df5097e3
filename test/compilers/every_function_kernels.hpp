// A call of every public device function. These kernels are compiled and never run. every_function.cu includes this
// twice, and says what KERNEL, TMA_KERNEL, Half and Index are.
// NOLINTBEGIN(misc-redundant-expression, performance-no-int-to-ptr): any operand of the right type will do

KERNEL void tuples(Half* data, Index n) {
  auto const extents = make_shape(_4{}, n, _2{});
  auto const use = [&](int value) { data[value] = Half(); };
  use(get<1>(extents) + get<0>(select<1, 0>(extents)) + size(take<0, 2>(extents)) + rank(extents) + depth(extents));
  use(size(append(extents, n)) + size(prepend(extents, n)) + size(append<4>(extents, n)) +
      size(prepend<4>(extents, n)));
  use(size(replace<0>(extents, n)) + size(group<0, 2>(extents)) + size(zip(extents, extents)));
  use(product(extents) + size(product_each(extents)) + size(flatten(extents)) + size(tuple<Index>(n)));
  use(ceil_div(n, 4) + round_up(n, _4{}) + multiple_of<4>(n) + size(ceil_div(extents, extents)));
  use(size(round_up(extents, extents)) + size(shape_div(extents, _2{})) + crd2idx(idx2crd(n, extents), extents));
  use(elem_less(extents, extents) + evenly_divides(extents, _2{}) + compatible(extents, extents));
  use(congruent(extents, extents) + weakly_congruent(n, extents) + (extents == extents) + (extents != extents));
  use(size(compact_col_major(extents)) + size(compact_row_major(extents)) + ScaledBasis<Index, 0>(n).value());
  use(size(make_tuple(n)) + size(make_coord(n)) + size(make_stride(n)) + size(make_tile(n)) + size(make_step(n)));
  for_each(extents, use);
  for_each(make_int_sequence<2>{}, use);
  use(size(transform(extents, [&](int extent) { return extent + n; })));
  use(size(transform(extents, extents, [&](int a, int b) { return a * b + n; })));
  use(transform(n, OnDevice{}));
}

KERNEL void layouts(Half* data, Index n) {
  auto const use = [&](int value) { data[value] = Half(); };
  auto const fixed = Layout<Shape<_8, Int<4 * sizeof(Half)>>>{};
  auto const open = make_layout(make_shape(_8{}, n), make_stride(_1{}, _8{}));
  Shape<_2, _4> const tile;
  use(open(n) + open(n, n) + open(_, n)(n) + size(open.shape()) + size(open.stride()) + size(open.layout()));
  use(size(shape(open)) + size(stride(open)) + layout<1>(open)(n) + get<1>(open)(n) + cosize(open) + (open == open));
  use(fixed.compose(tile)(n) + fixed.with_shape(_4{}, _16{})(n) + composition(open, tile)(n) + complement(fixed, n)(n));
  use(select<1, 0>(open)(n) + take<0, 1>(open)(n) + group<0, 2>(open)(n) + append(open, open)(n) + prepend(open)(n));
  use(replace<0>(open, fixed)(n) + zip(open, open)(n) + make_layout(open, open)(n) + flatten(open)(n));
  use(coalesce(open)(n) + filter(open)(n) + filter_zeros(open)(n) + upcast<2>(open)(n) + downcast<2>(open)(n));
  use(logical_divide(open, tile)(n) + zipped_divide(open, tile)(n) + tiled_divide(open, tile)(n));
  use(flat_divide(open, tile)(n) + logical_product(fixed, open)(n) + zipped_product(fixed, tile)(n));
  use(tiled_product(fixed, tile)(n) + flat_product(fixed, tile)(n) + blocked_product(fixed, fixed)(n));
  use(raked_product(fixed, fixed)(n) + tile_to_shape(fixed, make_shape(_16{}, n))(n) + nullspace(fixed)(n));
  use(right_inverse(fixed)(n) + left_inverse(fixed)(n) + max_common_layout(fixed, open)(n));
  use(max_common_vector(fixed, open) + make_layout_like(open)(n) + make_fragment_like(fixed)(n));
  use(make_ordered_layout(shape(open), Step<_1, _0>{})(n) + get<0>(make_identity_layout(shape(open))(n)));
  use(slice(make_coord(_, n), open)(n) + get<1>(slice_and_offset(make_coord(_, n), open)));
  use(is_injective(fixed) + same_function(fixed, fixed) + vector_width<Half>(open));
  use(bank_conflicts<Half>(fixed) + sectors_touched<Half>(fixed));

  auto const swizzled = composition(Swizzle<2, 0, 3>{}, open);
  use(swizzled(n) + swizzled.layout_a()(n) + swizzled.offset() + swizzled.layout_b()(n) + size(swizzled.shape()));
  use(get_swizzle_portion(swizzled)(n) + get_nonswizzle_portion(swizzled.layout())(n) + (swizzled == swizzled));
  use(composition(Swizzle<2, 0, 3>{}, n, fixed)(n) + ComposedLayout<Swizzle<2, 0, 3>, Index, Layout<_8>>({}, n)(n));
  print(open);
  print("%d", n);
  print_layout(fixed);
}

KERNEL void tensors(Half* data, Index n) {
  Tensor global = make_tensor(make_gmem_ptr(data), make_shape(_8{}, n));
  Tensor shared = make_tensor(make_smem_ptr(dynamic_shared_memory<Half>()), Shape<_8, _4>{});
  Tensor tile = local_tile(global, shape(shared), make_coord(0, n));
  Tensor mine = make_tensor_like(tile);
  Tensor floats = make_fragment_like<float>(tile);
  clear(mine);
  fill(floats, 1);
  copy(tile, mine);
  copy(AutoVectorizingCopy{}, mine, shared);
  copy_if([&](int i) { return i < n; }, tile, mine);
  copy_if(OnDevice{}, tile, mine);
  axpby(2.F, mine, 1.F, floats);
  axpby(2.F, mine, 1.F, floats, [&](int i) { return i < n; });
  copy(convert<Half>(floats), tile);
  copy(lazy::transform(floats, [&](float value) { return value + float(n); }), tile);
  float total = reduce(floats, 0.F) + reduce(floats, 0.F, Maximum{}) + reduce(floats, 0.F, Minimum{});
  total += reduce(floats, 0.F, OnDevice{}) + reduce(floats, 0.F, [&](float a, float b) { return a + b * float(n); });
  global[n] = convert<Half>(fast_exp2(fast_log2(fast_tanh(fast_reciprocal(fast_rsqrt(total))))) +
                            float(tfloat32_t(total)) + identity{}(total));

  local_partition(tile, Layout<Shape<_4, _4>>{}, n)(0) = domain_offset(make_coord(1, n), global)(0);
  group_modes<0, 2>(tile)(0) = tile(_, n)(get<0>(make_identity_tensor(shape(global))(n)));
  recast<std::uint32_t>(tile)(0) =
      size(tile.layout()) + size(tile.stride()) + tile.size() + max_common_vector(tile, mine);
  *raw_pointer_cast(make_rmem_ptr(data)) = *global.data().get();
  *ViewEngine<Half*>{data}.begin() = *(shifted_ptr<Half>{data, n} + 1);
  subbyte_iterator<int4_t> const packed = recast_ptr<int4_t>(data) + n;
  *packed = integer_subbyte<4, true>(int(packed[1].get()) + packed.index());
  subbyte_iterator<int4_t>::reference(packed.byte(), 0) = int4_t(n);
  if (thread0() || thread(n)) print_tensor(Tensor<ViewEngine<Half*>, Layout<_4>>({data}, {}));
  wait_for_previous_kernel();
  release_next_kernel();
}

KERNEL void porting(Half* data, Index n) {
  auto const use = [&](int value) { data[value] = Half(); };
  auto const extents = make_shape(_4{}, n);
  use(max(n, _4{}) + min(n, _4{}, 3) + abs(_m2{}) + tilework::abs(n) + gcd(n, _4{}) + lcm(n, 6, _4{}) + gcd(n, 4));
  use(max(n, 4) + min(threadIdx.x, _4{}) + abs(n) + int(max(float(n), 1.F)) + max_alignment(n));
  use(conditional_return<true>(n, _1{}) + conditional_return(n < 4, n, _1{}) + size(repeat<2>(n)));
  use(size(repeat_like(extents, n)) + size(transform_leaf(extents, [&](int extent) { return extent + n; })) +
      size(reverse(extents)));
  use(size(transform_leaf(extents, extents, [&](int a, int b) { return a * b + n; })) + back(extents));
  use(find(extents, n) + find_if(extents, OnDevice{}) + apply(extents, [&](int a, int b) { return a + b * n; }));
  use(inner_product(extents, extents) + lex_less(extents, extents) + colex_less(extents, extents));
  use(size(make_int_tuple_from<Shape<Index, _2>>(n)) + size(as_arithmetic_tuple(n * E<1>{}) + extents));

  auto const open = make_layout(extents);
  auto const fixed = Layout<Shape<_16, Int<8 * sizeof(Half)>>>{};
  use(size(open.get_hier_coord(n)) + size(fixed.get_flat_coord(n)) + size(compact_row_major(extents, n)));
  use(composition(Swizzle<1, 0, 3>{}, fixed).with_shape(_8{}, _32{})(n));
  use(transform_layout(Shape<_2, _2>{}, [&](_2) { return open; })(n));
  use(get<0>(make_coord_tensor(make_identity_layout(extents))(n)) + make_tensor(counting_iterator<Index>(n), open)(n));

  __shared__ array_aligned<Half, 256> storage;
  storage.fill(*storage.begin());
  storage[n] = *(storage.end() - storage.size());
  use(int(cast_smem_ptr_to_uint(storage.data())) + size(make_tensor(make_gmem_ptr<Half>(nullptr), open)));
  Tensor shared = as_position_independent_swizzle_tensor(make_tensor(make_smem_ptr(storage.data()), fixed));
  Tensor global = make_tensor(make_gmem_ptr(data), fixed);
  Tensor floats = make_fragment_like<float>(Shape<_16>{});
  copy_aligned(tensor<0>(global), shared.compose(Layout<_16>{}));
  transform(tensor<0>(shared), floats, [&](Half value) { return float(value) + float(n); });
  transform(floats, [&](float value) { return value * float(n); });
  for_each(floats, [&](float& value) { use(int(value)); });
  use(int(*floats.engine().begin()));
  Tensor zipped = make_zip_tensor(global, shared);
  get<0>(zipped(n)) = get<1>(unzip_tensor(zipped(_, n)))(n);

  auto const mma = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{});
  mma.thrfrg_A(global)(n) = mma.thrfrg_B(shared)(mma.thrfrg_C(fixed)(n));
  data[size(partition_fragment_B(mma, shape(fixed)))] = partition_fragment_A(mma, shape(fixed))(0);
  use(size(make_cotiled_copy(Copy_Atom<DefaultCopy, Half>{}, Layout<Shape<_32, _2>>{}, fixed)));
}

KERNEL void products(Half* data, Index n) {
  using Op = std::conditional_t<sizeof(Half) == 2, SM80_16x8x16_F32F16F16F32_TN, void>;
  auto const mma = make_tiled_mma(Op{}, Layout<_1>{}, Tile<_16, _16, _16>{});
  auto const mine = mma.get_slice(n);
  Shape<_16, _16> const extents;
  Tensor tile = make_tensor(make_smem_ptr(data), extents, LayoutRight{});
  Tensor a = mine.partition_fragment_A(tile);
  Tensor b = mine.partition_fragment_B(tile);
  Tensor sums = mine.partition_fragment_C(tile);
  copy(mine.partition_A(tile), a);
  copy(mine.partition_B(tile), b);
  clear(sums);
  gemm(mma, a, b, sums);
  gemm(mma, sums, mma.make_fragment_A(a), mma.make_fragment_B(b), mma.make_fragment_C(sums));
  MMA_Atom<Op>::call_at(sums, a, 0, b, 0, sums, 0);
  staged_gemm(mine, tile, tile, sums);
  staged_gemm(mine, accumulator_as_A(mine, sums), tile, sums);
  cooperative_gemm(n, mma, tile, tile, sums);
  auto const twice = [&](Half value) { return Half(float(value) * float(n)); };
  cooperative_gemm(n, mma, 1.F, tile, tile, 1.F, tile, twice, twice, twice, [&](float sum) { return sum + float(n); });

  fill_where(mine, sums, 0, [&](int row, int column) { return row + n < column; });
  fill_where(mine, sums, 0, OnDevice{});
  Tensor rows = reduce_rows(mine, sums, Maximum{});
  copy(reduce_across_lanes(mine, reduce_rows_in_thread(mine, sums, OnDevice{}), OnDevice{}), rows);
  copy(reduce_rows(mine, sums, [&](float x, float y) { return x + y * float(n); }), rows);
  rows_and_columns(mine, sums)(0, 0) = rows(0) + float(get<0>(accumulator_coordinates(mine, sums)(0)));
  sums(0) += float(accumulator_as_A(mine, sums, make_tiled_mma(SM80_16x8x8_F32TF32TF32F32_TN{}))(0));
  copy(sums, mma.get_thread_slice(n).partition_C(tile));

  Tensor small = make_tensor<float>(Shape<_2, _2>{});
  fill(small, n);
  gemm(small, small, small);
  gemm(small, small, small, small);
  float word[1] = {small(0)};
  UniversalFMA<float>::fma(word, word, word, word);
  data[size(mma) + tile_size<0>(mma) + size(tile_shape(mma)) + mma.template tile_size_mnk<1>()] = Half(word[0]);
  data[mma.get_layoutA_TV()(n) + mma.get_layoutB_TV()(n) + mma.get_layoutC_TV()(n)] = Half();
  data[mma.get_thr_layout_vmnk()(n) + size(accumulator_shape(mma, partition_fragment_C(mma, extents)))] = Half();
  data[size(partition_shape_A(mma, extents)) + size(partition_shape_B(mma, extents))] = Half();
  data[size(partition_shape_C(mma, extents))] = Half();
  print(mma);
}

KERNEL void copies(Half* data, Index n) {
  Shape<_16, _16> const extents;
  auto const mma = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<_1>{}, Tile<_16, _16, _16>{});
  using Async = SM80_CP_ASYNC_CACHEGLOBAL_ZFILL<uint128_t>;
  auto const load = make_coalesced_copy<1>(Copy_Atom<Async, Half>{}, _32{}, extents, Shape<_1, _8>{});
  auto const staged = make_shared_layout_A(mma, load, extents);
  Tensor global = make_tensor(make_gmem_ptr(data), extents, LayoutRight{});
  Tensor shared = make_tensor(make_smem_ptr(dynamic_shared_memory<Half>()), staged);
  auto const mine = load.get_slice(n);
  Tensor from = mine.partition_S(global);
  Tensor to = load.get_thread_slice(n).partition_D(shared);
  Tensor where = mine.partition_S(make_identity_tensor(extents));
  copy(load, from, to);
  load.call_at(from, to, 0);
  copy_if(load, [&](int i) { return i < n; }, from, to);
  copy_if(Copy_Atom<DefaultCopy, Half>{}, OnDevice{}, from, to);
  copy_within(load, from, to, where, make_shape(n, n));
  copy_or_zero(load, from, to, where, make_shape(n, n));
  copy_within(mine, global, shared, make_shape(n, n));
  copy_or_zero(mine, make_tensor(global.data(), make_shape(n, _16{}), LayoutRight{}), shared, make_shape(n, n));
  cooperative_copy<32>(n, global, shared);
  cooperative_copy<32>(n, global, shared, Async{});
  cp_async_fence();
  cp_async_wait<0>();

  Tensor fragment = mma.get_slice(n).partition_fragment_A(shared);
  auto const read = make_shared_reader_A(mma, staged);
  auto const write = make_tiled_copy_C(Copy_Atom<SM90_U32x4_STSM_N, Half>{}, mma);
  copy(read, read.get_slice(n).partition_S(shared), read.get_slice(n).retile_D(fragment));
  copy(Copy_Atom<SM75_U32x1_MOVM_T, Half>{}, fragment, fragment);
  copy(write, write.get_slice(n).retile_S(fragment), write.get_slice(n).partition_D(shared));
  copy(Copy_Atom<SM50_LOAD_STREAMING<uint128_t>, Half>{}, from, fragment);
  copy(Copy_Atom<SM50_STORE_STREAMING<uint128_t>, Half>{}, fragment, from);

  Copy_Atom<UniversalCopy<Half>, Half> const atom;
  data[size(make_tiled_copy(atom, Layout<_32>{})) + size(make_tiled_copy_A(atom, mma)) +
       size(make_tiled_copy_B(atom, mma))] = Half();
  data[make_tiled_copy_S(atom, load).get_layoutS_TV()(n) + make_tiled_copy_D(atom, load).get_layoutD_TV()(n)] = Half();
  data[size(make_tiled_copy_impl(atom, Layout<Shape<_4, _1>>{}, Shape<_4>{})) +
       size(make_shared_reader_B(mma, staged))] = Half();
  data[make_shared_layout_B(mma, load, extents)(n) + conflict_free(global.layout(), load, read)(n)] = Half();
  data[bank_conflicts(load, staged) + sectors_touched(load, global.layout())] = Half();
  print(load);
}

KERNEL void gathers_and_reductions(Half* data, Index n) {
  Layout<Shape<_8, _4>> const tile;
  auto const skipping = make_composed_layout([n](int i) { return i + i / 8 * n; }, _0{}, tile);
  Tensor gathered = make_tensor(data, make_gather_layout<1>(tile, n, [n](int i) { return i ^ n; }));
  Tensor mine = make_tensor<Half>(tile);
  copy(Copy_Atom<UniversalCopy<uint128_t>, Half>{}, make_tensor(data, skipping), mine);
  copy(VectorCopy<128>{}, mine, load_indices(local_tile(gathered, shape(tile), make_coord(0, n))));

  Tensor vector = make_tensor<Half>(_8{});
  load_misaligned(make_tensor(data, make_shape(n, n), make_stride(n, _1{})), make_identity_tensor(Shape<_1, _8>{}),
                  vector);
  copy_misaligned<32>(n, make_tensor(data, int(n)), make_tensor(data + n, int(n)));
  data[0] = vector(1);

  __shared__ array_subbyte<int4_t, 8> packed;
  packed.clear();
  packed.fill(n);
  for (auto at = packed.begin(); at != packed.end(); ++at) *at = packed[skipping(n, _)(n) % packed.size()];
  Tensor floats = convert<float>(make_tensor(packed.data(), _8{}));

  __shared__ ReductionStorage<float, 64, 8> storage;
  float const total = reduce_across_warp(floats(0), [&](float a, float b) { return a + b * float(n); });
  data[n] = Half(reduce_across_block(total, storage, OnDevice{}) + reduce_across_cluster(floats, storage)(1));
}

KERNEL void hopper(Half* data, Index n) {
  __shared__ std::uint64_t barrier;
  __shared__ TmaPipeline<2, 2> pipeline;
  initialize_barrier(barrier, n);
  fence_barrier_init();
  set_barrier_transaction_bytes(barrier, n);
  arrive_barrier(barrier);
  arrive_barrier(barrier, n);
  cp_async_arrive_barrier(barrier);
  store_to_block(uint128_t{}, dynamic_shared_memory<uint128_t>(), barrier, n);
  wait_barrier(barrier, n);
  named_barrier_arrive(1, n);
  named_barrier_sync(1, n);
  cluster_arrive();
  cluster_arrive_relaxed();
  cluster_wait();
  cluster_sync();
  fence_view_async_shared();
  data[block_rank_in_cluster() + warpgroup_number() + elect_one_sync() + cluster_shape().x + block_id_in_cluster().y] =
      Half();

  PipelineState<2> state;
  pipeline.initialize(n);
  pipeline.producer_acquire(++state, n);
  pipeline.consumer_wait(state);
  pipeline.consumer_release(state, n);
  pipeline.consumer_release_after_loads(state, n);
  pipeline.producer_tail(state);

  Tensor tile = make_tensor(make_smem_ptr(dynamic_shared_memory<Half>()), Square{});
  map_shared_rank(tile, n)(0) = *map_shared_rank(&tile(0), n);
  auto const mine = make_tiled_mma(GMMA::ss_op_selector<Half, Half, float, Shape<_64, _64, _16>>()).get_slice(n);
  auto const next = make_tiled_mma(GMMA::rs_op_selector<Half, Half, float, Shape<_64, _64, _16>>());
  Tensor sums = mine.partition_fragment_C(tile);
  clear(sums);
  warpgroup_reg_dealloc<40>();
  warpgroup_reg_alloc<232>();
  warpgroup_fence_operand(sums);
  warpgroup_arrive();
  gemm(mine, mine.partition_fragment_A(tile), mine.partition_fragment_B(tile), sums);
  gemm(next, accumulator_as_A(mine, sums, next), mine.partition_fragment_B(tile), sums);
  warpgroup_commit_batch();
  warpgroup_wait<0>();
  data[n] = Half(sums(0));
}

#if defined(TMA_KERNEL)
TMA_KERNEL void tma(__grid_constant__ Load const load, __grid_constant__ Multicast const multicast,
                    __grid_constant__ Store const store, int n) {
  __shared__ std::uint64_t barrier;
  Tensor tile = make_tensor(make_smem_ptr(dynamic_shared_memory<Half>()), Square{});
  Tensor where = local_tile(load.get_tma_tensor(make_shape(n, n)), Shape<_64, _64>{}, make_coord(n, Load::mode_of(0)));
  prefetch_tma_descriptor(load);
  copy(load.with(barrier), where, tile);
  copy(multicast.with(barrier, 3), where, tile);
  tma_store_fence();
  copy(store, tile, where);
  tma_store_arrive();
  tma_store_wait<0>();
  tma_store_wait_written<0>();

  auto* const slot = reinterpret_cast<TmaDescriptor*>(std::uintptr_t(n));
  Tensor global = make_tensor(reinterpret_cast<Half*>(slot), make_shape(n, n), LayoutRight{});
  change_tma_descriptor(slot, load, global);
  tma_descriptor_fence_acquire(load.get_tma_descriptor());
  prefetch(load, where);
  copy(load.with(slot, barrier, TMA::CacheHintSm90::EVICT_LAST), load.get_slice(n).partition_S(where),
       load.get_slice(n).partition_D(tile));
  auto const parts = tma_partition(multicast, group_modes<0, 2>(tile), group_modes<0, 2>(where));
  copy(multicast.with(barrier, create_tma_multicast_mask<0>(Layout<Shape<_2, _2>>{}, make_coord(n, n))), get<0>(parts),
       get<1>(parts));
  copy(store.with(slot), tile, where);
#if defined(__CUDACC__)
  n = int(set_block_rank(n, n));
#endif
  SM90_TMA_STORE_2D::copy(slot, &tile(0), n, n);
  Tensor row = make_tensor(tile.data(), Shape<_64>{});
  copy(SM90_BULK_COPY_G2S::with(barrier), make_tensor(global.data(), Shape<_64>{}), row);
  copy(SM90_BULK_COPY_S2G{}, row, make_tensor(global.data(), Shape<_64>{}));
}
#endif
// NOLINTEND(misc-redundant-expression, performance-no-int-to-ptr)
