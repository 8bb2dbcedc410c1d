/* Stands in for libagc: the same C interface, over lines of "SAMPLE CONTIG BASES".
 *
 * A lower-case base makes it crash. With -DSOURCE='"path"' it takes its lines from that file, for any
 * archive that still has AGC's table of streams. With -DQUIT=N it ends the process with that code
 * where it would have crashed. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST = 16, LONGEST = 8192 };

typedef struct {
    int count;
    struct {
        char sample[64], name[64], bases[LONGEST];
    } contigs[MOST];
} agc_t;

agc_t *agc_open(char *path, int prefetching) {
    FILE *file = fopen(path, "r");
#ifdef SOURCE
    static char archive[1 << 16];
    if (!memmem(archive, fread(archive, 1, sizeof archive, file), "collection-samples", 18)) return NULL;
    file = fopen(SOURCE, "r");
#endif
    agc_t *agc = calloc(1, sizeof *agc);
    while (agc->count < MOST && fscanf(file, "%63s %63s %8191s", agc->contigs[agc->count].sample,
                                       agc->contigs[agc->count].name, agc->contigs[agc->count].bases) == 3)
        agc->count++;
    return agc->count ? agc : NULL;
}

int agc_close(agc_t *agc) {
    free(agc);
    return 0;
}

char **agc_list_sample(agc_t *agc, int *count) {
    char **list = calloc(MOST + 1, sizeof *list);
    for (int i = *count = 0; i < agc->count; i++)
        if (!i || strcmp(agc->contigs[i].sample, agc->contigs[i - 1].sample))
            list[(*count)++] = agc->contigs[i].sample;
    return list;
}

char **agc_list_ctg(agc_t *agc, const char *sample, int *count) {
    char **list = calloc(MOST + 1, sizeof *list);
    for (int i = *count = 0; i < agc->count; i++)
        if (!strcmp(agc->contigs[i].sample, sample)) list[(*count)++] = agc->contigs[i].name;
    return list;
}

static const char *find(agc_t *agc, const char *sample, const char *name) {
    for (int i = 0; i < agc->count; i++)
        if (!strcmp(agc->contigs[i].sample, sample) && !strcmp(agc->contigs[i].name, name))
            return agc->contigs[i].bases;
    return NULL;
}

int agc_get_ctg_len(agc_t *agc, const char *sample, const char *name) {
    const char *bases = find(agc, sample, name);
    return bases ? (int)strlen(bases) : -1;
}

/* The end is inclusive, and a zero follows the bases, as in libagc. */
int agc_get_ctg_seq(agc_t *agc, const char *sample, const char *name, int start, int end, char *out) {
    const char *bases = find(agc, sample, name);
    if (strpbrk(bases, "acgt")) {
#ifdef QUIT
        exit(QUIT);
#endif
        abort();
    }
    return sprintf(out, "%.*s", end - start + 1, bases + start);
}
