// The table of the program's arrays, by address. It is part of runtime.c.
//
// Each array is followed by padding that belongs to nothing else, so a pointer to its end is never
// taken for a pointer to its neighbour. Memory that we know nothing of is listed too, as the gaps
// between arrays, so that it is as quick to look up.

enum { GAP, GLOBAL, LOCAL, MALLOC, NEW, NEW_ARRAY, MAPPED };  // as in cuda/heap.py
enum { MAX_BUSY = 4096, NOT_ASKED = -1, SHORTCUT_BITS = 14 };
#define END_OF_MEMORY (1LL << 62)

typedef struct { word start, stop, is_written; } Busy;  // bytes that unfinished work uses

// A record is reused but never freed, so any thread may read one without the lock, and at worst
// misses a mistake. Whatever is reported has been looked up again under the lock.
typedef struct Array {
  word start, open;  // the program uses `open` bytes without asking: see quick_tests.ll
  word size, site, kind, has_ended, end_site;  // these and `start` are what Python is told
  word room;                                   // with the padding
  struct Array *left, *right, *next;
  void* block;  // from the C library
  word depth;   // of a local array: the bytes of stack that it and those before it would take
  word busy_count;
  Busy* busy;
} Array;

typedef struct { word start, size, site, kind, has_ended, end_site; } Description;

Array __course_nowhere;  // which holds no address
Array* __course_shortcuts[1 << SHORTCUT_BITS];
static Array *root, *spare_records;
static pthread_mutex_t listing = PTHREAD_MUTEX_INITIALIZER;

static Description describe(Array* a) {
  if (!a || a->kind == GAP) return (Description){0};
  return (Description){a->start, a->size, a->site, a->kind, a->has_ended, a->end_site};
}

static uint64_t scramble(uint64_t number) { return number * 0x9e3779b97f4a7c15; }
static int covers(Array* array, word address) { return array && (uint64_t)address - array->start < (uint64_t)array->room; }

// ---- A treap: ordered by address, and kept shallow by ranks that are as good as random. All of
// this needs the lock. tsearch would not do, since it calls free, and free calls us.

static uint64_t rank(Array* array) { return scramble(scramble(array->start) >> 29); }

static Array* join(Array* low, Array* high) {
  if (!low || !high) return low ? low : high;
  if (rank(low) > rank(high)) return low->right = join(low->right, high), low;
  return high->left = join(low, high->left), high;
}

static void split(Array* tree, word address, Array** low, Array** high) {
  if (!tree) *low = *high = NULL;
  else if (tree->start < address) *low = tree, split(tree->right, address, &tree->right, high);
  else *high = tree, split(tree->left, address, low, &tree->left);
}

static Array** branch_towards(Array* tree, word address) { return address < tree->start ? &tree->left : &tree->right; }

static Array* overlapping(word start, word size) {
  Array* array = root;
  while (array && !(start < array->start + array->room && array->start < start + size)) array = *branch_towards(array, start);
  return array;
}

static void unlist(Array* array) {
  Array** place = &root;
  while (*place != array) place = branch_towards(*place, array->start);
  *place = join(array->left, array->right);
  array->open = array->room = 0;
  array->next = spare_records, spare_records = array;
}

static Array* list(word start, word size, word room, int kind, int site) {
  for (Array* old; (old = overlapping(start, room));) unlist(old);
  Array* array = spare_records ? spare_records : calloc(1, sizeof *array);
  if (!array) abort();
  spare_records = array->next;
  *array = (Array){start, size, size, site, kind, .room = room, .busy = array->busy};
  Array** place = &root;
  while (*place && rank(*place) > rank(array)) place = branch_towards(*place, start);
  split(*place, start, &array->left, &array->right);
  return *place = array;
}

// The array or the gap that an address is in.
static Array* array_at(word address) {
  word low = 0, high = END_OF_MEMORY;
  if (address < low || address >= high) return &__course_nowhere;
  for (Array* array = root; array; array = *branch_towards(array, address)) {
    if (covers(array, address)) return array;
    if (address < array->start) high = array->start;
    else low = array->start + array->room;
  }
  return list(low, high - low, high - low, GAP, 0);
}

// ---- These take the lock themselves.

static Array** shortcut(word key) { return &__course_shortcuts[scramble(key) >> (64 - SHORTCUT_BITS)]; }

// The program's quick tests follow shortcuts without looking first.
static void start_shortcuts(void) {
  for (int i = 0; i < 1 << SHORTCUT_BITS; i++) __course_shortcuts[i] = &__course_nowhere;
}

// There are shortcuts by the exact address, for the rows of a matrix, and by page, for a pointer that moves.
static Array* quickly_at(word address) {
  Array **exact = shortcut(address), **by_page = shortcut(address >> 12), *array;
  if (covers(array = *exact, address)) return array;
  if (covers(array = *by_page, address)) return *exact = array;
  pthread_mutex_lock(&listing);
  array = *exact = *by_page = array_at(address);
  pthread_mutex_unlock(&listing);
  return array;
}

static Description look_up(word address) {
  pthread_mutex_lock(&listing);
  Description found = describe(array_at(address));
  pthread_mutex_unlock(&listing);
  return found;
}

static void add_array(word start, word size, word padding, int kind, int site) {
  pthread_mutex_lock(&listing);
  list(start, size, size + padding, kind, site);
  pthread_mutex_unlock(&listing);
}

static void remove_array(word start) {
  pthread_mutex_lock(&listing);
  Array* array = overlapping(start, 1);
  if (array) unlist(array);
  pthread_mutex_unlock(&listing);
}

void __course_global(word start, word size, word padding, int site) { add_array(start, size, padding, GLOBAL, site); }
