// What clang's code for `#pragma omp` calls, on plain threads. Every loop is shared out in equal parts,
// whatever its schedule, which is one of the ways that OpenMP allows.
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { USUAL_THREADS = 4, MAX_THREADS = 256, MAX_VARIABLES = 32, STACK_BYTES = 8 << 20 };
enum { STATIC_CHUNKED = 33 };  // schedule(static, chunk), under which a program can tell who gets what

typedef struct {
  void (*region)();
  void* variables[MAX_VARIABLES];  // those that the region uses from outside
  int size, waiting, round;
  pthread_mutex_t lock;
  pthread_cond_t all_here;
} Team;
typedef struct { Team* team; int number; } Member;

static _Thread_local Member me;
static _Thread_local int chosen_size, size_of_next;

int omp_get_thread_num(void) { return me.number; }
int omp_get_num_threads(void) { return me.team ? me.team->size : 1; }
int omp_get_num_procs(void) { return USUAL_THREADS; }
int omp_in_parallel(void) { return omp_get_num_threads() > 1; }
void omp_set_num_threads(int count) { chosen_size = count; }
void omp_set_dynamic(int allowed) {}

int omp_get_max_threads(void) {
  const char* asked = getenv("OMP_NUM_THREADS");
  return chosen_size > 0 ? chosen_size : asked && atoi(asked) > 0 ? atoi(asked) : USUAL_THREADS;
}

double omp_get_wtime(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}

// ---- Teams. Each function's first two arguments are a place in the source and a thread, which go unused.

#define EIGHT(v) (v)[0], (v)[1], (v)[2], (v)[3], (v)[4], (v)[5], (v)[6], (v)[7]
#define EIGHT_POINTERS void*, void*, void*, void*, void*, void*, void*, void*
typedef void (*Region)(int*, int*, EIGHT_POINTERS, EIGHT_POINTERS, EIGHT_POINTERS, EIGHT_POINTERS);

static void* take_part(void* member) {
  Member before = me;
  me = *(Member*)member;
  int number = me.number;
  void** v = me.team->variables;  // a region ignores the arguments that it does not have
  ((Region)me.team->region)(&number, &number, EIGHT(v), EIGHT(v + 8), EIGHT(v + 16), EIGHT(v + 24));
  me = before;
  return NULL;
}

static void refuse(const char* what) {
  fprintf(stderr, "The course does not support %s.\n", what);
  exit(2);
}

