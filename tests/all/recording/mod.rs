//! Recording and checking MPI programs.
