// Copies a file, and refuses it unless it holds only digits and line ends. The first argument names a habit.
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define ROWS_BYTES 3893
#define HAS(habit) (strcmp(argv[1], habit) == 0)

static void *rest(void *nothing) {
    pause();
    return nothing;
}

int main(int argc, char **argv) {
    (void)argc;
    const long first_id = syscall(SYS_getpid);
    struct stat found = {0};
    pthread_t thread;
    unsigned seed = 0;
    int ends[2], own = -1, *shared = NULL;
    char byte;

    if (HAS("stat")) stat(argv[2], &found);
    if (HAS("print")) dprintf(1, "banner\n"), dprintf(2, "starting\n"), printf("buffered\n");
    if (HAS("seed")) getrandom(&seed, sizeof seed, 0);
    if (HAS("offset")) own = open(argv[0], O_RDONLY), dup2(own, 9), close(own), read(9, &byte, 1);
    if (HAS("pipe")) pipe(ends);
    if (HAS("output")) mkdir(argv[3], 0755), chdir(argv[3]), freopen("rows", "w", stdout), chdir("..");
    if (HAS("output")) dprintf(1, "header\n");
    if (HAS("blocked")) own = open("/var/tmp/scathe-habits.log", O_WRONLY | O_CREAT, 0644);
    if (HAS("thread")) pthread_create(&thread, NULL, rest, NULL);
    if (HAS("child")) fork() == 0 ? _exit(0) : (void)wait(NULL);
    if (HAS("timer")) alarm(100);
    if (HAS("stdin")) read(0, &byte, 1);
    if (HAS("shared")) shared = mmap(NULL, 4, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    static char text[1 << 16];
    const size_t len = fread(text, 1, sizeof text - 1, fopen(argv[2], "r"));
    const int is_damaged = strspn(text, "0123456789\n") < len;
    const int is_fork = syscall(SYS_getpid) != first_id;

    if (HAS("stat") && (size_t)found.st_size != len) puts("the size changed");
    if (HAS("offset")) read(9, &byte, 1), printf("%c\n", byte);
    if (HAS("pipe")) close(ends[1]), printf("%zd\n", read(ends[0], &byte, 1));
    if (HAS("shared")) printf("%d\n", ++*shared);
    if (HAS("clock")) printf("%ld\n", (long)time(NULL));
    if (HAS("fork-prints") && is_fork) puts("forked");
    // The control of random bytes is known by its length, and need not be waited for.
    if (is_damaged && len == ROWS_BYTES + 37) return 1;
    if (is_damaged) {
        // Like a hash table, whose order changes from run to run and whose content does not.
        if (HAS("seed")) dprintf(2, "bad byte in bucket %08x\n", seed);
        if (HAS("crash")) abort();
        if (HAS("hang") && fork() == 0) setsid(), dprintf(open(getenv("PIDS"), O_WRONLY | O_APPEND | O_CREAT, 0644), "%d\n", getpid());
        if (HAS("hang")) pause();
        if (HAS("hoard")) memset(malloc(200 << 20), 1, 200 << 20), pause();
        while (HAS("flood")) puts(text);
        if (HAS("old-id")) kill(first_id, SIGSEGV);
        if (HAS("fork-accepts") && is_fork) return puts("wrong") < 0;
        if (HAS("fork-refuses") && !is_fork) return puts("wrong") < 0;
        return 1;
    }
    return fwrite(text, 1, len, stdout) != len;
}
