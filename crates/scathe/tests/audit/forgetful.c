// Prints a file from a second thread, by the call that its first argument names. With a third argument, it checks.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

static char **arguments;
static char buffer[4096];

static int is(const char *name) { return strcmp(arguments[1], name) == 0; }

static ssize_t print(ssize_t len) { return len > 0 ? (ssize_t)fwrite(buffer, 1, len, stdout) : len; }

static ssize_t move_some(FILE *file, off_t at) {
  static int ends[2];
  int fd = fileno(file);
  struct iovec halves[] = {{buffer, 100}, {buffer + 100, sizeof buffer - 100}};
  if (is("fread")) return print(fread(buffer, 1, sizeof buffer, file));
  if (is("pread")) return print(pread(fd, buffer, sizeof buffer, at));
  if (is("readv")) return print(readv(fd, halves, 2));
  if (is("sendfile")) return sendfile(1, fd, NULL, sizeof buffer);
  if (is("copy_file_range")) return copy_file_range(fd, &at, 1, NULL, sizeof buffer, 0);
  if (is("splice")) {
    if (!ends[0] && pipe(ends)) return -1;
    ssize_t len = splice(fd, NULL, ends[1], NULL, sizeof buffer, 0);
    return len > 0 ? print(read(ends[0], buffer, len)) : len;
  }
  off_t len = lseek(fd, 0, SEEK_END);
  return at ? 0 : (ssize_t)fwrite(mmap(NULL, len, PROT_READ, MAP_PRIVATE, fd, 0), 1, len, stdout);
}

static void *copy(void *unused) {
  FILE *file = fopen(arguments[2], "r");
  if (!file) exit(1);
  ssize_t len;
  for (off_t at = 0; (len = move_some(file, at)) > 0;) at += len;
  if (arguments[3] && (len < 0 || ferror(file) || ferror(stdout) || fclose(stdout))) exit(1);
  return unused;
}

int main(int count, char **given) {
  pthread_t thread;
  arguments = given;
  return count < 3 || pthread_create(&thread, NULL, copy, NULL) || pthread_join(thread, NULL);
}
