! The Coulomb and exchange terms of a Fock matrix, for the first four of six orbitals.
program fock_matrix
  use einloom
  implicit none
  double precision :: eri(6, 6, 6, 6), density(4, 4), fock(4, 4)
  character(:), allocatable :: why

  call random_number(eri)
  call random_number(density)
  associate (g => eri(:4, :4, :4, :4))
    if (einsum("pqrs,rs->pq", fock, g, density, message=why) /= 0) error stop why
    if (einsum("prqs,rs->pq", fock, g, density, alpha=-0.5d0, beta=1, message=why) /= 0) &
      error stop why
    if (abs(fock(1, 2) - sum((g(1, 2, :, :) - g(1, :, 2, :)/2)*density)) > 1d-12) error stop "wrong"
  end associate
  deallocate (why)
end program
