// The tests of the vectors and matrices that a functor's steps were given.
#pragma once

#include <vector>

#include "../common/steps.hpp"
#include "problem.hpp"

namespace tilework::detail {

/// Visits the library's steps in a functor, and refuses a bad operand by its name.
class StepChecks {
 public:
  explicit StepChecks(GemmProblem const& problem) : problem_(problem) {}

  template <class Functor>
  void operator()(Functor const& /*has no known operand*/) {}

  template <class First, class Second>
  void operator()(fuse::Steps<First, Second> const& both) {
    (*this)(both.first);
    (*this)(both.second);
  }
  template <class Element, class Then>
  void operator()(Bias<Element, Then> const& bias) {
    check_vector("the bias", bias.values, bias.each, bias.batch_stride);
    (*this)(bias.then);
  }
  template <class Element>
  void operator()(fuse::Scale<Element> const& scale) {
    check_vector("the scale", scale.values, scale.each, scale.batch_stride);
  }

  template <class Element>
  void operator()(fuse::Residual<Element> const& residual) {
    MatrixUse const use = whole("the residual", residual.matrix);
    MatrixUse const& c = problem_.stored;
    // A thread reads its own elements before it writes them.
    bool const in_place = !problem_.scatters && use.data == c.data && use.order == c.order &&
                          use.leading == c.leading && use.batch_stride == c.batch_stride &&
                          use.element_bytes == c.element_bytes && use.columns == c.columns;
    if (!in_place) use.require_apart_from(c);
    compare_with_earlier(use, false);
  }

  template <class Element>
  void operator()(fuse::SecondOutput<Element> const& output) {
    MatrixUse const use = whole("the second output", output.matrix);
    use.require_distinct();
    for (MatrixUse const* other : {&problem_.a, &problem_.b, &problem_.stored}) use.require_apart_from(*other);
    compare_with_earlier(use, true);
  }

 private:
  template <class T>
  MatrixUse whole(char const* name, Matrix<T> const& matrix) const {
    MatrixUse const use(name, matrix, problem_.c.rows, problem_.c.columns, problem_.c.batches);
    use.require_valid(true);
    return use;
  }

  template <class T>
  void check_vector(char const* name, T const* values, Each each, int64_t batch_stride) {
    if (each != Each::row && each != Each::column && each != Each::matrix)
      refuse_gemm(std::string(name) + " is for neither each row, each column nor each matrix");
    int const length = each == Each::row ? problem_.c.rows : each == Each::column ? problem_.c.columns : 1;
    if (values == nullptr) refuse_gemm(std::string(name) + " is a null pointer");
    if (!is_aligned(values, alignof(T))) refuse_gemm(std::string(name) + " is not aligned to its elements");
    // The batches may run backwards.
    T const* const lowest = batch_stride < 0 ? values + (problem_.c.batches - 1) * batch_stride : values;
    MatrixUse const use(name, Matrix<T const>{lowest, Order::t, length, std::abs(batch_stride)}, 1, length,
                        problem_.c.batches);
    use.require_apart_from(problem_.stored);
    compare_with_earlier(use, false);
  }

  /// What one step writes, no other may touch.
  void compare_with_earlier(MatrixUse const& use, bool written) {
    for (auto const& [other, other_written] : earlier_) {
      if (written || other_written) use.require_apart_from(other);
    }
    earlier_.emplace_back(use, written);
  }

  GemmProblem const& problem_;
  std::vector<std::pair<MatrixUse, bool>> earlier_;
};

}  // namespace tilework::detail
