/* The less common ways to pass a message. Each of the two ranks sends 16, of 4 bytes each. */
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>

static int rank, peer, out = 1;

static void persistent(void) {
    int in;
    MPI_Request requests[2];
    MPI_Recv_init(&in, 1, MPI_INT, peer, 1, MPI_COMM_WORLD, &requests[0]);
    MPI_Ssend_init(&out, 1, MPI_INT, peer, 1, MPI_COMM_WORLD, &requests[1]);
    for (int round = 0; round < 3; round++) {
        MPI_Startall(2, requests);
        for (int left = 2, done, which[2]; left > 0; left -= done)
            MPI_Testsome(2, requests, &done, which, MPI_STATUSES_IGNORE);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void probed_and_cancelled(void) {
    int in, which;
    MPI_Message message;
    MPI_Request requests[3];
    MPI_Irecv(&in, 1, MPI_INT, peer, 99, MPI_COMM_WORLD, &requests[0]);
    MPI_Cancel(&requests[0]);
    MPI_Isend(&out, 1, MPI_INT, peer, 2, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(&out, 1, MPI_INT, peer, 3, MPI_COMM_WORLD, &requests[2]);
    MPI_Mprobe(MPI_ANY_SOURCE, 3, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(&in, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Probe(peer, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(&in, 1, MPI_INT, peer, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int left = 3; left > 0; left--) MPI_Waitany(3, requests, &which, MPI_STATUS_IGNORE);
    MPI_Sendrecv(&out, 1, MPI_INT, MPI_PROC_NULL, 0, &in, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

static void communicators(void) {
    int in = 0;
    MPI_Comm copy, across;
    MPI_Request request;
    MPI_Comm_idup(MPI_COMM_WORLD, &copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Intercomm_create(MPI_COMM_SELF, 0, copy, peer, 4, &across);
    MPI_Sendrecv(&out, 1, MPI_INT, 0, 5, &in, 1, MPI_INT, 0, 5, across, MPI_STATUS_IGNORE);
    MPI_Bcast(&in, 1, MPI_INT, rank == 0 ? MPI_ROOT : 0, across);
    MPI_Iallreduce(MPI_IN_PLACE, &in, 1, MPI_INT, MPI_SUM, copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Scan(&out, &in, 1, MPI_INT, MPI_SUM, copy);
    MPI_Comm_free(&across);
    MPI_Comm_free(&copy);
}

static void *talk(void *tag) {
    for (int round = 0, in; round < 5; round++)
        MPI_Sendrecv(&out, 1, MPI_INT, peer, *(int *)tag, &in, 1, MPI_INT, peer, *(int *)tag, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    return NULL;
}

int main(int count, char **words) {
    int level, tags[] = {6, 7};
    pthread_t thread;
    MPI_Init_thread(&count, &words, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    peer = 1 - rank;
    persistent();
    probed_and_cancelled();
    communicators();
    pthread_create(&thread, NULL, talk, &tags[0]);
    talk(&tags[1]);
    pthread_join(thread, NULL);
    MPI_Finalize();
    return system("true");
}
