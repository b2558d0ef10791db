/* Steps of work and a sum, in which the first rank has three times the work of the others.
 *
 *     mpirun -n 2 ./steps HOW [STEPS [MICROSECONDS]]
 *
 * HOW is `skewed`, `balanced`, `full` for a disk with no room, or what the last rank does after its steps: `exit`,
 * `crash`, `abort`, `kill` or `hang`. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static volatile double state = 1;

static inline __attribute__((always_inline)) void spin(double seconds) {
    struct timespec start, now;
    clock_gettime(CLOCK_MONOTONIC, &start);
    do {
        for (int round = 0; round < 2000; round++) state = state * 0.5 + 1;
        clock_gettime(CLOCK_MONOTONIC, &now);
    } while (now.tv_sec - start.tv_sec + 1e-9 * (now.tv_nsec - start.tv_nsec) < seconds);
}

__attribute__((noinline)) void prepare(double seconds) { spin(seconds); }

__attribute__((noinline)) void solve(double seconds) { spin(seconds), state = 2; }

__attribute__((noinline)) int exchange(int rank, int size) {
    int token[4] = {rank}, sum;
    MPI_Sendrecv_replace(token, 4, MPI_INT, (rank + 1) % size, 7, (rank + size - 1) % size, 7, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    MPI_Allreduce(token, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return sum;
}

int main(int count, char **words) {
    int rank, size, sum = 0, steps = count > 2 ? atoi(words[2]) : 5;
    double unit = 1e-6 * (count > 3 ? atoi(words[3]) : 100);
    const char *how = words[1];
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (strcmp(how, "full") == 0) setrlimit(RLIMIT_FSIZE, &(struct rlimit){1, 1});
    double share = strcmp(how, "balanced") == 0 ? (size + 2.0) / size : rank == 0 ? 3 : 1;
    for (int step = 0; step < steps; step++) {
        prepare(unit / 2);
        solve(unit * share);
        sum += exchange(rank, size);
    }
    if (rank == 0) printf("sum %d\n", sum), fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == size - 1) {
        if (strcmp(how, "crash") == 0) raise(SIGSEGV);
        if (strcmp(how, "kill") == 0) raise(SIGKILL);
        if (strcmp(how, "abort") == 0) MPI_Abort(MPI_COMM_WORLD, 9);
        if (strcmp(how, "hang") == 0) sleep(60);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return strcmp(how, "exit") == 0 ? 7 : 0;
}
