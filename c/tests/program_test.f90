program program_test
  use, intrinsic :: iso_c_binding
  use einloom
  implicit none

  character(*), parameter :: product = "y[row[n] - 1] += v[n] * x[column[n] - 1]"
  character(*), parameter :: pooling = "y[i,j] = max[r,s](a[2*i + r, 3*j + s])"
  type(einloom_program) :: step
  real(c_double) :: v(4), x(3), y(3), a(4, 6), pooled(2, 2), low, high
  integer :: row(4), windows(3), i
  integer(c_int16_t) :: edges(2, 4)
  character(:), allocatable :: message

  v = [1, 2, 4, 8]
  x = [1, 10, 100]
  y = 0
  row = [3, 1, 3, 1]
  edges(2, :) = int([2, 3, 2, 1], c_int16_t)
  a = reshape([(i, i=1, size(a))], shape(a))

  call refused(einloom_run(step, y, message=message), 5, "program is not prepared")
  call works(einloom_prepare(step, product, "y, row, v x,column->y", y, row, v, x, edges(2, :), &
                             memory_limit=1000000), "a scatter")
  do i = 1, 2
    call works(einloom_run(step, y, row, v, x, edges(2, :), threads=i), "a scatter")
    call check(all(nint(y) == i*[208, 0, 50]), "index arrays that count from 1")
  end do

  row(4) = 0
  call refused(einloom_run(step, y, row, v, x, edges(2, :), message=message), 10, "row[3] is 0")
  row(4) = 4
  call refused(einloom_run(step, y, row, v, x, edges(2, :), message=message), 10, "row[3] is 4")
  call refused(einloom_run(step, y, row, v, x, message=message), 5, "number of arrays")
  call refused(einloom_run(step, y, row, v, x(:2), edges(2, :), message=message), 2, "'x'")
  call refused(einloom_run(step, y, row, "v", x, edges(2, :), message=message), 3, "argument c")
  call check(all(nint(y) == [416, 0, 100]), "a refused call writes nothing")

  windows = [2, 0, 3]
  call works(einloom_prepare(step, pooling, "a -> y", a, pooled, labels="r, s ", &
                             sizes=windows(1:3:2)), "sizes")
  call works(einloom_run(step, a + 1, pooled), "sizes")
  call check(all(nint(pooled) == nint(a(2::2, 3::3)) + 1), "sizes")

  call works(einloom_prepare(step, "low[] = min[i](x[i]); high[] = max[i](x[i])", &
                             "x -> high, low", x, high, low), "two outputs")
  call works(einloom_run(step, x, high, low), "two outputs")
  call check(nint(low) == 1 .and. nint(high) == 100, "two outputs")

  call refused(einloom_prepare(step, pooling, "a -> y", a, pooled, message=message), 2, "sizes")
  call refused(einloom_run(step, x, high, low, message=message), 5, "program is not prepared")
  call refuses_sizes("r", [2, 3], "labels")
  call refuses_sizes("r s", [2], "labels")
  call refuses_sizes("r s", [2, -3], "-3")
  call refuses_sizes("r q", [2, 3], "'q'")
  call refused(einloom_prepare(step, pooling, "a -> y", a, pooled, sizes=[2], message=message), &
               5, "labels")
  call refuses_names("a, y", "an arrow")
  call refuses_names("a, y ->", "an arrow")
  call refuses_names("a -> a", "one name for each array")
  call refuses_names("a, a -> y", "twice")
  call refuses_names("a b c d e f g h i j k l m -> y", "12 names")
  call refuses_names("x -> y", "'a'")
  call einloom_free(step)

contains

  subroutine refuses_sizes(labels, sizes, words)
    character(*), intent(in) :: labels, words
    integer, intent(in) :: sizes(:)
    call refused(einloom_prepare(step, pooling, "a -> y", a, pooled, labels=labels, sizes=sizes, &
                                 message=message), 5, words)
  end subroutine

  subroutine refuses_names(names, words)
    character(*), intent(in) :: names, words
    call refused(einloom_prepare(step, pooling, names, a, pooled, message=message), 5, words)
  end subroutine

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop "fails: "//what
  end subroutine

  subroutine works(status, what)
    integer, intent(in) :: status
    character(*), intent(in) :: what
    call check(status == 0, what//" is refused")
  end subroutine

  subroutine refused(status, expected, words)
    integer, intent(in) :: status, expected
    character(*), intent(in) :: words
    call check(status == expected .and. index(message, words) > 0, words//" in '"//message//"'")
  end subroutine
end program
