! einloom for Fortran 2018. Compile descriptors.c with it; docs/c.md is the manual.
module einloom
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: einsum

  interface
    ! out = alpha * einsum(a, b, ...) + beta * out. Gives 0, or else one of einloom.h's statuses.
    ! It is bound to C directly: in a call of a Fortran procedure, gfortran passes a hidden length
    ! for a character operand, which the procedure would take for that of `message`.
    integer(c_int) function einsum(equation, out, a, b, c, d, e, f, g, h, alpha, beta, threads, &
                                   memory_limit, message, casting) &
      bind(c, name="einloom_fortran_einsum")
      import
      character(*, c_char), intent(in) :: equation
      type(*), intent(inout) :: out(..)
      type(*), intent(in) :: a(..)
      type(*), intent(in), optional :: b(..), c(..), d(..), e(..), f(..), g(..), h(..)
      type(*), intent(in), optional :: alpha(..), beta(..), threads(..), memory_limit(..)
      character(:, c_char), allocatable, intent(out), optional :: message
      type(*), intent(in), optional :: casting(..)
    end function
  end interface
end module
