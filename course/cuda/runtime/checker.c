// Decides about each access that the program's own quick test did not pass, and tells Python of
// mistakes. It is part of runtime.c. The tests are added by cuda/accesses.py, and the other end is
// simulator/host/host_accesses.py.

// The last two only make a reference, so they meet no race. One that a function returns may be to
// the end of its array, as in `&m[n]`.
enum { READS, WRITES, REFERS, RETURNS };

typedef struct {
  word address, size, how;
  word start, bytes;  // what the access should have stayed in: all of the array, or a part
  Description array;
} Report;

static word tell_python(int trouble, int site, Report report) {
  if (site >= 0) __course_site = site;  // a library's code goes by the learner's latest line
  word facts[] = {trouble, 0, (word)&report};
  return __course_call(SIGNAL, facts, 3);
}

// Before the access is made, so that nothing is damaged.
static _Noreturn void stop(int trouble, int site, Report report) {
  tell_python(trouble, site, report);
  _exit(128 + SIGSEGV);
}

// ---- Bounds.

static int holds(Array* array, word address, word size) {
  uint64_t offset = (uint64_t)address - array->start, bytes = array->size;
  return offset <= bytes && (uint64_t)size <= bytes - offset;
}

// The array that an access misuses, if any. Its address is in `holder`, and was computed from `base`,
// which is in `origin`.
static Array* misused(Array* origin, word base, Array* holder, word address, word size) {
  int is_sound = holder->kind != GAP && !holder->has_ended && holds(holder, address, size);
  if (origin != holder && origin->kind != GAP) {
    // Code that counts from 1 keeps a pointer to before its array, which may lie inside another.
    if (is_sound) return base == origin->start && !origin->has_ended ? origin : NULL;
    // A global has no padding before it, so its start may be the end of something that is not listed.
    int may_be_an_end = origin->kind == GLOBAL && base == origin->start && holder->kind == GAP && address < base;
    if (holds(origin, base, 0) && !may_be_an_end) return origin;
  }
  return is_sound || holder->kind == GAP ? NULL : holder;
}

static void stop_if_misused(word base, word address, word size, int site, int how) {
  pthread_mutex_lock(&listing);
  Array *origin = array_at(base), *holder = array_at(address);
  Description array = describe(misused(origin, base, holder, address, how == RETURNS ? 0 : size));
  pthread_mutex_unlock(&listing);
  if (array.kind != GAP) stop(BAD_ACCESS, site, (Report){address, size, how, array.start, array.size, array});
}

// For an access that left bounds which the program knew for itself, such as a vector's.
_Noreturn void __course_outside(word start, word bytes, word address, word size, int site, int how) {
  stop(BAD_ACCESS, site, (Report){address, size, how, start, bytes, look_up(start)});
}

word __course_string_size(const char* text) { return strlen(text) + 1; }

// ---- Pinned and managed memory that unfinished work uses. Python locks its pages, which tells us
// to ask for the exact bytes when the program next comes near.

static void pages_changed(word address, word size, int is_unlocked) {
  Array* array = quickly_at(address);
  if (array->kind != MAPPED) return;
  if (!is_unlocked) array->open = 0, array->busy_count = NOT_ASKED;
  else if (size >= array->size) array->open = array->size, array->busy_count = 0;
}

static void read_busy_bytes(word address, word count) {
  Array* array = quickly_at(address);
  if (!array->busy && !(array->busy = malloc(MAX_BUSY * sizeof(Busy)))) abort();
  unstage(staging, array->busy, count * sizeof(Busy));
  array->busy_count = count;
}

static int may_race(Array* array, word address, word size, int how) {
  word offset = address - array->start;
  for (word i = 0; i < array->busy_count; i++) {
    Busy busy = array->busy[i];
    if (busy.start < offset + size && offset < busy.stop && (busy.is_written || how == WRITES)) return 1;
  }
  return array->busy_count == NOT_ASKED;
}

// Returns the array for this place in the program to try first next time.
Array* __course_check(word base, word address, word size, int site, int how) {
  Array* origin = quickly_at(base);
  if (!size) return origin;
  Array* holder = covers(origin, address) ? origin : quickly_at(address);
  if (misused(origin, base, holder, address, size)) stop_if_misused(base, address, size, site, how);
  if (holder->kind == MAPPED && how <= WRITES && may_race(holder, address, size, how)) tell_python(BUSY_ACCESS, site, (Report){address, size, how});
  return holder;
}

// ---- Values that nothing has set. Each of their words holds a mark, so they stay known wherever
// they are copied, and any code at all can set them. simulator/host/unset_marks.py has the layout.

#define MARK_MASK 0xff00ffffu
#define MARK 0x8000f3a7u
#define FRESH 0x805af3a7u
#define FRESH_MAPPED 0x805bf3a7u
enum { ANSWERS = 65521 };
static word max_marked;  // bytes of one array

static int is_fresh(uint32_t mark) { return mark == FRESH || mark == FRESH_MAPPED; }

void __course_fresh(uint32_t* start, word size, word least_size) {
  for (word i = 0; start && least_size <= size && size <= max_marked && i < size / 4; i++) start[i] = FRESH;
}

// Python hears once of each mark at each site, and says whether it is one or just a number.
static int tell_of_mark(uint32_t mark, word address, word size, int site, int how) {
  static word answers[ANSWERS];  // each is a question, and then a bit for its answer
  word question = ((word)(site < 0 ? __course_site : site) + 1) << 8 | (mark >> 16 & 0xff);
  word known = answers[question % ANSWERS];
  if (known >> 1 != question) known = answers[question % ANSWERS] = question << 1 | !!tell_python(UNSET_READ, site, (Report){address, size, how});
  return known & 1;
}

// The program is about to read a marked word. It gets the zero that luck often provides. A fresh float
// is so small that it acts as zero already, and so it keeps its mark.
void __course_reads_mark(word address, word size, int site, int is_float) {
  uint32_t *words = (uint32_t*)(address & ~3LL), mark = words[0];
  if ((mark & MARK_MASK) != MARK) return;
  for (word i = 1; i < size / 4; i++)
    if (words[i] != mark) return;
  int is_a_mark = tell_of_mark(mark, address, size, site, READS);
  int is_locked = quickly_at(address)->busy_count != 0;
  if (is_a_mark && size >= 4 && !(is_float && is_fresh(mark)) && !is_locked) memset((void*)address, 0, size);
}

// Real data can look like a mark, but hardly twice in a row. Only this page is sure to exist.
static int has_a_twin(const uint32_t* marked) {
  word place = (word)marked % 4096;
  return (place > 0 && marked[-1] == *marked) || (place < 4092 && marked[1] == *marked);
}

// A store to a part of a word clears the whole mark, or what is left of it might still look like one.
void __course_clear_mark(uint32_t* marked) {
  uint32_t mark = *marked;
  int may_be_in_use = is_fresh(mark) || ((mark & MARK_MASK) == MARK && mark < FRESH);
  if (may_be_in_use && has_a_twin(marked)) __atomic_compare_exchange_n(marked, &mark, 0, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

// For a function such as fwrite, which uses all that it is given.
void __course_reads_all(word address, word size, int site) {
  for (word at = (address + 3) & ~3LL; at + 4 <= address + size; at += 4) {
    uint32_t mark = *(uint32_t*)at;
    if ((mark & MARK_MASK) == MARK && !is_fresh(mark)) tell_of_mark(mark, at, 4, site, REFERS);
  }
}
