/* Prints the names in a folder, and refuses one that has none. With a second argument it checks how the listing ended. */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>

int main(int count, char **arguments) {
    DIR *folder = opendir(arguments[1]);
    if (!folder) return 1;
    int names = 0;
    for (struct dirent *entry; errno = 0, (entry = readdir(folder));) {
        if (entry->d_name[0] == '.') continue;
        if (puts(entry->d_name) == EOF) return 1;
        names++;
    }
    if (count > 2 && errno) return 1;
    return names == 0 || fclose(stdout) != 0;
}
