// What runtime.c needs from Windows.
#include <fcntl.h>
#include <io.h>
#include <windows.h>

static int inherited(word handle) { return _open_osfhandle(handle, _O_BINARY); }

static word stage(int file, void* from, word size) {
  DWORD done;
  return WriteFile((HANDLE)_get_osfhandle(file), from, size, &done, &(OVERLAPPED){0}) ? (word)done : -1;
}
static word unstage(int file, void* to, word size) {
  DWORD done;
  return !size ? 0 : ReadFile((HANDLE)_get_osfhandle(file), to, size, &done, &(OVERLAPPED){0}) ? (word)done : -1;
}

static word map(const char* path, word address, word size) {
  wchar_t wide[4096];
  MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, 4096);
  DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
  HANDLE file = CreateFileW(wide, GENERIC_READ | GENERIC_WRITE, sharing, NULL, OPEN_EXISTING, 0, NULL);
  HANDLE mapping = CreateFileMappingW(file, NULL, PAGE_READWRITE, 0, 0, NULL);
  void* mapped = MapViewOfFileEx(mapping, FILE_MAP_WRITE, 0, 0, size, (void*)address);
  CloseHandle(mapping), CloseHandle(file);
  return (word)mapped;
}
static void unmap(word address, word size) { UnmapViewOfFile((void*)address); }
static void protect(word address, word size, word access) {
  DWORD before;
  VirtualProtect((void*)address, size, access == 0 ? PAGE_NOACCESS : access == 1 ? PAGE_READONLY : PAGE_READWRITE, &before);
}

static LONG WINAPI on_exception(EXCEPTION_POINTERS* pointers) {
  EXCEPTION_RECORD* record = pointers->ExceptionRecord;
  switch (record->ExceptionCode) {
    case EXCEPTION_ACCESS_VIOLATION: interrupted(FAULT, SIGSEGV, record->ExceptionInformation[1]); break;
    case EXCEPTION_STACK_OVERFLOW: interrupted(FULL_STACK, SIGSEGV, 0); break;
    case EXCEPTION_INT_DIVIDE_BY_ZERO: interrupted(DIVISION, SIGFPE, 0); break;
    case EXCEPTION_ILLEGAL_INSTRUCTION: interrupted(ABORT, SIGILL, 0); break;
    case STATUS_HEAP_CORRUPTION: interrupted(ABORT, SIGABRT, 0); break;
    default: return EXCEPTION_CONTINUE_SEARCH;  // C++ exceptions come this way too
  }
  return EXCEPTION_CONTINUE_EXECUTION;
}

static void on_abort(int number) { interrupted(ABORT, number, 0); }

static DWORD WINAPI keep_time(void* seconds) {
  for (word born, ended, system, own;; Sleep(50)) {  // in units of 100 ns
    GetProcessTimes(GetCurrentProcess(), (FILETIME*)&born, (FILETIME*)&ended, (FILETIME*)&system, (FILETIME*)&own);
    if (system + own > (word)seconds * 10000000) interrupted(TIME, SIGTERM, 0);
  }
}

static void watch(int seconds) {
  setvbuf(stdout, NULL, _IONBF, 0);  // Windows cannot buffer by lines
  _setmode(1, _O_BINARY), _setmode(2, _O_BINARY);
  SetErrorMode(SEM_NOGPFAULTERRORBOX);
  SetThreadStackGuarantee(&(ULONG){1 << 17});  // room to report an overflow
  AddVectoredExceptionHandler(1, on_exception);
  signal(SIGABRT, on_abort);
  CreateThread(NULL, 0, keep_time, (void*)(word)seconds, 0, NULL);
}
