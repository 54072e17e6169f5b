// Linked into a program that runs on the simulator. It knows no CUDA: it forwards each call to Python,
// and meanwhile lets Python read and write this process's memory. The other end is simulator/host/process.py.
#define _GNU_SOURCE
#include <pthread.h>
#include <search.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef long long word;
enum { REPLY = -1, SIGNAL = -2, LAUNCH = -3, RESUME = -4, WORDS = 28 };
enum { CALL_BACK = -1, RETURN, READ, WRITE, LOOK_UP, ALLOCATE, MAP, UNMAP, PROTECT, PRINT };
enum { FAULT, FULL_STACK, DIVISION, TIME, ABORT };

static void interrupted(word cause, word signal, word address);
#ifdef _WIN32
#include "windows.h"
#else
#include "posix.h"
#endif

volatile int __course_site;  // the program stores here as it goes, so that we know its line
static int to_python, from_python, staging;
static pthread_mutex_t calling = PTHREAD_MUTEX_INITIALIZER, listing = PTHREAD_MUTEX_INITIALIZER;

// ---- The program's arrays, so that a copy can be checked against their sizes.

typedef struct { word start, size, site; } Array;
static void* arrays;

static int by_address(const void* left, const void* right) {
  const Array *a = left, *b = right;
  return a->start + a->size <= b->start ? -1 : b->start + b->size <= a->start;
}

static Array find(word start, word size, int forget) {
  Array key = {start, size}, found = {0};
  pthread_mutex_lock(&listing);
  Array** node = tfind(&key, &arrays, by_address);
  if (node) found = **node;
  if (node && forget) {
    Array* array = *node;
    tdelete(array, &arrays, by_address);
    free(array);
  }
  pthread_mutex_unlock(&listing);
  return found;
}

void __course_forget(void* start) { find((word)start, 1, 1); }

// A fresh array of floats is marked with a number so small that it acts as the zero that luck often provides.
void __course_array(void* start, word size, int site, int mark) {
  if (!start || size <= 0) return;
  while (find((word)start, size, 1).size) {}
  Array* array = malloc(sizeof *array);
  *array = (Array){(word)start, size, site < 0 ? __course_site : site};
  pthread_mutex_lock(&listing);
  tsearch(array, &arrays, by_address);
  pthread_mutex_unlock(&listing);
  for (word i = 0; mark && size <= 1 << 28 && i < size / 4; i++) ((uint32_t*)start)[i] = 0xa5a;
}

// ---- Talking to Python.

static void send_words(word what, const word* values, int count) {
  word message[WORDS] = {what, __course_site};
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
  return map(path, address, size);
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
    Array reply = {0};
    switch (r[0]) {  // a bad address makes these system calls fail, where memcpy would crash
      case RETURN: pthread_mutex_unlock(&calling); return r[1];
      case CALL_BACK: call_back(), send_words(RESUME, r, 0); continue;
      case READ: reply.start = stage(staging, (void*)r[1], r[2]); break;
      case WRITE: reply.start = unstage(staging, (void*)r[1], r[2]); break;
      case LOOK_UP: reply = find(r[1], 1, 0); break;
      case ALLOCATE: __course_array((void*)(reply.start = (word)malloc(r[1])), r[1], 0, 0); break;
      case MAP: reply.start = map_named_file(r[1], r[2]); break;
      case UNMAP: unmap(r[1], r[2]); break;
      case PROTECT: protect(r[1], r[2], r[3]); break;
      case PRINT: print(r[1], r[2]); break;
    }
    send_words(REPLY, &reply.start, 3);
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
  sscanf(getenv("COURSE_CHANNEL"), "%lld %lld %lld %lld", &to, &from, &file, &seconds);
  to_python = inherited(to), from_python = inherited(from), staging = inherited(file);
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
