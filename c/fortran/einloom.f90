! einloom for Fortran 2018. Compile descriptors.c with it; docs/c.md is the manual.
module einloom
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: einsum, einloom_program, einloom_prepare, einloom_run, einloom_free

  type, bind(c) :: einloom_program
    private
    type(c_ptr) :: prepared = c_null_ptr
  end type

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

    ! Plans a program for the layouts of these arrays, and frees what `program` held. `names` is
    ! such as "y, row, x -> y", and there is one array for each name, in order of first mention.
    integer(c_int) function einloom_prepare(program, text, names, a, b, c, d, e, f, g, h, i, j, &
                                            k, l, labels, sizes, memory_limit, message, casting) &
      bind(c, name="einloom_fortran_prepare")
      import
      type(einloom_program), intent(inout) :: program
      character(*, c_char), intent(in) :: text, names
      type(*), intent(in) :: a(..)
      type(*), intent(in), optional :: b(..), c(..), d(..), e(..), f(..), g(..), h(..), i(..)
      type(*), intent(in), optional :: j(..), k(..), l(..), labels(..)
      integer(c_int), intent(in), optional :: sizes(:)
      type(*), intent(in), optional :: memory_limit(..)
      character(:, c_char), allocatable, intent(out), optional :: message
      type(*), intent(in), optional :: casting(..)
    end function

    ! The arrays have no intent, since only the program knows which of them it writes.
    integer(c_int) function einloom_run(program, a, b, c, d, e, f, g, h, i, j, k, l, threads, &
                                        message) bind(c, name="einloom_fortran_run")
      import
      type(einloom_program), intent(in) :: program
      type(*) :: a(..)
      type(*), optional :: b(..), c(..), d(..), e(..), f(..), g(..), h(..), i(..), j(..), k(..)
      type(*), optional :: l(..)
      type(*), intent(in), optional :: threads(..)
      character(:, c_char), allocatable, intent(out), optional :: message
    end function

    subroutine einloom_free(program) bind(c, name="einloom_fortran_free")
      import
      type(einloom_program), intent(inout) :: program
    end subroutine
  end interface
end module
