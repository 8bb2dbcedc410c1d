/* The least that any harness must do for a case: write the damaged file, spawn the reader, wait.
 * Usage: floor CASES FILE READER [ARGUMENTS...]. The damaged file's name goes last. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void require(int holds, const char *what) {
    if (!holds) {
        perror(what);
        exit(1);
    }
}

int main(int argc, char **argv) {
    require(argc >= 4, "usage");
    int source = open(argv[2], O_RDONLY | O_CLOEXEC);
    off_t size = lseek(source, 0, SEEK_END);
    char *bytes = malloc(size);
    require(size > 0 && bytes && pread(source, bytes, size, 0) == size, argv[2]);

    char name[4096], **command = calloc(argc, sizeof *command);
    snprintf(name, sizeof name, "floor-%s", argv[2]);
    for (int index = 3; index < argc; index++) command[index - 3] = argv[index];
    command[argc - 3] = name;
    int damaged = open(name, O_WRONLY | O_CREAT | O_CLOEXEC, 0644), null = open("/dev/null", O_WRONLY);
    require(!access(command[0], X_OK), command[0]);

    for (long left = atol(argv[1]); left > 0; left--) {
        off_t at = random() % size;
        char mask = 1 << random() % 8;
        bytes[at] ^= mask;
        require(pwrite(damaged, bytes, size, 0) == size, name);
        bytes[at] ^= mask;
        pid_t reader = vfork();
        if (!reader) {
            dup2(null, 1);
            dup2(null, 2);
            execv(command[0], command);
            _exit(127);
        }
        require(reader > 0, "vfork");
        waitpid(reader, NULL, 0);
    }
}
