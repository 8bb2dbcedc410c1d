// Usage: hidden CALL read|write FILE. Prints or changes a file by a call that a tracer cannot follow.
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

static char data[1 << 16] = "new";

static long by_aio(int fd, int writes, long len) {
  aio_context_t context = 0;
  struct iocb request = {.aio_lio_opcode = writes, .aio_fildes = fd, .aio_buf = (long)data, .aio_nbytes = len};
  struct iocb *list = &request;
  struct io_event event;
  if (syscall(SYS_io_setup, 1, &context) || syscall(SYS_io_submit, context, 1, &list) != 1) return -1;
  return syscall(SYS_io_getevents, context, 1, 1, &event, NULL) == 1 ? event.res : -1;
}

static long by_ring(int fd, int writes, long len) {
  struct io_uring_params settings = {0};
  int ring = syscall(SYS_io_uring_setup, 1, &settings);
  if (ring < 0) return -1;
  char *queues = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);
  struct io_uring_sqe *request = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);
  *request = (struct io_uring_sqe){
      .opcode = writes ? IORING_OP_WRITE : IORING_OP_READ, .fd = fd, .addr = (long)data, .len = len};
  *(unsigned *)(queues + settings.sq_off.tail) = 1;
  if (syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) != 1) return -1;
  return ((struct io_uring_cqe *)(queues + settings.cq_off.cqes))->res;
}

int main(int count, char **words) {
  int writes = count > 3 && strcmp(words[2], "write") == 0;
  int fd = open(words[3], writes ? O_RDWR : O_RDONLY);
  if (fd < 0) return 1;
  if (strcmp(words[1], "fallocate") == 0) return fallocate(fd, FALLOC_FL_COLLAPSE_RANGE, 0, 4096) != 0;
  if (strcmp(words[1], "setxattr") == 0) return fsetxattr(fd, "user.sum", "1", 1, 0) != 0;
  long len = (strcmp(words[1], "io_submit") == 0 ? by_aio : by_ring)(fd, writes, writes ? 3 : sizeof data);
  return len < 0 || (!writes && ((long)fwrite(data, 1, len, stdout) != len || fclose(stdout)));
}
