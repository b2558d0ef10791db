/* For each rule, a program of two ranks that breaks it and one that keeps it:
 *
 *     mpirun -n 2 ./rules faulty NAME
 *     mpirun -n 2 ./rules correct NAME...
 *
 * A name is the rule's, perhaps with `__` and a variant. The finding must name each line that ends in `// here`. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum { LENGTH = 8 };
static int rank, faulty, data[2 * LENGTH], *memory;
static volatile int sink;
static MPI_Win win;
static MPI_Group other;

#define CASES(X) \
    X(window_argument) X(window_argument__unit) X(invalid_window) X(invalid_rank) X(invalid_count) X(null_buffer) \
    X(invalid_datatype) X(type_mismatch) X(out_of_bounds) X(out_of_bounds__dynamic) X(invalid_operation) \
    X(overlapping_datatype) X(invalid_lock) X(invalid_assertion) X(broken_assertion) X(broken_assertion__store) \
    X(assertion_mismatch) X(no_epoch) X(unpaired_epoch) X(mixed_epochs) X(open_epoch) X(group_mismatch) \
    X(lock_on_exposed_window) X(flush_without_lock) X(freed_memory) X(collective_mismatch) X(window_leak) \
    X(race) X(race__load) X(race__request) X(race__atomics) X(race__strided) X(race__locks) X(race__flag) \
    X(race__empty_broadcast) X(race__collective_buffer) \
    X(race__threads) X(deadlock) X(deadlock__lock) X(overlapping_windows) X(short_transfer) X(needs_lock) \
    X(use_after_free) X(repeated_get) X(failed_call) X(unfinished)

#define FENCE MPI_Win_fence(0, win)
#define LOCK(target) MPI_Win_lock(MPI_LOCK_SHARED, target, 0, win)
#define UNLOCK(target) MPI_Win_unlock(target, win)
#define BARRIER MPI_Barrier(MPI_COMM_WORLD)
#define PUT(target, at) MPI_Put(data, 1, MPI_INT, target, at, 1, MPI_INT, win)
#define EXPOSE(base, size, unit, made) MPI_Win_create(base, size, unit, MPI_INFO_NULL, MPI_COMM_WORLD, made)

static MPI_Datatype strided(int count, int stride) {
    MPI_Datatype type;
    MPI_Type_vector(count, 1, stride, MPI_INT, &type);
    MPI_Type_commit(&type);
    return type;
}

static void window_argument(void) {
    MPI_Win second;
    EXPOSE(data, faulty ? -4 : 4, 1, &second); // here
    MPI_Win_free(&second);
}

static void window_argument__unit(void) {
    MPI_Win second;
    EXPOSE(data, 4, faulty ? 0 : 4, &second); // here
    MPI_Win_free(&second);
}

static void invalid_window(void) {
    MPI_Win second;
    EXPOSE(data, 4, 4, &second);
    if (faulty) MPI_Win_free(&second);
    MPI_Win_fence(0, second); // here
    MPI_Win_free(&second);
}

static void invalid_rank(void) {
    FENCE;
    PUT(faulty ? 2 : MPI_PROC_NULL, 0); // here
    FENCE;
}

static void invalid_count(void) {
    FENCE;
    MPI_Put(data, -faulty, MPI_INT, 1, 0, -faulty, MPI_INT, win); // here
    FENCE;
}

static void null_buffer(void) {
    FENCE;
    MPI_Get(NULL, faulty, MPI_INT, 1, 0, faulty, MPI_INT, win); // here
    FENCE;
}

static void invalid_datatype(void) {
    MPI_Datatype pair;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    if (!faulty) MPI_Type_commit(&pair);
    FENCE;
    MPI_Put(data, 1, pair, 1 - rank, 0, 2, MPI_INT, win); // here
    FENCE;
    MPI_Type_free(&pair);
}

static void type_mismatch(void) {
    MPI_Datatype type = strided(2, 3);
    FENCE;
    MPI_Put(data, 2, faulty ? MPI_FLOAT : MPI_INT, 1 - rank, 0, 1, type, win); // here
    FENCE;
    MPI_Type_free(&type);
}

/* The displacement counts in the target's unit. */
static void out_of_bounds(void) {
    MPI_Win second;
    EXPOSE(data + LENGTH, 16, rank == 0 ? 1 : 4, &second); // here
    MPI_Win_fence(0, second);
    if (rank == 0) MPI_Put(data, 1, MPI_INT, 1, 3 + faulty, 1, MPI_INT, second); // here
    MPI_Win_fence(0, second);
    MPI_Win_free(&second);
}

static void out_of_bounds__dynamic(void) {
    MPI_Win second;
    MPI_Aint address;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &second); // here
    MPI_Win_attach(second, data + LENGTH, 8);
    MPI_Get_address(data + LENGTH + 1 + faulty, &address);
    MPI_Bcast(&address, 1, MPI_AINT, 1, MPI_COMM_WORLD);
    MPI_Win_fence(0, second);
    if (rank == 0) MPI_Put(data, 1, MPI_INT, 1, address, 1, MPI_INT, second); // here
    MPI_Win_fence(0, second);
    MPI_Win_detach(second, data + LENGTH);
    MPI_Win_free(&second);
}

