/* The least that any harness must do for a case: write the damaged file, spawn the reader, wait.
 * Usage: floor CASES FILE READER [ARGUMENTS...]. The damaged file's name goes last. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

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
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_adddup2(&streams, null, 1);
    posix_spawn_file_actions_adddup2(&streams, null, 2);

    for (long left = atol(argv[1]); left > 0; left--) {
        off_t at = random() % size;
        char mask = 1 << random() % 8;
        bytes[at] ^= mask;
        require(pwrite(damaged, bytes, size, 0) == size, name);
        bytes[at] ^= mask;
        pid_t reader;
        require(!posix_spawn(&reader, command[0], &streams, NULL, command, environ), command[0]);
        waitpid(reader, NULL, 0);
    }
}
