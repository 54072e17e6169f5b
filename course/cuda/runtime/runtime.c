// Linked into a program that runs on the simulator. It knows no CUDA: it forwards each call to Python,
// and meanwhile lets Python read and write this process's memory. The other end is simulator/host/process.py.
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef long long word;
enum { REPLY = -1, SIGNAL = -2, LAUNCH = -3, RESUME = -4, WORDS = 28 };
enum { CALL_BACK = -1, RETURN, READ, WRITE, LOOK_UP, ALLOCATE, MAP, UNMAP, PROTECT, PRINT, BUSY };
enum { FAULT, FULL_STACK, DIVISION, TIME, ABORT, BAD_ACCESS, BUSY_ACCESS, BAD_FREE, UNSET_READ, LARGE_LOCAL };
enum { READ_WRITE = 3, MAPPED_PADDING = 1 << 20 };

word __course_call(word function, const word* arguments, int count);
static void interrupted(word cause, word signal, word address);
#ifdef _WIN32
#include "windows.h"
#else
#include "posix.h"
#endif

_Thread_local volatile int __course_site;  // the program stores here as it goes, so that we know its line
static volatile int* main_site;            // for a thread that has reached no line of its own
static int to_python, from_python, staging;
static pthread_mutex_t calling = PTHREAD_MUTEX_INITIALIZER;

#include "arrays.c"
#include "checker.c"
#include "heap.c"

// ---- Talking to Python.

static void send_words(word what, const word* values, int count) {
  word message[WORDS] = {what, __course_site ? __course_site : *main_site};
  static word threads;
  static _Thread_local word thread;  // each has its own last error and its own default stream
  if (!thread) thread = __atomic_add_fetch(&threads, 1, __ATOMIC_RELAXED);
  message[WORDS - 1] = thread;
  memcpy(message + 2, values, count * sizeof(word));
  if (write(to_python, message, sizeof message) < 0) _exit(125);
}

static word map_named_file(word address, word size) {
  char path[4096] = {0};
  unstage(staging, path, sizeof path - 1);
  word mapped = map(path, address, size);
  if (mapped == address) add_array(address, size, MAPPED_PADDING, MAPPED, 0);
  return mapped;
}

static word allocate_for_python(word size) {
  void* block = __course_malloc(size);
  if (block) quickly_at((word)block)->site = 0;  // no line of the program made it
  return (word)block;
}

static word print(word descriptor, word size) {
  char* text = malloc(size);
  fwrite(text, 1, unstage(staging, text, size), descriptor == 1 ? stdout : stderr);
  free(text);
  return 0;
}

// The function may take its time, or make calls of its own, so the channel is free meanwhile.
static void call_back(void) {
  struct { void (*function)(word, word, word); word a, b, c; } call;
  unstage(staging, &call, sizeof call);
  pthread_mutex_unlock(&calling);
  call.function(call.a, call.b, call.c);
  pthread_mutex_lock(&calling);
  fflush(stdout);
}

word __course_call(word function, const word* arguments, int count) {
  pthread_mutex_lock(&calling);
  fflush(stdout);
  send_words(function, arguments, count);
  for (word r[4];;) {
    if (read(from_python, r, sizeof r) != sizeof r) _exit(125);
    Description reply = {0};
    switch (r[0]) {  // a bad address makes these system calls fail, where memcpy would crash
      case RETURN: pthread_mutex_unlock(&calling); return r[1];
      case CALL_BACK: call_back(), send_words(RESUME, r, 0); continue;
      case READ: reply.start = stage(staging, (void*)r[1], r[2]); break;
      case WRITE: reply.start = unstage(staging, (void*)r[1], r[2]); break;
      case LOOK_UP: reply = look_up(r[1]); break;
      case ALLOCATE: reply.start = allocate_for_python(r[1]); break;
      case MAP: reply.start = map_named_file(r[1], r[2]); break;
      case UNMAP: unmap(r[1], r[2]), remove_array(r[1]); break;
      case PROTECT: protect(r[1], r[2], r[3]), pages_changed(r[1], r[2], r[3] == READ_WRITE); break;
      case PRINT: print(r[1], r[2]); break;
      case BUSY: read_busy_bytes(r[1], r[2]); break;
    }
    send_words(REPLY, (word*)&reply, sizeof reply / sizeof(word));
  }
}

static void interrupted(word cause, word signal, word address) {
  word facts[] = {cause, signal, address};
  if (cause != FAULT) send_words(SIGNAL, facts, 3);
  else if (__course_call(SIGNAL, facts, 3)) return;  // Python had only locked the page
  _exit(128 + signal);
}

__attribute__((constructor(101))) static void start(void) {
  word to, from, file, seconds;
  sscanf(getenv("COURSE_CHANNEL"), "%lld %lld %lld %lld %lld", &to, &from, &file, &seconds, &max_marked);
  to_python = inherited(to), from_python = inherited(from), staging = inherited(file);
  main_site = &__course_site;
  start_shortcuts();
  watch(seconds);
}

// ---- <<< >>> passes structs by value, so these three are written out and not generated.

typedef struct { unsigned x, y, z; } dim3;
static _Thread_local struct { dim3 grid, block; size_t shared; void* stream; } configurations[8];
static _Thread_local int depth;  // a kernel's arguments may launch kernels of their own

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, void* stream) {
  configurations[depth++ % 8] = (__typeof__(*configurations)){grid, block, shared, stream};
  return 0;
}

unsigned __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared, void** stream) {
  __typeof__(*configurations) c = configurations[--depth % 8];
  *grid = c.grid, *block = c.block, *shared = c.shared, *stream = c.stream;
  return 0;
}

int cudaLaunchKernel(const void* kernel, dim3 g, dim3 b, void** arguments, size_t shared, void* stream) {
  word values[] = {(word)kernel, g.x, g.y, g.z, b.x, b.y, b.z, (word)arguments, shared, (word)stream};
  return __course_call(LAUNCH, values, 10);
}
