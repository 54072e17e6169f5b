// What runtime.c needs from Linux and macOS.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>

static int inherited(word number) { return number; }

static word stage(int file, void* from, word size) { return pwrite(file, from, size, 0); }
static word unstage(int file, void* to, word size) { return pread(file, to, size, 0); }

static word map(const char* path, word address, word size) {
  int file = open(path, O_RDWR);
  void* mapped = mmap((void*)address, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  return (word)mapped;
}
static void unmap(word address, word size) { munmap((void*)address, size); }
static void protect(word address, word size, word access) { mprotect((void*)address, size, access); }

static void on_signal(int number, siginfo_t* info, void* context) {
  extern char** environ;  // which is at the top of the stack
  word address = (word)info->si_addr, depth = (word)environ - address;
  int cause = number == SIGFPE ? DIVISION : number == SIGPROF || number == SIGALRM ? TIME : ABORT;
  if (number == SIGSEGV || number == SIGBUS) cause = 0 < depth && depth < 1LL << 31 ? FULL_STACK : FAULT;
  interrupted(cause, number, address);
}

static void watch(int seconds) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  static char signal_stack[1 << 17];
  sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
  struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGPROF, SIGALRM};
  for (int i = 0; i < sizeof signals / sizeof *signals; i++) sigaction(signals[i], &action, NULL);
  setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {seconds}}, NULL);
  setrlimit(RLIMIT_DATA, &(struct rlimit){8LL << 30, 8LL << 30});
}
