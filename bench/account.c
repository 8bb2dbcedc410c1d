/* Preloaded into scathe. As each of its helper processes ends, this adds a line to the file $ACCOUNT with the
 * processor time that is not scathe's: "readers SECONDS" or "writers SECONDS". */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static const char *role;
static int whose;

static int writes_an_archive(const char *folder) {
    char text[4096] = {0};
    snprintf(text, sizeof text, "%s/order.json", folder);
    FILE *order = fopen(text, "r");
    if (!order) return 0;
    text[fread(text, 1, sizeof text - 1, order)] = 0;
    fclose(order);
    return strstr(text, "\"Write\"") != NULL;
}

/* glibc passes main's arguments to constructors. */
__attribute__((constructor)) static void begin(int argc, char **argv) {
    if (argc > 1 && !strcmp(argv[1], "__supervise")) {
        role = "readers", whose = RUSAGE_CHILDREN;
        unsetenv("LD_PRELOAD");
    } else if (argc > 2 && !strcmp(argv[1], "__errand") && writes_an_archive(argv[2])) {
        role = "writers", whose = RUSAGE_SELF;
    }
}

__attribute__((destructor)) static void end(void) {
    struct rusage usage;
    FILE *account = role && !getrusage(whose, &usage) ? fopen(getenv("ACCOUNT"), "a") : NULL;
    if (!account) return;
    double micros = usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
    fprintf(account, "%s %f\n", role, usage.ru_utime.tv_sec + usage.ru_stime.tv_sec + micros / 1e6);
    fclose(account);
}