static void combine(void *from, void *to, int *count, MPI_Datatype *type) {}

static void invalid_operation(void) {
    MPI_Op own;
    MPI_Op_create(combine, 1, &own);
    FENCE;
    MPI_Accumulate(data, 1, MPI_INT, 1, 0, 1, MPI_INT, faulty ? own : MPI_SUM, win); // here
    FENCE;
    MPI_Op_free(&own);
}

static void overlapping_datatype(void) {
    MPI_Datatype type = strided(2, faulty ? 0 : 2);
    FENCE;
    MPI_Put(data, 2, MPI_INT, 1 - rank, 0, 1, type, win); // here
    FENCE;
    MPI_Type_free(&type);
}

static void invalid_lock(void) {
    MPI_Win_lock(faulty ? 77 : MPI_LOCK_EXCLUSIVE, 1, 0, win); // here
    UNLOCK(1);
}

static void invalid_assertion(void) {
    MPI_Win_lock(MPI_LOCK_SHARED, 1, faulty ? MPI_MODE_NOPUT : MPI_MODE_NOCHECK, win); // here
    UNLOCK(1);
}

static void broken_assertion(void) {
    MPI_Win_fence(rank == faulty ? MPI_MODE_NOPUT : 0, win); // here
    if (rank == 0) PUT(1, 0); // here
    FENCE;
}

static void broken_assertion__store(void) {
    FENCE;
    *(faulty ? memory : data) = 1; // here
    MPI_Win_fence(MPI_MODE_NOSTORE, win); // here
}

static void assertion_mismatch(void) {
    FENCE;
    MPI_Win_fence(rank == 0 || !faulty ? MPI_MODE_NOSUCCEED : 0, win); // here
}

static void no_epoch(void) {
    LOCK(faulty ? rank : 1 - rank); // here
    PUT(1 - rank, 0); // here
    UNLOCK(faulty ? rank : 1 - rank);
}

static void unpaired_epoch(void) {
    MPI_Win_post(other, 0, win);
    if (!faulty) MPI_Win_start(other, 0, win);
    MPI_Win_complete(win); // here
    MPI_Win_wait(win);
}

static void mixed_epochs(void) {
    FENCE;
    PUT(1 - rank, 0); // here
    if (!faulty) FENCE;
    LOCK(1); // here
    UNLOCK(1);
    if (faulty) FENCE;
}

static void open_epoch(void) {
    LOCK(1); // here
    if (!faulty) UNLOCK(1);
}

static void group_mismatch(void) {
    if (rank == 0) {
        MPI_Win_post(other, 0, win); // here
        MPI_Win_wait(win);
    } else {
        MPI_Win_start(faulty ? MPI_GROUP_EMPTY : other, 0, win);
        MPI_Win_complete(win);
    }
}

static void lock_on_exposed_window(void) {
    if (rank == 1) {
        MPI_Win_post(MPI_GROUP_EMPTY, 0, win); // here
        MPI_Win_wait(win);
    }
    if (!faulty) BARRIER;
    if (rank == 0) {
        LOCK(1); // here
        UNLOCK(1);
    }
}

static void flush_without_lock(void) {
    if (!faulty) MPI_Win_lock_all(0, win);
    MPI_Win_flush(1, win); // here
    if (!faulty) MPI_Win_unlock_all(win);
}

static void freed_memory(void) {
    MPI_Win second;
    int *block = malloc(64);
    EXPOSE(block, 64, 1, &second); // here
    if (faulty) free(block); // here
    MPI_Win_free(&second);
    if (!faulty) free(block);
}

static void use_after_free(void) {
    MPI_Win second;
    int *block = calloc(64, 1);
    EXPOSE(block, 64, 1, &second);
    if (faulty) free(block); // here
    MPI_Win_fence(0, second);
    MPI_Get(data, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, second); // here
    MPI_Win_fence(0, second);
    MPI_Win_free(&second);
    if (!faulty) free(block);
}

static void collective_mismatch(void) {
    if (rank == 0 || !faulty) FENCE; // here
}

static void window_leak(void) {
    MPI_Win second;
    EXPOSE(data, 4, 4, &second); // here
    if (!faulty) MPI_Win_free(&second);
}

static void race(void) {
    FENCE;
    if (rank == 0) PUT(1, 0); // here
    if (faulty) BARRIER; else FENCE;
    if (rank == 1) MPI_Get(data, 1, MPI_INT, 1, 0, 1, MPI_INT, win); // here
    FENCE;
}

static void race__load(void) {
    if (rank == 0) {
        LOCK(1);
        PUT(1, 2); // here
        if (faulty) MPI_Win_flush_local(1, win); else MPI_Win_flush(1, win);
        MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
        UNLOCK(1);
    } else {
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        sink = memory[2]; // here
    }
}