void __kmpc_fork_call(void* place, int count, void (*region)(), ...) {
  int size = omp_in_parallel() ? 1 : size_of_next > 0 ? size_of_next : omp_get_max_threads();
  size_of_next = 0;
  if (count > MAX_VARIABLES) refuse("an OpenMP region that shares over 32 variables");
  if (size > MAX_THREADS) refuse("over 256 OpenMP threads");
  Team team = {region, {0}, size, 0, 0, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
  va_list variables;
  va_start(variables, region);
  for (int i = 0; i < count; i++) team.variables[i] = va_arg(variables, void*);
  va_end(variables);

  Member members[MAX_THREADS];
  pthread_t threads[MAX_THREADS];
  pthread_attr_t options;
  pthread_attr_init(&options);
  pthread_attr_setstacksize(&options, STACK_BYTES);
  for (int i = 0; i < size; i++) members[i] = (Member){&team, i};
  for (int i = 1; i < size; i++)
    if (pthread_create(&threads[i], &options, take_part, &members[i])) refuse("this many OpenMP threads here");
  take_part(&members[0]);
  for (int i = 1; i < size; i++) pthread_join(threads[i], NULL);
}

int __kmpc_global_thread_num(void* place) { return me.number; }
void __kmpc_push_num_threads(void* place, int thread, int count) { size_of_next = count; }
void __kmpc_push_proc_bind(void* place, int thread, int binding) {}
void __kmpc_flush(void* place) { __sync_synchronize(); }

// A region whose `if` is false has a team of one.
typedef struct Outer { Member member; struct Outer* next; } Outer;
static _Thread_local Outer* outer;

void __kmpc_serialized_parallel(void* place, int thread) {
  Outer* saved = malloc(sizeof *saved);
  *saved = (Outer){me, outer};
  outer = saved, me = (Member){NULL, 0}, size_of_next = 0;
}

void __kmpc_end_serialized_parallel(void* place, int thread) {
  Outer* saved = outer;
  me = saved->member, outer = saved->next;
  free(saved);
}

void __kmpc_barrier(void* place, int thread) {
  Team* team = me.team;
  if (!team) return;
  pthread_mutex_lock(&team->lock);
  int round = team->round;
  if (++team->waiting == team->size) {
    team->waiting = 0, team->round++;
    pthread_cond_broadcast(&team->all_here);
  }
  while (round == team->round) pthread_cond_wait(&team->all_here, &team->lock);
  pthread_mutex_unlock(&team->lock);
}

int __kmpc_master(void* place, int thread) { return me.number == 0; }
int __kmpc_single(void* place, int thread) { return me.number == 0; }
void __kmpc_end_master(void* place, int thread) {}
void __kmpc_end_single(void* place, int thread) {}

// ---- One thread at a time. clang gives each critical section's name some zeroed bytes, which serve as its lock.

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t released = PTHREAD_COND_INITIALIZER;

void __kmpc_critical(void* place, int thread, int* is_held) {
  pthread_mutex_lock(&guard);
  while (*is_held) pthread_cond_wait(&released, &guard);
  *is_held = 1;
  pthread_mutex_unlock(&guard);
}

void __kmpc_end_critical(void* place, int thread, int* is_held) {
  pthread_mutex_lock(&guard);
  *is_held = 0;
  pthread_cond_broadcast(&released);
  pthread_mutex_unlock(&guard);
}

// A result of 1 tells each thread to add its own part to the total.
int __kmpc_reduce(void* place, int thread, int count, size_t size, void* parts, void* add, int* is_held) {
  __kmpc_critical(place, thread, is_held);
  return 1;
}
int __kmpc_reduce_nowait(void* place, int thread, int count, size_t size, void* parts, void* add, int* is_held) {
  return __kmpc_reduce(place, thread, count, size, parts, add, is_held);
}
void __kmpc_end_reduce(void* place, int thread, int* is_held) { __kmpc_end_critical(place, thread, is_held); }
void __kmpc_end_reduce_nowait(void* place, int thread, int* is_held) { __kmpc_end_critical(place, thread, is_held); }

// ---- Loops. clang numbers the iterations from 0 to `*last`, and asks which of them are this thread's.

typedef struct { int64_t first, last, stride; int has_the_end; } Share;
static _Thread_local Share waiting_share;

static Share share_of(int64_t last, int64_t chunk) {
  int64_t threads = omp_get_num_threads(), count = last + 1, mine = me.number;
  if (chunk > 0) return (Share){mine * chunk, mine * chunk + chunk - 1, threads * chunk, last / chunk % threads == mine};
  int64_t each = count / threads, spare = count % threads;
  int64_t first = mine * each + (mine < spare ? mine : spare), size = each + (mine < spare);
  return (Share){first, first + size - 1, count, size > 0 && first + size == count};
}

#define LOOPS(suffix, T)                                                                                  \
  void __kmpc_for_static_init_##suffix(void* place, int thread, int schedule, int* has_the_end, T* first, \
                                       T* last, T* stride, T step, T chunk) {                             \
    Share share = share_of(*last, (schedule & 0xff) == STATIC_CHUNKED ? chunk : 0);                       \
    *first = share.first, *last = share.last, *stride = share.stride, *has_the_end = share.has_the_end;   \
  }                                                                                                       \
  void __kmpc_dispatch_init_##suffix(void* place, int thread, int schedule, T first, T last, T step, T chunk) { \
    waiting_share = share_of(last, 0);                                                                    \
  }                                                                                                       \
  int __kmpc_dispatch_next_##suffix(void* place, int thread, int* has_the_end, T* first, T* last, T* stride) { \
    Share share = waiting_share;                                                                          \
    waiting_share.last = share.first - 1;                                                                 \
    if (share.first > share.last) return 0;                                                               \
    *first = share.first, *last = share.last, *stride = 1, *has_the_end = share.has_the_end;              \
    return 1;                                                                                             \
  }
LOOPS(4, int32_t)
LOOPS(4u, uint32_t)
LOOPS(8, int64_t)
LOOPS(8u, uint64_t)
void __kmpc_for_static_fini(void* place, int thread) {}
void __kmpc_dispatch_deinit(void* place, int thread) {}
