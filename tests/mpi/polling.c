/* The first rank works for longer than the second, which polls for its message and then works again.
 *
 *     mpirun -n 2 ./polling test|probe|sleep */
#include <mpi.h>
#include <string.h>
#include <unistd.h>

/* Work is sleep, so that its length does not depend on how busy the machine is. */
__attribute__((noinline)) void produce(int milliseconds) { usleep(1000 * milliseconds); }

__attribute__((noinline)) void consume(int milliseconds) { usleep(1000 * milliseconds); }

__attribute__((noinline)) void await(const char *how) {
    int token, has_come = 0, sleeps = strcmp(how, "sleep") == 0;
    if (strcmp(how, "probe") == 0) {
        while (!has_come) MPI_Iprobe(0, 7, MPI_COMM_WORLD, &has_come, MPI_STATUS_IGNORE);
        MPI_Recv(&token, 1, MPI_INT, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        return;
    }
    MPI_Request request;
    MPI_Irecv(&token, 1, MPI_INT, 0, 7, MPI_COMM_WORLD, &request);
    while (MPI_Test(&request, &has_come, MPI_STATUS_IGNORE), !has_come)
        if (sleeps) usleep(500);
}

__attribute__((noinline)) void steps(int rank, const char *how) {
    for (int step = 0; step < 3; step++) {
        produce(rank == 0 ? 300 : 100);
        if (rank == 0) MPI_Send(&step, 1, MPI_INT, 1, 7, MPI_COMM_WORLD);
        if (rank == 1) await(how), consume(50);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

int main(int count, char **words) {
    int rank;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    steps(rank, words[1]);
    return MPI_Finalize();
}