static void race__request(void) {
    MPI_Request request;
    LOCK(1 - rank);
    MPI_Rget(data, 4, MPI_INT, 1 - rank, 0, 4, MPI_INT, win, &request); // here
    if (!faulty) MPI_Wait(&request, MPI_STATUS_IGNORE);
    memcpy(data + LENGTH, data + 3, 8); // here
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    UNLOCK(1 - rank);
}

static void race__atomics(void) {
    FENCE;
    MPI_Accumulate(data, 1, MPI_INT, 1, 0, 1, MPI_INT, faulty && rank ? MPI_PROD : MPI_SUM, win); // here
    FENCE;
}

static void race__strided(void) {
    MPI_Datatype type = strided(3, 2);
    FENCE;
    MPI_Put(data, 3, MPI_INT, 1, rank * (1 + faulty), 1, type, win); // here
    FENCE;
    MPI_Type_free(&type);
}

static void race__locks(void) {
    MPI_Win_lock(faulty ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, 1, 0, win);
    PUT(1, 0); // here
    UNLOCK(1);
}

/* A flag of atomics orders the data only if they are flushed before it is set. */
static void race__flag(void) {
    int one = 1, seen = 0;
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        PUT(1, 1); // here
        if (!faulty) MPI_Win_flush(1, win);
        MPI_Accumulate(&one, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_REPLACE, win);
    } else {
        while (!seen) {
            MPI_Fetch_and_op(NULL, &seen, MPI_INT, 1, 0, MPI_NO_OP, win);
            MPI_Win_flush(1, win);
            MPI_Iprobe(0, 0, MPI_COMM_WORLD, &one, MPI_STATUS_IGNORE);
        }
        sink = memory[1]; // here
    }
    MPI_Win_unlock_all(win);
}

static void race__empty_broadcast(void) {
    if (rank == 0) { LOCK(1); PUT(1, 0); UNLOCK(1); } // here
    MPI_Bcast(data, !faulty, MPI_INT, 0, MPI_COMM_WORLD);
    if (rank == 1) sink = memory[0]; // here
}

static void race__collective_buffer(void) {
    FENCE;
    if (rank == 0) PUT(1, 2); // here
    MPI_Allreduce(data, memory + 3 - faulty, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); // here
    FENCE;
}

static void race__threads(void) {
#pragma omp parallel num_threads(2)
    {
#pragma omp master
        {
            LOCK(1 - rank);
            MPI_Get(memory + 1, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, win); // here
            UNLOCK(1 - rank);
        }
        if (!faulty) {
#pragma omp barrier
        }
        sink = memory[1]; // here
    }
}

static void deadlock(void) {
    if (rank == 1 && !faulty) MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    if (rank == 0) MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // here
    FENCE; // here
}

static void deadlock__lock(void) {
    if (rank == 0) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    BARRIER;
    if (rank == 1) { LOCK(0); PUT(0, 0); UNLOCK(0); } // here
    if (rank == 0 && !faulty) UNLOCK(0);
    BARRIER; // here
}

static void overlapping_windows(void) {
    MPI_Win first, second;
    EXPOSE(data, 8, 4, &first); // here
    EXPOSE(data + 2 - faulty, 8, 4, &second); // here
    MPI_Win_free(&second);
    MPI_Win_free(&first);
}

static void repeated_get(void) {
    FENCE;
    for (int time = 0; time < 2; time++) MPI_Get(data + (faulty ? 0 : time), 1, MPI_INT, 1, 0, 1, MPI_INT, win); // here
    FENCE;
}

static void short_transfer(void) {
    FENCE;
    MPI_Put(data, 2 - faulty, MPI_INT, 1 - rank, 0, 2, MPI_INT, win); // here
    FENCE;
}

static void needs_lock(void) {
    if (!faulty) LOCK(rank);
    MPI_Win_sync(win); // here
    if (!faulty) UNLOCK(rank);
}

static void failed_call(void) {
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    LOCK(1);
    MPI_Get(data, 1, MPI_INT, faulty ? 5 : 1, 0, 1, MPI_INT, win); // here
    UNLOCK(1);
}

static void unfinished(void) {
    if (faulty && rank == 1) MPI_Abort(MPI_COMM_WORLD, 3); // here
}

#define ENTRY(name) {#name, name},
static const struct { const char *name; void (*run)(void); } cases[] = {CASES(ENTRY)};

int main(int count, char **words) {
    int level, peer;
    MPI_Group world;
    MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    peer = 1 - rank;
    MPI_Group_incl(world, 1, &peer, &other);
    faulty = strcmp(words[1], "faulty") == 0;
    for (int word = 2; word < count; word++) {
        size_t chosen = 0;
        while (strcmp(cases[chosen].name, words[word]) != 0)
            if (++chosen == sizeof cases / sizeof *cases) MPI_Abort(MPI_COMM_WORLD, 99);
        MPI_Win_allocate(LENGTH * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &win);
        memset(memory, 0, LENGTH * sizeof(int));
        BARRIER;
        cases[chosen].run();
        MPI_Win_free(&win);
    }
    MPI_Group_free(&other);
    MPI_Group_free(&world);
    return MPI_Finalize();
}
