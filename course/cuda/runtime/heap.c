// Gives the program its heap arrays and its local arrays, padded and listed. It is part of runtime.c.
// cuda/heap.py and cuda/local_arrays.py send the program here.

enum { ANY_KIND = -1, PADDING = 64, MAX_HELD = 4096, MAX_HELD_BYTES = 1 << 28, STACK_BYTES = 8 << 20, IDLE_LISTS = 1024 };
enum { LARGE_ARRAY = 4 << 20 };

#ifdef __GLIBC__
void __libc_free(void*);
void* __libc_realloc(void*, size_t);
#else
#define __libc_free free
#define __libc_realloc realloc
#endif

// ---- Freed arrays are held back for a while, oldest first, so that a late use still finds them.

static Array *oldest_held, *newest_held;
static word held_count, held_bytes;

static void give_back_oldest(void) {
  Array* array = oldest_held;
  oldest_held = array->next, held_count--, held_bytes -= array->room;
  __libc_free(array->block);
  unlist(array);
}

static void end(Array* array) { array->open = 0, array->has_ended = 1, array->end_site = __course_site; }

static void hold_back(Array* array) {
  while (oldest_held && (held_count >= MAX_HELD || held_bytes + array->room > MAX_HELD_BYTES)) give_back_oldest();
  array->next = NULL, held_count++, held_bytes += array->room;
  *(oldest_held ? &newest_held->next : &oldest_held) = array;
  newest_held = array;
}

// ---- The heap. Its pointers are the C library's own, since code that we never see may free them.

static word padding_for(word size) { return PADDING + size / 8; }

static void* listed(void* block, word size, int kind) {
  if (!block) return NULL;
#ifdef MADV_HUGEPAGE  // or a large array would spend most of its time taking its pages one by one
  if (size >= LARGE_ARRAY) madvise((void*)((word)block & -(word)getpagesize()), size, MADV_HUGEPAGE);
#endif
  pthread_mutex_lock(&listing);
  list((word)block, size, size + padding_for(size), kind, __course_site)->block = block;
  pthread_mutex_unlock(&listing);
  return block;
}

static int is_too_large(size_t size) { return size >= END_OF_MEMORY && (errno = ENOMEM); }

// It is always cleared, so that no result depends on what was there before.
void* __course_allocate(size_t size, int kind) {
  return is_too_large(size) ? NULL : listed(calloc(1, size + padding_for(size)), size, kind);
}

void* __course_malloc(size_t size) { return __course_allocate(size, MALLOC); }

void* __course_calloc(size_t count, size_t each) {
  size_t size;
  return __course_malloc(__builtin_mul_overflow(count, each, &size) ? SIZE_MAX : size);
}

#ifndef _WIN32
int __course_posix_memalign(void** result, size_t alignment, size_t size) {
  int error = is_too_large(size) ? ENOMEM : posix_memalign(result, alignment, size + padding_for(size));
  if (!error) listed(*result, size, MALLOC);
  return error;
}

void* __course_aligned_alloc(size_t alignment, size_t size) {
  void* block = NULL;
  int error = __course_posix_memalign(&block, alignment < sizeof block ? sizeof block : alignment, size);
  if (error) errno = error;
  return block;
}
#endif

static int can_be_freed(Description array, void* pointer) {
  int is_on_the_heap = array.kind == MALLOC || array.kind == NEW || array.kind == NEW_ARRAY;
  return is_on_the_heap && !array.has_ended && array.start == (word)pointer;
}

// `kind` is that of the arrays which the caller is meant for. A bad pointer is reported and left alone.
void __course_release(void* pointer, int kind) {
  if (!pointer) return;
  pthread_mutex_lock(&listing);
  Array* array = overlapping((word)pointer, 1);
  Description found = describe(array);
  int is_freed = can_be_freed(found, pointer);
  if (is_freed) end(array), hold_back(array);
  pthread_mutex_unlock(&listing);
  if (found.kind == GAP) __libc_free(pointer);
  else if (!is_freed || (kind != ANY_KIND && kind != found.kind)) tell_python(BAD_FREE, -1, (Report){(word)pointer, 0, kind, .array = found});
}

void __course_free(void* pointer) { __course_release(pointer, MALLOC); }

void* __course_realloc(void* pointer, size_t size) {
  if (!pointer) return __course_malloc(size);
  pthread_mutex_lock(&listing);
  Array* array = overlapping((word)pointer, 1);
  Description old = describe(array);
  int stays = can_be_freed(old, pointer) && old.kind == MALLOC && size && size <= array->room - PADDING;
  if (stays) array->size = array->open = size, array->site = __course_site;
  pthread_mutex_unlock(&listing);
  if (stays) return pointer;
  if (old.kind == GAP) return __libc_realloc(pointer, size);
  void* moved = size ? __course_malloc(size) : NULL;
  if (size && !moved) return NULL;
  if (moved && old.start == (word)pointer) memcpy(moved, pointer, size < old.size ? size : old.size);
  __course_free(pointer);
  return moved;
}

#ifdef __GLIBC__  // here we can hear from the C library itself, and from objects that were built elsewhere
void free(void* pointer) { __course_release(pointer, ANY_KIND); }
void* realloc(void* pointer, size_t size) { return __course_realloc(pointer, size); }
#endif

// ---- Local arrays are kept off the real stack, where other variables would take their place unseen.
// Each thread's make a stack of their own. One that has ended waits for its function's next call.

static _Thread_local Array* newest_local;
static Array* idle_locals[IDLE_LISTS];

static Array* new_local(word size, word alignment, int site) {
  void* block = calloc(1, alignment + size + padding_for(size));
  if (!block) abort();
  word start = ((word)block + alignment - 1) & -alignment;
  Array* array = list(start, size, size + padding_for(size), LOCAL, site);
  array->block = block;
  return array;
}

void* __course_local(word size, word alignment, int site) {
  word depth = newest_local ? newest_local->depth : 0;
  if (size < 0 || size > STACK_BYTES - depth) stop(LARGE_LOCAL, site, (Report){.size = size, .bytes = depth});
  pthread_mutex_lock(&listing);
  Array **idle = &idle_locals[site % IDLE_LISTS], *array = *idle;
  if (array) *idle = array->next;
  if (array && (array->site != site || array->size != size)) hold_back(array), array = NULL;
  if (!array) array = new_local(size, alignment, site);
  array->open = size, array->has_ended = 0, array->depth = depth + size;
  array->next = newest_local, newest_local = array;
  pthread_mutex_unlock(&listing);
  return (void*)array->start;
}

Array* __course_save_locals(void) { return newest_local; }

void __course_restore_locals(Array* saved) {
  pthread_mutex_lock(&listing);
  while (newest_local && newest_local != saved) {
    Array *array = newest_local, **idle = &idle_locals[array->site % IDLE_LISTS];
    newest_local = array->next;
    end(array);
    array->next = *idle, *idle = array;
  }
  pthread_mutex_unlock(&listing);
}
