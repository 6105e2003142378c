/*
 * Preloaded, it stands in for files of /proc that few kernels can be made to give, such as smaps with 100,000 mappings.
 * Each variable that is set names the file to open for every process.
 */
#undef _FORTIFY_SOURCE
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *stand_in(const char *file)
{
    static const char *const variables[][2] = {
        {"smaps", "FAKE_SMAPS"},
        {"cgroup", "FAKE_CGROUP"},
        {"mountinfo", "FAKE_MOUNTINFO"},
        {"/proc/self/mountinfo", "FAKE_MOUNTINFO"},
    };
    for (size_t i = 0; i < sizeof variables / sizeof variables[0]; i++)
        if (strcmp(file, variables[i][0]) == 0)
            return getenv(variables[i][1]) ?: file;
    return file;
}

int openat64(int fd, const char *file, int oflag, ...)
{
    va_list args;
    va_start(args, oflag);
    mode_t mode = oflag & O_CREAT ? va_arg(args, mode_t) : 0;
    va_end(args);
    return (int)syscall(SYS_openat, fd, stand_in(file), oflag, mode);
}
