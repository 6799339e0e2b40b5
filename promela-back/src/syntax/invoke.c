#include <setjmp.h>
#include <sys/time.h>

static sigjmp_buf sdlv_rescue;
/* While a call runs: 1, and 1 more for each second of processor time. */
static volatile int sdlv_running;

static void sdlv_trap(int number) {
  if (number == SIGPROF && (!sdlv_running || sdlv_running++ < 3)) return;
  if (sdlv_running) siglongjmp(sdlv_rescue, 1);
  signal(number, SIG_DFL);
  raise(number);
}

static void sdlv_watch(void) {
  static const int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPROF};
  struct itimerval second = {{1, 0}, {1, 0}};
  struct sigaction action = {0};
  action.sa_handler = sdlv_trap;
  action.sa_flags = SA_NODEFER | SA_RESTART;
  for (int i = 0; i < 6; i++) sigaction(numbers[i], &action, 0);
  setitimer(ITIMER_PROF, &second, 0);
}

/* Puts the result in place of the arguments, and gives its length. It gives -1 if the function crashes, hangs
   or has two results, and -2 if the result does not fit. */
static int sdlv_invoke(int id, int output, int *words, int count, int room) {
  static int is_watching;
  int length, is_pure = 1;
  if (!is_watching) is_watching = 1, sdlv_watch();
  if (sigsetjmp(sdlv_rescue, 0)) return sdlv_running = 0, -1;
  for (int i = 0; i < count; i++) sdlv_in[i] = words[i];
  sdlv_running = 1;
  length = sdlv_call(id, output);
  if (length > room) length = -2;
  for (int i = 0; i < length; i++) {
    words[i] = sdlv_out[i];
    if (sdlv_out[i] < -2147483646 || sdlv_out[i] > 2147483646) length = -2;
  }
  if (length >= 0) is_pure = sdlv_call(id, output) == length;
  for (int i = 0; i < length; i++) is_pure &= words[i] == sdlv_out[i];
  sdlv_running = 0;
  return length < 0 ? -2 : is_pure ? length : -1;
}
