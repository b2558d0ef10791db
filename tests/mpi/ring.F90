! Messages, and a put that races with a store, in each of the three bindings.
program ring
#if defined(F08)
  use mpi_f08
  implicit none
  type(MPI_Win) :: win
#elif defined(F90)
  use mpi
  implicit none
  integer :: win
#else
  implicit none
  include 'mpif.h'
  integer :: win
#endif
  integer :: rank, error, received
  integer, volatile :: cells(4)
  integer(MPI_ADDRESS_KIND), parameter :: bytes = 16, at = 2

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Sendrecv(rank + 40, 1, MPI_INTEGER, 1 - rank, 3, received, 1, MPI_INTEGER, 1 - rank, 3, MPI_COMM_WORLD, &
                    MPI_STATUS_IGNORE, error)
  if (rank == 0) print '(a, i0)', 'got ', received

  call MPI_Win_create(cells, bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, error)
  call MPI_Win_fence(0, win, error)
  if (rank == 0) call MPI_Put(received, 1, MPI_INTEGER, 1, at, 1, MPI_INTEGER, win, error) ! here
  if (rank == 1) cells(3) = 1 ! here
  call MPI_Win_fence(0, win, error)
  call MPI_Win_free(win, error)
  call MPI_Finalize(error)
end program
