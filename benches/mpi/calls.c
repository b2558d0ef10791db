/* Makes COUNT calls in all, and prints the seconds that they took.
 *
 *     mpirun -n 1 ./calls messages COUNT      each a message to itself
 *     mpirun -n 2 ./calls PATTERN COUNT       each a transfer: `fences`, `scattered`, `locks` or `atomics` */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int words, char **word) {
    int rank, size, one = 1, other, *cells;
    MPI_Win win;
    MPI_Init(&words, &word);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int peer = (rank + 1) % size, count = atoi(word[2]) / size, has_window = strcmp(word[1], "messages") != 0;
    if (has_window) MPI_Win_allocate(8L * count, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    double start = MPI_Wtime();
    if (!has_window) {
        for (int call = 0; call < count; call += 2) {
            MPI_Send(&one, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
            MPI_Recv(&other, 1, MPI_INT, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    } else if (strcmp(word[1], "locks") == 0) {
        for (int call = 0; call < count; call++) {
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
            MPI_Put(&one, 1, MPI_INT, 0, call % 16, 1, MPI_INT, win);
            MPI_Win_unlock(0, win);
        }
    } else if (strcmp(word[1], "atomics") == 0) {
        MPI_Win_lock_all(0, win);
        for (int call = 0; call < count; call++) {
            MPI_Fetch_and_op(&one, &other, MPI_INT, 0, 0, MPI_SUM, win);
            MPI_Win_flush(0, win);
        }
        MPI_Win_unlock_all(win);
    } else {
        /* The scattered ones lie in a single epoch, and no two are adjacent. */
        int epoch = strcmp(word[1], "fences") == 0 ? 100 : count;
        for (long call = 0; call < count; call++) {
            if (call % epoch == 0) MPI_Win_fence(0, win);
            MPI_Put(&one, 1, MPI_INT, peer, 2 * (call * 7919 % epoch), 1, MPI_INT, win);
        }
        MPI_Win_fence(0, win);
    }
    if (rank == 0) printf("Loop time of %f\n", MPI_Wtime() - start);
    if (has_window) MPI_Win_free(&win);
    return MPI_Finalize();
}
