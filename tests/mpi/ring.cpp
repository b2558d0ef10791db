// Nonblocking messages on a communicator whose ranks are reversed, a file, and a put that races with a store.
#include <mpi.h>

#include <array>
#include <iostream>

namespace ring {
struct Halo {
    MPI_Comm comm;

    [[gnu::noinline]] int swap(int value, int peer) {
        std::array<MPI_Request, 2> requests;
        int received;
        MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &requests[0]);
        MPI_Isend(&value, 1, MPI_INT, peer, 3, comm, &requests[1]);
        MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
        return received;
    }
};
}  // namespace ring

int main(int count, char **words) {
    int rank;
    ring::Halo halo;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &halo.comm);
    int received = halo.swap(rank + 40, rank);
    if (rank == 0) std::cout << "got " << received << std::endl;

    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "ring.out", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write_at(file, 4 * rank, &received, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);

    MPI_Win win;
    std::array<int, 4> cells{};
    MPI_Win_create(cells.data(), sizeof cells, sizeof(int), MPI_INFO_NULL, halo.comm, &win);
    MPI_Win_fence(0, win);
    if (rank == 0) MPI_Put(&received, 1, MPI_INT, 0, 2, 1, MPI_INT, win); // here
    if (rank == 1) cells[2] = 1; // here
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
