// starter WAY COMMAND: runs a shell command with an empty environment, by that function of the C library.
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define WAY(name, ...)                    \
    if (strcmp(arguments[1], #name) == 0) \
    name(__VA_ARGS__)

int main(int count, char **arguments) {
    if (count != 3)
        return 2;
    const char *shell = "/bin/sh", *command = arguments[2];
    char *words[] = {(char *)"sh", (char *)"-c", arguments[2], NULL}, *none[] = {NULL};
    pid_t child;
    clearenv();
    WAY(execve, shell, words, none);
    WAY(execvpe, shell, words, none);
    WAY(fexecve, open(shell, O_RDONLY), words, none);
    WAY(execv, shell, words);
    WAY(execvp, shell, words);
    WAY(execl, shell, "sh", "-c", command, NULL);
    WAY(execlp, shell, "sh", "-c", command, NULL);
    WAY(execle, shell, "sh", "-c", command, NULL, none);
    WAY(posix_spawn, &child, shell, NULL, NULL, words, NULL);
    WAY(posix_spawnp, &child, shell, NULL, NULL, words, none);
    WAY(popen, command, "w"); // NOLINT(cert-env33-c)
    if (strcmp(arguments[1], "system") == 0)
        return system(command) != 0; // NOLINT(cert-env33-c)
    return wait(NULL) < 0;
}
