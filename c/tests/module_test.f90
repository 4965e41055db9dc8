program module_test
  use, intrinsic :: iso_c_binding
  use einloom
  implicit none

  type :: particle
    real(c_double) :: mass
    complex(c_double) :: phase
  end type

  real(c_double) :: a(6, 5), b(5, 8), c(6, 8), before(6, 8), total
  complex(c_float) :: z(3), w(3)
  integer(c_int16_t) :: counts(-1:2), product
  logical(c_bool) :: flags(3), found
  logical :: wide_flags(3)
  type(particle), target :: particles(4)
  real(c_double), pointer :: masses(:)
  complex(c_double), pointer :: phases(:)
  character(:), allocatable :: message
  real(c_double), allocatable :: never(:, :)
  character(40) :: padded
  character(2) :: words(3)
  integer :: i

  a = reshape([(i, i=1, size(a))], shape(a))
  b = reshape([(mod(7*i, 11), i=1, size(b))], shape(b))

  padded = "ik,kj->ij"
  call works(einsum(padded, c, a, b, message=message), "whole arrays")
  call check(same(c, matmul(a, b)) .and. message == "", "whole arrays")

  before = c
  call works(einsum("ik,kj->ij", c(1:5:2, 8:5:-1), a(6:2:-2, 2:4), b(1:5:2, 2:8:2), &
                    alpha=2, beta=-1.0d0, threads=1), "sections")
  before(1:5:2, 8:5:-1) = 2*matmul(a(6:2:-2, 2:4), b(1:5:2, 2:8:2)) - before(1:5:2, 8:5:-1)
  call check(same(c, before), "sections, and what lies between them")

  call through_assumed_shapes(c(2:6:2, :), a(1:3, :), b)
  call check(same(c(2:6:2, :), matmul(a(1:3, :), b)), "assumed shapes")

  call works(einsum("ki,kj->ij", c, transpose(a), b + 1), "expressions")
  call check(same(c, matmul(a, b + 1)), "expressions")

  call works(einsum("ij,->", total, a, 2.0d0), "scalars")
  call check(nint(total) == 930, "scalars")
  do i = 0, 1
    call works(einsum("m,ij,kl->", total, [real ::], a(:, 4:i), 2*a(3:i, :)), "empty sections")
    call check(nint(total) == 0, "empty sections")
  end do

  z = [(cmplx(i, 1), i=1, 3)]
  call works(einsum("i,i->i", w, z, conjg(z), alpha=(0.0, 1.0)), "complex")
  call check(all(nint(aimag(w)) == [2, 5, 10]), "complex")

  counts = [1_c_int16_t, 2_c_int16_t, 1_c_int16_t, 2_c_int16_t]
  call works(einsum(equation="i,i,i,i,i,i,i,i", out=product, a=counts, b=counts, c=counts, &
                    d=counts, e=counts, f=counts, g=counts, h=counts, threads=1_c_int64_t, &
                    memory_limit=1000000), "eight operands")
  call check(product == 514, "eight operands")

  flags = [.false._c_bool, .true._c_bool, .false._c_bool]
  call works(einsum("i->", found, flags), "logical")
  call check(logical(found), "logical")

  particles = [(particle(i, (0, 1)), i=1, 4)]
  masses => particles%mass
  phases => particles%phase
  call works(einsum("i->", total, masses), "components")
  call check(nint(total) == 10, "components")

  before = c
  wide_flags = .true.
  call refused(einsum("ik,kj->ij", c, a, a, message=message), 2, "'k'")
  call refused(einsum("i->", found, wide_flags, message=message), 3, "argument a")
  call refused(einsum("ik,kj->ij", c, a, b, beta="1", message=message), 5, "beta")
  call refused(einsum("->", product, 1, alpha=2_c_int64_t**53 + 1, message=message), 5, "2**53")
  allocate (never(1, 1))
  deallocate (never)
  call refused(einsum("ij->", total, never, message=message), 5, "a is not allocated")
  call through_assumed_size(a)
  call refused(einsum("ik,kj->ij", c, a, b, memory_limit=-1_c_int64_t, message=message), 5, "limit")
  words = "ab"
  call refused(einsum("i->", total, words, message=message), 3, "argument a")
  call refused(einsum("i,,i->", total, masses, "x", words, message=message, casting="unsafe"), 3, &
               "argument b")
  call refused(einsum("i->i", words, z, message=message), 3, "argument out")
  call refused(einsum("i->", total, particles, message=message), 3, "argument a")
  call refused(einsum("->", total, c_null_ptr, message=message), 3, "argument a")
  call refused(einsum("ik,kj->ij", c, a, b, alpha=[1, 2], message=message), 5, "alpha")
  call refused(einsum("ik,kj->ij", c, a, b, casting="any", message=message), 5, "casting")
  call refused(einsum("i->", product, counts, alpha=40000, message=message), 3, "40000")
  call refused(einsum("ik,kj,->ij", c, a, b, z(1), message=message), 3, "unsafe")
  call check(same(c, before), "a refused call writes nothing")

  padded = "unsafe"
  call works(einsum("i->", total, z, casting=padded), "a lossy store")
  call check(nint(total) == 6, "a lossy store")
  call works(einsum("->", product, 65537, casting="same_kind"), "a narrower integer")
  call check(product == 1, "a narrower integer")
  call works(einsum("i->i", particles%mass, a(:4, 2), alpha=0.5), "a component as out")
  call check(nint(sum(masses)) == 17 .and. nint(aimag(sum(phases))) == 4, "a component as out")
  deallocate (message)

contains

  subroutine through_assumed_shapes(out, left, right)
    real(c_double), intent(inout) :: out(:, :)
    real(c_double), intent(in) :: left(:, :), right(0:, 3:)
    call works(einsum("ik,kj->ij", out, left, right), "assumed shapes")
  end subroutine

  subroutine through_assumed_size(array)
    real(c_double), intent(in) :: array(6, *)
    call refused(einsum("ij->", total, array, message=message), 2, "assumed size")
  end subroutine

  logical function same(left, right)
    real(c_double), intent(in) :: left(:, :), right(:, :)
    same = all(abs(left - right) < 1d-9)
  end function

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
